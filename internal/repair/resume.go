package repair

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// An older entry's steps were agreed to for a director that has moved on since.
const resumeWindow = 24 * time.Hour

// findUnfinished learns what became of runs that were cut off, and keeps those with work left.
func (j *Job) findUnfinished(ctx context.Context) error {
	entries, err := j.settledEntries(ctx)
	for _, entry := range entries {
		owesProof := entry.Verdict == "" && entry.Undoes == ""
		if entry.State == journal.Applied && (len(entry.StepsLeft) > 0 || owesProof) &&
			time.Since(entry.Time) < resumeWindow && entries.UndoOf(entry.ID) == nil {
			j.unfinished = append(j.unfinished, entry)
		}
	}
	return err
}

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

// resumeSteps adds the steps that earlier runs left undone and that are still needed.
func (j *Job) resumeSteps(d *draft) {
	if j.Saved != nil && !d.applied {
		return // a saved plan does just what it says
	}
	var left dnsblob.Plan
	for _, entry := range j.unfinished {
		for _, step := range entry.StepsLeft {
			if !step.Achieved(d.snapshot) && (j.Saved == nil || j.Saved.Plan.Has(step.Kind)) {
				step.Why = "An earlier run (" + entry.ID + ") left it undone."
				left.AddStep(step)
			}
		}
	}
	rolledBack := slices.ContainsFunc(j.outcome.Audit.Findings, func(f dnsblob.Finding) bool { return f.Check == dnsblob.VersionRollback })
	for _, step := range left.Steps {
		discarded := rolledBack && !left.Has(dnsblob.RaiseCounter)
		if step.Kind != dnsblob.Publish || !discarded && !d.snapshot.Settings.LocalDNSOff() {
			d.plan.AddStep(step)
		}
	}
	if !d.plan.HasChanges() && len(d.plan.Steps) == 0 && j.owesProof() {
		d.plan.Notes = append(d.plan.Notes, "An earlier repair was not verified, so this run verifies it.")
	}
}

func (j *Job) owesProof() bool {
	return !j.NoVerify && j.Saved == nil &&
		slices.ContainsFunc(j.unfinished, func(entry *journal.Entry) bool { return entry.Verdict == "" && entry.Undoes == "" })
}

// handOver clears the steps that the new entry now carries, so that they are not resumed twice.
func (j *Job) handOver() {
	for _, entry := range j.unfinished {
		if len(entry.StepsLeft) > 0 && j.Saved == nil {
			entry.StepsLeft = []dnsblob.Step{}
			j.update(entry)
		}
	}
}
