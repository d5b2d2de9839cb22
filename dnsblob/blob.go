package dnsblob

import (
	"fmt"
	"strings"
	"time"
)

// BlobRow is an exact image of a row of local_dns_blobs.
type BlobRow struct {
	ID             int64      `json:"id"`
	BlobID         *int64     `json:"blob_id"`
	Version        *int64     `json:"version"`
	CreatedAt      *time.Time `json:"created_at"`
	RecordsVersion int64      `json:"records_version"`
	AliasesVersion int64      `json:"aliases_version"`
}

// Blob is a row of local_dns_blobs, with the row of blobs that it points to.
type Blob struct {
	BlobRow
	Object Object `json:"object,omitzero"`
}

// Object locates a published file in the blobstore.
type Object struct {
	BlobstoreID string    `json:"blobstore_id"`
	Digest      string    `json:"digest"`
	CreatedAt   time.Time `json:"created_at"`
}

// Complete reports whether the row has a blob.
func (r BlobRow) Complete() bool { return r.BlobID != nil }

// Deliverable reports whether sync-dns can send the row to an agent.
func (r BlobRow) Deliverable() bool { return r.Complete() && r.Version != nil }

// Empty reports whether the row is as a publish first inserts it.
func (r BlobRow) Empty() bool { return r.BlobID == nil && r.Version == nil && r.CreatedAt == nil }

// Equal compares every column.
func (r BlobRow) Equal(other BlobRow) bool {
	sameDate := r.CreatedAt == other.CreatedAt ||
		r.CreatedAt != nil && other.CreatedAt != nil && r.CreatedAt.Equal(*other.CreatedAt)
	return r.ID == other.ID && same(r.BlobID, other.BlobID) && same(r.Version, other.Version) && sameDate &&
		r.RecordsVersion == other.RecordsVersion && r.AliasesVersion == other.AliasesVersion
}

// String describes the row as a candidate for the latest.
func (r BlobRow) String() string {
	state := "no version"
	if r.Version != nil {
		state = fmt.Sprintf("version %d", *r.Version)
	}
	if !r.Complete() {
		state += ", no blob"
	}
	return fmt.Sprintf("row %d (%s)", r.ID, state)
}

func same[T int64 | string](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

// Latest returns the row that the director sends, or nil.
func (s *Snapshot) Latest() *Blob { return s.Director.Latest(s.Blobs) }

// Latest returns what LocalDnsBlob.latest returns of those rows on this release and engine, or nil.
// SQL leaves ties open; this settles them for the row that does the most harm.
func (d Director) Latest(rows []Blob) *Blob {
	affected := d.Affected()
	var latest *Blob
	for i := range rows {
		row := &rows[i]
		if (affected || row.Version != nil) && (latest == nil || d.outranks(row.BlobRow, latest.BlobRow)) {
			latest = row
		}
	}
	return latest
}

// outranks follows ORDER BY version DESC, where PostgreSQL puts NULL first and MySQL last.
func (d Director) outranks(row, other BlobRow) bool {
	switch {
	case same(row.Version, other.Version):
		return !row.Complete() && other.Complete()
	case row.Version == nil:
		return d.Engine == Postgres
	case other.Version == nil:
		return d.Engine != Postgres
	}
	return *row.Version > *other.Version
}

// Newest returns the newest of the snapshot's rows, or nil.
func (s *Snapshot) Newest() *Blob { return Newest(s.Blobs) }

// Newest returns the deliverable row with the highest version, or nil. On a sound table it is .latest.
func Newest(rows []Blob) *Blob {
	var newest *Blob
	for i := range rows {
		if row := &rows[i]; row.Deliverable() && (newest == nil || *row.Version > *newest.Version) {
			newest = row
		}
	}
	return newest
}

// NewestVersion returns the version of Newest, or 0.
func (s *Snapshot) NewestVersion() int64 {
	if newest := s.Newest(); newest != nil {
		return *newest.Version
	}
	return 0
}

// HighestRow returns the highest id in local_dns_blobs, or 0.
func (s *Snapshot) HighestRow() (id int64) {
	for _, row := range s.Blobs {
		id = max(id, row.ID)
	}
	return id
}

// Covers reports whether the newest blob was made from tables that had reached counters.
func (s *Snapshot) Covers(counters Counters) bool { return s.Director.Covers(s.Blobs, counters) }

// Covers reports whether the newest of those rows was made from tables that had reached counters.
func (d Director) Covers(rows []Blob, counters Counters) bool {
	newest := Newest(rows)
	switch {
	case newest == nil:
		return counters.HighestRecordID == 0 && counters.HighestAliasID == 0
	case d.Schema == SchemaV262:
		return *newest.Version >= counters.HighestRecordID
	case newest.predatesV269():
		return *newest.Version >= counters.HighestRecordID && counters.HighestAliasID == 0
	}
	return newest.RecordsVersion >= counters.HighestRecordID && newest.AliasesVersion >= counters.HighestAliasID
}

// predatesV269 reports whether the row came through an upgrade, which gives it a records_version of 0. Its version
// is still the highest record id of its day. The same release changed the form of the digest.
func (b Blob) predatesV269() bool {
	return b.RecordsVersion == 0 && b.Object.Digest != "" && !strings.Contains(b.Object.Digest, ":")
}

// floor is the lowest version among complete rows. It matters because cleanup may keep any one of them.
type floor struct {
	version int64
	exists  bool
}

func floorOf(rows []Blob) (lowest floor) {
	for _, row := range rows {
		if version := row.versionOrID(); row.Complete() && (!lowest.exists || version < lowest.version) {
			lowest = floor{version: version, exists: true}
		}
	}
	return lowest
}

func (f floor) above(version int64) bool { return f.exists && version < f.version }

func (r BlobRow) versionOrID() int64 {
	if r.Version != nil {
		return *r.Version
	}
	return r.ID
}

func (s *Snapshot) rowsWhere(matches func(BlobRow) bool) (ids []int64) {
	for _, row := range s.Blobs {
		if matches(row.BlobRow) {
			ids = append(ids, row.ID)
		}
	}
	return ids
}
