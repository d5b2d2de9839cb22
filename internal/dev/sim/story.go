package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// deployDirector makes a small director with a past, which has often left damage.
func (w *world) deployDirector() {
	w.release = pick(w,
		release{version: "270.7.0", schema: dnsblob.SchemaV269},
		release{version: "270.7.0", schema: dnsblob.SchemaV269},
		release{version: "270.8.0", schema: dnsblob.SchemaV269, ignoresNull: true},
		release{version: "283.1.6", schema: dnsblob.SchemaV271, ignoresNull: true})
	w.release.engine = pick(w, dnsblob.Postgres, dnsblob.Postgres, dnsblob.MySQL)
	w.logf("the director is v%s on %s", w.release.version, w.release.engine)
	w.failingUploads = pick(w, 0, 0, 30, 100)
	w.usesJumpbox = w.chance(60)
	w.clocks.bothWrong = w.chance(15)
	// The real interval is 10 s. Shorter ones fit more passes into a seed.
	w.syncDNS.interval = pick(w, time.Second, 3*time.Second, 3*time.Second, 10*time.Second)
	w.syncDNS.hidesPasses = w.chance(15)

	w.deployedBefore(3 * time.Hour)
	for range w.random.IntN(pick(w, 2, 5, 5)) + w.random.IntN(2) {
		w.pastEvent()
	}
	if w.chance(95) {
		w.publishedBefore(pick(w, time.Hour, time.Hour, 20*time.Second), pick(w, 0, 0, 40))
	}
	if w.chance(40) {
		w.leaveEmptyRow()
	}
	if w.chance(20) {
		w.editByHand()
	}
	if w.chance(10) {
		w.spoilFile()
	}
	if w.chance(8) {
		id := w.addInstance()
		w.primary.instance(id).hasVM = true // with no agent id
	}
	if w.backup != nil && w.chance(40) {
		w.restore()
	}
	w.startSyncDNS(0)
}

func (w *world) pastEvent() {
	switch w.random.IntN(7) {
	case 0:
		w.leaveEmptyRow()
		return
	case 1:
		w.deleteVM(w.deployedBefore(2 * time.Hour)) // its record stays
	default:
		w.deployedBefore(2 * time.Hour)
	}
	w.publishedBefore(2*time.Hour, 0)
	if w.backup == nil && w.chance(20) {
		w.backup = new(w.primary.clone())
	}
}

// badDay has one or two operators at work among troubles.
func (w *world) badDay(a *actor) {
	a.sleep(time.Millisecond)
	if w.chance(30) {
		w.replicate()
	}
	if w.chance(15) {
		w.hideReplica()
	}
	if w.chance(25) {
		w.hangSyncDNS()
	}
	for range w.random.IntN(3) {
		w.skewClock()
	}
	var everyone []*actor
	length := pick(w, 4*time.Second, 15*time.Second, 40*time.Second)
	for range w.random.IntN(pick(w, 3, 8)) {
		everyone = append(everyone, w.spawn(w.between(0, length), func(*actor) { w.strike() }))
	}
	for range pick(w, 1, 1, 2) {
		everyone = append(everyone, w.spawn(w.between(0, length/2), w.operate))
	}
	for _, other := range everyone {
		a.join(other)
	}
}

