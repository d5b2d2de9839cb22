package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// These open what several commands need, and enter it in the document.

func (r *run) connect(ctx context.Context) (*session.Session, error) {
	s, err := session.Open(ctx, r.flags.where)
	if err != nil {
		return nil, err
	}
	r.tidiesUp.Store(true)
	r.doc.Director, r.doc.Notes = new(s.Director()), append(r.doc.Notes, s.Notes...)
	return s, nil
}

func (r *run) loadRecords(paths []string) ([]dnsblob.Held, error) {
	all, err := records.Load(paths)
	if err != nil {
		return nil, err
	}
	if r.doc.RecordsFailed = all.Failed; len(all.Failed) > 0 {
		var failures []string
		for _, failure := range all.Failed {
			failures = append(failures, failure.Instance+" ("+words.Clip(failure.Reason)+")")
		}
		r.doc.Warnings = append(r.doc.Warnings, fmt.Sprintf("No records came from %s, which may hold another version: %s.",
			words.Count(len(failures), "VM"), words.List(failures)))
	}
	return all.Held, nil
}

func (r *run) takeSnapshot(ctx context.Context) (*dnsblob.Snapshot, error) {
	held, err := r.loadRecords(r.flags.records.Value())
	if err != nil {
		return nil, err
	}
	s, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Snapshot(ctx, held)
}

func (r *run) enterAudit(audit dnsblob.Report) {
	r.doc.Findings, r.doc.Skipped = audit.Findings, audit.Skipped
	r.doc.Notes = appendNew(r.doc.Notes, audit.Notes...)
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (r *run) journal() journal.Journal {
	return journal.Find(r.flags.stateDir, r.flags.where.VcapRoot())
}
