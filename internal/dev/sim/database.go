package sim

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const directorUUID = "00000000-0000-4000-8000-000000000269"

// database is store.Database in memory, as one run reaches it. TestContract holds it to the real one.
type database struct {
	*run
	director dnsblob.Director
}

func newDatabase(r *run) *database {
	release := r.world.release
	return &database{r, dnsblob.Director{UUID: directorUUID, Engine: release.engine, Schema: release.schema}}
}

func (d *database) Director() dnsblob.Director { return d.director }

func (d *database) SetRelease(name, version string) {
	d.director.Name = name
	d.director.Version = version
}

// read sees one server at one moment.
func read[T any](ctx context.Context, d *database, view func(*server) T) (seen T, err error) {
	err = d.query(ctx, reading, func() error {
		seen = view(d.reach(d.world.serverForReads()))
		return nil
	})
	if err != nil {
		var nothing T
		return nothing, err
	}
	return seen, nil
}

func (d *database) Now(ctx context.Context) (store.Moment, error) { return read(ctx, d, d.moment) }

func (d *database) Read(ctx context.Context) (store.AllTables, error) {
	return read(ctx, d, d.everything)
}

func (d *database) BlobTable(ctx context.Context) (store.BlobTable, error) {
	return read(ctx, d, func(s *server) store.BlobTable {
		d.noteBlobTable(s)
		return d.blobTable(s)
	})
}

func (d *database) Deliveries(ctx context.Context) (store.Deliveries, error) {
	d.comeTo(onReadAcks)
	return read(ctx, d, func(s *server) store.Deliveries {
		d.noteLook()
		// Only the putting back of the probe has a deadline, and by then the verdict is in.
		if _, isPuttingBack := ctx.Deadline(); !isPuttingBack {
			d.noteServer(s)
		}
		return store.Deliveries{
			BlobTable: d.blobTable(s), Instances: s.readInstances(), Markers: s.readMarkers(),
			MarkersStay: s.hasNullAgent(), TaskMark: store.TaskMark{HighestID: s.nextTask - 1},
		}
	})
}

func (d *database) RecordRows(ctx context.Context, ids []int64) ([]dnsblob.RecordRow, error) {
	return read(ctx, d, func(s *server) (rows []dnsblob.RecordRow) {
		for _, row := range s.records {
			if slices.Contains(ids, row.ID) {
				rows = append(rows, row)
			}
		}
		return rows
	})
}

func (d *database) Measure(ctx context.Context, plan dnsblob.Plan) (dnsblob.Progress, error) {
	return read(ctx, d, func(s *server) dnsblob.Progress { return s.measure(plan) })
}

func (d *database) Zone(context.Context, *dnsblob.Snapshot) (*dnsblob.Zone, error) {
	return nil, errors.New("only trace reads the zone, and the simulation does not run it")
}

func (d *database) moment(s *server) store.Moment {
	moment := store.Moment{
		Server:       store.Server{ID: s.name, Connection: d.connections, Standby: s.standby},
		DatabaseTime: d.world.wallClock(d.world.clocks.database),
	}
	for _, row := range s.tasks {
		if row.state == "processing" {
			moment.Tasks = append(moment.Tasks, store.RunningTask{Task: row.read(), CheckedIn: row.checkedIn})
		}
	}
	return moment
}

func (t task) read() dnsblob.Task {
	read := dnsblob.Task{ID: t.id, Type: t.kind}
	if t.kind == deployTask {
		read.Deployment = deployment
	}
	return read
}

func (d *database) blobTable(s *server) store.BlobTable {
	counters := dnsblob.Counters{HighestRecordID: s.highestRecord()}
	for _, row := range s.acks {
		counters.HighestAck = max(counters.HighestAck, row.version)
	}
	blobs := append([]dnsblob.Blob{}, s.blobs...)
	return store.BlobTable{Moment: d.moment(s), Director: d.director, Blobs: blobs, Counters: counters}
}

func (d *database) everything(s *server) store.AllTables {
	table := d.blobTable(s)
	all := store.AllTables{Moment: table.Moment, Markers: s.readMarkers(), Tables: dnsblob.Snapshot{
		Director: d.director, Blobs: table.Blobs, Instances: s.readInstances(), Records: s.readRecords(),
		Counters: table.Counters, Aliases: []dnsblob.Alias{}, LiveTasks: []dnsblob.Task{}, Held: []dnsblob.Held{},
	}}
	all.Tables.Counters.Tombstones = int64(len(s.records) - len(all.Tables.Records))
	all.Tables.Counters.NextVersion = new(s.nextBlob)
	var lastCleanup task
	for _, row := range s.tasks {
		if row.kind == cleanupTask && row.state != "processing" {
			lastCleanup = row
		}
	}
	if lastCleanup.state == "error" {
		all.Tables.FailedCleanup = new(lastCleanup.read())
		all.CleanupFailedAt = lastCleanup.checkedIn
	}
	d.noteAudit(s)
	return all
}

func (t *tables) readInstances() []dnsblob.Instance {
	instances := make([]dnsblob.Instance, len(t.instances))
	for i, row := range t.instances {
		instances[i] = dnsblob.Instance{
			ID: row.id, Deployment: deployment, Group: group, UUID: uuidOf(row.id), Index: row.id, VMs: []dnsblob.VM{},
		}
		if !row.hasVM {
			continue
		}
		vm := dnsblob.VM{AgentID: row.agent, Active: row.active, CreatedAt: row.bornAt}
		if acked := t.ack(row.agent); acked != nil {
			vm.AckID = acked.id
			vm.Acked = acked.version
		}
		instances[i].VMs = []dnsblob.VM{vm}
	}
	return instances
}

func (t *tables) readRecords() []dnsblob.Record {
	records := []dnsblob.Record{}
	for _, row := range t.records {
		if row.InstanceID != nil {
			records = append(records, dnsblob.Record{
				ID: row.ID, InstanceID: *row.InstanceID, IP: row.IP, AgentID: *row.AgentID,
				Group: *row.InstanceGroup, Network: *row.Network, Deployment: *row.Deployment, Domain: *row.Domain,
			})
		}
	}
	return records
}

func (t *tables) readMarkers() (markers []store.Marker) {
	for _, row := range t.acks {
		if row.marker {
			markers = append(markers, store.Marker{RowID: row.id, Name: row.agent})
		}
	}
	return markers
}

func (t *tables) measure(plan dnsblob.Plan) (progress dnsblob.Progress) {
	for _, change := range plan.Blobs {
		var now *dnsblob.BlobRow
		if row := t.blob(change.ID); row != nil {
			now = &row.BlobRow
		}
		sortInto(&progress, change, now)
	}
	for _, change := range plan.Records {
		sortInto(&progress, change, t.record(change.ID))
	}
	return progress
}

func sortInto[R dnsblob.Row[R]](progress *dnsblob.Progress, change dnsblob.Change[R], now *R) {
	switch {
	case reflect.DeepEqual(now, change.Before):
		progress.Before = append(progress.Before, change.ID)
	case reflect.DeepEqual(now, change.After):
		progress.After = append(progress.After, change.ID)
	default:
		progress.Other = append(progress.Other, change.ID)
	}
}
