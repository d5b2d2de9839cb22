package report

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

var snapshotFormat = files.Format{
	File: files.Snapshot, Tag: "bosh-dns-repair/snapshot", Version: 1,
	Hint: "Make one with `bosh-dns-repair snapshot > FILE`.",
}

// Embed makes the document a snapshot file.
func (d *Document) Embed(snapshot *dnsblob.Snapshot) {
	d.Kind, d.Snapshot = snapshotFormat.Tag, snapshot
}

// LoadSnapshot reads what the snapshot command printed.
func LoadSnapshot(path string) (*dnsblob.Snapshot, error) {
	text, err := snapshotFormat.File.Read(path)
	if err != nil {
		return nil, err
	}
	return parseSnapshot(path, text)
}

func parseSnapshot(path string, text []byte) (*dnsblob.Snapshot, error) {
	if err := snapshotFormat.Check(path, text); err != nil {
		var failed struct{ Error fault.Error }
		if json.Unmarshal(text, &failed) == nil && failed.Error.Message != "" {
			return nil, snapshotFormat.Invalid(path, "the command that made it failed: "+strings.TrimSuffix(failed.Error.Message, "."))
		}
		return nil, err
	}
	var file struct {
		Snapshot dnsblob.Snapshot `json:"snapshot"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, snapshotFormat.Invalid(path, files.JSONProblem(text, err))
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
