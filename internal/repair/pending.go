package repair

import (
	"context"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// settledEntries returns this director's entries, with the pending ones decided. A preview records no decision.
func (j *Job) settledEntries(ctx context.Context) (journal.Entries, error) {
	all, damaged := j.Journal.Read()
	for _, damage := range damaged {
		j.warn(damage.Err.Error())
	}
	own := all.Of(j.Session.Director())
	if !slices.ContainsFunc(own, func(entry *journal.Entry) bool { return entry.State == journal.Pending }) {
		return own, nil
	}
	if j.DryRun || j.Out != "" {
		return j.resolvePending(ctx, false)
	}
	writer, err := j.Session.Store.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer writer.Release()
	return j.resolvePending(ctx, true)
}

// resolvePending decides pending entries by their rows. To record that, the caller must hold the lock.
func (j *Job) resolvePending(ctx context.Context, record bool) (journal.Entries, error) {
	all, _ := j.Journal.Read() // settledEntries has reported any damage
	own := all.Of(j.Session.Director())
	for _, entry := range own {
		if entry.State != journal.Pending {
			continue
		}
		progress, err := j.Session.Store.Measure(ctx, entry.Plan)
		if err != nil {
			return nil, err
		}
		if entry.State = stateOf(progress); entry.State != journal.Applied {
			entry.StepsLeft = []dnsblob.Step{}
		}
		if record {
			j.update(entry)
		}
	}
	return own, nil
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
