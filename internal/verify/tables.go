package verify

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
)

// A publish made by hand shows no task, so from a jumpbox its empty row gets this long to fill.
const unseenPublishGrace = 2 * time.Second

// tables is the last full audit.
type tables struct {
	snapshot *dnsblob.Snapshot
	report   dnsblob.Report
	// final is set when the audit shows something that no pass or running publish can put right.
	final bool

	// emptyRow is the newest row, if that was ever empty, and emptySince is when it was first seen so.
	emptyRow   int64
	emptySince time.Duration
}

// auditedLast takes in the director as it is after a look at the VMs, so that the verdict is of one moment. A
// connection may drop while it idles through the look. That does not undo a proof which was whole on the same server.
func (s State) auditedLast(audit JudgedSnapshot) State {
	if audit.Server.ID != s.server.ID || audit.Server.Standby {
		s = s.readFrom(audit.Server)
	}
	return s.audited(audit)
}

func (s State) audited(audit JudgedSnapshot) State {
	t := s.tables
	t.snapshot = audit.Snapshot
	t.report = audit.Report
	if n := len(audit.Blobs); n > 0 && audit.Blobs[n-1].Empty() && audit.Blobs[n-1].ID != t.emptyRow {
		t.emptyRow = audit.Blobs[n-1].ID
		t.emptySince = s.elapsed
	}
	mayBePublishing := t.emptyRow != 0 && s.elapsed-t.emptySince < unseenPublishGrace
	latest := audit.Latest()
	switch {
	case latest == nil, audit.Settings.LocalDNSOff(), isStoppedInMonit(audit.SyncDNS):
		t.final = true
	case latest.Empty():
		t.final = !audit.Busy() && !mayBePublishing
	default:
		t.final = !latest.Deliverable() || t.lastingFinding() != nil && !mayBePublishing
	}
	s.tables = t
	return s
}

func isStoppedInMonit(process *dnsblob.SyncDNS) bool {
	return process != nil && (process.Monit == dnsblob.MonitUnmonitored || process.Monit == dnsblob.MonitUnlisted)
}

// lastingFinding returns the worst finding that rules out a recovery and that a pass would not clear.
func (t tables) lastingFinding() *dnsblob.Finding {
	for _, finding := range t.report.Outstanding() {
		if finding.Check != dnsblob.SyncDNSDown {
			return &finding
		}
	}
	return nil
}

// worstFinding adds sync-dns-down, unless that is about a crash whose end the log level hides.
func (s State) worstFinding() *dnsblob.Finding {
	if finding := s.tables.lastingFinding(); finding != nil {
		return finding
	}
	state, _ := s.tables.snapshot.SyncDNS.Judge()
	if state == dnsblob.SyncCrashing && s.pass != noPass && !s.process.logShowsPasses {
		return nil
	}
	return s.tables.syncDNSDown(dnsblob.Critical)
}

// doubtsNATS holds while sync-dns may have lost NATS. Its passes then go on, and show no delivery.
func (t tables) doubtsNATS() bool { return t.syncDNSDown(dnsblob.Warning) != nil }

func (t tables) syncDNSDown(severity dnsblob.Severity) *dnsblob.Finding {
	for _, finding := range t.report.Findings {
		if finding.Check == dnsblob.SyncDNSDown && finding.Severity == severity {
			return &finding
		}
	}
	return nil
}

func (s State) tablesEvidence() Evidence {
	snapshot := s.tables.snapshot
	switch {
	case s.options.StepLeft != "":
		return evidence(proof.Broken, StepIsLeft)
	case s.standby:
		return evidence(proof.Unseen, OnStandby)
	case snapshot.Settings.LocalDNSOff():
		return evidence(proof.Broken, LocalDNSOff)
	case s.worstFinding() != nil:
		return evidence(proof.Broken, FindingRemains)
	case snapshot.Latest() == nil:
		return evidence(proof.Unseen, NothingPublished)
	// A running task keeps the audit from calling these faults, but they are no recovery either.
	case snapshot.Content.State == dnsblob.ContentMissing:
		return evidence(proof.Unseen, BlobBeingCleaned)
	case s.fleet != nil && !snapshot.Covers(s.fleet.counters), snapshot.HighestOnVMs() > snapshot.NewestVersion():
		return evidence(proof.Unseen, PublishAwaited)
	}
	return evidence(proof.Passed, TablesSound)
}
