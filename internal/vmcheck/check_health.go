package vmcheck

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const healthUnknown = "A running VM of unknown health is left out of answers. " +
	"If all VMs of a name are unknown, failing ones stay in, and a `q-s3` name gives nothing."

var vmHealth = Check{
	ID: "vm-health",
	Finds: "Running peers whose health a VM's bosh-dns cannot learn, with the reason that it logged, and a `--name` " +
		"that VMs answer differently because their health results differ. Of two sides that cannot check each other, the " +
		"smaller is named. Needs `--vms`.",
	Severity: "warning; info for a peer that was not checked and may be down, and for answers that differ",
	Remedy:   "Follow the logged reason: it is usually a health certificate, or a firewall before the health port.",
	Traits: trait.Traits{Causes: []trait.Cause{
		{ID: "not-checkable", Meaning: "bosh-dns cannot learn the VM's health"},
		{ID: "cannot-check", Meaning: "The VM cannot learn the health of running peers"},
		{ID: "peer-silent", Meaning: "A peer that was not checked accepts no connection"},
		{ID: "answers-differ", Meaning: "The VM leaves a peer out of a name for its health, and others do not"},
	}},
	leftOut: func(f *Fleet) string {
		vms := namesOf(f.seen, func(v *vm) bool {
			return v.excused == "" && v.BoshDNS != nil && v.BoshDNS.Health && v.BoshDNS.Answers() && v.BoshDNS.Peers == nil
		})
		if len(vms) == 0 {
			return ""
		}
		return "bosh-dns's health results for other VMs could not be read on " + words.List(vms) + "."
	},
	onAll: func(f *Fleet) []Finding {
		blamed := newHealthChecks(f).blame()
		given := f.addressesGiven()
		return f.gather(f.seen, func(v *vm) []problem { return append(blamed[v].problems(), v.leftOutForHealth(given)...) })
	},
}

// failedCheck is one VM's failure to learn the health of a peer that should answer.
type failedCheck struct {
	by     *vm
	of     peer
	reason string
}

// score counts checks between different VMs.
type score struct{ failed, all int }

// healthChecks is who checks whom, across the VMs.
type healthChecks struct {
	failed         []failedCheck
	made, received map[*vm]score
	failsItself    map[*vm]bool
}

func newHealthChecks(f *Fleet) *healthChecks {
	h := &healthChecks{made: map[*vm]score{}, received: map[*vm]score{}, failsItself: map[*vm]bool{}}
	for _, v := range f.seen {
		beliefs := v.beliefs()
		for _, address := range slices.Concat(beliefs.Running, beliefs.Failing) {
			h.count(v, f.peerAt(address).vm, 0)
		}
		for _, address := range beliefs.Unknown {
			if of := f.peerAt(address); f.shouldAnswer(of) {
				h.failed = append(h.failed, failedCheck{v, of, beliefs.Reasons[address]})
				h.count(v, of.vm, 1)
			}
		}
	}
	return h
}

func (h *healthChecks) count(by, of *vm, failed int) {
	if by == of {
		h.failsItself[by] = h.failsItself[by] || failed > 0
		return
	}
	h.made[by] = score{h.made[by].failed + failed, h.made[by].all + 1}
	h.received[of] = score{h.received[of].failed + failed, h.received[of].all + 1}
}

// share is the failed checks that one VM is blamed for.
type share struct{ asPeer, asChecker, ofSilentPeers []failedCheck }

// noContact is a reason that a VM which is down would also give.
var noContact = regexp.MustCompile(`^$|dial tcp|(?i:timeout)|deadline exceeded`)

// blame gives each failed check to the end at which the larger part of the checks fail, which is the smaller side.
func (h *healthChecks) blame() map[*vm]share {
	shares := map[*vm]share{}
	for _, check := range h.failed {
		by, of := check.by, check.of.vm
		checker, checked := shares[by], shares[of]
		switch side := h.side(by, of); {
		case of == nil && noContact.MatchString(check.reason):
			checker.ofSilentPeers = append(checker.ofSilentPeers, check)
		case of == nil, side > 0:
			checker.asChecker = append(checker.asChecker, check)
		case by == of:
			checker.asPeer = append(checker.asPeer, check)
		case side < 0:
			checked.asPeer = append(checked.asPeer, check)
		default:
			checker.asChecker = append(checker.asChecker, check)
			checked.asPeer = append(checked.asPeer, check)
		}
		shares[of] = checked
		shares[by] = checker
	}
	return shares
}

