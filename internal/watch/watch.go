// Package watch checks a director again and again, and serves the metrics of the last check.
//
// Each check, snapshot and repair is this program's own command, run as a process of its own. So nothing stays open
// between rounds, a changed director.yml is read afresh, and a round that hangs or crashes is simply ended.
package watch

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// A short interval must not end a check that is only waiting for one of its own timeouts.
const leastTimeLimit = 15 * time.Second

// Options are the operator's choices.
type Options struct {
	Interval time.Duration
	Repair   bool
}

// TimeLimit is how long one command may take.
func (o Options) TimeLimit() time.Duration { return max(o.Interval, leastTimeLimit) }

// Watcher runs the rounds.
type Watcher struct {
	Options
	Commands  Commands
	Snapshots Snapshots
	Pause     Pause
	// Down gives the metrics of a check at that time that gave none, and Paused those of a pause since then.
	Down, Paused func(time.Time) []byte
	Log          func(Event)

	last     atomic.Pointer[reading]
	paused   bool
	troubles map[Topic]string
	findings []dnsblob.Finding
	// savedAt is when the last snapshot was taken. It is zero while one is owed.
	savedAt time.Time
	backoff backoff
}

// reading is what a scrape gets.
type reading struct {
	at      time.Time
	metrics []byte
}

// Metrics returns those of the last round, and never starts one. There are none before the first has ended. If rounds
// have stopped, whatever the reason, the last one's results are not passed off as current.
func (w *Watcher) Metrics() []byte {
	last := w.last.Load()
	switch {
	case last == nil:
		return nil
	case time.Since(last.at) > w.Interval+w.TimeLimit()+stopGrace:
		return w.Down(last.at)
	}
	return last.metrics
}

// Run returns when ctx ends, and no sooner.
func (w *Watcher) Run(ctx context.Context) {
	w.troubles = map[Topic]string{}
	ticker := time.NewTicker(w.Interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		w.round(ctx)
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

func (w *Watcher) round(ctx context.Context) {
	// The snapshot comes before the repair, so that it shows the fault.
	for _, part := range []func(context.Context) (goOn bool){w.check, w.saveSnapshot, w.repair} {
		if !w.unlessPaused(ctx, part) {
			return
		}
	}
}

func (w *Watcher) unlessPaused(ctx context.Context, part func(context.Context) bool) (goOn bool) {
	since, leave := w.Pause.enter()
	defer leave()
	if paused := !since.IsZero(); paused != w.paused {
		w.paused = paused
		w.Log(Event{About: Pausing, Over: !paused})
	}
	if w.paused {
		w.last.Store(&reading{time.Now(), w.Paused(since)})
		return false
	}
	limited, cancel := context.WithTimeout(ctx, w.TimeLimit())
	defer cancel()
	return part(limited) && ctx.Err() == nil
}

func (w *Watcher) check(ctx context.Context) (goOn bool) {
	result, metrics, err := w.Commands.Check(ctx)
	if fault.Is(err, fault.Interrupted) {
		return false
	}
	if len(metrics) == 0 {
		metrics = w.Down(time.Now())
	}
	w.last.Store(&reading{time.Now(), metrics})
	w.noteTrouble(Checking, err)
	came, went, known := compare(w.findings, result, err == nil)
	w.findings = known
	for _, finding := range went {
		w.Log(Event{About: Finding, Finding: finding, Over: true})
	}
	for _, finding := range came {
		w.Log(Event{About: Finding, Finding: finding})
	}
	if len(came)+len(went) > 0 {
		w.savedAt = time.Time{}
	}
	return err == nil
}

func (w *Watcher) saveSnapshot(ctx context.Context) (goOn bool) {
	if time.Since(w.savedAt) < 24*time.Hour {
		return true
	}
	err := w.Snapshots.save(ctx, time.Now(), w.Commands.Snapshot)
	if err == nil {
		w.savedAt = time.Now()
	}
	w.noteTrouble(Saving, err)
	return true
}

func (w *Watcher) repair(ctx context.Context) (goOn bool) {
	if !w.Repair || !slices.ContainsFunc(w.findings, isOfBrokenRows) {
		return true
	}
	wait, due := w.backoff.admit(time.Now(), w.Interval)
	if !due {
		return true
	}
	result, err := w.Commands.Repair(ctx)
	if result.JournalID != "" {
		w.Log(Event{About: Repairing, Result: result, Wait: wait})
	}
	w.noteTrouble(Repairing, err)
	return true
}

// noteTrouble logs a failure when it begins, changes or ends, and not in every round.
func (w *Watcher) noteTrouble(about Topic, err error) {
	switch {
	case fault.Is(err, fault.Interrupted):
	case err != nil && w.troubles[about] != err.Error():
		w.troubles[about] = err.Error()
		w.Log(Event{About: about, Failure: err})
	case err == nil && w.troubles[about] != "":
		delete(w.troubles, about)
		w.Log(Event{About: about, Over: true})
	}
}

// Event is a line of the log.
type Event struct {
	About Topic
	// Over is set when the finding, the pause or the failure has ended.
	Over    bool
	Finding dnsblob.Finding
	Failure error
	// Result is that of a repair that wrote to the journal, and Wait is the least time until another.
	Result Result
	Wait   time.Duration
}

// Topic is what an Event is about.
type Topic int

// The topics.
const (
	Finding Topic = iota
	Checking
	Saving
	Repairing
	Pausing
)
