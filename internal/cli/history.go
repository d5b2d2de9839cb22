package cli

import (
	"context"
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// history lists what it can read before it reports a damaged entry.
func (r *run) history(context.Context, string) error {
	doc, book := r.doc, r.journal()
	entries, damaged := book.Read()
	doc.History = []report.HistoryEntry{}
	for _, entry := range entries {
		listed := report.HistoryEntry{Entry: entry}
		if undo := entries.UndoOf(entry.ID); undo != nil {
			listed.UndoneBy = undo.ID
		}
		if entry.State == journal.Pending {
			doc.Next = "Run `bosh-dns-repair repair` to learn what became of the pending entry."
		}
		doc.History = append(doc.History, listed)
	}
	doc.Summary = fmt.Sprintf("%d %s in %s.", len(entries), words.Pick(len(entries), "entry", "entries"), book)
	if len(damaged) == 0 {
		return nil
	}
	for _, damage := range damaged[1:] {
		doc.Warnings = append(doc.Warnings, damage.Err.Error())
	}
	return damaged[0].Err
}
