package vmcheck

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var containerCauses = []trait.Cause{
	{ID: "no-resolv-conf", Meaning: "A container has no usable resolv.conf"},
	{ID: "wrong-nameserver", Meaning: "A container uses bosh-dns, which refuses external names"},
	{ID: "blocked", Meaning: "A container cannot reach a nameserver that the VM reaches"},
	{ID: "nameserver-down", Meaning: "A container's own nameserver, such as a node-local cache, does not reply"},
}

// wrongContainer returns the first container that gets other than the right addresses, with any that fail alike.
func (p path) wrongContainer(right []string) (found *suspect) {
	var names []string
	for _, probe := range p.at(vmfacts.HopContainer) {
		if !slices.Contains(names, probe.Container) {
			names = append(names, probe.Container)
		}
	}
	for _, name := range names {
		servers := slices.DeleteFunc(slices.Clone(p), func(probe vmfacts.Probe) bool {
			return probe.Hop != vmfacts.HopContainer || probe.Container != name
		})
		switch wrong := servers.asOneResolver(right); {
		case wrong == nil:
		case found == nil:
			found = wrong
		case wrong.flaw == found.flaw && wrong.probes[0].Server == found.probes[0].Server:
			found.probes = append(found.probes, wrong.probes...)
		}
	}
	return found
}

// asOneResolver judges a container's nameservers as the C library uses them: it goes on to the next after an error,
// and waits first for one that is silent.
func (p path) asOneResolver(right []string) *suspect {
	used := max(0, slices.IndexFunc(p, func(probe vmfacts.Probe) bool { return errorsOf(probe) < probe.Asked }))
	if wrong := p[used:used+1].firstWrong(right, vmfacts.HopContainer); wrong != nil {
		return wrong
	}
	for _, skipped := range p[:used] {
		if skipped.Lost() == skipped.Asked {
			return &suspect{hop: vmfacts.HopContainer, flaw: slow, probes: []vmfacts.Probe{skipped}}
		}
	}
	return nil
}

// inContainer explains a fault that the VM itself does not have.
func (t trial) inContainer(found suspect) problem {
	const vmIsWell = " On the VM itself the name resolves."
	v := t.vm
	probe := found.probes[0]
	server, _, _ := strings.Cut(strings.TrimSuffix(probe.Server, ":53"), "%")
	isBoshDNS := v.BoshDNS != nil && server == v.BoshDNS.Address
	p := problem{severity: critical, what: containerSymptoms[found.flaw]}
	if found.flaw == slow || found.flaw == wrongAddress && !t.isOurs() {
		p.severity = warning
	}
	if found.flaw == wrongAddress && !t.isOurs() && !slices.ContainsFunc(t.path.addresses(), isPrivate) {
		p.severity = info
	}
	switch lacking := v.settingsOf(probe.Container).NoSettings; {
	case lacking != "":
		p.cause = "no-resolv-conf"
		p.why = "There, " + lacking + "." + vmIsWell
		p.remedy = say("Give the container a resolv.conf. If it is a bpm job, and resolv.conf is a link into /run, upgrade bpm.")
	case isBoshDNS && v.BoshDNS.NoRecursors && !t.isOurs() && probe.Count(isRefusal) == probe.Asked:
		p.cause = "wrong-nameserver"
		p.why = "Its nameserver is bosh-dns, which on this stemcell refuses external names." + vmIsWell
		p.remedy = thenDeploy("Give containers 169.254.0.53, where systemd-resolved listens, as their nameserver")
	case found.isSilent() && (isBoshDNS || slices.Contains(v.System.Nameservers, server)):
		p.cause = "blocked"
		p.why = "The VM reaches " + server + ", and the container gets no reply from it."
		p.remedy = say("Let containers reach " + server + " on port 53: check the network policy, the security groups " +
			"and the VM's firewall.")
	case found.isSilent():
		p.cause = "nameserver-down"
		p.why = "Its nameserver " + server + " does not reply." + vmIsWell
		p.remedy = say("Check what serves " + server + ", such as a node-local cache, and the container's network.")
	default:
		p.cause = trait.UnknownCause
		p.why = "The fault is at its nameserver " + server + ", or in the network before it." + vmIsWell
		p.remedy = say("Check what serves " + server + ", where it forwards this name, and the container's network.")
	}
	return p
}

var containerSymptoms = map[flaw]string{
	wrongAddress: "gives a container another address than the VM",
	noAddress:    "does not resolve in a container",
	someFail:     "fails now and then in a container",
	slow:         "resolves slowly in a container",
}

func (v *vm) settingsOf(name string) vmfacts.Container {
	for _, c := range v.Containers.Asked {
		if c.Name == name {
			return c
		}
	}
	return vmfacts.Container{}
}

// containerFaults is for a look with no name. A container need not know BOSH's names, but it must get a reply.
func (v *vm) containerFaults() []problem {
	for _, sample := range v.samples() {
		t := v.try(sample, v.own())
		found := t.path.wrongContainer(t.path.addresses())
		if len(v.Lookups) > 0 || found == nil || errorsOf(found.probes[0]) < leastFailures || t.locateOurs() != nil {
			continue
		}
		p := t.inContainer(*found)
		p.hop = vmfacts.HopContainer
		p.what = "a BOSH name " + p.what
		p.measured = found.measured()
		return []problem{p}
	}
	return nil
}

// containersNotAsked is for a look with --containers.
func containersNotAsked(f *Fleet) (sentences []string) {
	var reasons []string
	for _, v := range f.seen {
		reasons = append(reasons, v.Containers.NotAsked)
	}
	for _, why := range sortedUnique(reasons) {
		if why != "" {
			where := namesOf(f.seen, func(v *vm) bool { return v.Containers.NotAsked == why })
			sentences = append(sentences, "Some containers were not tested on "+words.List(where)+": "+why+".")
		}
	}
	return sentences
}
