package dnsblob

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// world is a director on which nothing goes wrong. A task is a list of commits, so an audit can fall between any two.
type world struct {
	Snapshot
	tasks      map[string][]func() // by deployment
	zones      map[int64]*Zone     // by version
	uploading  map[int64]Blob      // what each empty row will become
	serial     int64
	lastRow    int64
	lastAlias  int64
	aliasIDs   map[string]int64 // by deployment
	vmsHaveAge bool
}

func newWorld(director Director) *world {
	return &world{
		Snapshot: Snapshot{
			TakenAt: noon, Director: director, Settings: Settings{LocalDNS: new(true), Domain: "bosh"},
			SyncDNS: &SyncDNS{Monit: MonitRunning, Last: LogTick},
		},
		tasks: map[string][]func(){}, zones: map[int64]*Zone{}, uploading: map[int64]Blob{},
		aliasIDs:   map[string]int64{},
		vmsHaveAge: director != oldPostgres,
	}
}

func (w *world) nextID() int64 { w.serial++; return w.serial }

func (w *world) instance(id int64) *Instance {
	return &w.Instances[slices.IndexFunc(w.Instances, func(i Instance) bool { return i.ID == id })]
}

func (w *world) instancesOf(deployment string) (ids []int64) {
	for _, instance := range w.Instances {
		if instance.Deployment == deployment {
			ids = append(ids, instance.ID)
		}
	}
	return ids
}

func (w *world) topVersion() (version int64) {
	for _, row := range w.Blobs {
		if row.Version != nil {
			version = max(version, *row.Version)
		}
	}
	return version
}

// broadcast is the end of a publish, and also a pass of sync-dns.
func (w *world) broadcast() {
	version := w.topVersion()
	for _, instance := range w.Instances {
		for i, vm := range instance.VMs {
			if vm.Active && !instance.Compilation && vm.Acked < version {
				instance.VMs[i].AckID, instance.VMs[i].Acked = instance.ID, version
				w.Counters.HighestAck = max(w.Counters.HighestAck, version)
			}
		}
	}
}

// wait is long enough for a pass of sync-dns.
func (w *world) wait(pause time.Duration) {
	w.TakenAt = w.TakenAt.Add(pause)
	w.broadcast()
}

// upgrade is the migration to v269: rows keep a records_version of 0, and ids go on from the highest version.
func (w *world) upgrade(to Director) {
	w.Director = to
	w.vmsHaveAge = true
	w.lastRow = max(w.lastRow, w.topVersion())
}

// keepAlive runs an errand that keeps its VM. Some releases give that VM no record, and the API shows what it is.
func (w *world) keepAlive(id int64, deployment string) []func() {
	commits := append(w.add(id, deployment, false), func() { w.instance(id).Errand = new(true) })
	if w.Director.Version == "270.7.0" || w.Director.Version == "270.8.0" {
		return append(commits, func() { w.wait(10 * time.Second) })
	}
	return slices.Concat(commits, w.name(id), w.publish())
}

func (w *world) publish() []func() {
	var row Blob
	old := w.Director.Schema == SchemaV262
	begin := func() {
		w.lastRow++
		row = good(w.lastRow)
		row.RecordsVersion, row.AliasesVersion = w.Counters.HighestRecordID, w.Counters.HighestAliasID
		if old {
			row.Version = new(w.Counters.HighestRecordID)
			row.RecordsVersion = 0
			row.Object.Digest = "5ba93c9d"
		} else {
			row.Object.Digest = "sha256:6e340b9c"
			w.Blobs = append(w.Blobs, failed(row.ID))
			w.uploading[row.ID] = row
		}
		zone := &Zone{Version: *row.Version, Aliases: slices.Clone(w.Aliases)}
		for _, r := range w.Records {
			zone.Entries = append(zone.Entries,
				Entry{UUID: fmt.Sprint("uuid-", r.InstanceID), Group: "web-1", Network: r.Network,
					Deployment: r.Deployment, Domain: "bosh", IP: r.IP, GroupIDs: []string{r.Deployment}})
		}
		w.zones[zone.Version] = zone
	}
	unseen := func() {} // the upload and the row of blobs show only once the last commit points to them
	finish := func() {
		row.CreatedAt = new(w.TakenAt)
		with(row)(&w.Snapshot)
		delete(w.uploading, row.ID)
	}
	return []func(){begin, unseen, unseen, finish, w.broadcast}
}

