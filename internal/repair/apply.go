package repair

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// The server frees a lost session's lock as soon as it notices, which a second reading has to wait for.
const rereadTimeout = 10 * time.Second

// work is a plan that may go ahead.
type work struct {
	kind journal.Type
	// about is the entry that an undo reverses, or that a follow-up tidies up after.
	about    string
	plan     dnsblob.Plan
	findings []dnsblob.Finding
	// The plan was made from snapshot, which was read at seenAt.
	snapshot   *dnsblob.Snapshot
	seenAt     time.Time
	unfinished journal.Entries
	// scope is what a proof of this work has to ask of the VMs.
	scope *journal.Scope
	// ignoresUpTo is the highest row whose damage is not this plan's business.
	ignoresUpTo int64
}

func (d Decision) work(facts Facts, kind journal.Type) work {
	return work{
		kind: kind, plan: *d.Plan, findings: d.Audit.Findings,
		snapshot: facts.Snapshot, seenAt: facts.seenAt, unfinished: d.Unfinished, scope: d.Asked.With(d.Unasked),
	}
}

// carryOut returns the journal's entry, or nil if there was nothing to write or it was not written.
func (j *Job) carryOut(ctx context.Context, w work) (entry *journal.Entry, err error) {
	if !w.plan.HasWork() {
		return entry, nil
	}
	entry, err = j.commit(ctx, w)
	if err != nil {
		return nil, err
	}
	j.outcome.JournalID = entry.ID
	if w.plan.HasChanges() {
		j.record(Action{Result: RowsCommitted, Number: int64(len(w.plan.Blobs) + len(w.plan.Records))})
	}
	j.tidyJournal(handedOver(w.unfinished, w.plan))
	return entry, j.runSteps(ctx, entry)
}

// commit settles, locks, journals and writes, in that order.
func (j *Job) commit(ctx context.Context, w work) (*journal.Entry, error) {
	if err := j.settle(ctx, w); err != nil {
		return nil, err
	}
	var entry *journal.Entry
	err := j.Session.Store.Locked(ctx, func(ctx context.Context, tx store.Transaction) error {
		table, err := tx.BlobTable(ctx)
		if err != nil {
			return err
		}
		if err := j.requireSameServer(table.Server); err != nil {
			return err
		}
		// An earlier run may have died since this one began. After our write, its outcome could no longer be told.
		earlier, err := j.recordPending(ctx, tx)
		if err != nil {
			return err
		}
		pending := j.newEntry(w, j.Session.Now(), j.Session.Director())
		pending.Serial = earlier.NextSerial()
		if err := j.Journal.Save(pending); err != nil {
			return err
		}
		entry = pending
		return j.write(ctx, tx, w)
	})
	if entry == nil {
		return nil, err
	}
	if fault.Is(err, fault.CommitUnknown) {
		err = j.rereadAfterLostCommit(ctx, w.plan, err)
	}
	switch {
	case fault.Is(err, fault.CommitUnknown):
		j.changed(store.Maybe)
		j.outcome.JournalID = cmp.Or(j.outcome.JournalID, entry.ID)
		return nil, err
	case err != nil:
		entry.Settle(journal.NotApplied)
	default:
		entry.Settle(journal.Applied)
	}
	j.update(entry)
	if err == nil && w.plan.HasChanges() {
		j.changed(store.Made)
	}
	return entry, err
}

func (j *Job) newEntry(w work, now time.Time, director dnsblob.Director) *journal.Entry {
	entry := journal.NewEntry(w.kind, now, director, w.plan)
	entry.User = j.Author
	entry.Reason = j.Reason
	entry.VMs = w.scope
	if j.Saved != nil {
		entry.Reason = cmp.Or(j.Reason, j.Saved.Reason)
		entry.SavedPlanAt = j.Saved.CreatedAt
	}
	entry.Findings = append(entry.Findings, w.findings...)
	switch w.kind {
	case journal.Undo:
		entry.Undoes = w.about
	case journal.FollowUp:
		entry.Follows = w.about
	case journal.Repair:
	}
	return entry
}

// write judges the tables from inside the transaction, on both sides of the change.
func (j *Job) write(ctx context.Context, tx store.Transaction, w work) error {
	if !w.plan.HasChanges() {
		return nil
	}
	if len(w.plan.Records) > 0 {
		now, err := tx.RecordTables(ctx)
		if err != nil {
			return err
		}
		if refusal := w.vetRecords(now, j.Session.Clock(now.Moment).LiveTasks(now.Moment)); refusal != nil {
			return refusal
		}
	}
	err := tx.Write(ctx, w.plan)
	if rows, changed := errors.AsType[store.RowsChanged](err); changed {
		return &Ending{Reason: RowsChanged, Rows: rows}
	}
	if err != nil || w.kind == journal.Undo { // an undo breaks the invariant on purpose
		return err
	}
	after, err := tx.BlobTable(ctx)
	if err != nil {
		return err
	}
	after.Blobs = withoutDamageUpTo(w.ignoresUpTo, after.Blobs)
	if err := w.plan.CheckRows(after.Director, after.Blobs); err != nil {
		return &Ending{Reason: InvariantBroken, Cause: err}
	}
	return nil
}

func (w work) vetRecords(now store.RecordTables, live []dnsblob.Task) *Ending {
	if w.kind == journal.Undo {
		return cmp.Or(requireRestorable(w.plan, now.Instances, now.Records), requireIdleForRecords(w.plan, live))
	}
	stillStale := dnsblob.StaleRecords(now.Instances, now.Records)
	for _, id := range w.plan.Records.IDs() {
		if _, found := slices.BinarySearch(stillStale, id); !found {
			return &Ending{Reason: RecordInUse, Rows: []int64{id}}
		}
	}
	return requireIdleForRecords(w.plan, live)
}

// rereadAfterLostCommit settles a lost reply to COMMIT. Getting the lock again proves that the old transaction has ended.
func (j *Job) rereadAfterLostCommit(ctx context.Context, plan dnsblob.Plan, unknown error) error {
	interrupted := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rereadTimeout)
	defer cancel()
	var progress dnsblob.Progress
	err := j.Session.Store.Locked(ctx, func(ctx context.Context, tx store.Transaction) (err error) {
		if err := requirePrimary(ctx, tx); err != nil {
			return err
		}
		progress, err = tx.Measure(ctx, plan)
		return err
	})
	state := stateOf(progress)
	switch {
	case err != nil || state == journal.Overtaken:
		return unknown
	case state == journal.Applied:
		return nil
	case interrupted:
		return fault.Interruption()
	}
	return &Ending{Reason: RolledBack}
}
