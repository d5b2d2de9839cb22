package vmcheck

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

var vmLookup = Check{
	ID: "vm-lookup",
	Finds: "A `--name` that fails on a VM, always or now and then, or gives a wrong address. " +
		"Each hop on its path is tested several times, and the finding names the one nearest the source that is " +
		"wrong. Needs `--vms` and `--name`.",
	Severity: "critical when programs get no address or a wrong one; warning when a hop is wrong and they still get " +
		"an answer; info when servers give an external name different public addresses",
	Remedy: "The finding names the hop and the cause. `repair --vms` fixes it when the VM's records are old, missing " +
		"or damaged.",
	Traits: trait.Traits{About: trait.VM | trait.Lookup, Causes: slices.Concat(lookupCauses, containerCauses)},
	lacks: func(f *Fleet) string {
		if f.look != nil && len(f.look.Names) == 0 {
			return trait.NoName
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
	if p.severity == info {
		p.cause = "upstreams-differ"
		p.cure = cure.Cure{}
		p.why = "Each of those addresses may be right."
		p.remedy = say("Nothing needs doing, unless programs cannot reach one of them.")
	}
	p.impact = impactOfLookup(p.severity)
	return result{resolves: p.severity != critical, problem: &p}
}

// locate returns the hop nearest the source that is wrong, or nil. A lesser fault on the VM does not hide a container
// that gets no answer.
func (t trial) locate() *suspect {
	onVM := t.locateOnVM()
	inContainer := t.locateInContainers()
	if onVM == nil || inContainer == nil {
		return cmp.Or(onVM, inContainer)
	}
	severity, _ := t.symptom(*onVM)
	failsOften := func(probe vmfacts.Probe) bool { return 2*(probe.Answered-probe.Slow) <= probe.Asked }
	forwarders := t.path.at(vmfacts.HopResolved, vmfacts.HopBoshDNS)
	if severity != critical && inContainer.flaw == noAddress && !slices.ContainsFunc(forwarders, failsOften) {
		return inContainer
	}
	return onVM
}

func (t trial) locateOnVM() *suspect {
	switch {
	case isNumber(t.Name):
		return &suspect{hop: vmfacts.HopSystem, flaw: wrongAddress}
	case t.isOurs():
		return t.locateOurs()
	}
	return t.locateExternal()
}

// locateInContainers holds them to the VM. They do not have its /etc/hosts, so for a name from there only
// a nameserver that is silent is a fault.
func (t trial) locateInContainers() *suspect {
	right := t.path.at(vmfacts.HopResolved, vmfacts.HopBoshDNS, vmfacts.HopHandler, vmfacts.HopUpstream)
	switch {
	case len(right.addresses()) == 0:
		if found := t.path.wrongContainer(nil); found != nil && found.isSilent() {
			return found
		}
		return nil
	case t.isOurs():
		return t.path.wrongContainer(t.want.Addresses)
	case right.mayHaveMore():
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
	forwarders := []vmfacts.Hop{vmfacts.HopBoshDNS, vmfacts.HopResolved, vmfacts.HopSystem}
	if wrong := sources.wrongSource(others.usual); wrong != nil && !t.boshDNSIsDown() {
		if later := t.path.firstWrong(t.path.addresses(), forwarders...); len(right) > 0 && !t.explains(*wrong, later) {
			return later
		}
		return wrong
	}
	switch resolves := len(t.System.Addresses) > 0; {
	case len(right) > 0 && sources.mayHaveMore():
		// A name that takes turns among many addresses may give a cache any of them.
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

// explains reports whether a source's flaw can account for a later hop's, which may be nil. A source that only gives
// other addresses loses no query. Nor does any source explain a name that always fails in front of a hop that has it.
func (t trial) explains(source suspect, later *suspect) bool {
	switch {
	case later == nil:
		return true
	case source.flaw == wrongAddress:
		return later.flaw == slow
	}
	behind := t.path.at(vmfacts.HopBoshDNS, vmfacts.HopResolved)
	return later.flaw != noAddress || len(behind) == 0 || behind.firstWrong(t.path.addresses(), vmfacts.HopBoshDNS, vmfacts.HopResolved) != nil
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

func impactOfLookup(severity Severity) string {
	switch severity {
	case critical:
		return "Programs that need this name can fail."
	case warning:
		return "Programs still get an answer, but it can be late or differ."
	case info:
	}
	return "Probably none."
}