// side is positive if the fault seems to lie with the checker, negative if with the peer, and else zero.
func (h *healthChecks) side(by, of *vm) int {
	made, received := h.made[by], h.received[of]
	switch difference := made.failed*received.all - received.failed*made.all; {
	case by == of || of == nil:
		return 0
	case !of.BoshDNS.Health:
		return -1
	case difference != 0 || h.failsItself[by] == h.failsItself[of]:
		return difference
	case h.failsItself[by]:
		return 1
	}
	return -1
}

// problems gives a VM one warning at most, since one bad certificate can fail checks both ways.
func (s share) problems() (problems []problem) {
	byOthers := slices.DeleteFunc(slices.Clone(s.asPeer), func(check failedCheck) bool { return check.by == check.of.vm })
	switch {
	case len(byOthers) > 0:
		problems = append(problems, notCheckable(byOthers))
	case len(s.asChecker) > 0:
		p := healthProblem(s.asChecker)
		p.cause, p.what = "cannot-check", "bosh-dns cannot learn the health of running peers"
		problems = append(problems, p)
	case len(s.asPeer) > 0:
		problems = append(problems, notCheckable(s.asPeer))
	}
	if len(s.ofSilentPeers) > 0 {
		p := healthProblem(s.ofSilentPeers)
		p.severity = info
		p.cause, p.what = "peer-silent", "bosh-dns cannot learn the health of peers that were not checked, and may be down"
		p.remedy = just(advice.Say("Run ").Command("bosh instances --ps").
			Say(". If they run, check that their health port, usually 8853, is open to the VMs above."))
		problems = append(problems, p)
	}
	return problems
}

func notCheckable(checks []failedCheck) problem {
	p := healthProblem(checks)
	p.cause, p.what = "not-checkable", "the health server cannot be checked"
	if !checks[0].of.vm.BoshDNS.Health {
		p.what = "there is no health server, though other VMs check for one"
		p.remedy = thenDeploy("Give all VMs the same `health.enabled` in the runtime config")
	}
	return p
}

func healthProblem(checks []failedCheck) problem {
	var checkers, peers []string
	reason := ""
	for _, check := range checks {
		checkers = append(checkers, check.by.Instance)
		peers = append(peers, check.of.title())
		reason = cmp.Or(reason, check.reason)
	}
	p := problem{
		severity: warning, impact: healthUnknown,
		measured: "The health of " + words.List(sortedUnique(peers)) + " is unknown on " + words.List(sortedUnique(checkers)) + ".",
		remedy: say("Check that the health port, usually 8853, is open between those VMs, and that their health " +
			"servers answer. If a deploy has only just ended, check again in a minute."),
	}
	if reason != "" {
		p.measured += " bosh-dns logged: " + strings.TrimSuffix(reason, ".") + "."
	}
	if strings.Contains(reason, "x509") || strings.Contains(reason, "tls:") {
		p.remedy = redeployWith("bosh-dns's health certificates").after("If a rotation of their CA is under way, finish it " +
			"in every deployment. Each CA should come from its certificate's own `ca`.")
	}
	return p
}

// addressesGiven has, for each name, what bosh-dns gave on any VM.
func (f *Fleet) addressesGiven() map[[2]string]bool {
	given := map[[2]string]bool{}
	for _, v := range f.seen {
		for _, lookup := range v.Lookups {
			for _, address := range lookup.BoshDNS.Addresses {
				given[[2]string{lookup.Name, address}] = true
			}
		}
	}
	return given
}

// leftOutForHealth explains the addresses that other VMs give a name, and this one does not.
func (v *vm) leftOutForHealth(given map[[2]string]bool) (problems []problem) {
	beliefs := v.beliefs()
	for _, lookup := range v.Lookups {
		var missing []string
		for state, addresses := range map[string][]string{"unknown": beliefs.Unknown, "failing": beliefs.Failing} {
			for _, address := range addresses {
				if given[[2]string{lookup.Name, address}] && !slices.Contains(lookup.BoshDNS.Addresses, address) {
					missing = append(missing, v.fleet.peerAt(address).title()+" as "+state)
				}
			}
		}
		if len(missing) > 0 {
			problems = append(problems, problem{
				severity: info, cause: "answers-differ", what: lookup.Name + " lacks an address that other VMs give it",
				measured: "bosh-dns there has the health of " + words.List(sortedUnique(missing)) + ".",
				why:      "Each bosh-dns checks the health of the other VMs by itself, and their results differ.",
				impact:   "Programs there do not use that instance.",
				remedy: just(advice.Say("After a change of health, VMs agree within a minute. Run ").
					Command("bosh instances --ps").Say(" to see the real state.")),
			})
		}
	}
	return problems
}
