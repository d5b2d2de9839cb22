package sim

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// givenFile is a VM's records.json as an operator fetched it. content is nil if it was missing or damaged.
type givenFile struct {
	agent   string
	content *zone
}

// gatherFiles is `bosh ssh` to every VM that answers.
func (w *world) gatherFiles() (files []givenFile) {
	for _, name := range w.primary.activeAgents() {
		if vm := w.agents[name]; vm.canBeSeen() {
			files = append(files, givenFile{name, vm.file})
		}
	}
	return files
}

// giveFiles is --records, with the files of the VMs in the run's scope.
func (r *run) giveFiles() {
	r.files = slices.DeleteFunc(r.world.gatherFiles(), func(file givenFile) bool {
		return !r.covers(r.world.agents[file.agent].instance)
	})
	for _, file := range r.files {
		r.options.Held = append(r.options.Held, r.world.asHeld(file))
	}
}

func (w *world) asHeld(file givenFile) dnsblob.Held {
	held := dnsblob.Held{Holders: []string{nameOf(w.agents[file.agent].instance)}}
	if file.content == nil {
		held.State = pick(w, dnsblob.ContentMissing, dnsblob.ContentCorrupt)
		return held
	}
	held.Version = file.content.version
	held.Zone = &dnsblob.Zone{Version: held.Version}
	for _, h := range file.content.hosts {
		held.Zone.Entries = append(held.Zone.Entries, dnsblob.Entry{
			UUID: uuidOf(h.instance), Group: group, Network: network, Deployment: deployment, Domain: domain, IP: h.ip,
		})
	}
	return held
}

// belies reports whether a file is not what the tables say that its VM has acknowledged.
func (r *run) belies(file givenFile, t *tables) bool {
	acked := t.ack(file.agent)
	if acked == nil || !slices.Contains(t.activeAgents(), file.agent) {
		return false
	}
	return file.content == nil || file.content.version < acked.version || r.isAltered(file, t)
}

// isAltered reports a file that has the last version and other names, if the run could see that.
func (r *run) isAltered(file givenFile, t *tables) bool {
	version, row := t.lastPublished()
	if row == nil || file.content == nil || file.content.version != version || !r.canReadBlobs() {
		return false
	}
	blob := r.world.objects[row.Object.BlobstoreID]
	return blob.usable() && !slices.Equal(blob.hosts, file.content.hosts)
}

// noteFiles keeps those of the run's files that have been at fault in each of its audits.
func (r *run) noteFiles(from *server) {
	if !r.audited {
		r.audited = true
		r.faultyFiles = slices.Clone(r.files)
	}
	r.faultyFiles = slices.DeleteFunc(r.faultyFiles, func(file givenFile) bool { return !r.belies(file, &from.tables) })
}

// checkGivenFiles holds check and verify to the files that they were given. Those given to a repair predate it.
func (r *run) checkGivenFiles() {
	stillFaulty := slices.ContainsFunc(r.faultyFiles, func(file givenFile) bool {
		return r.belies(file, &r.world.primary.tables)
	})
	if !stillFaulty || r.command != checking && r.command != verifying {
		return
	}
	r.world.saw("a file belies its acknowledgement")
	if r.document.ExitCode == 0 {
		r.world.violate(FilesAreHeeded, "%s exits 0, and it was given a file that is wrong", r)
	}
}

func (w *world) isRunning(instance int64) bool {
	for _, vm := range w.agents {
		if vm.instance == instance && !vm.deleted {
			return true
		}
	}
	return false
}
