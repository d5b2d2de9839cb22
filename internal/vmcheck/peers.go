package vmcheck

import (
	"cmp"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// peer is the instance at an address.
type peer struct {
	address string
	// entry is nil if the latest records do not have the address, and vm if the instance was not asked.
	entry *zone.Entry
	vm    *vm
}

func (p peer) title() string {
	switch {
	case p.vm != nil:
		return p.vm.Instance + " (" + p.address + ")"
	case p.entry != nil:
		return p.entry.Deployment + "/" + p.entry.Group + "/" + p.entry.UUID + " (" + p.address + ")"
	}
	return p.address
}

func (f *Fleet) peerAt(address string) peer {
	if f.peers == nil {
		f.peers = f.indexPeers()
	}
	return cmp.Or(f.peers[address], peer{address: address})
}

func (f *Fleet) indexPeers() map[string]peer {
	byID := map[string]*vm{}
	for _, v := range f.all {
		_, _, id := vmfacts.Split(v.Instance)
		byID[id] = v
	}
	peers := map[string]peer{}
	entries := cmp.Or(f.files.latestRead(), &zone.Zone{}).Entries
	for i, entry := range entries {
		peers[entry.IP] = peer{address: entry.IP, entry: &entries[i], vm: byID[entry.UUID]}
	}
	return peers
}

// beliefs is empty for a VM whose health checks are off, unseen, or not to be judged.
func (v *vm) beliefs() vmfacts.Peers {
	if v.BoshDNS == nil || v.BoshDNS.Peers == nil || v.excused != "" {
		return vmfacts.Peers{}
	}
	return *v.BoshDNS.Peers
}

// shouldAnswer is false of a peer that is down, deleted, stopped or being deployed. It is false too of one with no
// bosh-dns, or whose health server monit says is down: those have findings of their own.
func (f *Fleet) shouldAnswer(p peer) bool {
	switch {
	case p.entry == nil:
		return false
	case p.vm == nil:
		return !f.isDeploying(p.entry.Deployment)
	case p.vm.Unseen != nil, p.vm.excused != "", p.vm.deploying, p.vm.BoshDNS == nil:
		return false
	}
	monit := p.vm.BoshDNS.Monit
	return !monit.AllStopped && (monit.Healthcheck == vmfacts.Running || monit.Healthcheck == "")
}
