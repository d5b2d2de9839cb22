package vmcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// One lost query proves nothing, so it takes this many to fault a hop that otherwise answers.
const leastFailures = 2

// flaw is how a hop is wrong.
type flaw int

const (
	sound        flaw = iota
	wrongAddress      // one that the hops behind it do not give
	noAddress         // ever
	someFail
	slow
)

// suspect is the hop at fault. Several servers may be at fault there together.
type suspect struct {
	hop    vmfacts.Hop
	flaw   flaw
	probes []vmfacts.Probe
	// strangers are the wrong addresses.
	strangers []string
}

// path is the hops of one lookup that were asked.
type path []vmfacts.Probe

// pathOf leaves out the hops that were not asked. An older snapshot has only the two answers, each to one query.
func pathOf(lookup vmfacts.Lookup) (asked path) {
	for _, probe := range lookup.Path {
		if probe.Asked > 0 {
			asked = append(asked, probe)
		}
	}
	if len(lookup.Path) == 0 {
		asked = slices.Concat(askedOnce(vmfacts.HopSystem, lookup.System), askedOnce(vmfacts.HopBoshDNS, lookup.BoshDNS))
	}
	return asked
}

func askedOnce(hop vmfacts.Hop, answer vmfacts.Answer) path {
	switch {
	case len(answer.Addresses) > 0:
		return path{{Hop: hop, Asked: 1, Answered: 1, Addresses: answer.Addresses}}
	case answer.Status != "":
		return path{{Hop: hop, Asked: 1, Failures: []vmfacts.Failure{{Status: answer.Status, Count: 1}}}}
	}
	return nil
}

func (p path) at(hops ...vmfacts.Hop) path {
	return slices.DeleteFunc(slices.Clone(p), func(probe vmfacts.Probe) bool { return !slices.Contains(hops, probe.Hop) })
}

// addresses are those that any of the hops gave.
func (p path) addresses() (all []string) {
	if len(p) == 1 {
		return p[0].Addresses
	}
	for _, probe := range p {
		all = append(all, probe.Addresses...)
	}
	return sortedUnique(all)
}

func isVaried(probe vmfacts.Probe) bool { return probe.Varied }

// mayHaveMore reports whether the name takes turns among so many addresses that the queries may have missed some.
func (p path) mayHaveMore() bool {
	const answersForEach = 8
	answers := 0
	for _, probe := range p {
		answers += probe.Answered
	}
	return slices.ContainsFunc(p, isVaried) && answers < answersForEach*len(p.addresses())
}

// firstWrong walks the hops in the order given, which is from the source, and holds each to the right addresses.
func (p path) firstWrong(right []string, hops ...vmfacts.Hop) *suspect {
	for _, hop := range hops {
		for _, probe := range p.at(hop) {
			if found := flawOf(probe, right); found != sound {
				return &suspect{hop: hop, flaw: found, probes: []vmfacts.Probe{probe}, strangers: strangers(probe.Addresses, right)}
			}
		}
	}
	return nil
}

// flawOf accepts any part of the right addresses, since health leaves some out. A name need not be in /etc/hosts.
func flawOf(probe vmfacts.Probe, right []string) flaw {
	switch {
	case len(strangers(probe.Addresses, right)) > 0:
		return wrongAddress
	case probe.Hop == vmfacts.HopHosts:
		return sound
	case probe.Answered == 0:
		return noAddress
	case probe.Asked-probe.Answered >= leastFailures:
		return someFail
	case probe.Slow >= leastFailures:
		return slow
	}
	return sound
}

// strangers returns the addresses that are not among the sorted ones allowed.
func strangers(addresses, allowed []string) (found []string) {
	if slices.Equal(addresses, allowed) {
		return nil
	}
	for _, address := range addresses {
		if _, isAllowed := slices.BinarySearch(allowed, address); !isAllowed {
			found = append(found, address)
		}
	}
	return found
}

// errorsOf counts the queries that a server lost, refused or failed, as against those that it said no to.
func errorsOf(probe vmfacts.Probe) int {
	return probe.Count(func(status vmfacts.Status) bool { return !status.Denies() })
}

