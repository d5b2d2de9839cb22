package report

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

type snapshotFile struct {
	Snapshot dnsblob.Snapshot `json:"snapshot"`
}

var snapshotFormat = files.Format[snapshotFile]{
	File: files.Snapshot, Tag: "bosh-dns-repair/snapshot", Version: 1,
	Hint: advice.Say("To make one, save the output of ").Command("bosh-dns-repair snapshot").Say("."),
}

// Embed makes the document a snapshot file.
func (d *Document) Embed(snapshot *dnsblob.Snapshot) {
	d.addSnapshot(snapshot, dnsblob.Audit(snapshot))
	d.Kind = snapshotFormat.Tag
	d.Snapshot = snapshot
	d.End(fault.OK, "This is a snapshot.", advice.Run("bosh-dns-repair check --snapshot FILE"))
}

// MeetSnapshot records that the director is known only from a file.
func (d *Document) MeetSnapshot(snapshot *dnsblob.Snapshot) {
	d.Meet(snapshot.Director,
		"This is a snapshot taken at "+snapshot.TakenAt.UTC().Format(time.DateTime)+" UTC. No database was read.")
}

// LoadSnapshot reads what the snapshot command printed.
func LoadSnapshot(path string) (*dnsblob.Snapshot, error) {
	file, err := snapshotFormat.Load(path)
	if err != nil {
		return nil, err
	}
	// With a part missing, an audit would call the director healthy.
	s := &file.Snapshot
	if s.VMs != nil && s.VMs.WithoutDatabase {
		return s, nil
	}
	if s.TakenAt.IsZero() || s.Blobs == nil || s.Instances == nil || s.Records == nil ||
		!slices.Contains([]dnsblob.Engine{dnsblob.Postgres, dnsblob.MySQL}, s.Director.Engine) ||
		!slices.Contains([]dnsblob.Schema{dnsblob.SchemaV262, dnsblob.SchemaV269, dnsblob.SchemaV271},
			s.Director.Schema) {
		return nil, snapshotFormat.Invalid(path, "part of it is missing")
	}
	return s, nil
}
