package verify

import (
	"context"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const (
	pollInterval = 200 * time.Millisecond
	// A connection that drops once should not cost the operator the proof.
	mostFailuresInARow = 3
)

// Options shape a watch.
type Options struct {
	Probe        bool
	Timeout      time.Duration
	AllowLagging int
	Held         []dnsblob.Held
	// Undone says why the repair is not finished, if so. That rules out a recovery.
	Undone string
	// Progress is told what the watch is waiting for.
	Progress func(string)
}

type watch struct {
	Options
	session  *session.Session
	deadline time.Time

	seen   store.Sighting
	tables tables
	api    Evidence
	fleet  *fleet // nil until the tables are sound
	probe  *probe // nil without Options.Probe
	pulse  *pulse

	breaksAtLastLook int
}

// Run watches until the verdict is known, or the timeout. It uses the session's last contact with the API.
// Whatever happens, it puts back what the probe changed.
func Run(ctx context.Context, s *session.Session, options Options) (*Result, error) {
	w := &watch{Options: options, session: s, deadline: time.Now().Add(options.Timeout), pulse: newPulse(ctx, s)}
	if options.Probe {
		w.probe = &probe{store: s.Store, lifetime: options.Timeout + time.Minute}
	}
	err := w.run(ctx)
	result := NotRun()
	result.Verdict = Unproven
	if err == nil {
		result.Evidence, result.Audit = w.evidence(), w.tables.report
		result.Verdict, result.Next = conclude(result.Evidence)
	}
	if restoreErr := w.probe.restore(context.WithoutCancel(ctx)); restoreErr != nil {
		result.ProbeLeft = "The probe may not have been put back; a working sync-dns does that at its next tick. " + restoreErr.Error()
	}
	if err == nil && w.fleet != nil {
		result.Lagging = w.explainStragglers(ctx)
	}
	if result.ProbeLeft != "" && (fault.Is(err, fault.Failed) || fault.Is(err, fault.Busy)) {
		err = fault.New(fault.NotRecovered, err.Error(), fault.Of(err).Hint) // 1 and 12 promise that nothing changed
	}
	return result, err
}

func (w *watch) run(ctx context.Context) error {
	for failures := 0; ; {
		expired := !time.Now().Before(w.deadline)
		known, err := w.look(ctx, expired)
		switch {
		case ctx.Err() != nil:
			return fault.Interruption()
		case err == nil && (known || expired):
			return nil
		case err == nil:
			failures = 0
			w.Progress(w.waitingFor())
		default:
			if failures++; failures == mostFailuresInARow || expired {
				return err
			}
		}
		if err := w.rest(ctx); err != nil {
			return err
		}
	}
}

// rest spares the database between looks, but ends as soon as the log shows the first tick.
func (w *watch) rest(ctx context.Context) error {
	const naps = 10
	for nap, hadTick := 0, w.pulse.tick != ""; nap < naps && (hadTick || w.pulse.tick == ""); nap++ {
		if err := fault.Pause(ctx, min(pollInterval/naps, time.Until(w.deadline))); err != nil {
			return err
		}
		w.pulse.readLog()
	}
	return nil
}

// look gathers evidence once, and reports whether more waiting could not change the verdict.
func (w *watch) look(ctx context.Context, last bool) (known bool, err error) {
	if w.fleet == nil {
		if err := w.begin(ctx); err != nil || w.fleet == nil {
			return w.hopeless(), err
		}
	}
	if w.seen.Snapshot == nil || !w.delivered() {
		now, err := w.session.Store.Sight(ctx)
		if err != nil {
			return false, err
		}
		now.OneTimeSync = w.session.OneTimeSyncRunning()
		w.observe(ctx, now)
		if err := w.probe.renew(ctx, now, w.pulse.tick != "", last); err != nil {
			return false, err
		}
	}
	// The full audit is dear, so it runs only when its answer could end the watch.
	if latest := w.seen.Latest(); !last && !w.delivered() && latest != nil && latest.Deliverable() && !w.tickIsOutOfSight() {
		return false, nil
	}
	if err := w.audit(ctx); err != nil {
		return false, err
	}
	w.pulse.listen(ctx) // it may have crashed during the audit
	return w.hopeless() || w.tickIsOutOfSight() || w.delivered() && w.tablesEvidence().Status == Held, nil
}

// begin fixes what is to be watched, once .latest is a complete row.
func (w *watch) begin(ctx context.Context) error {
	if err := w.audit(ctx); err != nil {
		return err
	}
	if w.api.Rule == "" {
		api, err := w.judgeAPI(ctx)
		if err != nil {
			return err
		}
		w.api = api
	}
	if snapshot := w.tables.snapshot; !w.hopeless() && snapshot.Latest().Deliverable() && w.lastingFinding() == nil {
		w.fleet = newFleet(snapshot)
	}
	return nil
}

// observe takes the database's evidence before the log's, so that a crash in between cancels it.
func (w *watch) observe(ctx context.Context, now store.Sighting) {
	before := w.seen
	w.seen = now
	// A crash that the log showed between two looks may have come after what the database now shows.
	unbroken := w.pulse.breaks == w.breaksAtLastLook
	caughtUp := w.fleet.update(now, w.probe.isLowered)
	cameBack, canaryGone := w.probe.update(now)
	switch {
	case !unbroken:
		w.probe.startOver()
	case canaryGone:
		w.pulse.tick = "sync-dns removed the canary, which only a finished tick does."
	case (caughtUp || cameBack) && w.pulse.tick == "" && w.undisturbed(before, now):
		w.pulse.tick = "A VM caught up while no task or publish ran."
	}
	w.breaksAtLastLook = w.pulse.breaks
	w.pulse.listen(ctx)
}

// undisturbed reports whether nothing but sync-dns can have written an acknowledgement between two looks.
func (w *watch) undisturbed(before, now store.Sighting) bool {
	// A publish made by hand has no task, and goes on broadcasting for 10 s after its row is complete.
	const broadcast = 15 * time.Second
	newest := now.Newest()
	return before.Snapshot != nil && !before.Busy() && !now.Busy() && before.Tasks == now.Tasks &&
		before.Counters.HighestRecordID == now.Counters.HighestRecordID && before.HighestRow() == now.HighestRow() &&
		newest != nil && before.TakenAt.Sub(newest.PublishedAt()) > broadcast &&
		!w.probe.hasRival(before) && !w.probe.hasRival(now)
}

func (w *watch) delivered() bool {
	return w.pulse.tick != "" && len(w.fleet.stragglers) <= w.AllowLagging && w.probe.answered()
}

func (w *watch) hopeless() bool { return w.tables.final || w.api.Status == Broken }

// tickIsOutOfSight is true with no probe, no log and no VM left to catch up.
func (w *watch) tickIsOutOfSight() bool {
	return w.pulse.tick == "" && w.probe == nil && !w.pulse.log.ShowsTicks() && len(w.fleet.stragglers) == 0
}
