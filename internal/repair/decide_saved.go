package repair

import (
	"errors"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// reviewSaved trusts nothing in the file: its rows are compared, its changes vetted, and its steps worked out again.
func (d *draft) reviewSaved(saved *SavedPlan) *Ending {
	plan := saved.Plan
	rows := d.Rows
	switch {
	case saved.Director.UUID != d.Snapshot.Director.UUID:
		return &Ending{Reason: ForeignPlan, Name: saved.Director.UUID}
	case len(rows.Other) > 0 || len(rows.Before) > 0 && len(rows.After) > 0:
		return &Ending{Reason: RowsChanged, Rows: slices.Concat(rows.Other, rows.After)}
	case len(rows.Before) == 0:
		left := slices.DeleteFunc(slices.Clone(plan.Steps), func(step dnsblob.Step) bool {
			return isDone(step, d.Snapshot) || step.Kind == dnsblob.Resend && saved.filesAreSpent(d.Facts)
		})
		d.alreadyApplied = len(left) == 0 && plan.HasWork()
		plan = dnsblob.Plan{Steps: left, HighestRow: plan.HighestRow, ResendTo: plan.ResendTo}
	default:
		if err := plan.Vet(d.Snapshot, saved.Prune); err != nil {
			return &Ending{Reason: PlanNotAllowed, Cause: err}
		}
	}
	if refusal := d.keepNeededSteps(plan); refusal != nil {
		return refusal
	}
	if !plan.HasChanges() && plan.Has(dnsblob.Publish) && len(d.plan.Steps) == 0 && d.Snapshot.Busy() {
		return &Ending{Reason: TaskMayPublish}
	}
	return nil
}

// keepNeededSteps takes the saved rows, and those of the saved steps that a fresh plan has too.
func (d *draft) keepNeededSteps(saved dnsblob.Plan) *Ending {
	options := dnsblob.Options{
		Restart: saved.Has(dnsblob.Restart),
		Publish: saved.Has(dnsblob.Publish) && d.options.Saved.Publish,
	}
	for _, change := range saved.Records {
		options.RemoveRecords = append(options.RemoveRecords, *change.Before)
	}
	fresh, refusal := newPlan(d.Snapshot, options)
	if refusal != nil {
		return refusal
	}
	if fresh.Has(dnsblob.RaiseCounter) && saved.Has(dnsblob.Publish) && !saved.Has(dnsblob.RaiseCounter) {
		return &Ending{Reason: CounterBehind}
	}
	d.plan = dnsblob.Plan{Blobs: saved.Blobs, Records: saved.Records, HighestRow: saved.HighestRow, Notes: fresh.Notes}
	agreed := slices.Sorted(slices.Values(saved.ResendTo))
	d.plan.ResendTo = slices.DeleteFunc(fresh.ResendTo, func(agent string) bool {
		_, found := slices.BinarySearch(agreed, agent)
		return !found
	})
	d.plan.Steps = slices.DeleteFunc(fresh.Steps, func(step dnsblob.Step) bool {
		return !saved.Has(step.Kind) || step.Kind == dnsblob.Resend && len(d.plan.ResendTo) == 0
	})
	if saved.Has(dnsblob.RaiseCounter) && !saved.Has(dnsblob.Publish) && fresh.RisksNames() {
		return &Ending{Reason: PlanNotAllowed, Cause: errors.New("it raises the counter and does not publish")}
	}
	if saved.Has(dnsblob.Publish) {
		d.plan.NamesAtRisk = fresh.NamesAtRisk
		d.plan.NamesUnknown = fresh.NamesUnknown
	}
	d.plan.Preview(d.Snapshot)
	return nil
}

// filesAreSpent reports whether the VMs have been sent something since their files were saved in the plan.
func (s *SavedPlan) filesAreSpent(now Facts) bool {
	if sent := s.Plan.LatestAfter; sent != nil && sent.Version != nil && now.Snapshot.NewestVersion() > *sent.Version {
		return true
	}
	return slices.ContainsFunc(now.Entries, func(entry *journal.Entry) bool {
		resent := !(dnsblob.Plan{Steps: entry.StepsLeft}).Has(dnsblob.Resend)
		return s.Plan.Has(dnsblob.Resend) && entry.SavedPlanAt.Equal(s.CreatedAt) && entry.State == journal.Applied && resent
	})
}

// heldNow is what the saved files still show. Once they are spent, only one that no publish could replace names its VMs.
func (s *SavedPlan) heldNow(now Facts) []dnsblob.Held {
	held := slices.Clone(s.Held)
	if !s.filesAreSpent(now) {
		return held
	}
	for i, file := range held {
		if file.Zone == nil || file.Version < now.Snapshot.NewestVersion() {
			held[i] = dnsblob.Held{Holders: []string{}, Version: file.Version}
		}
	}
	return held
}
