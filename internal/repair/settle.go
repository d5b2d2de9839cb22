package repair

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const settlePoll = 500 * time.Millisecond

// settle shows that the rows to be deleted are dead. A publish under way looks the same, and would fail without its row.
func (j *Job) settle(ctx context.Context, d draft) error {
	doomed := dnsblob.Plan{Blobs: d.plan.Blobs.Deleted()}
	if !doomed.HasChanges() {
		return nil
	}
	rows, deadline := words.Numbered("row", doomed.Blobs.IDs()), d.seenAt.Add(j.Settle)
	for {
		left := time.Until(deadline)
		now, err := j.Session.Store.Blobs(ctx)
		if err != nil {
			return err
		}
		if progress := doomed.Measure(now.Blobs, nil); len(progress.Before) < len(doomed.Blobs) {
			return stale{store.RowsChanged(append(progress.After, progress.Other...))}
		}
		if left <= 0 {
			return j.requirePublishersGone(rows, d.snapshot, now)
		}
		j.Operator.Progress(fmt.Sprintf("Watching %s for signs of life (%s left)", rows, left.Round(time.Second)))
		if err := fault.Pause(ctx, min(left, settlePoll)); err != nil {
			return err
		}
	}
}

func (j *Job) requirePublishersGone(rows string, first, now *dnsblob.Snapshot) error {
	var tasks []int64
	for _, task := range now.LiveTasks {
		if slices.Contains(first.LiveTasks, task) {
			tasks = append(tasks, task.ID)
		}
	}
	publisher := words.Numbered("task", tasks)
	if j.Session.OneTimeSyncRunning() {
		publisher = "trigger-one-time-sync-dns"
	} else if len(tasks) == 0 {
		return nil
	}
	hint := "Run the command again when that has ended."
	if j.Prune {
		hint += " Without --prune, a repair need not wait."
	}
	return fault.New(fault.Busy, fmt.Sprintf("Deleting %s could break a publish by %s, still running.", rows, publisher), hint)
}

// requireIdleForRecords holds because a deploy deletes a VM some time before it replaces the record.
func requireIdleForRecords(plan dnsblob.Plan, now *dnsblob.Snapshot) error {
	if len(plan.Records) == 0 || len(now.LiveTasks) == 0 {
		return nil
	}
	return fault.New(fault.Busy, fmt.Sprintf("Records are changed only while no task is live, and task %d is.", now.LiveTasks[0].ID),
		"Run the command again when `bosh tasks --all` lists none.")
}
