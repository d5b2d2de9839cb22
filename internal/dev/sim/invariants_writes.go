package sim

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// These are checked at the moment of each write, so they hold a run that is killed too.

func (r *run) checkMayWrite() {
	if r.command == checking || r.options.DryRun || r.command == verifying && !r.options.Verify.Probe {
		r.world.violate(NothingUnasked, "%s wrote, and was only to look", r)
	}
}

func (r *run) checkEvent() {
	if !r.changed && !r.asIfChanged {
		r.world.violate(ChangedIsTrue, "%s posted an event, and had changed nothing", r)
	}
}

func (w *world) stoppedForLong() bool { return w.allStopped && w.now()-w.stoppedAt > lastLook }

func (r *run) checkRestart() {
	asked := r.options.Restart || r.options.Saved != nil && r.options.Saved.Plan.Has(dnsblob.Restart)
	if !asked || r.world.stoppedForLong() {
		r.world.violate(NothingUnasked, "%s started sync-dns (asked: %t, all jobs stopped: %t)",
			r, asked, r.world.allStopped)
	}
}

func (r *run) checkScript() {
	if r.options.NoPublish || r.world.stoppedForLong() {
		r.world.violate(NothingUnasked, "%s published (all jobs stopped: %t)", r, r.world.allStopped)
	}
}

func (r *run) checkRaise() {
	r.world.saw("the counter is raised")
	if r.world.rewoundAt == nil {
		r.world.violate(NoHarm, "%s raised the counter of a database that never went back", r)
	}
}

// checkNames compares what our publish is about to send with the last blob.
func (r *run) checkNames(next *zone) {
	w := r.world
	last := w.lastObject()
	isRecent := func(at *time.Duration) bool { return at != nil && w.now()-*at < lastLook }
	if isRecent(w.recordsVanishedAt) || isRecent(w.rewoundAt) {
		return
	}
	r.checkHeldNames(next)
	for _, row := range w.primary.instances {
		wasRunning := row.active && !w.agents[row.agent].deleted && !isRecent(w.agents[row.agent].activeSince)
		if last != nil && wasRunning && last.names(row.id) && !next.names(row.id) {
			r.losesName(row.id)
		}
	}
}

func (r *run) losesName(instance int64) {
	r.world.saw("our publish takes a name away")
	if !r.options.AcceptRecordLoss {
		r.world.violate(NoNameIsLost, "the publish of %s takes the name of %s away", r, uuidOf(instance))
	}
}

// checkCommit judges the tables just after one of our transactions.
func (r *run) checkCommit(plan dnsblob.Plan) {
	w := r.world
	if r.entry == nil || r.entry.committed || r.entry.State != journal.Pending {
		w.violate(WayBackIsKept, "%s committed with no entry in the journal", r)
		return
	}
	r.entry.committed = true
	for _, change := range plan.Blobs {
		r.checkBlobChange(change)
	}
	for _, change := range plan.Records.Deleted() {
		id := *change.Before.InstanceID
		row := w.primary.instance(id)
		inUse := row != nil && row.hasVM || w.deploying.alive() && w.recreating == id
		w.saw("a record is deleted")
		if inUse && w.deployBeganAt < r.recordsReadAt {
			w.violate(NoHarm, "%s deleted the record of %s, which has a VM or is getting one", r, uuidOf(id))
		}
	}
}

func (r *run) checkBlobChange(change dnsblob.Change[dnsblob.BlobRow]) {
	w := r.world
	after := change.After
	switch {
	case after == nil && change.Before.BlobID != nil:
		w.violate(NoHarm, "%s deleted row %d, which had a blob", r, change.ID)
	case after == nil:
		w.saw("a row is deleted")
		for _, p := range w.publications {
			if p.row == change.ID {
				p.deletedBy = r
			}
		}
	case r.entry.Type == journal.Undo: // it may bring a fault back
	case after.BlobID != nil:
		if after.Version == nil || *after.Version != after.ID {
			w.violate(NoHarm, "%s gave row %d a version other than its blob's", r, change.ID)
		}
	// Cleanup fails on a date, and may keep any one of the published rows.
	case after.CreatedAt != nil, after.Version != nil && w.primary.hasPublishedUpTo(*after.Version):
		w.violate(NoHarm, "%s left %s where cleanup or sync-dns can trip over it", r, after)
	}
}

func (t *tables) hasPublishedUpTo(version int64) bool {
	return slices.ContainsFunc(t.blobs, func(row dnsblob.Blob) bool { return canSend(&row) && *row.Version <= version })
}
