package repair

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// mendFailedPublish makes safe the empty row that our own publish left, which would crash an affected director.
func (j *Job) mendFailedPublish(ctx context.Context, highestBefore int64) {
	if err := j.mendRowsAfter(ctx, highestBefore); err != nil {
		j.warn("The failed publish may have left an empty row: run `bosh-dns-repair repair --no-publish`. " + err.Error())
	}
}

func (j *Job) mendRowsAfter(ctx context.Context, highestBefore int64) error {
	uninterrupted := context.WithoutCancel(ctx)
	snapshot, err := j.Session.Store.Blobs(uninterrupted)
	if err != nil {
		return err
	}
	// Older blobless rows are not this plan's business: after an undo they are broken on purpose.
	dropOlder := func(s *dnsblob.Snapshot) *dnsblob.Snapshot {
		s.Blobs = slices.DeleteFunc(s.Blobs, func(row dnsblob.Blob) bool { return row.ID <= highestBefore && !row.Complete() })
		return s
	}
	plan, err := newPlan(dropOlder(snapshot), dnsblob.Options{})
	plan.Steps = nil
	plan.Blobs = slices.DeleteFunc(plan.Blobs, func(change dnsblob.Change[dnsblob.BlobRow]) bool { return change.ID <= highestBefore })
	if err != nil || !plan.HasChanges() {
		return err
	}
	// An update takes a moment, and is finished even after a signal. A delete has to settle first.
	if len(plan.Blobs.Deleted()) == 0 {
		ctx = uninterrupted
	}
	_, writer, err := j.commit(ctx, draft{plan: plan, snapshot: snapshot, seenAt: time.Now(), follows: j.outcome.JournalID}, store.Guards{
		Result: func(after *dnsblob.Snapshot) error { return j.guardsFor(plan).Result(dropOlder(after)) },
	})
	if err != nil {
		return err
	}
	writer.Release()
	j.outcome.Actions[len(j.outcome.Actions)-1].Detail = "A new empty row, as a failed publish leaves, is now safe."
	return nil
}
