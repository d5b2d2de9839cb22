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
	w.syncDNS.showsSockets = w.chance(50)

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
	if w.chance(60) {
		w.theme = new(pick(w, themes()...))
		w.logf("the theme: %s", w.theme.name)
		w.theme.prepare(w)
	}
	if w.replica == nil && w.chance(30) {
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
	if w.theme != nil {
		for range 1 + w.random.IntN(3) {
			everyone = append(everyone, w.spawn(w.between(0, length/2+time.Second), func(*actor) { w.theme.recurs(w) }))
		}
	}
	for range pick(w, 1, 1, 2) {
		everyone = append(everyone, w.spawn(w.between(0, length/2), w.operate))
	}
	for _, other := range everyone {
		a.join(other)
	}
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
	// It asks all that an earlier run can have asked, so that it can finish that too.
	r.asksVMs = len(w.primary.activeAgents()) > 0 && (w.chance(20) || slices.ContainsFunc(w.runs, (*run).askedVMs))
	r.asksName = r.asksVMs
	if !r.asksVMs {
		r.giveFiles()
	}
	r.perform(a, 0)
	// ASSUMPTION (nothing to deliver): with no record and no blob there is no delivery to see, so none is claimed.
	if len(w.primary.blobs) == 0 && len(w.primary.hosts()) == 0 && r.document.ExitCode == 14 {
		return
	}
	// Nor can a repair that was begun with --vms be proven once no VM is left.
	if len(w.primary.activeAgents()) == 0 && r.outcome.Ending.Reason == repair.AskedTooLittle {
		return
	}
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
			vm.condition = condition{}
		}
	}
}

// checkFiles holds each running VM to the names that the tables have.
func (w *world) checkFiles() {
	want := w.primary.hosts()
	for _, name := range w.primary.activeAgents() {
		file := w.agents[name].file
		if !slices.Equal(cmp.Or(file, &zone{}).hosts, want) {
			w.violate(RerunFinishes, "after the calm repair, %s holds %v and the tables %v", name, file, want)
		}
	}
}
