package repair

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// publish runs the director's script, and then makes safe any row that it has left empty.
func (j *Job) publish(ctx context.Context, step dnsblob.Step) error {
	before, err := j.readAndGate(ctx, step, nil)
	if err != nil {
		return err
	}
	if step.Achieved(before) {
		j.record(Action{Result: PublishedByOthers, Step: step, Number: before.NewestVersion()})
		return nil
	}
	j.Operator.Progress(Progress{Stage: Publishing})
	complaint := j.Session.VM.Publish(ctx, j.PublishTimeout)
	err = j.judgeScript(ctx, step, before, complaint)
	// Even after a success: the new version may be another publisher's.
	if err := j.followUp(ctx, before.HighestRow()); err != nil {
		j.remark(Remark{About: EmptyRowMayRemain, Cause: err})
	}
	return err
}

// judgeScript goes by the rows, since the script's exit status proves nothing.
func (j *Job) judgeScript(ctx context.Context, step dnsblob.Step, before *dnsblob.Snapshot, complaint string) error {
	after, err := j.Session.Store.BlobTable(context.WithoutCancel(ctx))
	if err == nil {
		err = j.requireSameServer(after.Server)
	}
	if err != nil {
		j.changed(store.Maybe)
		return err
	}
	// The script's first write is a tombstone.
	ran := after.Counters.HighestRecordID != before.Counters.HighestRecordID || after.HighestRow() > before.HighestRow()
	if ran {
		j.changed(store.Made)
	}
	switch {
	case after.NewestVersion() > max(step.Above, before.NewestVersion()) && after.Covers(before.Counters):
		if complaint != "" {
			j.remark(Remark{About: ScriptComplained, Detail: complaint})
		}
		j.record(Action{Result: Published, Step: step, Number: after.NewestVersion()})
		return nil
	case ctx.Err() != nil:
		return fault.Interruption()
	case !ran:
		return &Ending{Reason: ScriptDidNotRun, Detail: complaint}
	}
	return &Ending{Reason: NoNewBlob, Detail: complaint}
}

// followUp makes safe the empty row that our own publish left, which would crash an affected director.
func (j *Job) followUp(ctx context.Context, highestBefore int64) error {
	uninterrupted := context.WithoutCancel(ctx)
	current, err := j.Session.TablesSnapshot(uninterrupted)
	if err != nil {
		return err
	}
	if err := j.requireSameServer(current.Server); err != nil {
		return err
	}
	snapshot := current.Snapshot
	plan, refusal := decideFollowUp(snapshot, highestBefore)
	if refusal != nil {
		return refusal
	}
	if !plan.HasChanges() {
		return nil
	}
	// An update takes a moment, and is finished even after a signal. A delete has to settle first.
	if len(plan.Blobs.Deleted()) == 0 {
		ctx = uninterrupted
	}
	_, err = j.commit(ctx, work{
		kind: journal.FollowUp, about: j.outcome.JournalID, plan: plan,
		snapshot: snapshot, seenAt: time.Now(), ignoresUpTo: highestBefore,
	})
	if err == nil {
		j.record(Action{Result: NewRowMadeSafe})
	}
	return err
}

// decideFollowUp plans for the rows after highestBefore alone. Older ones may be broken on purpose, after an undo.
func decideFollowUp(snapshot *dnsblob.Snapshot, highestBefore int64) (dnsblob.Plan, *Ending) {
	if snapshot.Director.Standby {
		return dnsblob.Plan{}, &Ending{Reason: Standby}
	}
	newer := *snapshot
	newer.Blobs = withoutDamageUpTo(highestBefore, snapshot.Blobs)
	whole, refusal := newPlan(&newer, dnsblob.Options{})
	plan := dnsblob.Plan{HighestRow: whole.HighestRow, LatestBefore: whole.LatestBefore, LatestAfter: whole.LatestAfter}
	for _, change := range whole.Blobs {
		if change.ID > highestBefore {
			plan.Blobs = append(plan.Blobs, change)
		}
	}
	return plan, refusal
}

func withoutDamageUpTo(highest int64, rows []dnsblob.Blob) []dnsblob.Blob {
	return slices.DeleteFunc(slices.Clone(rows), func(row dnsblob.Blob) bool {
		return row.ID <= highest && !row.Complete()
	})
}
