package cli

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
)

func (r *run) history(context.Context, string) error {
	book := r.journal()
	entries, damaged := book.Read()
	r.doc.AddHistory(book, entries, damaged)
	return nil
}

func (r *run) show(_ context.Context, what string) error {
	if journal.Names(what) {
		entry, undo, err := r.journal().Find(what)
		if err == nil {
			r.doc.ShowEntry(entry, undo)
		}
		return err
	}
	text, err := files.Plan.Read(what)
	if err != nil {
		return err
	}
	if journal.IsEntry(text) {
		entry, err := journal.ParseEntry(what, text)
		if err == nil {
			r.doc.ShowEntry(entry, nil)
		}
		return err
	}
	saved, err := repair.ParsePlan(what, text)
	if err == nil {
		r.doc.ShowPlan(what, saved)
	}
	return err
}
