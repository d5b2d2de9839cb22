package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// tables is a director's database. Rows are in order of id, and what a row points to is never changed in place.
type tables struct {
	blobs     []dnsblob.Blob
	records   []dnsblob.RecordRow
	instances []instance
	acks      []ack
	tasks     []task

	nextBlob, nextRecord, nextAck, nextTask int64
}

// instance is a row of instances, with its one row of vms.
type instance struct {
	id     int64
	hasVM  bool
	agent  string // empty for NULL
	active bool
	bornAt time.Time
}

// ack is a row of agent_dns_versions.
type ack struct {
	id      int64
	agent   string
	version int64

	// The rest is no column. writer is the run whose marker this is, or that has lowered it.
	writer *run
	marker bool
	// beforeResend is the version that a resend lowered it from, or 0.
	beforeResend int64
}

type task struct {
	id        int64
	kind      string
	state     string
	checkedIn time.Time
}

const (
	deployment = "app"
	group      = "web"
	network    = "default"
	domain     = "bosh"
)

// release is what decides .latest.
type release struct {
	version     string
	schema      dnsblob.Schema
	engine      dnsblob.Engine
	ignoresNull bool
}

func newTables() tables { return tables{nextBlob: 1, nextRecord: 1, nextAck: 1, nextTask: 1} }

func (t *tables) clone() tables {
	copied := *t
	copied.blobs = slices.Clone(t.blobs)
	copied.records = slices.Clone(t.records)
	copied.instances = slices.Clone(t.instances)
	copied.acks = slices.Clone(t.acks)
	copied.tasks = slices.Clone(t.tasks)
	return copied
}

func take(sequence *int64) int64 {
	*sequence++
	return *sequence - 1
}

func find[T any](rows []T, matches func(T) bool) *T {
	if at := slices.IndexFunc(rows, matches); at >= 0 {
		return &rows[at]
	}
	return nil
}

func (t *tables) blob(id int64) *dnsblob.Blob {
	return find(t.blobs, func(row dnsblob.Blob) bool { return row.ID == id })
}

func (t *tables) record(id int64) *dnsblob.RecordRow {
	return find(t.records, func(row dnsblob.RecordRow) bool { return row.ID == id })
}

func (t *tables) instance(id int64) *instance {
	return find(t.instances, func(row instance) bool { return row.id == id })
}

func (t *tables) ack(agent string) *ack {
	return find(t.acks, func(row ack) bool { return row.agent == agent })
}

func (t *tables) task(id int64) *task {
	return find(t.tasks, func(row task) bool { return row.id == id })
}

func (t *tables) deleteBlob(id int64) {
	t.blobs = slices.DeleteFunc(t.blobs, func(row dnsblob.Blob) bool { return row.ID == id })
}

func (t *tables) insertBlob(row dnsblob.Blob) {
	t.blobs = append(t.blobs, row)
	slices.SortFunc(t.blobs, func(a, b dnsblob.Blob) int { return cmp.Compare(a.ID, b.ID) })
}

func (t *tables) insertRecord(row dnsblob.RecordRow) {
	t.records = append(t.records, row)
	slices.SortFunc(t.records, func(a, b dnsblob.RecordRow) int { return cmp.Compare(a.ID, b.ID) })
}

func (t *tables) deleteRecordsOf(id int64) {
	t.records = slices.DeleteFunc(t.records, func(row dnsblob.RecordRow) bool {
		return row.InstanceID != nil && *row.InstanceID == id
	})
}

func tombstone(id int64) dnsblob.RecordRow { return dnsblob.RecordRow{ID: id, IP: "a-tombstone"} }

func (t *tables) addTombstone() { t.insertRecord(tombstone(take(&t.nextRecord))) }

func (t *tables) highestRecord() int64 {
	if len(t.records) == 0 {
		return 0
	}
	return t.records[len(t.records)-1].ID
}

// latest is ORDER BY version DESC LIMIT 1. PostgreSQL puts NULL first, and MySQL last.
func (t *tables) latest(r release) *dnsblob.Blob {
	var highest, unversioned *dnsblob.Blob
	for i := range t.blobs {
		row := &t.blobs[i]
		switch {
		case row.Version == nil:
			unversioned = row
		case highest == nil || *row.Version >= *highest.Version:
			highest = row
		}
	}
	switch {
	case r.ignoresNull:
		return highest
	case r.engine == dnsblob.Postgres:
		return cmp.Or(unversioned, highest)
	}
	return cmp.Or(highest, unversioned)
}

// canSend accepts nil.
func canSend(row *dnsblob.Blob) bool { return row != nil && row.Version != nil && row.BlobID != nil }

// lastPublished returns the highest version that has a blob, with its row, or 0 and nil.
func (t *tables) lastPublished() (version int64, last *dnsblob.Blob) {
	for i := range t.blobs {
		if row := &t.blobs[i]; canSend(row) && *row.Version > version {
			version = *row.Version
			last = row
		}
	}
	return version, last
}

func (t *tables) activeAgents() (agents []string) {
	for _, row := range t.instances {
		if row.active {
			agents = append(agents, row.agent)
		}
	}
	return agents
}

func (t *tables) hasNullAgent() bool {
	return slices.ContainsFunc(t.instances, func(row instance) bool { return row.hasVM && row.agent == "" })
}

// acknowledge overwrites a higher version too.
func (t *tables) acknowledge(agent string, version int64) {
	if row := t.ack(agent); row != nil {
		*row = ack{id: row.id, agent: agent, version: version}
		return
	}
	t.acks = append(t.acks, ack{id: take(&t.nextAck), agent: agent, version: version})
}

func (t *tables) String() string {
	var text strings.Builder
	for _, row := range t.blobs {
		fmt.Fprintf(&text, "%s, ", row.BlobRow)
	}
	fmt.Fprintf(&text, "next %d; records", t.nextBlob)
	for _, row := range t.records {
		if row.InstanceID != nil {
			fmt.Fprintf(&text, " %d:%s", row.ID, uuidOf(*row.InstanceID))
		}
	}
	fmt.Fprintf(&text, ", highest %d; VMs", t.highestRecord())
	for _, row := range t.instances {
		fmt.Fprintf(&text, " %s:%s", uuidOf(row.id), row.agent)
	}
	text.WriteString("; acknowledged")
	for _, row := range t.acks {
		fmt.Fprintf(&text, " %s=%d", row.agent, row.version)
	}
	return text.String()
}