// wrongSource finds the servers at the end of an external name's path that fail, or that the others contradict.
// usual gives what other VMs get from a server, or nil.
func (p path) wrongSource(usual func(server string) []string) *suspect {
	someAnswer := len(p.addresses()) > 0
	for _, test := range []struct {
		flaw    flaw
		applies func(vmfacts.Probe) bool
	}{
		{noAddress, func(probe vmfacts.Probe) bool { return errorsOf(probe) == probe.Asked }},
		{someFail, func(probe vmfacts.Probe) bool { return errorsOf(probe) >= leastFailures }},
		{noAddress, func(probe vmfacts.Probe) bool {
			return probe.Answered == 0 && (someAnswer || len(usual(probe.Server)) > 0)
		}},
		{someFail, func(probe vmfacts.Probe) bool {
			return probe.Answered > 0 && flawOf(probe, probe.Addresses) == someFail
		}},
		{slow, func(probe vmfacts.Probe) bool { return probe.Slow >= leastFailures }},
	} {
		wrong := slices.DeleteFunc(slices.Clone(p), func(probe vmfacts.Probe) bool { return !test.applies(probe) })
		if len(wrong) > 0 {
			return &suspect{hop: wrong[0].Hop, flaw: test.flaw, probes: wrong}
		}
	}
	return p.atOdds(usual)
}

// atOdds finds the servers that give other addresses than a witness: the same server as most VMs hear it, or else
// another one. A witness must have given the same answer every time, since some names take turns among addresses.
func (p path) atOdds(usual func(server string) []string) *suspect {
	for _, witnessFor := range []func(vmfacts.Probe) []string{
		func(probe vmfacts.Probe) []string { return usual(probe.Server) },
		p.otherWitness,
	} {
		odd := &suspect{flaw: wrongAddress}
		for _, probe := range p {
			witness := witnessFor(probe)
			if unlike := strangers(probe.Addresses, witness); len(witness) > 0 && len(unlike) > 0 {
				odd.hop = probe.Hop
				odd.probes = append(odd.probes, probe)
				odd.strangers = sortedUnique(append(odd.strangers, unlike...))
			}
		}
		if len(odd.probes) > 0 {
			return odd
		}
	}
	return nil
}

func (p path) otherWitness(than vmfacts.Probe) []string {
	for _, probe := range p {
		if probe.Server != than.Server && !probe.Varied {
			return probe.Addresses
		}
	}
	return nil
}

// isSilent reports whether no query got any reply.
func (s suspect) isSilent() bool {
	return !slices.ContainsFunc(s.probes, func(probe vmfacts.Probe) bool { return probe.Lost() < probe.Asked })
}

func (s suspect) servers() (servers []string) {
	for _, probe := range s.probes {
		servers = append(servers, probe.Server)
	}
	return servers
}

// measured words what each server did, with its rate.
func (s suspect) measured() string {
	var sentences []string
	for _, probe := range s.probes {
		if probe.Asked > 1 {
			sentences = append(sentences, describe(probe))
		}
	}
	return strings.Join(sentences, " ")
}

func describe(probe vmfacts.Probe) string {
	who := probe.Server
	switch {
	case probe.Hop == vmfacts.HopSystem && probe.Server == "":
		who = "The system's resolver"
	case probe.Hop == vmfacts.HopResolved, probe.Hop == vmfacts.HopBoshDNS:
		who = string(probe.Hop)
	}
	if probe.Hop == vmfacts.HopContainer {
		who = "For " + probe.Container + ", " + probe.Server
	}
	var details []string
	for _, failure := range probe.Failures {
		details = append(details, fmt.Sprint(failure.Count, " ", failure.Status.InWords()))
	}
	if probe.Slow > 0 {
		details = append(details, fmt.Sprint(probe.Slow, " slow"))
	}
	sentence := fmt.Sprintf("%s answered %d of %d queries", who, probe.Answered, probe.Asked)
	if probe.Answered > 0 {
		sentence += ", with " + words.List(probe.Addresses)
	}
	if len(details) > 0 {
		sentence += " (" + strings.Join(details, ", ") + ")"
	}
	return sentence + "."
}
