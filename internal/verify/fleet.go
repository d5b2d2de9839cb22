package verify

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

type agentSet map[string]bool

// fleet follows the VMs that existed when the watch began, and the version that was latest then.
type fleet struct {
	version  int64
	counters dnsblob.Counters
	// behind has a key for each watched VM, and is true for those that lack the version.
	behind agentSet
	// lacking leaves out the VMs that are one short, which is how an earlier probe may have left them.
	lacking agentSet

	present    int
	stragglers []Straggler
	downloaded bool
}

func newFleet(snapshot *dnsblob.Snapshot) *fleet {
	f := &fleet{version: *snapshot.Latest().Version, counters: snapshot.Counters, behind: agentSet{}, lacking: agentSet{}}
	for _, vm := range snapshot.Receivers() {
		f.behind[vm.AgentID] = !vm.Holds(f.version)
		if !vm.Holds(f.version - 1) {
			f.lacking[vm.AgentID] = true
		}
	}
	return f
}

// update reports whether a VM has caught up since the last look. The probe's own agents are not stragglers.
func (f *fleet) update(now store.Sighting, lowered func(agentID string) bool) (caughtUp bool) {
	f.present, f.stragglers = 0, []Straggler{}
	for instance, vm := range now.Receivers() {
		wasBehind, watched := f.behind[vm.AgentID]
		if !watched {
			continue
		}
		f.present++
		isBehind := !vm.Holds(f.version) && !lowered(vm.AgentID)
		f.behind[vm.AgentID], caughtUp = isBehind, caughtUp || wasBehind && !isBehind
		f.downloaded = f.downloaded || !isBehind && f.lacking[vm.AgentID]
		if isBehind {
			straggler := Straggler{Instance: instance.Name(), AgentID: vm.AgentID, deployment: instance.Deployment}
			if vm.AckID != 0 {
				straggler.Acked = new(vm.Acked)
			}
			f.stragglers = append(f.stragglers, straggler)
		}
	}
	return caughtUp
}
