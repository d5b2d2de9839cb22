package cli

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

func (r *run) snapshot(ctx context.Context, _ string) error {
	snapshot, err := r.takeSnapshot(ctx)
	if err == nil {
		r.doc.Embed(snapshot)
	}
	return err
}

func (r *run) openSnapshot(path string) (*dnsblob.Snapshot, error) {
	snapshot, err := report.LoadSnapshot(path)
	if err != nil {
		return nil, err
	}
	held, err := r.loadRecords(r.flags.records.Value())
	if err != nil {
		return nil, err
	}
	snapshot.Held = append(snapshot.Held, held...)
	r.doc.MeetSnapshot(snapshot)
	r.doc.AddVMs(snapshot)
	return snapshot, nil
}
