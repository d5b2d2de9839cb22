package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const seeHistory = "Run `bosh-dns-repair history` to list the repairs, with the same --state-dir."

// Undo puts back the rows of the repair called id, or of the last one if id is empty.
func (j *Job) Undo(ctx context.Context, id string) (*Outcome, error) {
	return j.run(func() error { return j.undo(ctx, id) })
}

func (j *Job) undo(ctx context.Context, id string) error {
	entries, err := j.settledEntries(ctx)
	if err != nil {
		return err
	}
	entry, err := j.chooseEntry(entries, id)
	if err != nil {
		return err
	}
	d, err := j.look(ctx, nil)
	if err != nil {
		return err
	}
	d.plan, d.undoes = entry.Plan.Inverse(d.snapshot), entry.ID
	progress, err := j.Session.Store.Measure(ctx, d.plan)
	switch {
	case err != nil:
		return err
	case entries.UndoOf(entry.ID) != nil || len(progress.Before)+len(progress.Other) == 0:
		return j.finishUndo(ctx, d, entry, entries.UndoOf(entry.ID))
	case len(progress.After)+len(progress.Other) > 0:
		return cannotUndo(words.Numbered("row", append(progress.Other, progress.After...)) + " changed after that repair")
	}
	if err := restorable(d.plan, d.snapshot); err != nil {
		return err
	}
	if err := idsAreSpent(d.plan, d.snapshot); err != nil {
		return err
	}
	return j.reverse(ctx, d, entry)
}

// finishUndo runs the publish that an earlier undo, which may be nil, still owes.
func (j *Job) finishUndo(ctx context.Context, d draft, repair, earlier *journal.Entry) error {
	if d.plan = (dnsblob.Plan{}); earlier != nil {
		d.plan = j.stepsLeft(earlier, d.snapshot)
	}
	if len(d.plan.Steps) > 0 {
		return j.reverse(ctx, d, repair)
	}
	j.end(fault.OK, "Repair "+repair.ID+" is already undone. Nothing was changed.", "")
	return nil
}

func (j *Job) reverse(ctx context.Context, d draft, repair *journal.Entry) error {
	j.markManualSteps(&d.plan)
	j.warnOfReturningFaults(&d)
	if len(repair.Plan.Steps) > 0 {
		d.plan.Notes = append(d.plan.Notes, "That repair's steps (publish, counter, restart) cannot be undone.")
	}
	j.outcome.Plan = &d.plan
	j.Operator.Preview(&j.outcome)
	if j.DryRun {
		j.end(fault.Problems, "This was a dry run. Nothing was changed.", "Run the same command without --dry-run.")
		return nil
	}
	if err := j.Operator.Confirm(ctx); err != nil {
		return err
	}
	entry, err := j.carryOut(ctx, d, store.Guards{Records: func(now *dnsblob.Snapshot) error { return restorable(d.plan, now) }})
	if j.postEvent(ctx, "undo", entry); err != nil {
		return err
	}
	j.end(fault.OK, "Repair "+repair.ID+" is undone.", "Run `bosh-dns-repair check`.")
	if manual := j.manualStep(); manual != nil {
		j.outcome.Next = manualAdvice(manual.Command)
	}
	return nil
}

func (j *Job) chooseEntry(entries journal.Entries, id string) (*journal.Entry, error) {
	var chosen *journal.Entry
	for _, entry := range entries {
		if entry.ID == id || id == "" && entry.Undoes == "" && entry.Follows == "" && entry.State == journal.Applied && entry.Plan.HasChanges() {
			chosen = entry
		}
	}
	all, damaged := j.Journal.Read()
	for _, damage := range damaged {
		// A damaged entry may be the last repair, and undoing an older one in its place would surprise.
		if damage.ID == id || id == "" && (chosen == nil || damage.ID > chosen.ID) {
			return nil, damage.Err
		}
	}
	refuse := func(message string) (*journal.Entry, error) {
		return nil, fault.New(fault.Refused, message, seeHistory)
	}
	switch {
	case chosen == nil && slices.ContainsFunc(all, func(entry *journal.Entry) bool { return entry.ID == id }):
		return refuse("Repair " + id + " was made on another director.")
	case chosen == nil && id != "":
		return refuse(fmt.Sprintf("The journal in %s has no repair with that id.", j.Journal))
	case chosen == nil:
		return refuse(fmt.Sprintf("The journal in %s has no repair of this director to undo.", j.Journal))
	case chosen.Undoes != "":
		return refuse("Entry " + id + " is itself an undo. To make that repair again, run `bosh-dns-repair repair`.")
	case chosen.State != journal.Applied || !chosen.Plan.HasChanges():
		return refuse("Repair " + id + " changed no row, so there is nothing to undo.")
	}
	return chosen, nil
}
