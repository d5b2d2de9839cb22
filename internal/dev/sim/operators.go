package sim

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// operate is one operator's commands, all from one place.
func (w *world) operate(a *actor) {
	where := pick(w, onVM, onVMWithLogin)
	if w.usesJumpbox && w.chance(75) {
		where = pick(w, jumpbox, jumpbox, jumpboxWithAPI, jumpboxWithLogin)
	}
	if w.theme != nil && w.theme.needsLogin {
		where = onVMWithLogin
		if w.usesJumpbox && w.chance(30) {
			where = jumpboxWithLogin
		}
	}
	if where == jumpbox && w.needsAPIForTime() {
		where = jumpboxWithAPI
	}
	var previous *run
	for range 1 + w.random.IntN(3) {
		r := w.drawRun(where, previous)
		var interruptAfter time.Duration
		if w.chance(5) {
			interruptAfter = w.between(time.Millisecond, 10*time.Second)
		}
		r.perform(a, interruptAfter)
		previous = r
		a.sleepBetween(0, 3*time.Second)
	}
}

func (w *world) drawRun(where place, previous *run) *run {
	what := pick(w, repairing, repairing, repairing, repairing, verifying, verifying, verifying, checking)
	r := w.newRun(what, where)
	if len(r.shelf.entries) > 0 && w.chance(35) {
		r.command = undoing
		if w.chance(30) {
			r.undoID = pick(w, r.shelf.entries...).ID
		}
	}
	r.latency = pick(w, 5*time.Millisecond, 100*time.Millisecond, 300*time.Millisecond)
	r.thinks = pick(w, 0, 0, w.between(0, 15*time.Second))
	r.declines = w.chance(3)
	for range pick(w, 0, 0, 1, 1, 2) {
		r.mishaps = append(r.mishaps, w.drawMishap())
	}
	r.options = w.drawOptions()
	if w.theme != nil && w.chance(80) {
		w.theme.shape(r)
	}
	// ASSUMPTION (a hidden copy): a copy that does not say that it is one is found out only by the probe.
	r.options.Verify.Probe = r.options.Verify.Probe || w.replicaIsHidden()
	r.dropForeignFlags()
	hasLogin := where == onVMWithLogin || where == jumpboxWithLogin
	switch {
	case r.command == undoing:
		r.asksVMs = false
	case hasLogin && (r.asksVMs || w.chance(30)):
		r.question = question{asksVMs: true, scope: w.drawScope(), asksName: w.chance(50)}
	case r.asksVMs || w.chance(30):
		r.question = question{scope: w.drawScope()}
		r.giveFiles()
	}
	r.options.FixVMs = r.options.FixVMs && r.asksVMs
	if r.command == repairing && previous.previewedAPlan() {
		r.applySaved(previous)
	}
	return r
}

// drawScope is most often every VM.
func (w *world) drawScope() (scope []int64) {
	if w.chance(65) {
		return nil
	}
	for _, row := range w.primary.instances {
		if row.active && w.chance(50) {
			scope = append(scope, row.id)
		}
	}
	return scope
}

func (w *world) drawOptions() repair.Options {
	return repair.Options{
		DryRun: w.chance(10), NoPublish: w.chance(5), AcceptRecordLoss: w.chance(25),
		Prune: w.chance(30), RemoveStaleRecords: w.chance(35), Restart: w.chance(25), Publish: w.chance(10),
		NoVerify:       w.chance(20),
		Settle:         pick(w, shortestSettle, 2*shortestSettle),
		PublishTimeout: pick(w, 2*time.Second, 40*time.Second, 40*time.Second),
		Verify: verify.Options{
			Probe:        w.chance(70),
			Timeout:      pick(w, 2*time.Second, 6*time.Second, 6*time.Second, 12*time.Second, 25*time.Second),
			AllowLagging: pick(w, 0, 0, 0, 1),
			Seed:         w.random.Uint64(),
		},
	}
}

// dropForeignFlags leaves the run with the flags that its command takes.
func (r *run) dropForeignFlags() {
	drawn := r.options
	switch r.command {
	case checking:
		r.options = repair.Options{}
	case verifying:
		r.options = repair.Options{Verify: drawn.Verify}
	case undoing:
		r.options = repair.Options{
			DryRun: drawn.DryRun, NoPublish: drawn.NoPublish, AcceptRecordLoss: drawn.AcceptRecordLoss,
			Settle: drawn.Settle, PublishTimeout: drawn.PublishTimeout,
		}
	case repairing:
	}
	if r.command != undoing {
		r.undoID = ""
	}
}

// applySaved makes the run `repair --plan`, with what a preview showed.
func (r *run) applySaved(preview *run) {
	o := &r.options
	o.Saved = &repair.SavedPlan{
		Director: dnsblob.Director{UUID: directorUUID}, Prune: preview.options.Prune,
		Plan: *preview.outcome.Plan, VMs: preview.outcome.Asked,
	}
	r.planAsked = preview.question
	r.files = preview.files
	for _, file := range r.files {
		o.Saved.Held = append(o.Saved.Held, r.world.asHeld(file))
	}
	o.Held = nil
	o.DryRun = false
	o.Prune = false
	o.RemoveStaleRecords = false
	o.Restart = false
	o.Publish = false
}

// previewedAPlan accepts nil.
func (r *run) previewedAPlan() bool {
	return r != nil && r.command == repairing && r.options.DryRun && r.outcome.Plan != nil
}
