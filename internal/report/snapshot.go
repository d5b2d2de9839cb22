package report

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

type snapshotFile struct {
	Snapshot dnsblob.Snapshot `json:"snapshot"`
}

var snapshotFormat = files.Format[snapshotFile]{
	File: files.Snapshot, Tag: "bosh-dns-repair/snapshot", Version: 1,
	Hint: "Make one with `bosh-dns-repair snapshot > FILE`.",
}

// Embed makes the document a snapshot file.
func (d *Document) Embed(snapshot *dnsblob.Snapshot) {
	d.Kind, d.Snapshot = snapshotFormat.Tag, snapshot
}

// LoadSnapshot reads what the snapshot command printed.
func LoadSnapshot(path string) (*dnsblob.Snapshot, error) {
	file, err := snapshotFormat.Load(path)
	if err != nil {
		return nil, err
	}
	// With a part missing, an audit would call the director healthy.
	s := &file.Snapshot
	if s.TakenAt.IsZero() || s.Blobs == nil || s.Instances == nil || s.Records == nil ||
		!slices.Contains([]dnsblob.Engine{dnsblob.Postgres, dnsblob.MySQL}, s.Director.Engine) ||
		!slices.Contains([]dnsblob.Schema{dnsblob.SchemaV262, dnsblob.SchemaV269, dnsblob.SchemaV271}, s.Director.Schema) {
		return nil, snapshotFormat.Invalid(path, "part of it is missing")
	}
	return s, nil
}
