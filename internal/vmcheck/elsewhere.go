package vmcheck

import (
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// elsewhere is what one name gives across the VMs, to hold a single VM against.
type elsewhere struct {
	// byRecords are its addresses on the VMs where the records decide it, as for an alias that only some jobs have.
	byRecords []string
	inHosts   bool
	// exists is set when some server gave some VM an address for it.
	exists bool
	// usualFrom is the answer that more than half of the VMs which asked a server got every time, by server.
	usualFrom map[string][]string
}

func (e *elsewhere) usual(server string) []string { return e.usualFrom[server] }

func (f *Fleet) elsewhereOf(name string) *elsewhere {
	if f.elsewhere == nil {
		f.elsewhere = map[string]*elsewhere{}
	}
	if f.elsewhere[name] == nil {
		f.elsewhere[name] = f.compare(name)
	}
	return f.elsewhere[name]
}

func (f *Fleet) compare(name string) *elsewhere {
	e := &elsewhere{usualFrom: map[string][]string{}}
	counted := map[*model]bool{}
	heard := map[string][]vmfacts.Probe{}
	for _, v := range f.seen {
		if due := v.due(); !counted[due] && due.want(name).Route == boshdns.ToRecords {
			counted[due] = true
			e.byRecords = sortedUnique(append(e.byRecords, due.want(name).Addresses...))
		}
		for _, lookup := range v.Lookups {
			if lookup.Name != name {
				continue
			}
			hops := pathOf(lookup)
			e.inHosts = e.inHosts || len(hops.at(vmfacts.HopHosts).addresses()) > 0
			for _, probe := range hops.at(vmfacts.HopHandler, vmfacts.HopUpstream) {
				heard[probe.Server] = append(heard[probe.Server], probe)
				e.exists = e.exists || probe.Answered > 0
			}
		}
	}
	for server, probes := range heard {
		e.usualFrom[server] = majority(probes)
	}
	return e
}

func majority(probes []vmfacts.Probe) []string {
	votes := map[string]int{}
	for _, probe := range probes {
		if probe.Varied {
			continue
		}
		answer := strings.Join(probe.Addresses, " ")
		votes[answer]++
		if 2*votes[answer] > len(probes) {
			return probe.Addresses
		}
	}
	return nil
}
