package verify

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// fleet follows the VMs that existed when the watch began, and the version that was latest then.
type fleet struct {
	version  int64
	counters dnsblob.Counters
	// watched has each VM's agent id. It is true for those that were over one version behind, which no probe explains.
	watched map[string]bool

	present int
	lagging []LaggingVM
	// downloaded is set once a VM that lacked the blob has taken it.
	downloaded bool
}

func newFleet(snapshot *dnsblob.Snapshot) *fleet {
	f := &fleet{version: *snapshot.Latest().Version, counters: snapshot.Counters, watched: map[string]bool{}}
	for instance, vm := range snapshot.Receivers() {
		f.watched[vm.AgentID] = !vm.Holds(f.version - 1)
		f.count(instance, vm)
	}
	return f
}

func (f *fleet) count(instance *dnsblob.Instance, vm dnsblob.VM) {
	f.present++
	if vm.Holds(f.version) {
		return
	}
	lagging := LaggingVM{Instance: instance.Name(), Deployment: instance.Deployment, AgentID: vm.AgentID}
	if vm.AckID != 0 {
		lagging.Acked = new(vm.Acked)
	}
	f.lagging = append(f.lagging, lagging)
}

// afterPoll also reports whether a VM has caught up since the last poll. What a probe lowered does not lag.
func (f *fleet) afterPoll(now Poll, lowered store.Lowered) (next *fleet, caughtUp bool) {
	wasLagging := make(map[string]bool, len(f.lagging))
	for _, vm := range f.lagging {
		wasLagging[vm.AgentID] = true
	}
	next = &fleet{version: f.version, counters: f.counters, watched: f.watched, downloaded: f.downloaded}
	for instance, vm := range now.Receivers() {
		farBehind, watched := f.watched[vm.AgentID]
		if !watched {
			continue
		}
		vm = lowered.Undo(vm)
		next.count(instance, vm)
		if vm.Holds(f.version) {
			caughtUp = caughtUp || wasLagging[vm.AgentID]
			next.downloaded = next.downloaded || farBehind
		}
	}
	return next, caughtUp
}
