package verify

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const (
	// A publish made by hand has no task, and goes on broadcasting for 10 s after its row is filled in.
	broadcast = 15 * time.Second
	// How far a guess at the director's clock is trusted.
	guessedClockMargin = 5 * time.Minute
)

// readFrom starts the proof again on a new connection or server, whose rows say nothing about the last one's.
func (s State) readFrom(server store.Server) State {
	s.standby = s.standby || server.Standby
	if server == s.server {
		return s
	}
	s.server = server
	s.pass = noPass
	s.poll = nil
	s.probe = s.probe.onNewConnection()
	return s
}

// afterPoll takes in the database's evidence of a pass.
func (s State) afterPoll(now Poll) State {
	now.elapsed = s.elapsed
	s = s.readFrom(now.Server)
	before := s.poll
	s.poll = &now
	s = s.notePublish(before, now)

	// A crash that the log showed between two polls may have come after what the database now shows.
	unbroken := !s.process.brokeSinceReading
	s.process.brokeSinceReading = false

	// Until a marker has been read back, a copy that lags may be showing deliveries from before the watch.
	keptUp := !s.options.Probe || s.probe.readBack

	var caughtUp bool
	s.fleet, caughtUp = s.fleet.afterPoll(now, s.probe.lowered(now.Markers))
	var signs probeSigns
	s.probe, signs = s.probe.afterPoll(now)
	switch {
	case !unbroken:
		s.probe = s.probe.startOver()
	case signs.markerGone:
		s.pass = passRemovedMarker
	case s.pass == noPass && (caughtUp || signs.cameBack) && keptUp && s.mayInferPass() && s.undisturbed(before, now):
		s.pass = passByCatchUp
	}
	return s
}

// mayInferPass is false under a probe whose marker sync-dns can remove: then nothing else shows a finished pass.
func (s State) mayInferPass() bool {
	return !s.options.Probe || s.poll != nil && s.poll.MarkersStay
}

// notePublish times a publish by the watch's own clock, which no skew affects.
func (s State) notePublish(before *Poll, now Poll) State {
	opening := s.tables.snapshot
	was := store.BlobTable{Blobs: opening.Blobs, Counters: opening.Counters}
	if before != nil {
		was = before.BlobTable
	}
	if was.Counters.HighestRecordID != now.Counters.HighestRecordID || was.HighestRow() != now.HighestRow() ||
		was.NewestVersion() != now.NewestVersion() {
		s.publishSeenAt = new(s.elapsed)
	}
	return s
}

// undisturbed reports whether nothing but sync-dns can have written an acknowledgement between two polls.
func (s State) undisturbed(before *Poll, now Poll) bool {
	if before == nil || before.Busy || now.Busy || before.TaskMark != now.TaskMark {
		return false
	}
	if s.probe.hasOtherRunsMarker(*before) || s.probe.hasOtherRunsMarker(now) {
		return false
	}
	if s.publishSeenAt != nil {
		return before.elapsed-*s.publishSeenAt > broadcast
	}
	quiet := broadcast
	if before.Clock.Guessed {
		quiet += guessedClockMargin
	}
	newest := now.Newest()
	return newest != nil && before.Clock.Now.Sub(newest.PublishedAt()) > quiet
}
