package vmcheck

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var vmLookup = Check{
	ID: "vm-lookup",
	Finds: "A `--name` that fails on a VM, always or now and then, or gives a wrong address. Each hop on its path is " +
		"asked several times, and the finding names the one nearest the source that is wrong. Needs `--vms` and `--name`.",
	Severity: "critical when programs get no address or a wrong one; warning when a hop is wrong and they still get " +
		"an answer; info when servers give an external name different public addresses",
	Remedy: "The finding names the hop and the cause. `repair --vms` fixes it when the VM's records are old, missing " +
		"or damaged.",
	Traits: trait.Traits{About: trait.VM | trait.Lookup, Causes: slices.Concat(lookupCauses, containerCauses)},
	lacks: func(f *Fleet) string {
		if f.look != nil && len(f.look.Names) == 0 {
			return "No name was looked up. Pass --name."
		}
		return lacksSeenVM(f)
	},
	leftOut: func(f *Fleet) string {
		return strings.Join(append(notJudged(f), f.unasked(func(v *vm) []vmfacts.Lookup { return v.Lookups })...), " ")
	},
	onEach: func(v *vm) (problems []problem) {
		for _, result := range v.lookupResults() {
			if result.problem != nil && v.excused == "" {
				problems = append(problems, *result.problem)
			}
		}
		return problems
	},
}

// result is the judgement of one lookup.
type result struct {
	// resolves is set when programs got a right address, for the name that was asked.
	resolves bool
	problem  *problem
}

func (v *vm) lookupResults() []result {
	if v.results == nil {
		for _, lookup := range v.Lookups {
			v.results = append(v.results, v.try(lookup, v.due()).judge())
		}
	}
	return v.results
}

// trial is one lookup on one VM, beside what it should have given.
type trial struct {
	vmfacts.Lookup
	vm    *vm
	path  path
	model *model
	want  boshdns.Answer
}

func (v *vm) try(lookup vmfacts.Lookup, as *model) trial {
	return trial{Lookup: lookup, vm: v, path: pathOf(lookup), model: as, want: as.want(lookup.Name)}
}

// isOurs reports whether the records decide the name.
func (t trial) isOurs() bool { return t.want.Route == boshdns.ToRecords }

func (t trial) judge() result {
	found := t.locate()
	if found == nil {
		return result{resolves: true}
	}
	p := t.explain(*found)
	p.measured = found.measured()
	severity, symptom := t.symptom(*found)
	p.severity = cmp.Or(p.severity, severity)
	p.what = t.Name + " " + cmp.Or(p.what, symptom)
	p.hop = cmp.Or(p.hop, found.hop)
	return result{resolves: p.severity != critical, problem: &p}
}

// locate returns the hop nearest the source that is wrong, or nil.
func (t trial) locate() *suspect {
	switch {
	case isNumber(t.Name):
		return &suspect{hop: vmfacts.HopSystem, flaw: wrongAddress}
	case t.isOurs():
		return cmp.Or(t.locateOurs(), t.locateInContainers())
	}
	return cmp.Or(t.locateExternal(), t.locateInContainers())
}

// locateInContainers holds them to the VM. They do not have its /etc/hosts, so a name from there says nothing.
func (t trial) locateInContainers() *suspect {
	right := t.path.at(vmfacts.HopResolved, vmfacts.HopBoshDNS, vmfacts.HopHandler, vmfacts.HopUpstream)
	switch {
	case len(right.addresses()) == 0:
		return nil
	case t.isOurs():
		return t.path.wrongContainer(t.want.Addresses)
	case slices.ContainsFunc(right, func(probe vmfacts.Probe) bool { return probe.Varied }):
		return t.path.wrongContainer(t.path.addresses())
	}
	return t.path.wrongContainer(right.addresses())
}

func (t trial) locateOurs() *suspect {
	right := t.want.Addresses
	if len(right) == 0 {
		return &suspect{hop: vmfacts.HopBoshDNS, flaw: noAddress}
	}
	if t.want.HostsOnly || t.vm.BoshDNS == nil {
		return t.path.firstWrong(right, vmfacts.HopHosts, vmfacts.HopSystem)
	}
	hops := t.path
	if len(hops.at(vmfacts.HopBoshDNS)) == 0 {
		// The VM's own files do not claim the name, so it was not taken for a hop.
		hops = append(askedOnce(vmfacts.HopBoshDNS, t.BoshDNS), hops...)
	}
	return hops.firstWrong(right, vmfacts.HopBoshDNS, vmfacts.HopHosts, vmfacts.HopResolved, vmfacts.HopSystem)
}

