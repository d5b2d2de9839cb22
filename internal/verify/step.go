package verify

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
)

const (
	restAfterPoll = 200 * time.Millisecond
	// An audit reads the blob, which may be large and far away.
	restAfterAudit = 500 * time.Millisecond
	// A connection that drops once should not cost the operator the proof.
	mostFailuresInARow = 3
)

// Step returns the state that follows s, given what its phase observed.
func Step(s State, seen Observation) State {
	s.elapsed = seen.Elapsed
	if seen.Receipt != nil {
		s.probe = s.probe.wrote(s.Order, *seen.Receipt)
	}
	switch {
	case seen.Failure != nil:
	case seen.VMs != nil:
		s = s.askedVMs(*seen.VMs).auditedLast(*seen.Snapshot)
	case seen.Files != nil:
		s = s.readFiles(*seen.Files)
	case seen.Snapshot != nil:
		s = s.readFrom(seen.Snapshot.Server).audited(*seen.Snapshot)
	case seen.API != nil:
		s.api = seen.API
		s.standby = s.standby || seen.API.fromStandby
	case seen.Poll != nil:
		s = s.afterPoll(*seen.Poll)
	}
	s = s.listened(seen.Process)
	// A deploy has its own connection to NATS. Unless the log vouches for that of sync-dns, only a resend shows it.
	if s.probe.answer == overtaken && !s.logVouchesForNATS() {
		s.probe = s.probe.askAgain()
	}
	if seen.Failure != nil {
		return s.failed(seen.Failure)
	}
	return s.advance()
}

func (s State) logVouchesForNATS() bool {
	process := s.tables.snapshot.SyncDNS
	return s.process.logShowsPasses && (process == nil || !process.LostNATS)
}

func (s State) failed(err error) State {
	s.failures++
	wasLooking := s.Phase == AskingVMs || s.Phase == ReadingFiles
	if fault.Is(err, fault.Interrupted) || s.failures == mostFailuresInARow || s.lastRound || wasLooking {
		s.failure = err
		return s.enter(Done)
	}
	s.Rest = restAfterPoll
	return s.enter(Resting)
}

func (s State) advance() State {
	switch s.Phase {
	case Opening, AskingAPI:
		return s.open()
	case ReadingFiles:
		return s.enter(ReadingTables)
	case ReadingTables:
		return s.probeIfNeeded()
	case Probing:
		return s.enter(ReadingBack)
	case ReadingBack:
		if s.probe.inDoubt() {
			return s.probeIfNeeded()
		}
		return s.endRound()
	case Confirming:
		if s.cannotRecover() || s.passIsOutOfSight() || s.hasSeenAll() {
			return s.conclude()
		}
		return s.rest(restAfterAudit)
	case AskingVMs:
		if s.deservesSecondLook() {
			s.Rest = reloadTime
			return s.enter(Resting)
		}
		return s.enter(Done)
	case Resting:
		if s.vms.looks > 0 {
			return s.enter(AskingVMs)
		}
		s.lastRound = s.elapsed >= s.options.Timeout
		if s.fleet == nil {
			return s.enter(Opening)
		}
		return s.enter(ReadingTables)
	case Done:
	}
	return s
}

// open fixes what is to be watched, once the tables are sound.
func (s State) open() State {
	switch {
	case s.api == nil:
		return s.enter(AskingAPI)
	case s.cannotRecover():
		return s.enter(Done)
	case !s.tables.snapshot.Latest().Deliverable() || s.tables.lastingFinding() != nil:
		return s.rest(restAfterAudit)
	}
	s.fleet = newFleet(s.tables.snapshot)
	s.spared = spare(*s.tables.snapshot, s.options)
	if s.spared.all && s.options.AsksVMs {
		return s.enter(ReadingFiles)
	}
	return s.enter(ReadingTables)
}

func (s State) probeIfNeeded() State {
	s.Order = s.nextOrder()
	if !s.Order.isEmpty() {
		return s.enter(Probing)
	}
	return s.endRound()
}

// endRound spares the full audit, which is dear, until its answer could end the watch.
func (s State) endRound() State {
	latest := s.poll.Latest()
	if s.lastRound || s.standby || s.delivered() || latest == nil || !latest.Deliverable() || s.passIsOutOfSight() {
		return s.enter(Confirming)
	}
	return s.rest(restAfterPoll)
}

// rest ends a round that went without a failure.
func (s State) rest(length time.Duration) State {
	if s.lastRound {
		return s.conclude()
	}
	s.failures = 0
	s.Rest = max(0, min(length, s.options.Timeout-s.elapsed))
	return s.enter(Resting)
}

// conclude ends the watch of the director. The VMs come last, when it has had its time to deliver to them.
func (s State) conclude() State {
	if s.options.AsksVMs && s.fleet != nil && !s.cannotRecover() {
		return s.enter(AskingVMs)
	}
	return s.enter(Done)
}

func (s State) enter(phase Phase) State {
	s.Phase = phase
	return s
}

func (s State) delivered() bool {
	return s.pass != noPass && len(s.fleet.lagging) <= s.options.AllowLagging &&
		(!s.options.Probe || s.probe.answered())
}

// hasSeenAll gives a sync-dns that may have lost NATS the time to log a delivery, if it has had anything to send.
func (s State) hasSeenAll() bool {
	awaitsDelivery := s.tables.doubtsNATS() && (s.options.Probe || s.pass == passByCatchUp)
	return s.delivered() && s.tablesEvidence().Status == proof.Passed && !awaitsDelivery
}

func (s State) cannotRecover() bool {
	return s.tables.final || s.standby || s.options.StepLeft != "" || s.apiEvidence().Status == proof.Broken
}

// passIsOutOfSight is true with no probe, no log and no VM left to catch up.
func (s State) passIsOutOfSight() bool {
	return s.pass == noPass && !s.options.Probe && !s.process.logShowsPasses && len(s.fleet.lagging) == 0
}
