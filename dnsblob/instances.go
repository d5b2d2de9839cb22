package dnsblob

import (
	"iter"
	"slices"
	"time"
)

// Instance is a row of instances, with its VMs.
type Instance struct {
	ID          int64  `json:"id"`
	Deployment  string `json:"deployment"`
	Group       string `json:"group"`
	UUID        string `json:"uuid"`
	Index       int64  `json:"index"`
	Detached    bool   `json:"detached"` // stopped with --hard
	Compilation bool   `json:"compilation"`
	VMs         []VM   `json:"vms"`

	Ignored bool `json:"ignored,omitempty"` // by `bosh ignore`
	// These two are looked up only for instances that Unconfirmed returns. Nil means unknown.
	Errand    *bool     `json:"errand,omitempty"`
	Addresses []Address `json:"addresses,omitempty"` // of the active VM
}

// Name returns deployment/group/uuid.
func (i *Instance) Name() string { return i.Deployment + "/" + i.Group + "/" + i.UUID }

func (i *Instance) isRunning() bool {
	return !i.Compilation && slices.ContainsFunc(i.VMs, func(vm VM) bool { return vm.Active })
}

// VM is a row of vms, with its row of agent_dns_versions. AckID is 0 when it has none.
type VM struct {
	AgentID   string    `json:"agent_id"`
	Active    bool      `json:"active"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	AckID     int64     `json:"ack_id"`
	Acked     int64     `json:"acked"`
}

// Holds reports whether the VM has acknowledged version or a later one.
func (v VM) Holds(version int64) bool { return v.AckID != 0 && v.Acked >= version }

// Record is a row of local_dns_records that names an instance.
type Record struct {
	ID         int64  `json:"id"`
	InstanceID int64  `json:"instance_id"`
	IP         string `json:"ip"`
	Group      string `json:"instance_group"`
	Network    string `json:"network"`
	Deployment string `json:"deployment"`
	Domain     string `json:"domain"`             // empty means the configured one
	AgentID    string `json:"agent_id,omitempty"` // of the VM that it was written for
}

// Receivers yields the snapshot's VMs that sync-dns serves.
func (s *Snapshot) Receivers() iter.Seq2[*Instance, VM] { return Receivers(s.Instances) }

// Receivers yields the VMs that sync-dns serves: the active ones that are not compiling.
func Receivers(instances []Instance) iter.Seq2[*Instance, VM] {
	return func(yield func(*Instance, VM) bool) {
		for i := range instances {
			instance := &instances[i]
			for _, vm := range instance.VMs {
				if vm.Active && !instance.Compilation && !yield(instance, vm) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) countReceivers() (count int) {
	for range s.Receivers() {
		count++
	}
	return count
}

func indexInstances(instances []Instance) map[int64]*Instance {
	index := make(map[int64]*Instance, len(instances))
	for i := range instances {
		index[instances[i].ID] = &instances[i]
	}
	return index
}
