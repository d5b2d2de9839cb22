package dnsblob

import (
	"iter"
	"slices"
	"time"
)

// Snapshot is everything that the checks and the planner know. It holds no secret.
type Snapshot struct {
	TakenAt   time.Time  `json:"taken_at"` // by the database's clock
	Director  Director   `json:"director"`
	Blobs     []Blob     `json:"blobs"`
	Instances []Instance `json:"instances"`
	Records   []Record   `json:"records"` // without tombstones
	Aliases   []Alias    `json:"aliases"` // without tombstones
	Counters  Counters   `json:"counters"`

	LiveTasks     []Task `json:"live_tasks"`
	FailedCleanup *Task  `json:"failed_cleanup"` // the last DNS cleanup, if it failed within a day

	Settings    Settings `json:"settings"`
	OneTimeSync bool     `json:"one_time_sync"` // trigger-one-time-sync-dns is running
	SyncDNS     *SyncDNS `json:"sync_dns"`      // nil off the director VM
	Content     Content  `json:"content"`
	Held        []Held   `json:"held"`
}

// Counters are the marks by which the director decides to publish, and numbers what it publishes.
type Counters struct {
	HighestRecordID int64  `json:"highest_record_id"`
	HighestAliasID  int64  `json:"highest_alias_id"`
	HighestAck      int64  `json:"highest_ack"`
	Tombstones      int64  `json:"tombstones"`
	NextVersion     *int64 `json:"next_version"` // nil when the user may not read the sequence
}

// Settings is the director's DNS configuration. Nil and empty mean unknown.
type Settings struct {
	LocalDNS     *bool  `json:"local_dns"`
	IncludeIndex *bool  `json:"include_index"`
	Domain       string `json:"domain"`
}

// LocalDNSOff reports whether the director is known to publish nothing.
func (s Settings) LocalDNSOff() bool { return s.LocalDNS != nil && !*s.LocalDNS }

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
}

// Name returns deployment/group/uuid.
func (i *Instance) Name() string { return i.Deployment + "/" + i.Group + "/" + i.UUID }

func (i *Instance) hasActiveVM() bool {
	return slices.ContainsFunc(i.VMs, func(vm VM) bool { return vm.Active })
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
	Domain     string `json:"domain"` // empty means the configured one
}

// Task is a row of tasks.
type Task struct {
	ID         int64  `json:"id" db:"id"`
	Type       string `json:"type" db:"type"`
	Deployment string `json:"deployment" db:"deployment"`
}

// Receivers yields the VMs that sync-dns serves: the active ones that are not compiling.
func (s *Snapshot) Receivers() iter.Seq2[*Instance, VM] {
	return func(yield func(*Instance, VM) bool) {
		for i := range s.Instances {
			instance := &s.Instances[i]
			for _, vm := range instance.VMs {
				if vm.Active && !instance.Compilation && !yield(instance, vm) {
					return
				}
			}
		}
	}
}

// Busy reports whether something that publishes is running.
func (s *Snapshot) Busy() bool { return len(s.LiveTasks) > 0 || s.OneTimeSync }

func (s *Snapshot) deploying(deployment string) bool {
	return slices.ContainsFunc(s.LiveTasks, func(task Task) bool { return task.Deployment == deployment })
}

type instancesByID map[int64]*Instance

func (s *Snapshot) indexInstances() instancesByID {
	index := make(instancesByID, len(s.Instances))
	for i := range s.Instances {
		index[s.Instances[i].ID] = &s.Instances[i]
	}
	return index
}
