package store

import (
	"iter"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Moment is when and where tables were read, and which tasks were running.
type Moment struct {
	Server Server
	// DatabaseTime says nothing about the times in the tables, which the director's clock wrote.
	DatabaseTime time.Time
	// Tasks include those of dead workers, which stay "processing" for ever.
	Tasks []RunningTask
}

// Server is what answered a read. Behind one address there may be several.
type Server struct {
	ID string
	// Connection rises with each new connection that this run makes.
	Connection int
	Standby    bool
}

// RunningTask is a task that has started and not ended.
type RunningTask struct {
	dnsblob.Task
	CheckedIn time.Time `db:"checked_in"`
}

// AllTables is every table that the checks need. Package session makes it a snapshot.
type AllTables struct {
	Moment
	// Tables lacks what needs the director's clock, or anything outside the database. Acknowledgements are as stored.
	Tables  dnsblob.Snapshot
	Markers []Marker
	// CleanupFailedAt dates Tables.FailedCleanup.
	CleanupFailedAt time.Time
}

// BlobTable is local_dns_blobs alone, with the highest ids of the other tables. It is too little to plan from.
type BlobTable struct {
	Moment
	Director dnsblob.Director
	Blobs    []dnsblob.Blob // by id
	// Counters has no Tombstones and no NextVersion.
	Counters dnsblob.Counters
}

// Latest returns the row that the director sends, or nil.
func (t BlobTable) Latest() *dnsblob.Blob { return t.Director.Latest(t.Blobs) }

// Newest returns the row with a blob and the highest version, or nil.
func (t BlobTable) Newest() *dnsblob.Blob { return dnsblob.Newest(t.Blobs) }

// NewestVersion returns the version of Newest, or 0.
func (t BlobTable) NewestVersion() int64 {
	if newest := t.Newest(); newest != nil {
		return *newest.Version
	}
	return 0
}

// HighestRow returns the highest id, or 0.
func (t BlobTable) HighestRow() int64 {
	if len(t.Blobs) == 0 {
		return 0
	}
	return t.Blobs[len(t.Blobs)-1].ID
}

// Covers reports whether the newest blob was made from tables that had reached counters.
func (t BlobTable) Covers(counters dnsblob.Counters) bool {
	return t.Director.Covers(t.Blobs, counters)
}

// RecordTables is the instances and their records.
type RecordTables struct {
	Moment
	Instances []dnsblob.Instance
	Records   []dnsblob.Record
}

// Deliveries is what changes while sync-dns works. Acknowledgements are as stored.
type Deliveries struct {
	BlobTable
	Instances []dnsblob.Instance
	Markers   []Marker
	// MarkersStay is set while some vms.agent_id is NULL, when the NOT IN of sync-dns deletes nothing.
	MarkersStay bool
	TaskMark    TaskMark
}

// TaskMark moves whenever a task is created or started, so it shows one that ran wholly between two reads.
type TaskMark struct{ HighestID, Queued int64 }

// Receivers yields the VMs that sync-dns serves.
func (d Deliveries) Receivers() iter.Seq2[*dnsblob.Instance, dnsblob.VM] {
	return dnsblob.Receivers(d.Instances)
}
