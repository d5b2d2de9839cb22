package sim

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// publication is one run of the director's publisher.
type publication struct {
	// by is set when the tool started it, and byHand when it has no task.
	by     *run
	byHand bool
	upload time.Duration
	fails  bool

	actor     *actor
	server    *server
	row       int64
	finished  bool
	complaint string
	// deletedBy is the run that took its row away, if any did.
	deletedBy *run
}

// ASSUMPTION (--settle): a publish that has no task uploads for less than --settle, unless the tool runs on the VM.
// From a jumpbox nothing shows such a publish.
const (
	longestUnseenUpload = 3 * time.Second
	shortestSettle      = 4 * time.Second
)

func (w *world) newPublication(byHand bool) *publication {
	p := &publication{byHand: byHand, fails: w.chance(w.failingUploads)}
	p.upload = w.between(0, pick(w, 100*time.Millisecond, longestUnseenUpload, 25*time.Second))
	if byHand && w.usesJumpbox {
		p.upload = min(p.upload, longestUnseenUpload)
	}
	return p
}

// publish is four commits with no transaction around them, and a broadcast. The records are read before the first.
func (w *world) publish(a *actor, p *publication) (succeeded bool) {
	t := &w.primary.tables
	p.actor = a
	p.server = w.primary
	w.publications = append(w.publications, p)
	if last := t.latest(w.release); canSend(last) && last.RecordsVersion >= t.highestRecord() {
		return true
	}
	content := &zone{hosts: t.hosts()}
	recordsVersion := t.highestRecord()
	if p.by != nil {
		p.by.checkNames(content)
	}
	a.sleepBetween(0, 50*time.Millisecond)

	content.version = take(&t.nextBlob)
	if t.blob(content.version) != nil {
		w.violate(NoPublishFails, "a publish was given the id %d, which a row has already", content.version)
		return false
	}
	p.row = content.version
	t.insertBlob(dnsblob.Blob{BlobRow: dnsblob.BlobRow{ID: p.row}})
	w.logf("a publish inserts row %d (by hand: %t)", p.row, p.byHand)

	a.sleep(p.upload)
	if p.fails || w.allStopped {
		p.complaint = "the blobstore refused the upload"
		w.logf("the upload for row %d fails", p.row)
		return false
	}
	uploaded := w.upload(content, w.directorTime())
	a.sleepBetween(0, 50*time.Millisecond)

	w.awaitBlobRow(a, p.row)
	row := t.blob(p.row)
	if row == nil {
		w.violate(NoPublishFails, "%s deleted row %d, and its publish failed", p.deletedBy, p.row)
		return false
	}
	w.complete(row, uploaded, recordsVersion)
	p.finished = true
	w.logf("version %d is published", p.row)
	w.broadcast(a, *row, t.activeAgents(), false, func(bool) {})
	return true
}

func (w *world) complete(row *dnsblob.Blob, uploaded dnsblob.Object, recordsVersion int64) {
	row.BlobID = new(int64(len(w.objects)))
	row.Version = new(row.ID)
	row.CreatedAt = new(uploaded.CreatedAt)
	row.RecordsVersion = recordsVersion
	row.Object = uploaded
}

// runScript is trigger-one-time-sync-dns: a tombstone and a publish, with no task and no lock.
func (w *world) runScript(p *publication) *actor {
	script := w.spawn(w.between(0, 500*time.Millisecond), func(a *actor) {
		w.primary.addTombstone()
		if p.by != nil {
			p.by.didChange("run the publish script")
		}
		w.publish(a, p)
	})
	w.scripts = append(w.scripts, script)
	return script
}
