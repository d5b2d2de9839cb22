package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// Invariant is something that must hold on every seed. What each takes for granted is marked ASSUMPTION.
type Invariant string

// The invariants.
const (
	RecoveryWasSeen Invariant = "recovery-was-seen"
	NoPublishFails  Invariant = "no-publish-fails"
	NoNameIsLost    Invariant = "no-name-is-lost"
	NoHarm          Invariant = "no-harm"
	NothingUnasked  Invariant = "nothing-unasked"
	ChangedIsTrue   Invariant = "changed-is-true"
	ExitCodeIsTrue  Invariant = "exit-code-is-true"
	ProbeIsPutBack  Invariant = "probe-is-put-back"
	ProbeIsNoFault  Invariant = "probe-is-no-finding"
	WayBackIsKept   Invariant = "way-back-is-kept"
	RerunFinishes   Invariant = "rerun-finishes"
	FilesAreHeeded  Invariant = "files-are-heeded"
	NoPanic         Invariant = "no-panic"
)

// ASSUMPTION (the last look): nothing locks the director out between the tool's last look and its act or its verdict.
// What goes wrong within this long before either is not held against it.
const lastLook = 4 * time.Second

// judge holds a run that has ended by itself to what it said.
func (r *run) judge() {
	w := r.world
	w.logf("%s ends: %s", r, endingOf{r})
	w.saw(string(r.command) + " exits " + strconv.Itoa(r.document.ExitCode))
	w.saw("changed: " + string(r.document.Changed))
	if reason := r.outcome.Ending.Reason; reason != "" {
		w.saw("ending: " + string(reason))
	}
	r.checkChanged()
	r.checkExitCode()
	r.checkOwnRow()
	if r.command == undoing && r.undoID == "" {
		r.checkUndo()
	}
	r.checkGivenFiles()
	if r.verdict == nil {
		return
	}
	w.saw("verdict: " + string(r.verdict.Verdict))
	r.checkFindings(r.verdict.Audit)
	if r.verdict.Verdict == verify.Recovered {
		r.checkRecovery()
	}
}

func (r *run) checkRecovery() {
	w := r.world
	watch := r.watch
	pass, passed := r.firstPass()
	switch {
	case watch.readStandby:
		w.violate(RecoveryWasSeen, "%s says recovered, and it read a standby", r)
	case !passed:
		w.violate(RecoveryWasSeen, "%s says recovered, and sync-dns finished no pass", r)
	case watch.soundAt < pass-lastLook:
		w.violate(RecoveryWasSeen, "%s says recovered, and no agent could take .latest", r)
	}
	version := max(watch.version, r.verdict.Facts.Version)
	lagging := slices.DeleteFunc(slices.Clone(watch.agents), func(name string) bool {
		return w.agents[name].answered >= version
	})
	if len(lagging) > r.options.Verify.AllowLagging {
		w.violate(RecoveryWasSeen, "%s says recovered, and %v never acknowledged version %d", r, lagging, version)
	}
}

// firstPass returns when sync-dns first finished a pass during the watch.
//
// ASSUMPTION (no marker): without the probe, or while sync-dns can remove no marker, the database never shows the end
// of a pass. There a pass counts from the moment that sync-dns itself has delivered to a VM.
func (r *run) firstPass() (at time.Duration, passed bool) {
	s := &r.world.syncDNS
	moments := s.finished
	if !r.options.Verify.Probe || r.watch.markersStay {
		moments = slices.Concat(moments, s.delivered)
	}
	moments = slices.DeleteFunc(slices.Clone(moments), func(at time.Duration) bool { return at < r.watch.began })
	if len(moments) == 0 {
		return 0, false
	}
	return slices.Min(moments), true
}

