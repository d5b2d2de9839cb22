package sim

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// jobs is what runs on the director VM, but for sync-dns.
type jobs struct {
	workers, scripts []*actor
	publications     []*publication
	// deploying holds the deployment's lock. It is replacing the VM of the instance recreating, unless that is 0.
	deploying     *actor
	deployBeganAt time.Duration
	recreating    int64

	allStopped     bool
	stoppedAt      time.Duration
	failingUploads int // percent
	usesJumpbox    bool
	// recordsVanishedAt is when a running VM last lost its record.
	recordsVanishedAt *time.Duration
}

const (
	checkInEvery = 30 * time.Second
	deployTask   = "update_deployment"
	cleanupTask  = "scheduled_dns_blobs_cleanup"
)

// startTask runs work as a task that began a while ago. If its worker is killed, the row stays "processing".
func (w *world) startTask(kind string, work func(*actor) (succeeded bool)) *actor {
	if w.allStopped {
		return nil
	}
	t := &w.primary.tables
	id := take(&t.nextTask)
	sinceCheckIn := w.between(0, checkInEvery-time.Second)
	checkedIn := w.directorTime().Add(-sinceCheckIn)
	t.tasks = append(t.tasks, task{id: id, kind: kind, state: "processing", checkedIn: checkedIn})
	w.logf("task %d (%s) starts", id, kind)
	worker := w.spawn(0, func(a *actor) {
		state := "error"
		if work(a) {
			state = "done"
		}
		t.task(id).state = state
		t.task(id).checkedIn = w.directorTime()
		w.logf("task %d ends: %s", id, state)
	})
	w.workers = append(w.workers, worker)
	w.spawn(checkInEvery-sinceCheckIn, func(a *actor) {
		for worker.alive() {
			t.task(id).checkedIn = w.directorTime()
			a.sleep(checkInEvery)
		}
	})
	return worker
}

func (w *world) killWorkers() {
	for _, worker := range slices.Concat(w.workers, w.scripts) {
		worker.kill()
	}
}

// deploy adds, recreates or deletes an instance, or only changes a record, and publishes.
func (w *world) deploy() {
	if w.deploying.alive() {
		return
	}
	w.recreating = 0
	w.deployBeganAt = w.now()
	w.deploying = w.startTask(deployTask, func(a *actor) bool {
		if !w.changeInstance(a) {
			return false
		}
		a.sleepBetween(0, 200*time.Millisecond)
		if !w.publish(a, w.newPublication(false)) {
			return false // a new VM is left with no job
		}
		w.updateJobs(a)
		return true
	})
}

// updateJobs takes each VM that has no job, and now and then one that has, through the states of an update.
func (w *world) updateJobs(a *actor) {
	for _, name := range w.primary.activeAgents() {
		vm := w.agents[name]
		if vm.jobs == jobsRun && w.chance(70) {
			continue
		}
		phases := []jobPhase{jobsDraining, jobsStopped, jobsStarting}
		if vm.jobs == noJobs {
			phases = []jobPhase{noJobs, jobsStarting}
		}
		for _, phase := range phases {
			vm.jobs = phase
			a.sleepBetween(0, 3*time.Second)
		}
		vm.jobs = jobsRun
	}
}

func (w *world) changeInstance(a *actor) (succeeded bool) {
	t := &w.primary.tables
	id := pick(w, t.instances...).id
	switch roll := w.random.IntN(10); {
	case roll < 3:
		return w.createVM(a, w.addInstance())
	case roll < 7:
		w.logf("%s is being recreated", uuidOf(id))
		w.recreating = id
		w.deleteVM(id)
		return w.createVM(a, id)
	case roll < 8 && len(t.instances) > 1:
		w.awaitRecords(a)
		w.logf("%s is deleted", uuidOf(id))
		w.deleteVM(id)
		t.deleteRecordsOf(id)
		t.instances = slices.DeleteFunc(t.instances, func(row instance) bool { return row.id == id })
	}
	t.addTombstone()
	return true
}

func (w *world) createVM(a *actor, id int64) (succeeded bool) {
	a.sleepBetween(0, pick(w, time.Second, 20*time.Second))
	if w.chance(15) {
		return false
	}
	w.boot(id, w.directorTime())
	w.agents[w.primary.instance(id).agent].jobs = noJobs
	a.sleepBetween(0, time.Second)
	w.primary.instance(id).active = true
	w.agents[w.primary.instance(id).agent].activeSince = new(w.now())
	w.logf("%s has the new VM %s", uuidOf(id), w.primary.instance(id).agent)
	a.sleepBetween(0, time.Second)
	w.awaitRecords(a)
	w.writeRecord(id)
	w.recreating = 0
	return true
}

// cleanUp deletes dated rows in no order, each after its object, until a few are left. A row with no blob fails it.
func (w *world) cleanUp() {
	w.startTask(pick(w, cleanupTask, "delete_artifacts"), func(a *actor) bool {
		t := &w.primary.tables
		dated := slices.DeleteFunc(slices.Clone(t.blobs), func(row dnsblob.Blob) bool { return row.CreatedAt == nil })
		shuffle(w, dated)
		kept := min(len(dated), 1+w.random.IntN(2))
		for _, row := range dated[kept:] {
			if row.BlobID == nil {
				return false
			}
			w.objects[row.Object.BlobstoreID].missing = true
			a.sleepBetween(0, time.Second)
			w.awaitBlobRow(a, row.ID)
			t.deleteBlob(row.ID)
			w.logf("cleanup deletes row %d", row.ID)
		}
		return true
	})
}

// listVMs is a task that cannot publish.
func (w *world) listVMs() {
	w.startTask("vms", func(a *actor) bool {
		a.sleepBetween(time.Second, 40*time.Second)
		return true
	})
}

// stopAllJobs is `monit stop all`. The database is taken to be elsewhere.
func (w *world) stopAllJobs() {
	if w.allStopped {
		return
	}
	w.killWorkers()
	w.stopSyncDNS()
	w.allStopped = true
	w.stoppedAt = w.now()
}
