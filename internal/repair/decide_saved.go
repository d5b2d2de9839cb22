package repair

import (
	"errors"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// review trusts nothing in the file: its rows are compared, its changes vetted, and its steps worked out again.
func (s *SavedPlan) review(now Facts) (dnsblob.Plan, *Ending) {
	if refusal := s.vetRows(now); refusal != nil {
		return dnsblob.Plan{}, refusal
	}
	left := s.left(now)
	options := dnsblob.Options{Restart: left.Has(dnsblob.Restart), Publish: left.Has(dnsblob.Publish) && s.Publish}
	for _, change := range left.Records {
		options.RemoveRecords = append(options.RemoveRecords, *change.Before)
	}
	fresh, refusal := newPlan(now.Snapshot, options)
	if refusal != nil {
		return dnsblob.Plan{}, refusal
	}
	plan := keepNeededSteps(left, fresh)
	plan.Preview(now.Snapshot)
	switch raises, publishes := left.Has(dnsblob.RaiseCounter), left.Has(dnsblob.Publish); {
	case publishes && !raises && fresh.Has(dnsblob.RaiseCounter):
		refusal = &Ending{Reason: CounterBehind}
	case raises && !publishes && fresh.RisksNames():
		refusal = &Ending{Reason: PlanNotAllowed, Cause: errors.New("it raises the counter and does not publish")}
	case publishes && !plan.HasWork() && now.Snapshot.Busy():
		refusal = &Ending{Reason: TaskMayPublish}
	}
	return plan, refusal
}

func (s *SavedPlan) vetRows(now Facts) *Ending {
	rows := now.Rows
	switch {
	case s.Director.UUID != now.Snapshot.Director.UUID:
		return &Ending{Reason: ForeignPlan, Name: s.Director.UUID}
	case len(rows.Other) > 0 || len(rows.Before) > 0 && len(rows.After) > 0:
		return &Ending{Reason: RowsChanged, Rows: slices.Concat(rows.Other, rows.After)}
	case len(rows.Before) == 0:
		return nil
	}
	if err := s.Plan.Vet(now.Snapshot, s.Prune); err != nil {
		return &Ending{Reason: PlanNotAllowed, Cause: err}
	}
	return nil
}

// left is the whole plan until its rows are written, and then the steps that are not seen to be done.
func (s *SavedPlan) left(now Facts) dnsblob.Plan {
	if len(now.Rows.Before) > 0 {
		return s.Plan
	}
	steps := slices.DeleteFunc(slices.Clone(s.Plan.Steps), func(step dnsblob.Step) bool {
		return isDone(step, now.Snapshot) || step.Kind == dnsblob.Resend && s.vmsWereSentRecords(now)
	})
	return dnsblob.Plan{Steps: steps, HighestRow: s.Plan.HighestRow, ResendTo: s.Plan.ResendTo}
}

func (s *SavedPlan) isApplied(now Facts) bool { return s.Plan.HasWork() && !s.left(now).HasWork() }

// keepNeededSteps takes the saved rows, and those of the saved steps that a fresh plan has too.
func keepNeededSteps(saved, fresh dnsblob.Plan) dnsblob.Plan {
	agreed := slices.Sorted(slices.Values(saved.ResendTo))
	resendTo := slices.DeleteFunc(slices.Clone(fresh.ResendTo), func(agent string) bool {
		_, found := slices.BinarySearch(agreed, agent)
		return !found
	})
	steps := slices.DeleteFunc(slices.Clone(fresh.Steps), func(step dnsblob.Step) bool {
		return !saved.Has(step.Kind) || step.Kind == dnsblob.Resend && len(resendTo) == 0
	})
	return dnsblob.Plan{
		Blobs: saved.Blobs, Records: saved.Records, HighestRow: saved.HighestRow,
		Steps: steps, ResendTo: resendTo, Notes: fresh.Notes,
	}
}

// vmsWereSentRecords reports whether the VMs have been sent something since their files were saved in the plan.
func (s *SavedPlan) vmsWereSentRecords(now Facts) bool {
	if sent := s.Plan.LatestAfter; sent != nil && sent.Version != nil && now.Snapshot.NewestVersion() > *sent.Version {
		return true
	}
	return slices.ContainsFunc(now.Entries, func(entry *journal.Entry) bool {
		resent := !(dnsblob.Plan{Steps: entry.StepsLeft}).Has(dnsblob.Resend)
		return s.Plan.Has(dnsblob.Resend) && entry.SavedPlanAt.Equal(s.CreatedAt) && entry.State == journal.Applied && resent
	})
}

// heldNow is what the saved files still show. Once VMs were sent records, only a file that no publish could replace
// still speaks for its VMs.
func (s *SavedPlan) heldNow(now Facts) []dnsblob.Held {
	held := slices.Clone(s.Held)
	if !s.vmsWereSentRecords(now) {
		return held
	}
	for i, file := range held {
		if file.Zone == nil || file.Version < now.Snapshot.NewestVersion() {
			held[i] = dnsblob.Held{Holders: []string{}, Version: file.Version}
		}
	}
	return held
}
