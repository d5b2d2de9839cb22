package dnsblob

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Snapshot is everything that the checks and the planner know. It holds no secret.
type Snapshot struct {
	TakenAt   time.Time  `json:"taken_at"` // by the director's clock, as far as it is known
	Director  Director   `json:"director"`
	Blobs     []Blob     `json:"blobs"`
	Instances []Instance `json:"instances"`
	Records   []Record   `json:"records"` // without tombstones
	Aliases   []Alias    `json:"aliases"` // without tombstones
	Counters  Counters   `json:"counters"`

	LiveTasks     []Task `json:"live_tasks"`
	FailedCleanup *Task  `json:"failed_cleanup"` // the last DNS cleanup, if it failed within a day
	// FailedUploads is read only while a row of local_dns_blobs is empty.
	FailedUploads []FailedUpload `json:"failed_uploads,omitempty"`

	Settings    Settings `json:"settings"`
	OneTimeSync bool     `json:"one_time_sync"` // trigger-one-time-sync-dns is running
	SyncDNS     *SyncDNS `json:"sync_dns"`      // nil off the director VM
	Content     Content  `json:"content"`
	Held        []Held   `json:"held"`

	Machine      *Machine      `json:"machine,omitempty"` // nil off the director VM
	Certificates []Certificate `json:"certificates,omitempty"`
	VMs          *vmfacts.Look `json:"vms,omitempty"` // nil unless deployed VMs were looked at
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