// boot adds an inactive VM, waits 100 s for its agent, and then swaps it for the instance's others.
func (w *world) boot(id int64) []func() {
	return []func(){
		func() {
			vm := VM{AgentID: fmt.Sprint("agent-", w.nextID())}
			if w.vmsHaveAge {
				vm.CreatedAt = w.TakenAt
			}
			w.instance(id).VMs = append(w.instance(id).VMs, vm)
			w.instance(id).Detached = false
		},
		func() { w.wait(100 * time.Second) },
		func() {
			instance := w.instance(id)
			instance.VMs = instance.VMs[len(instance.VMs)-1:]
			instance.VMs[0].Active = true
		},
	}
}

func (w *world) unname(id int64) []func() {
	return []func(){func() {
		w.Records = slices.DeleteFunc(w.Records, func(r Record) bool { return r.InstanceID == id })
		w.Counters.HighestRecordID++
		w.Counters.Tombstones++
	}}
}

// name takes the lowest free address, so that addresses move between deployments.
func (w *world) name(id int64) []func() {
	return append(w.unname(id), func() {
		ip, network := "", []string{"default", "edge"}[id%2]
		for n := 1; ip == "" ||
			slices.ContainsFunc(w.Records, func(r Record) bool { return r.IP == ip && r.Network == network }); n++ {
			ip = fmt.Sprint("127.1.0.", n)
		}
		w.Counters.HighestRecordID++
		w.Records = append(w.Records, Record{ID: w.Counters.HighestRecordID, InstanceID: id, IP: ip, Group: "Web_1",
			Network: network, Deployment: w.instance(id).Deployment, Domain: "bosh",
			AgentID: w.instance(id).VMs[0].AgentID})
	})
}

func (w *world) add(id int64, deployment string, compilation bool) []func() {
	return append([]func(){func() {
		w.Instances = append(w.Instances, Instance{ID: id, Deployment: deployment, Group: "Web_1",
			UUID: fmt.Sprint("uuid-", id), Compilation: compilation})
	}}, w.boot(id)...)
}

func (w *world) deleteVM(id int64, hardStop bool) []func() {
	return []func(){func() { w.instance(id).VMs = nil }, func() { w.instance(id).Detached = hardStop }}
}

func (w *world) forget(id int64) []func() {
	return []func(){func() {
		w.Instances = slices.DeleteFunc(w.Instances,
			func(i Instance) bool { return i.ID == id })
	}}
}

func (w *world) remove(id int64) []func() {
	return slices.Concat(w.deleteVM(id, false), w.unname(id), w.publish(), w.forget(id))
}

// setAlias gives the deployment a new alias, or deletes its alias with no tombstone.
func (w *world) setAlias(deployment string, present bool) []func() {
	return []func(){func() {
		w.Aliases = slices.DeleteFunc(w.Aliases, func(a Alias) bool { return a.GroupID == deployment })
		delete(w.aliasIDs, deployment)
		if present && w.Director.Schema != SchemaV262 {
			w.lastAlias++
			w.aliasIDs[deployment] = w.lastAlias
			w.Aliases = append(w.Aliases, Alias{Name: fmt.Sprint("alias-", w.lastAlias), GroupID: deployment})
		}
		w.Counters.HighestAliasID = slices.Max(append(slices.Collect(maps.Values(w.aliasIDs)), 0))
	}}
}

// cleanUp spares the newest row unless nothing is deployed, because losing it is a real fault.
func (w *world) cleanUp(age time.Duration) {
	top, idle := w.topVersion(), len(w.Instances)+len(w.tasks) == 0
	w.Blobs = slices.DeleteFunc(w.Blobs, func(row Blob) bool {
		return row.CreatedAt != nil && w.TakenAt.Sub(*row.CreatedAt) >= age && (idle || *row.Version < top)
	})
}

// observe returns what the tool would read. With reread, uploads under way have ended, as after the caller's second
// look.
func (w *world) observe(reread bool) *Snapshot {
	seen := *w
	seen.Blobs = slices.Clone(w.Blobs)
	for i, row := range seen.Blobs {
		if finished, ok := w.uploading[row.ID]; ok && reread {
			finished.CreatedAt = new(w.TakenAt)
			seen.Blobs[i] = finished
		}
	}
	for deployment := range w.tasks {
		task("update_deployment", deployment)(&seen.Snapshot)
	}
	if zone := w.zones[seen.topVersion()]; zone != nil {
		seen.Content = Content{State: ContentRead, Zone: zone}
	}
	seen.Counters.NextVersion = new(w.lastRow + 1)
	if w.Director.Schema == SchemaV262 {
		seen.Counters.NextVersion = new(w.Counters.HighestRecordID + 1)
	}
	return &seen.Snapshot
}
