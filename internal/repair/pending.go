package repair

import (
	"context"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

type measurer interface {
	Measure(context.Context, dnsblob.Plan) (dnsblob.Progress, error)
}

// readJournal reads whole only the entries that a run may have to finish, since one repair's can be very large.
func (j *Job) readJournal(director dnsblob.Director) (own journal.Entries, damaged []journal.Damage) {
	all, damaged := j.Journal.Skim(func(entry *journal.Entry) bool {
		return isPending(entry) || isUnfinished(entry, j.now) || isRecent(entry, j.now) && awaitsLook(entry)
	})
	return all.Of(director), damaged
}

func (j *Job) reportDamage(damaged []journal.Damage) {
	for _, damage := range damaged {
		j.remark(Remark{About: JournalTrouble, Cause: damage.Err})
	}
}

// settlePending learns what became of runs that were cut off inside their transaction. A preview records nothing.
func (j *Job) settlePending(ctx context.Context, own journal.Entries) (journal.Entries, error) {
	switch {
	case j.Session.Director().Standby:
		return nil, &Ending{Reason: Standby}
	case !slices.ContainsFunc(own, isPending):
		return own, nil
	case j.OnlyPreviews():
		_, err := judgePending(ctx, j.Session.Store, own)
		return own, err
	}
	err := j.Session.Store.Locked(ctx, func(ctx context.Context, tx store.Transaction) (err error) {
		own, err = j.recordPending(ctx, tx)
		return err
	})
	return own, err
}

// recordPending reads the journal under the lock, where a pending entry can only be that of a run that has ended.
func (j *Job) recordPending(ctx context.Context, tx store.Transaction) (journal.Entries, error) {
	own, _ := j.readJournal(j.Session.Director()) // any damage has been reported
	if !slices.ContainsFunc(own, isPending) {
		return own, nil
	}
	if err := requirePrimary(ctx, tx); err != nil {
		return nil, err
	}
	judged, err := judgePending(ctx, tx, own)
	for _, entry := range judged {
		j.update(entry)
	}
	return own, err
}

// requirePrimary holds because a standby may not have a transaction that did commit.
func requirePrimary(ctx context.Context, tx store.Transaction) error {
	table, err := tx.BlobTable(ctx)
	if err == nil && table.Server.Standby {
		return &Ending{Reason: Standby}
	}
	return err
}

func isPending(entry *journal.Entry) bool { return entry.State == journal.Pending }

func judgePending(ctx context.Context, rows measurer, entries journal.Entries) (judged journal.Entries, err error) {
	for _, entry := range entries {
		if !isPending(entry) {
			continue
		}
		progress, err := rows.Measure(ctx, entry.Plan)
		if err != nil {
			return judged, err
		}
		entry.Settle(stateOf(progress))
		judged = append(judged, entry)
	}
	return judged, nil
}

// stateOf relies on the transaction being all or nothing: one row as it was before means that none was changed.
func stateOf(progress dnsblob.Progress) journal.State {
	switch {
	case len(progress.Before) > 0:
		return journal.NotApplied
	case len(progress.After) > 0 || len(progress.Other) == 0:
		return journal.Applied
	}
	return journal.Overtaken
}

// tidyJournal strikes steps off their entries.
func (j *Job) tidyJournal(steps []StepOf) {
	for _, done := range steps {
		done.Entry.Strike(done.Kind)
		j.update(done.Entry)
	}
}

// update records progress. A failure is no reason to stop: the next run works the same out from the rows.
func (j *Job) update(entry *journal.Entry) {
	if err := j.Journal.Save(entry); err != nil {
		j.remark(Remark{About: JournalTrouble, Cause: err})
	}
}
