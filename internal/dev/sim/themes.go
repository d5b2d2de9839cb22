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
	// needsLogin is set when its runs ask the VMs.
	needsLogin bool
}

func themes() []theme {
	return []theme{
		{"sync-dns is dead, and others deliver", (*world).leaveVMsBehind, (*world).publishSomehow, watchBriefly, false},
		{"the blob goes during a watch", (*world).slowPasses, (*world).toggleBlob, watchAtLength, false},
		{"a new VM is silent", (*world).addSilentVM, (*world).toggleAgent, watchAtLength, false},
		{"the address moves", (*world).startOnReplica, (*world).failOver, watchBriefly, false},
		{"rows are removed during deploys", (*world).setClockAhead, (*world).publishSomehow, removeRows, false},
		{"records vanish", (*world).leaveEmptyRow, (*world).loseRecord, publishOnRequest, false},
		{"clocks jump between repairs", (*world).leaveEmptyRow, (*world).jumpAndFail, repairTwiceThenUndo, false},
		{"a restore, and some VMs are not seen", (*world).restoreUnevenly, (*world).closePort, repairWithVMs, true},
		{"files cannot be replaced", (*world).spoilFileOnFullDisk, (*world).spoilFile, repairWithVMs, true},
		{"only an old file has a name", (*world).leaveNameInOldFile, (*world).closePort, repairWithVMs, true},
		{"VMs are asked during deploys", (*world).harmVM, (*world).deploy, askVMsAnyhow, true},
		{"a repair with --vms is left unfinished", (*world).leaveEmptyRow, (*world).harmVM, leaveUnfinished, true},
		{"a publish fails during the last look", (*world).slowPasses, (*world).listVMs, failDuringLastLook, true},
		{"resolvers need a restart", (*world).growAndHarmResolvers, (*world).harmOrDeploy, fixVMs, true},
		{"sync-dns has lost NATS", (*world).loseNATS, (*world).loseNATS, watchAtLength, false},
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

func (w *world) growAndHarmResolvers() {
	w.deployedBefore(time.Hour)
	w.publishedBefore(time.Hour, 0)
	w.harmResolvers()
}

func (w *world) harmOrDeploy() { pick(w, w.harmResolvers, w.harmResolvers, w.deploy, w.spoilFile)() }

func fixVMs(r *run) {
	repairWithVMs(r)
	r.options.FixVMs = r.world.chance(85)
}

func askVMsAnyhow(r *run) { r.asksVMs = true }

func repairWithVMs(r *run) {
	r.command = repairing
	r.asksVMs = true
}

// leaveUnfinished has the first run killed or only saved, and leaves the flags of the next to chance.
func leaveUnfinished(r *run) {
	r.command = repairing
	r.asksVMs = len(r.world.runs) == 0
	switch {
	case !r.asksVMs:
	case r.world.chance(50):
		r.on(onWatch, r.die)
	default:
		r.options.DryRun = true
	}
}

func failDuringLastLook(r *run) {
	r.command = pick(r.world, verifying, repairing)
	r.asksVMs = true
	r.options.Verify.Timeout = 25 * time.Second
	r.on(onLastLook, r.world.leaveEmptyRow)
}

// restoreUnevenly restores a backup, since which some VMs have been sent more than others.
func (w *world) restoreUnevenly() {
	w.backup = new(w.primary.clone())
	w.primary.addTombstone()
	w.publishedBefore(time.Hour, 0)
	w.deployedBefore(time.Hour)
	w.publishedBefore(time.Hour, 50)
	w.restore()
	w.rewoundAt = new(w.now() - time.Minute)
}

func (w *world) spoilFileOnFullDisk() {
	if vm := w.someVM(); vm != nil {
		vm.diskFull = true
		vm.file = nil
	}
}

// leaveNameInOldFile publishes without a running VM's record. One VM acknowledges that, and then gets its old file back.
func (w *world) leaveNameInOldFile() {
	holder := w.someVM()
	if holder == nil {
		return
	}
	old := holder.file
	w.primary.deleteRecordsOf(w.someVM().instance)
	w.primary.addTombstone()
	w.publishedBefore(time.Hour, 0)
	holder.file = old
}
