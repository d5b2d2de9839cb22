package repair

import (
	"errors"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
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
			return isDone(step, d.Snapshot)
		})
		d.alreadyApplied = len(left) == 0 && plan.HasWork()
		plan = dnsblob.Plan{Steps: left, HighestRow: plan.HighestRow}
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
	d.plan.Steps = slices.DeleteFunc(fresh.Steps, func(step dnsblob.Step) bool { return !saved.Has(step.Kind) })
	if saved.Has(dnsblob.RaiseCounter) && !saved.Has(dnsblob.Publish) && fresh.RisksNames() {
		return &Ending{Reason: PlanNotAllowed, Cause: errors.New("it raises the counter and does not publish")}
	}
	if saved.Has(dnsblob.Publish) {
		d.plan.NamesAtRisk = fresh.NamesAtRisk
		d.plan.NamesUnknown = fresh.NamesUnknown
	}
	if d.plan.Has(dnsblob.Resend) {
		d.plan.ResendTo = fresh.ResendTo
	}
	d.plan.Preview(d.Snapshot)
	return nil
}
