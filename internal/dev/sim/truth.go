package sim

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// truth is what really happened during a run, as far as the invariants need it.
type truth struct {
	agreed  bool
	changed bool // the probe aside
	// unanswered is the plan whose COMMIT got no answer, if any. See noteSecondLook.
	unanswered                *dnsblob.Plan
	failedScript, asIfChanged bool
	// restartUnseen is set when monit took the order to restart, and showed no new process.
	restartUnseen bool
	// servers are those that its reads and writes have reached.
	servers []*server
	// marks are the highest ids of its last audit, and auditedVersion is the last one published by then.
	marks          [2]int64
	auditedVersion int64
	// previewed are the steps on VMs that the operator was shown.
	previewed []cure.Step
	// entry is the journal entry that it made last.
	entry *shelved
	// lastRepair is what an undo with no id should be about, or nil.
	lastRepair *shelved

	recordsReadAt time.Duration
	// lowered are the instances that only a probe made lag in its last audit, and about which it could have known.
	lowered    []string
	sawOutage  bool // .latest could not be sent, in its last audit
	sawDeploy  bool // likewise, one was running
	missedBlob bool
	// cleanLooks counts its reads since a pass last ended, which is its chance to put a new marker in.
	cleanLooks int
	passesSeen int

	audited     bool
	faultyFiles []givenFile

	watch *watch
	look  *look // its last at the VMs
	// outageSinceLook is set while .latest has been unfit to send ever since that look ended.
	outageSinceLook bool
}

// watch is the truth since a run began to verify.
type watch struct {
	began time.Duration
	// agents were active on every server all along, and no server's last version was ever below version.
	agents  []string
	version int64
	// soundAt is when a server last had a .latest that an agent could take.
	soundAt                  time.Duration
	readStandby, markersStay bool
	// probeAsked is set once the probe has lowered an acknowledgement.
	probeAsked bool
}

func (r *run) didChange(what string) {
	r.world.logf("%s has %s", r, what)
	r.checkMayWrite()
	if !r.agreed {
		r.world.violate(NothingUnasked, "%s has %s, and nobody agreed", r, what)
	}
	r.changed = true
}

// ASSUMPTION (the same rows): after a COMMIT with no answer, rows that someone else has left just as it would have
// cannot be told from its own work. Nor can another's publish from that of a script which failed to start.
func (r *run) noteSecondLook(at *server) {
	if r.unanswered != nil {
		progress := at.measure(*r.unanswered)
		r.asIfChanged = r.asIfChanged || len(progress.Before) == 0 && len(progress.After) > 0
	}
}

func (r *run) noteBlobTable(at *server) {
	// An audit waits for a publish that is under way, and a VM that lacks that version does lag.
	if version, _ := at.lastPublished(); version > r.auditedVersion {
		r.lowered = nil
	}
	if r.failedScript && r.marks != [2]int64{at.highestRecord(), at.nextBlob} {
		r.asIfChanged = true
	}
}

func (r *run) beginWatch() {
	w := r.world
	r.comeTo(onWatch)
	version, _ := w.primary.lastPublished()
	r.watch = &watch{began: w.now(), agents: w.primary.activeAgents(), version: version, soundAt: -forever}
	r.sample()
}

// sample looks at the truth whenever the run looks at anything.
func (r *run) sample() {
	if r.watch == nil {
		return
	}
	r.outageSinceLook = r.outageSinceLook && r.world.hasOutage(r.world.primary)
	r.sampleServer(r.world.primary)
	if r.world.replicaIsHidden() {
		r.sampleServer(r.world.replica)
	}
}

func (r *run) sampleServer(s *server) {
	w := r.world
	watch := r.watch
	version, _ := s.lastPublished()
	watch.version = min(watch.version, version)
	watch.markersStay = watch.markersStay || s.hasNullAgent()
	watch.agents = slices.DeleteFunc(watch.agents, func(agent string) bool {
		return !slices.ContainsFunc(s.instances, func(row instance) bool { return row.active && row.agent == agent })
	})
	latest := s.latest(w.release)
	if canSend(latest) && (w.objects[latest.Object.BlobstoreID].usable() || !r.canReadBlobs()) {
		watch.soundAt = w.now()
	}
}

func (r *run) canReadBlobs() bool {
	return r.place.isVM() || r.place == jumpboxWithLogin && !r.missedBlob && !r.wasCut && !r.world.allStopped
}