// operate is one operator's commands, all from one place.
func (w *world) operate(a *actor) {
	where := pick(w, onVM, onVMWithLogin)
	if w.usesJumpbox && w.chance(75) {
		where = pick(w, jumpbox, jumpbox, jumpboxWithAPI, jumpboxWithLogin)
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
	r.options = w.drawOptions(r.command)
	hasLogin := where == onVMWithLogin || where == jumpboxWithLogin
	switch {
	case r.command == undoing:
	case hasLogin && w.chance(30):
		r.asksVMs = true
	case w.chance(30):
		r.giveFiles()
	}
	if previous != nil && previous.command == repairing && previous.options.DryRun && previous.outcome.Plan != nil {
		r.command = repairing
		r.applySaved(previous)
	}
	return r
}

func (w *world) drawOptions(what command) repair.Options {
	options := repair.Options{
		Settle:         pick(w, shortestSettle, 2*shortestSettle),
		PublishTimeout: pick(w, 2*time.Second, 40*time.Second, 40*time.Second),
		Verify: verify.Options{
			Probe:        w.chance(70),
			Timeout:      pick(w, 2*time.Second, 6*time.Second, 6*time.Second, 12*time.Second, 25*time.Second),
			AllowLagging: pick(w, 0, 0, 0, 1),
			Seed:         w.random.Uint64(),
		},
	}
	// ASSUMPTION (a hidden copy): a copy that does not say that it is one is found out only by the probe.
	options.Verify.Probe = options.Verify.Probe || w.replicaIsHidden()
	if what == repairing || what == undoing {
		options.DryRun = w.chance(10)
		options.NoPublish = w.chance(5)
		options.AcceptRecordLoss = w.chance(25)
	}
	if what == repairing {
		options.Prune = w.chance(30)
		options.RemoveStaleRecords = w.chance(35)
		options.Restart = w.chance(25)
		options.Publish = w.chance(10)
		options.NoVerify = w.chance(20)
	}
	return options
}

// applySaved makes the run `repair --plan`, with what a preview showed.
func (r *run) applySaved(preview *run) {
	o := &r.options
	o.Saved = &repair.SavedPlan{
		Director: dnsblob.Director{UUID: directorUUID}, Prune: preview.options.Prune,
		Plan: *preview.outcome.Plan,
	}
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
	r.undoID = ""
}

// calmDay ends every trouble that is not the tool's to repair. Then one repair must put the rest right.
func (w *world) calmDay(a *actor) {
	for _, worker := range slices.Concat(w.workers, w.scripts) {
		a.join(worker)
	}
	w.calmDown()
	a.sleep(6 * time.Minute) // until a dead worker's task is stale by any clock

	w.syncDNS.interval = 2 * time.Second
	if w.syncDNS.loop.alive() {
		w.startSyncDNS(0)
	}
	a.sleep(5 * time.Second)
	r := w.newRun(repairing, onVMWithLogin)
	r.options = repair.Options{
		Restart: true, AcceptRecordLoss: true, Settle: shortestSettle, PublishTimeout: time.Minute,
		Verify: verify.Options{Probe: true, Timeout: time.Minute},
	}
	r.asksVMs = w.chance(20) && len(w.primary.activeAgents()) > 0
	if !r.asksVMs {
		r.giveFiles()
	}
	r.perform(a, 0)
	if r.document.ExitCode != 0 {
		w.violate(RerunFinishes, "on a calm director, %s exits %d: %s", r, r.document.ExitCode, r.document.Summary)
		return
	}
	a.sleep(3 * broadcastTimeout)
	w.checkFiles()
}

func (w *world) calmDown() {
	w.logf("the day calms down")
	w.route = toPrimary
	w.replica = nil
	w.failingUploads = 0
	w.vmJournal.full = false
	w.syncDNS.interval = time.Minute // nobody is looking
	if w.allStopped {
		w.allStopped = false
		w.startSyncDNS(0)
	}
	// This is `bosh cloud-check`.
	for _, row := range w.primary.instances {
		vm := w.agents[row.agent]
		switch {
		case !row.hasVM:
		case vm == nil || vm.deleted:
			w.deleteVM(row.id)
		default:
			vm.silent = false
			vm.resolverHangs = false
		}
	}
}

// checkFiles holds each running VM to the names that the tables have.
func (w *world) checkFiles() {
	want := w.primary.hosts()
	for _, name := range w.primary.activeAgents() {
		file := w.agents[name].file
		if !slices.Equal(cmp.Or(file, &zone{}).hosts, want) {
			w.violate(RerunFinishes, "after a repair on a calm director, %s holds %v and the tables %v", name, file, want)
		}
	}
}
