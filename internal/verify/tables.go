package verify

import (
	"context"
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// A publish made by hand shows no task, so from a jumpbox its empty row gets this long to fill.
const unseenPublishGrace = 2 * time.Second

// tables is the last full audit.
type tables struct {
	snapshot *dnsblob.Snapshot
	report   dnsblob.Report
	// final is set when the audit shows something that no tick or running publish can cure.
	final bool

	emptyRow   int64
	emptySince time.Time
}

func (w *watch) audit(ctx context.Context) error {
	snapshot, err := w.session.Snapshot(ctx, w.Held)
	if err != nil {
		return err
	}
	t := &w.tables
	t.snapshot, t.report = snapshot, dnsblob.Audit(snapshot)
	latest, finding := snapshot.Latest(), w.lastingFinding()
	if n := len(snapshot.Blobs); n > 0 && snapshot.Blobs[n-1].Empty() && snapshot.Blobs[n-1].ID != t.emptyRow {
		t.emptyRow, t.emptySince = snapshot.Blobs[n-1].ID, time.Now()
	}
	mayBePublishing := time.Since(t.emptySince) < unseenPublishGrace
	switch {
	case w.Undone != "", latest == nil, snapshot.Settings.LocalDNSOff(), isStoppedInMonit(snapshot.SyncDNS):
		t.final = true
	case latest.Empty():
		t.final = !snapshot.Busy() && !mayBePublishing
	default:
		t.final = !latest.Deliverable() || finding != nil && !mayBePublishing
	}
	return nil
}

func isStoppedInMonit(process *dnsblob.SyncDNS) bool {
	return process != nil && (process.Monit == dnsblob.MonitUnmonitored || process.Monit == dnsblob.MonitUnlisted)
}

// lastingFinding returns the worst finding that rules out a recovery and that a tick would not clear.
func (w *watch) lastingFinding() *dnsblob.Finding {
	for _, finding := range w.tables.report.Outstanding() {
		if finding.Check != dnsblob.SyncDNSDown {
			return &finding
		}
	}
	return nil
}

// processFinding returns sync-dns-down, unless it is about a crash whose end the log level hides.
func (w *watch) processFinding() *dnsblob.Finding {
	state, _ := w.tables.snapshot.SyncDNS.Judge()
	if state == dnsblob.SyncCrashing && w.pulse.tick != "" && !w.pulse.log.ShowsTicks() {
		return nil
	}
	for _, finding := range w.tables.report.Findings {
		if finding.Check == dnsblob.SyncDNSDown {
			return &finding
		}
	}
	return nil
}

func (w *watch) tablesEvidence() Evidence {
	const afterTheTask = "Run `bosh-dns-repair repair` again when the task has ended."
	snapshot := w.tables.snapshot
	latest, finding := snapshot.Latest(), w.lastingFinding()
	if finding == nil {
		finding = w.processFinding()
	}
	switch {
	case w.Undone != "":
		return Evidence{RuleTables, Broken, w.Undone, "Finish that step, then run `bosh-dns-repair repair` again for the proof."}
	case snapshot.Settings.LocalDNSOff():
		return Evidence{RuleTables, Broken, "Local DNS is off, so no sync-dns runs.", "Set director.local_dns.enabled and redeploy the director."}
	case finding != nil:
		return Evidence{RuleTables, Broken, finding.Check + ": " + finding.Summary, finding.Next}
	case latest == nil:
		return Evidence{RuleTables, Unseen, "Nothing has been published, so sync-dns has nothing to deliver.", "Verify again after the first deploy."}
	// A running task keeps the audit from calling these faults, but they are no recovery either.
	case snapshot.Content.State == dnsblob.ContentMissing:
		return Evidence{RuleTables, Unseen, "The latest blob is missing, and a running cleanup may be deleting it.", afterTheTask}
	case w.fleet != nil && !snapshot.Covers(w.fleet.counters), snapshot.HighestOnVMs() > snapshot.NewestVersion():
		return Evidence{RuleTables, Unseen, "The current records are not published yet, and a task is still running.", afterTheTask}
	}
	return Evidence{Rule: RuleTables, Status: Held,
		Detail: fmt.Sprintf(".latest is %s, which is complete. No critical finding remains, and no publish is owed.", latest.BlobRow)}
}
