package cli

import (
	"context"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

func (r *run) snapshot(ctx context.Context, _ string) error {
	snapshot, err := r.takeSnapshot(ctx)
	if err == nil {
		r.enterSnapshot(snapshot)
		r.doc.Embed(snapshot)
		r.doc.Summary, r.doc.Next = "This is a snapshot.", "Run `bosh-dns-repair check --snapshot FILE`."
	}
	return err
}

func (r *run) openSnapshot() (*dnsblob.Snapshot, error) {
	snapshot, err := report.LoadSnapshot(r.flags.snapshot)
	if err != nil {
		return nil, err
	}
	held, err := r.loadRecords(r.flags.records.Value())
	if err != nil {
		return nil, err
	}
	snapshot.Held, r.doc.Director = append(snapshot.Held, held...), &snapshot.Director
	r.doc.Notes = append(r.doc.Notes, "This is a snapshot taken at "+snapshot.TakenAt.UTC().Format(time.DateTime)+" UTC. No database was read.")
	return snapshot, nil
}
