package sim

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// trouble is something that befalls the director. One that cannot happen just then does nothing.
type trouble struct {
	name   string
	weight int
	strike func(*world)
}

// troubles is a function, since a run that is under way can set one off.
func troubles() []trouble {
	return []trouble{
		{"a deploy", 14, (*world).deploy},
		{"a publish by hand", 8, (*world).publishByHand},
		{"a cleanup", 3, (*world).cleanUp},
		{"a task that cannot publish", 2, (*world).listVMs},
		{"a worker dies", 2, func(w *world) { w.deploying.kill() }},
		{"a failed publish", 3, (*world).leaveEmptyRow},
		{"a hand edit", 2, (*world).editByHand},
		{"sync-dns crashes", 2, (*world).crashSyncDNS},
		{"sync-dns hangs", 4, (*world).hangSyncDNS},
		{"sync-dns loses NATS", 2, (*world).loseNATS},
		{"sync-dns is stopped", 1, (*world).stopSyncDNS},
		{"all jobs are stopped", 2, (*world).stopAllJobs},
		{"an agent falls silent, or is back", 4, (*world).toggleAgent},
		{"a VM's file is lost or replaced", 4, (*world).spoilFile},
		{"something breaks on a VM", 4, (*world).harmVM},
		{"a VM's SSH port is closed", 2, (*world).closePort},
		{"a record vanishes", 3, (*world).loseRecord},
		{"the last blob is lost, or put back", 4, (*world).toggleBlob},
		{"a clock is skewed", 4, (*world).skewClock},
		{"the director's clock jumps", 2, (*world).jumpDirectorClock},
		{"the journal's disk fills", 1, func(w *world) { w.vmJournal.full = true }},
		{"a restore", 2, (*world).restore},
		{"a failover", 12, (*world).failOver},
	}
}

// strike sets off one of the troubles.
func (w *world) strike() {
	all := troubles()
	total := 0
	for _, t := range all {
		total += t.weight
	}
	roll := w.random.IntN(total)
	for _, t := range all {
		roll -= t.weight
		if roll < 0 {
			w.logf("trouble: %s", t.name)
			t.strike(w)
			return
		}
	}
}

func (w *world) failOver() {
	if w.chance(50) {
		w.promote()
		return
	}
	w.reroute(pick(w, toReplica, toReplica, readsToReplica, readsToEither, toPrimary))
}

// leaveEmptyRow is a change whose publish failed.
func (w *world) leaveEmptyRow() {
	t := &w.primary.tables
	t.addTombstone()
	t.insertBlob(dnsblob.Blob{BlobRow: dnsblob.BlobRow{ID: take(&t.nextBlob)}})
}

// editByHand is the vendor's fix, with or without a date, on a row that has no blob.
func (w *world) editByHand() {
	if w.primary.open != nil {
		return
	}
	for i := range w.primary.blobs {
		row := &w.primary.blobs[i]
		if row.BlobID != nil || w.chance(30) {
			continue
		}
		row.Version = new(row.ID)
		if w.chance(40) {
			row.CreatedAt = new(w.directorTime())
		}
	}
}

// someVM returns a running VM, or nil.
func (w *world) someVM() *agent {
	if agents := w.primary.activeAgents(); len(agents) > 0 {
		return w.agents[pick(w, agents...)]
	}
	return nil
}

func (w *world) toggleAgent() {
	if vm := w.someVM(); vm != nil {
		vm.silent = !vm.silent
		w.logf("the agent of %s is silent: %t", uuidOf(vm.instance), vm.silent)
	}
}

// spoilFile leaves a VM with no file, an older one, or other names under the same version.
func (w *world) spoilFile() {
	vm := w.someVM()
	if vm == nil || vm.file == nil {
		return
	}
	fewer := vm.file.hosts[:max(0, len(vm.file.hosts)-1)]
	vm.file = pick(w, nil, &zone{vm.file.version - 1, fewer}, &zone{vm.file.version, fewer})
	w.logf("%s now holds %v", uuidOf(vm.instance), vm.file)
}

func (w *world) loseRecord() {
	vm := w.someVM()
	if vm == nil || w.primary.open != nil {
		return
	}
	w.primary.deleteRecordsOf(vm.instance)
	if w.chance(50) {
		w.primary.addTombstone()
	}
	w.recordsVanishedAt = new(w.now())
}

func (w *world) toggleBlob() {
	blob := w.lastObject()
	switch {
	case blob == nil:
	case !blob.usable():
		blob.missing = false
		blob.corrupt = false
	case w.chance(70):
		blob.missing = true
	default:
		blob.corrupt = true
	}
}

// publishedBefore is a publish from before the story begins, which may have missed some VMs.
func (w *world) publishedBefore(age time.Duration, missed int) {
	t := &w.primary.tables
	row := dnsblob.Blob{BlobRow: dnsblob.BlobRow{ID: take(&t.nextBlob)}}
	uploaded := w.upload(&zone{row.ID, t.hosts()}, w.directorTime().Add(-age))
	w.complete(&row, uploaded, t.highestRecord())
	t.insertBlob(row)
	for _, name := range t.activeAgents() {
		vm := w.agents[name]
		if w.chance(missed) || vm.silent {
			continue
		}
		synced := vm.offer(row.ID, w.objects[uploaded.BlobstoreID])
		if synced {
			t.acknowledge(name, row.ID)
		}
	}
}

func (w *world) deployedBefore(age time.Duration) int64 {
	id := w.addInstance()
	w.boot(id, w.directorTime().Add(-age))
	w.primary.instance(id).active = true
	w.writeRecord(id)
	return id
}
