package sim

import (
	"context"
	"runtime"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

var errCut = fault.New(fault.Failed, "The connection was lost.", "Run the command again.")

type callKind int

const (
	reading callKind = iota
	writing
)

// mishap strikes a run at one of its calls to the world.
type mishap struct {
	kind mishapKind
	// countdown is the calls still to pass. With writesOnly, reads do not count.
	countdown  int
	writesOnly bool
	// late is set when it strikes after the call has taken effect, and before its reply.
	late bool
}

type mishapKind int

const (
	killed mishapKind = iota
	interrupted
	cutOff
	troubled // one of the world's troubles comes at just that moment
)

// cue is a moment in a run at which a theme or a scenario makes something happen.
type cue int

const (
	onConfirm  cue = iota // the operator has been asked, and is about to agree
	onLock                // the transaction is about to begin
	onSteps               // the transaction is over, and the steps come next
	onReadAcks            // it reads the acknowledgements by themselves
	onLook                // it begins to ask the VMs
	onWatch               // the watch begins
	onLower               // the probe has lowered an acknowledgement
	onPutBack             // the probe is about to put one back
	onTurn                // a VM's turn begins
	onOrdered             // monit has been told to restart bosh-dns
	onLastLook            // the watch is over, and the VMs are being asked
)

// on sets what happens the first time that the run comes to a cue.
func (r *run) on(moment cue, event func()) {
	if r.cues == nil {
		r.cues = map[cue]func(){}
	}
	r.cues[moment] = event
}

func (r *run) comeTo(moment cue) {
	if event := r.cues[moment]; event != nil {
		delete(r.cues, moment)
		event()
	}
}

// link is the way from one run to the world.
type link struct {
	latency time.Duration
	mishaps []mishap
	cues    map[cue]func()
	// connections counts those made to the database. It has none while isCut, and the next refusals tries fail.
	connections int
	isCut       bool
	refusals    int
	breaksSeen  int

	cancel                 context.CancelFunc
	wasInterrupted, wasCut bool
}

func (w *world) drawMishap() mishap {
	m := mishap{kind: pick(w, killed, interrupted, cutOff, cutOff, troubled, troubled), late: w.chance(50)}
	m.writesOnly = w.chance(60)
	m.countdown = w.random.IntN(30)
	if m.writesOnly {
		m.countdown = w.random.IntN(pick(w, 4, 12))
	}
	return m
}

// call takes a request to the world and its reply back. Either may be lost, and the run may end at either.
func (r *run) call(ctx context.Context, kind callKind, effect func() error) error {
	if err := endOf(ctx); err != nil {
		return err
	}
	due := r.dueMishaps(kind)
	r.actor.sleepBetween(0, r.latency)
	if err := r.suffer(ctx, due, false); err != nil {
		return err
	}
	outcome := effect()
	r.sample()
	if kind == writing || r.world.chance(20) {
		r.actor.sleepBetween(0, r.latency)
	}
	if err := r.suffer(ctx, due, true); err != nil {
		return err
	}
	return outcome
}

// endOf reads a deadline itself, since its timer could fire on either side of an actor that wakes at that instant.
func endOf(ctx context.Context) error {
	deadline, limited := ctx.Deadline()
	switch {
	case limited && !time.Now().Before(deadline):
		return errCut
	case ctx.Err() != nil:
		return fault.Interruption()
	}
	return nil
}

func (r *run) dueMishaps(kind callKind) (due []mishap) {
	for i := range r.mishaps {
		m := &r.mishaps[i]
		if m.writesOnly && kind != writing {
			continue
		}
		if m.countdown == 0 {
			due = append(due, *m)
		}
		m.countdown--
	}
	return due
}

func (r *run) suffer(ctx context.Context, due []mishap, late bool) error {
	w := r.world
	for _, m := range due {
		if m.late != late {
			continue
		}
		switch m.kind {
		case killed:
			r.die()
		case interrupted:
			r.interrupt()
		case cutOff:
			w.logf("%s loses a request or, if late (%t), its reply", r, late)
			r.wasCut = true
			r.refusals = pick(w, 0, 0, 1, 3, 1000)
			return errCut
		case troubled:
			w.strike()
		}
	}
	return endOf(ctx)
}

// die is SIGKILL. Only the run's own actor may call it.
func (r *run) die() {
	r.world.logf("%s is killed", r)
	r.world.saw("killed")
	runtime.Goexit()
}

// interrupt wakes the run, so another actor must call it last of all.
func (r *run) interrupt() {
	r.world.logf("%s is interrupted", r)
	r.wasInterrupted = true
	r.cancel()
}

// query is a call to the database. One that fails on the way costs the connection.
func (r *run) query(ctx context.Context, kind callKind, statement func() error) error {
	var outcome error
	err := r.call(ctx, kind, func() error {
		if r.refusals > 0 {
			r.refusals--
			return errCut
		}
		if r.isCut || r.breaksSeen != r.world.breaks {
			r.wasCut = r.wasCut || r.connections > 0
			r.isCut = false
			r.breaksSeen = r.world.breaks
			r.connections++
		}
		outcome = statement()
		return nil
	})
	if err != nil {
		r.isCut = true
		return err
	}
	return outcome
}
