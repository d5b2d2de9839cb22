package repair

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// The server frees a lost session's lock as soon as it notices, which a second look has to wait for.
const secondLookTimeout = 10 * time.Second

// carryOut runs a confirmed plan. It returns the journal's entry, or nil if only the proof was owed.
func (j *Job) carryOut(ctx context.Context, d draft, guards store.Guards) (entry *journal.Entry, err error) {
	if !d.plan.HasWork() {
		return entry, nil
	}
	entry, writer, err := j.commit(ctx, d, guards)
	if err != nil {
		return nil, err
	}
	j.outcome.JournalID = entry.ID
	j.handOver(entry)
	err = j.runSteps(ctx, writer, entry)
	writer.Release()
	// Even after a success: the new version may be another publisher's.
	if j.ranScript {
		j.mendFailedPublish(ctx, d.snapshot.HighestRow())
	}
	return entry, err
}

// commit settles, locks, journals and applies, in that order. It returns with the lock held.
func (j *Job) commit(ctx context.Context, d draft, guards store.Guards) (*journal.Entry, *store.Writer, error) {
	if err := j.settle(ctx, d); err != nil {
		return nil, nil, err
	}
	writer, err := j.Session.Store.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	entry := journal.NewEntry(j.Session.Director(), d.plan)
	entry.Undoes, entry.Follows = d.undoes, d.follows
	// An earlier run may have died since this one began. After our write, its outcome could no longer be told.
	if _, err = j.resolvePending(ctx, true); err == nil {
		err = j.Journal.Save(entry)
	}
	if err == nil {
		writer, err = j.apply(ctx, writer, entry, guards)
	}
	if err != nil {
		writer.Release()
		return nil, nil, err
	}
	return entry, writer, nil
}

func (j *Job) apply(ctx context.Context, writer *store.Writer, entry *journal.Entry, guards store.Guards) (_ *store.Writer, err error) {
	plan := entry.Plan
	if plan.HasChanges() {
		err = writer.Apply(ctx, plan, guards)
	}
	if fault.Is(err, fault.CommitUnknown) {
		writer, err = j.lookAgain(ctx, writer, plan, err)
	}
	switch {
	case fault.Is(err, fault.CommitUnknown):
		j.outcome.Changed, j.outcome.JournalID = Unknown, entry.ID
		return writer, err
	case err != nil:
		entry.State, entry.StepsLeft = journal.NotApplied, []dnsblob.Step{}
	default:
		entry.State = journal.Applied
	}
	j.update(entry)
	if fault.Is(err, fault.Refused) {
		return writer, stale{err}
	}
	if err == nil && plan.HasChanges() {
		j.outcome.Changed = Yes
		j.record(Action{Kind: "commit", Status: Done, Detail: fmt.Sprintf("%s changed in one transaction.",
			words.Count(len(plan.Blobs)+len(plan.Records), "row"))})
	}
	return writer, err
}

// lookAgain settles a lost reply to COMMIT. Getting the lock again proves that the old transaction has ended.
func (j *Job) lookAgain(ctx context.Context, old *store.Writer, plan dnsblob.Plan, unknown error) (*store.Writer, error) {
	old.Release()
	interrupted := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), secondLookTimeout)
	defer cancel()
	writer, err := j.Session.Store.Lock(ctx)
	if err != nil {
		return old, unknown
	}
	progress, err := j.Session.Store.Measure(ctx, plan)
	switch state := stateOf(progress); {
	case err != nil || state == journal.Overtaken:
		return writer, unknown
	case state == journal.Applied:
		return writer, nil
	case interrupted:
		return writer, fault.Interruption()
	}
	return writer, fault.New(fault.Failed, "COMMIT failed, and a second look shows that the transaction was rolled back.",
		"Check the database and the connection to it, then run the command again.")
}

// update records progress. A failure is no reason to stop: the next run works the same out from the rows.
func (j *Job) update(entry *journal.Entry) {
	if err := j.Journal.Save(entry); err != nil {
		j.warn(err.Error())
	}
}

func (j *Job) guardsFor(plan dnsblob.Plan) store.Guards {
	return store.Guards{
		Records: func(now *dnsblob.Snapshot) error {
			stillStale := now.StaleRecords()
			for _, id := range plan.Records.IDs() {
				if _, found := slices.BinarySearch(stillStale, id); !found {
					return store.Stale(fmt.Sprintf("record %d is no longer stale", id))
				}
			}
			return requireIdleForRecords(plan, now)
		},
		Result: func(after *dnsblob.Snapshot) error {
			if err := plan.CheckInvariant(after); err != nil {
				return store.Stale(err.Error())
			}
			return nil
		},
	}
}
