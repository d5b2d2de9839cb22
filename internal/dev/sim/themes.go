package sim

import "time"

// theme leans a seed towards one kind of bad day, whose parts would seldom meet by chance. The rest stays random.
type theme struct {
	name    string
	prepare func(*world)
	// recurs strikes a few times, beside the other troubles.
	recurs func(*world)
	// shape is given most runs before they start.
	shape func(*run)
}

func themes() []theme {
	return []theme{
		{"sync-dns is dead, and others deliver", (*world).leaveVMsBehind, (*world).publishSomehow, watchBriefly},
		{"the blob goes during a watch", (*world).slowPasses, (*world).toggleBlob, watchAtLength},
		{"a new VM is silent", (*world).addSilentVM, (*world).toggleAgent, watchAtLength},
		{"the address moves", (*world).startOnReplica, (*world).failOver, watchBriefly},
		{"rows are removed during deploys", (*world).setClockAhead, (*world).publishSomehow, removeRows},
		{"records vanish", (*world).leaveEmptyRow, (*world).loseRecord, publishOnRequest},
		{"clocks jump between repairs", (*world).leaveEmptyRow, (*world).jumpAndFail, repairTwiceThenUndo},
	}
}

func (w *world) leaveVMsBehind() {
	w.usesJumpbox = true
	w.failingUploads = 0
	w.primary.addTombstone()
	w.publishedBefore(time.Hour, 70)
	w.hangSyncDNS()
}

func (w *world) slowPasses() {
	w.syncDNS.interval = 10 * time.Second
}

func (w *world) addSilentVM() {
	id := w.deployedBefore(time.Minute)
	w.agents[w.primary.instance(id).agent].silent = true
	w.publishedBefore(30*time.Second, 0)
}

func (w *world) startOnReplica() {
	w.replicate()
	w.reroute(pick(w, toPrimary, toReplica, readsToEither))
}

func (w *world) setClockAhead() {
	w.clocks.database = 4 * time.Minute
}

func (w *world) publishByHand() { w.runScript(w.newPublication(true)) }

func (w *world) publishSomehow() { pick(w, w.deploy, w.publishByHand)() }

func (w *world) jumpAndFail() {
	pick(w, w.skewClock, w.jumpDirectorClock)()
	w.leaveEmptyRow()
}

func watchBriefly(r *run) {
	r.command = verifying
	r.options.Verify.Probe = r.world.chance(40)
}

func watchAtLength(r *run) {
	r.command = verifying
	r.options.Verify.Timeout = 25 * time.Second
}

func removeRows(r *run) {
	r.command = repairing
	r.options.Prune = true
	r.options.RemoveStaleRecords = r.world.chance(50)
}

func publishOnRequest(r *run) {
	r.command = repairing
	r.options.Publish = true
}

func repairTwiceThenUndo(r *run) {
	r.command = repairing
	r.options.NoVerify = true
	if len(r.shelf.entries) > 1 {
		r.command = undoing
	}
}
