package repair

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const settlePoll = 500 * time.Millisecond

// settle shows that the rows to be deleted are dead. A publish under way looks the same, and would fail without its row.
func (j *Job) settle(ctx context.Context, w work) error {
	doomed := dnsblob.Plan{Blobs: w.plan.Blobs.Deleted()}
	if !doomed.HasChanges() {
		return nil
	}
	var first *store.Moment
	for {
		left := j.Settle - time.Since(w.seenAt)
		now, err := j.Session.Store.BlobTable(ctx)
		if err != nil {
			return err
		}
		if err := j.requireSameServer(now.Server); err != nil {
			return err
		}
		if progress := doomed.Measure(now.Blobs, nil); len(progress.Before) < len(doomed.Blobs) {
			return &Ending{Reason: RowsChanged, Rows: slices.Concat(progress.After, progress.Other)}
		}
		first = cmp.Or(first, &now.Moment)
		if left <= 0 {
			owners := possibleOwners(w.snapshot.LiveTasks, *first, now.Moment, j.Session.Clock(now.Moment))
			if len(owners) == 0 && !j.Session.OneTimeSyncRunning() {
				return nil
			}
			return &Ending{Reason: RowMayBeInUse, Rows: doomed.Blobs.IDs(), Tasks: owners}
		}
		j.Operator.Progress(Progress{Stage: Settling, Rows: doomed.Blobs.IDs(), Left: left})
		if err := fault.Pause(ctx, min(left, settlePoll)); err != nil {
			return err
		}
	}
}

// possibleOwners returns the tasks that may have made a row of the plan, and may still fill it in. One that has
// checked in during the wait is alive, whatever any clock says.
func possibleOwners(liveAtPlan []dnsblob.Task, first, now store.Moment, clock session.Clock) (ids []int64) {
	for _, task := range now.Tasks {
		at := slices.IndexFunc(first.Tasks, func(was store.RunningTask) bool { return was.ID == task.ID })
		if at < 0 || !task.CanPublish() {
			continue
		}
		checkedIn := !first.Tasks[at].CheckedIn.Equal(task.CheckedIn)
		if checkedIn || clock.IsLive(task) || slices.Contains(liveAtPlan, task.Task) {
			ids = append(ids, task.ID)
		}
	}
	return ids
}
