package report

import (
	"errors"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

type snapshotFile struct {
	check.Origin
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
func LoadSnapshot(path string) (*dnsblob.Snapshot, check.Origin, error) {
	file, err := snapshotFormat.Load(path)
	if failed, ok := errors.AsType[*files.FailedRun](err); ok {
		return nil, check.Origin{Target: failed.Target, FinishedAt: failed.FinishedAt}, err
	}
	if err != nil {
		return nil, check.Origin{}, err
	}
	snapshot := &file.Snapshot
	if !isWhole(snapshot) {
		return nil, file.Origin, snapshotFormat.Invalid(path, "part of it is missing")
	}
	if file.FinishedAt.IsZero() { // the first release did not write it
		file.FinishedAt = snapshot.TakenAt
	}
	return snapshot, file.Origin, nil
}

// isWhole matters because with a part missing, an audit would call the director healthy.
func isWhole(s *dnsblob.Snapshot) bool {
	if s.VMs != nil && s.VMs.WithoutDatabase {
		return true
	}
	return !s.TakenAt.IsZero() && s.Blobs != nil && s.Instances != nil && s.Records != nil &&
		slices.Contains([]dnsblob.Engine{dnsblob.Postgres, dnsblob.MySQL}, s.Director.Engine) &&
		slices.Contains([]dnsblob.Schema{dnsblob.SchemaV262, dnsblob.SchemaV269, dnsblob.SchemaV271}, s.Director.Schema)
}