func (r *run) noteLook() {
	if passes := len(r.world.syncDNS.finished); passes != r.passesSeen {
		r.passesSeen = passes
		r.cleanLooks = 0
	}
	r.cleanLooks++
}

// reach notes that one of the run's statements has come to a server.
func (r *run) reach(s *server) *server {
	if !slices.Contains(r.servers, s) {
		r.servers = append(r.servers, s)
	}
	return s
}

func (r *run) noteServer(from *server) {
	if r.watch != nil && from.standby {
		r.watch.readStandby = true
	}
}

func (r *run) noteAudit(from *server) {
	w := r.world
	r.noteServer(from)
	r.noteFiles(from)
	r.marks = [2]int64{from.highestRecord(), from.nextBlob}
	r.sawOutage = w.hasOutage(from)
	r.sawDeploy = slices.ContainsFunc(from.tasks, func(t task) bool { return t.kind == deployTask && t.state == "processing" })
	if r.look != nil && !r.look.readAfter {
		r.look.readAfter = true
		r.look.metDeploy = r.look.metDeploy || r.sawDeploy
	}
	r.lowered = nil
	r.auditedVersion, _ = from.lastPublished()
	for _, row := range from.instances {
		acked := from.ack(row.agent)
		if acked != nil && acked.writer != nil && acked.version+1 >= r.auditedVersion && r.couldKnowOf(acked.writer, from) {
			r.lowered = append(r.lowered, nameOf(row.id))
		}
	}
}

// hasOutage reports a .latest that sync-dns cannot send, and that no publish is going to fill in.
func (w *world) hasOutage(on *server) bool {
	latest := on.latest(w.release)
	return latest != nil && !canSend(latest) && !slices.ContainsFunc(w.publications, func(p *publication) bool {
		return p.row == latest.ID && (p.finished || p.actor.alive())
	})
}

// noteOutage is called as a look at the VMs ends.
func (r *run) noteOutage() {
	w := r.world
	r.outageSinceLook = w.hasOutage(w.primary) && !w.replicaIsHidden()
	if r.outageSinceLook && r.watch != nil {
		w.saw("a publish has failed by the end of the last look")
	}
}

// ASSUMPTION (the marker): a pass removes the marker that lists what a probe has lowered, and a silent agent then
// stays low. Until the probing run has looked again and written another, or if it cannot, nothing tells that from lag.
func (r *run) couldKnowOf(prober *run, from *server) bool {
	w := r.world
	if prober == r || slices.ContainsFunc(from.acks, func(row ack) bool { return row.marker && row.writer == prober }) {
		return true
	}
	hadItsChance := prober.passesSeen == len(w.syncDNS.finished) && prober.cleanLooks > 2
	return prober.actor.alive() && !prober.wasCut && w.replica == nil && hadItsChance
}

func (r *run) noteMove(row *ack, from int64) {
	row.writer = nil
	switch {
	case row.version < from && r.watch == nil:
		r.world.saw("a resend")
		row.beforeResend = max(row.beforeResend, from)
		sawFile := slices.Contains(r.files, givenFile{row.agent, r.world.agents[row.agent].file})
		r.checkResend(row.agent, sawFile)
		r.didChange("marked " + row.agent + " out of date")
	case row.version < from:
		row.writer = r
		r.watch.probeAsked = true
		askedForFiles := r.asksVMs || len(r.files) > 0 // the probe picks its own VMs, so one that was not seen counts too
		r.checkResend(row.agent, askedForFiles)
	}
	if answered := r.world.agents[row.agent].answered; row.version > answered {
		r.world.violate(NoHarm, "%s wrote that %s holds version %d, and it holds %d",
			r, row.agent, row.version, answered)
	}
}

func (r *run) noteLastRepair() {
	for _, kept := range r.shelf.entries {
		hasRun := kept.committed || !kept.Plan.HasChanges() && kept.State == journal.Applied
		if kept.Type == journal.Repair && hasRun && kept.State == journal.Applied {
			r.lastRepair = kept
		}
	}
}

// probeIsLeft reports whether any server that took writes still has one of the probe's.
func (r *run) probeIsLeft() bool {
	for _, s := range append([]*server{r.world.primary}, r.world.retired...) {
		if slices.ContainsFunc(s.acks, func(row ack) bool { return row.writer == r }) {
			return true
		}
	}
	return false
}
