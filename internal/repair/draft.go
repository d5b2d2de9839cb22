package repair

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// draft is a plan, with the first sight of the rows that it was made from.
type draft struct {
	plan     dnsblob.Plan
	snapshot *dnsblob.Snapshot
	seenAt   time.Time
	// applied is set for a saved plan whose rows or steps are already in place.
	applied bool
	// withheld is an earlier run's rollback cure, which is resumed only if its risk is accepted again.
	withheld        *journal.Entry
	undoes, follows string
}

func (j *Job) look(ctx context.Context, held []dnsblob.Held) (d draft, err error) {
	if d.snapshot, err = j.Session.Snapshot(ctx, held); err == nil {
		d.seenAt, j.outcome.Audit = time.Now(), dnsblob.Audit(d.snapshot)
	}
	return d, err
}

func (j *Job) draft(ctx context.Context) (d draft, err error) {
	if d, err = j.look(ctx, j.held()); err != nil {
		return d, err
	}
	if j.Saved != nil {
		err = j.reviewSaved(ctx, &d)
	} else {
		d.plan, err = j.freshPlan(ctx, d.snapshot)
	}
	if err != nil {
		return d, err
	}
	j.resumeSteps(&d)
	j.markManualSteps(&d.plan)
	return d, nil
}

func (j *Job) held() []dnsblob.Held {
	if j.Saved != nil {
		return j.Saved.Held
	}
	return j.Held
}

func (j *Job) freshPlan(ctx context.Context, snapshot *dnsblob.Snapshot) (plan dnsblob.Plan, err error) {
	options := dnsblob.Options{Prune: j.Prune, Restart: j.Restart}
	if j.RemoveStaleRecords {
		if options.RemoveRecords, err = j.Session.Store.RecordRows(ctx, snapshot.StaleRecords()); err != nil {
			return plan, err
		}
	}
	return newPlan(snapshot, options)
}

func newPlan(snapshot *dnsblob.Snapshot, options dnsblob.Options) (dnsblob.Plan, error) {
	plan, err := dnsblob.NewPlan(snapshot, options)
	if err != nil {
		return plan, fault.New(fault.Refused, "No safe repair exists: "+err.Error()+".",
			"Check any --min-version or --records, or send the output of `bosh-dns-repair snapshot` to support.")
	}
	return plan, nil
}

// reviewSaved trusts nothing in the file: its rows are compared, its changes vetted, and its steps worked out again.
func (j *Job) reviewSaved(ctx context.Context, d *draft) error {
	saved, plan := j.Saved, j.Saved.Plan
	if err := saved.requireDirector(d.snapshot.Director); err != nil {
		return err
	}
	progress, err := j.Session.Store.Measure(ctx, plan)
	switch {
	case err != nil:
		return err
	case len(progress.Other) > 0 || len(progress.Before) > 0 && len(progress.After) > 0:
		return store.RowsChanged(append(progress.Other, progress.After...))
	case len(progress.Before) == 0:
		left := slices.DeleteFunc(slices.Clone(plan.Steps), func(step dnsblob.Step) bool { return isDone(step, d.snapshot) })
		d.applied = len(left) == 0 && plan.HasWork()
		plan.Blobs, plan.Records, plan.Steps = nil, nil, left
	default:
		if err := plan.Vet(d.snapshot, saved.Prune); err != nil {
			return fault.New(fault.Refused, "The plan is stale or was edited: "+err.Error()+".", "Run `bosh-dns-repair repair` to plan again.")
		}
	}
	d.plan, err = stepsStillNeeded(plan, d.snapshot)
	if err == nil && !plan.HasChanges() && plan.Has(dnsblob.Publish) && len(d.plan.Steps) == 0 && d.snapshot.Busy() {
		return fault.New(fault.Busy, "The plan's publish has not been made, and a running task may be about to make it.",
			"Run the command again when `bosh tasks --all` lists none.")
	}
	return err
}

func stepsStillNeeded(plan dnsblob.Plan, snapshot *dnsblob.Snapshot) (dnsblob.Plan, error) {
	options := dnsblob.Options{Restart: plan.Has(dnsblob.Restart)}
	for _, change := range plan.Records {
		options.RemoveRecords = append(options.RemoveRecords, *change.Before)
	}
	fresh, err := newPlan(snapshot, options)
	if err != nil {
		return plan, err
	}
	if fresh.Has(dnsblob.RaiseCounter) && plan.Has(dnsblob.Publish) && !plan.Has(dnsblob.RaiseCounter) {
		return plan, store.Stale("the version counter has fallen behind since it was made")
	}
	plan.Steps = slices.DeleteFunc(fresh.Steps, func(step dnsblob.Step) bool { return !plan.Has(step.Kind) })
	plan.NamesAtRisk, plan.NamesUnknown, plan.Notes = nil, false, fresh.Notes
	if plan.Has(dnsblob.RaiseCounter) || plan.Has(dnsblob.Publish) {
		plan.NamesAtRisk, plan.NamesUnknown = fresh.NamesAtRisk, fresh.NamesUnknown
	}
	plan.Preview(snapshot)
	return plan, nil
}

// markManualSteps gives a command to each step that cannot or may not run from here.
func (j *Job) markManualSteps(plan *dnsblob.Plan) {
	vm := j.Session.VM
	for i := range plan.Steps {
		step := &plan.Steps[i]
		switch step.Command = ""; {
		case step.Kind == dnsblob.Publish && (j.NoPublish || vm == nil || !vm.CanPublish()):
			step.Command = director.PublishCommand(j.Session.Director().Version)
		case step.Kind == dnsblob.Restart && (vm == nil || !vm.HasMonit()):
			step.Command = director.RestartCommand
		}
	}
}