// locateExternal has no records to go by, so the servers at the end of the path say what is right.
func (t trial) locateExternal() *suspect {
	t.path = slices.DeleteFunc(slices.Clone(t.path), func(probe vmfacts.Probe) bool { return probe.Hop == vmfacts.HopContainer })
	others := t.vm.fleet.elsewhereOf(t.Name)
	sources := t.path.at(vmfacts.HopHandler, vmfacts.HopUpstream)
	inHosts := t.path.at(vmfacts.HopHosts).addresses()
	right := sources.addresses()
	switch {
	case len(others.byRecords) > 0 && len(strangers(t.System.Addresses, others.byRecords)) > 0:
		return &suspect{hop: vmfacts.HopBoshDNS, flaw: wrongAddress, strangers: strangers(t.System.Addresses, others.byRecords)}
	case len(inHosts) > 0 && len(right) > 0:
		return cmp.Or(t.path.firstWrong(right, vmfacts.HopHosts), t.path.firstWrong(inHosts, vmfacts.HopSystem))
	case len(inHosts) > 0:
		return t.path.firstWrong(inHosts, vmfacts.HopSystem)
	case t.isForAnotherName():
		return &suspect{hop: vmfacts.HopSystem, flaw: wrongAddress, strangers: t.System.Addresses}
	}
	if wrong := sources.wrongSource(others.usual); wrong != nil && !t.boshDNSIsDown() {
		return wrong
	}
	forwarders := []vmfacts.Hop{vmfacts.HopBoshDNS, vmfacts.HopResolved, vmfacts.HopSystem}
	switch resolves := len(t.System.Addresses) > 0; {
	case len(right) > 0 && slices.ContainsFunc(sources, func(probe vmfacts.Probe) bool { return probe.Varied }):
		// A name that takes turns among addresses may give a cache any of them.
		return t.path.firstWrong(t.path.addresses(), forwarders...)
	case len(right) > 0:
		return t.path.firstWrong(right, forwarders...)
	case resolves && (len(sources) == 0 || t.isSingleLabel()):
		return t.path.firstWrong(t.System.Addresses, vmfacts.HopSystem)
	case len(t.path.addresses()) > 0 && len(sources) == 0:
		return t.path.firstWrong(t.path.addresses(), forwarders...)
	case t.boshDNSIsDown():
		return &suspect{hop: vmfacts.HopBoshDNS, flaw: noAddress, probes: t.path.at(vmfacts.HopBoshDNS)}
	}
	// The source does not have the name, so the hop nearest to it that gives an address is wrong.
	for _, hop := range forwarders {
		if given := t.path.at(hop).addresses(); len(given) > 0 {
			return &suspect{hop: hop, flaw: wrongAddress, probes: t.path.at(hop), strangers: given}
		}
	}
	return &suspect{hop: vmfacts.HopUpstream, flaw: noAddress}
}

func (t trial) boshDNSIsDown() bool {
	return len(t.path.at(vmfacts.HopBoshDNS)) > 0 && !t.vm.BoshDNS.Answers()
}

func (t trial) isSingleLabel() bool { return !strings.Contains(t.Name, ".") }

// isForAnotherName reports whether the system's resolver found its answer under a search domain. That is what the
// operator meant only if they gave a single label.
func (t trial) isForAnotherName() bool {
	if t.isSingleLabel() || len(t.System.Addresses) == 0 {
		return false
	}
	servers := t.path.at(vmfacts.HopResolved, vmfacts.HopBoshDNS, vmfacts.HopHandler, vmfacts.HopUpstream)
	unknownToServers := len(t.Path) > 0 && len(servers) > 0 && len(servers.addresses()) == 0
	return t.FoundAs != "" || unknownToServers && len(t.vm.System.Search) > 0
}

// number is what the C library reads as an IPv4 address, such as 10.0.6 or 0x7f.1, without asking anybody.
var number = regexp.MustCompile(`(?i)^(0x[0-9a-f]+|[0-9]+)(\.(0x[0-9a-f]+|[0-9]+)){0,3}$`)

func isNumber(name string) bool { return number.MatchString(name) }

// symptom is what programs on the VM meet. It continues the name.
func (t trial) symptom(found suspect) (Severity, string) {
	system := t.path.at(vmfacts.HopSystem)
	wrong := strangers(slices.Concat(t.System.Addresses, found.strangers), t.want.Addresses)
	switch {
	case t.isOurs() && len(wrong) > 0:
		return critical, "resolves to " + words.List(sortedUnique(wrong)) + ", which the records do not give it"
	case len(t.System.Addresses) == 0:
		return critical, "does not resolve"
	case flawOf(system[0], t.System.Addresses) == someFail:
		return critical, "fails now and then"
	case t.isOurs() && found.flaw == noAddress && found.hop == vmfacts.HopBoshDNS:
		return critical, "resolves from /etc/hosts, but not through bosh-dns"
	case found.flaw == wrongAddress && !slices.ContainsFunc(t.path.addresses(), isPrivate):
		return info, "has different public addresses at different hops, as is usual behind a CDN"
	case found.flaw == wrongAddress:
		return warning, "has different addresses at different hops"
	case found.flaw == slow:
		return warning, "resolves slowly"
	}
	return warning, "resolves, but only after a retry or through another server"
}

// reserved are the ranges that no public name uses, besides those that netip knows.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/22"), netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"), netip.MustParsePrefix("2001:db8::/32"),
}

func isPrivate(text string) bool {
	address, _ := netip.ParseAddr(text)
	inReserved := slices.ContainsFunc(reserved, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
	return inReserved || address.IsPrivate() || !address.IsGlobalUnicast()
}