func (r *run) checkChanged() {
	w := r.world
	said := r.document.Changed
	switch {
	case said == store.None && r.changed:
		w.violate(ChangedIsTrue, "%s says that it changed nothing, and it did", r)
	case said == store.Made && !r.changed && !r.asIfChanged:
		w.violate(ChangedIsTrue, "%s says that it changed something, and it did not", r)
	case said == store.Maybe && !r.wasCut && !r.wasInterrupted && w.replica == nil && w.rewoundAt == nil:
		w.violate(ChangedIsTrue, "%s does not know what it changed, and nothing was in its way", r)
	}
	if !r.probeIsLeft() {
		return
	}
	w.saw("a probe is left")
	if r.verdict.ProbeLeft == nil || said == store.None {
		w.violate(ProbeIsPutBack, "%s left its probe without a word", r)
	}
}

// checkExitCode holds the run to the table in docs/scripting.md.
func (r *run) checkExitCode() {
	code := r.document.ExitCode
	recovered := r.verdict != nil && r.verdict.Verdict == verify.Recovered
	var untrue string
	switch {
	case r.document.Summary == "":
		untrue = "it does not say why"
	case slices.Contains([]int{1, 10, 11, 12}, code) && (r.changed || r.probeIsLeft()):
		untrue = "it changed something"
	case code == 13 && !r.wasCut && !r.wasInterrupted:
		untrue = "no answer was lost"
	case code == 130 && !r.wasInterrupted:
		untrue = "nobody interrupted it"
	case code != 0:
	case r.verdict != nil && !recovered:
		untrue = "its watch saw no recovery"
	case r.command == repairing && r.changed && !r.options.NoVerify && !recovered:
		untrue = "it did not verify its change"
	case r.sawOutage && r.verdict == nil && r.command != undoing && !r.agreed && r.options.Saved == nil:
		untrue = "sync-dns cannot send .latest"
	}
	if untrue != "" {
		r.world.violate(ExitCodeIsTrue, "%s exits %d, and %s", r, code, untrue)
	}
}

// checkOwnRow holds the run to making safe, or owning up to, the empty row of its own failed publish.
func (r *run) checkOwnRow() {
	w := r.world
	ownedUp := slices.ContainsFunc(r.outcome.Remarks, func(remark repair.Remark) bool {
		return remark.About == repair.EmptyRowMayRemain
	})
	for _, p := range w.publications {
		if p.by != r || p.row == 0 || p.finished || p.server != w.primary {
			continue
		}
		w.saw("our own publish fails")
		row := w.primary.blob(p.row)
		if row != nil && row.Version == nil && !w.release.ignoresNull && !ownedUp {
			w.violate(NoHarm, "%s left the empty row %d without a word", r, p.row)
		}
	}
}

func (r *run) checkUndo() {
	undone := r.outcome.Undoes
	if undone != nil && r.lastRepair != nil && r.shelf.indexOf(undone.ID) < r.shelf.indexOf(r.lastRepair.ID) {
		r.world.violate(WayBackIsKept, "%s passed over the last repair for an older one", r)
	}
}

func (r *run) checkFindings(audit dnsblob.Report) {
	if len(r.lowered) > 0 {
		r.world.saw("an audit meets a probe")
	}
	for _, finding := range audit.Findings {
		blamed := slices.ContainsFunc(finding.Instances, func(name string) bool { return slices.Contains(r.lowered, name) })
		if blamed && finding.Check == "lagging-agents" {
			r.world.violate(ProbeIsNoFault, "%s takes a probe for lag: %s", r, finding.Summary)
		}
	}
}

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
		r.world.violate(NothingUnasked, "%s started sync-dns (asked: %t, all jobs stopped: %t)", r, asked, r.world.allStopped)
	}
}

func (r *run) checkScript() {
	if r.options.NoPublish || r.world.stoppedForLong() {
		r.world.violate(NothingUnasked, "%s published (all jobs stopped: %t)", r, r.world.allStopped)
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
	r.checkRestoredNames(next)
	for _, row := range w.primary.instances {
		if last != nil && row.active && !w.agents[row.agent].deleted && last.names(row.id) && !next.names(row.id) {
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
	case after.CreatedAt != nil, after.Version != nil && slices.ContainsFunc(w.primary.blobs, func(row dnsblob.Blob) bool {
		return canSend(&row) && *row.Version <= *after.Version
	}):
		w.violate(NoHarm, "%s left %s where cleanup or sync-dns can trip over it", r, after)
	}
}
