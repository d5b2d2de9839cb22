package dnsblob

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var (
	noon    = time.Date(2020, 3, 1, 12, 0, 0, 0, time.UTC)
	earlier = noon.Add(-10 * time.Minute)

	affectedPostgres = Director{Version: "270.7.0", Engine: Postgres, Schema: SchemaV269}
	affectedMySQL    = Director{Version: "270.7.0", Engine: MySQL, Schema: SchemaV269}
	patchedPostgres  = Director{Version: "270.8.0", Engine: Postgres, Schema: SchemaV269}
	patchedMySQL     = Director{Version: "283.1.6", Engine: MySQL, Schema: SchemaV271}
	oldPostgres      = Director{Version: "262.3.0", Engine: Postgres, Schema: SchemaV262}

	sinceV269 = []Director{affectedPostgres, affectedMySQL, patchedPostgres, patchedMySQL}
)

func nameOf(d Director) string { return d.Version + "-" + string(d.Engine) }

// edit is one departure from a sound director.
type edit func(*Snapshot)

// sound returns a director with all evidence and no finding: rows 10, 20 and 30, and instances a and b of shop.
func sound(edits ...edit) *Snapshot {
	s := &Snapshot{
		TakenAt: noon, Director: affectedPostgres, Blobs: []Blob{good(10), good(20), good(30)},
		Aliases:  []Alias{{Name: "web.internal", GroupID: "7"}},
		Counters: Counters{HighestRecordID: 5, HighestAliasID: 1, HighestAck: 30, NextVersion: new(int64(41))},
		Settings: Settings{LocalDNS: new(true), Domain: "bosh"},
		SyncDNS:  &SyncDNS{Monit: MonitRunning, Last: LogTick, Quiet: time.Second},
		Machine: &Machine{
			Processes: running("nats", "blobstore_nginx", "postgres", "director", "worker_1", "worker_2",
				"director_scheduler", "director_sync_dns", "director_nginx", "health_monitor"),
			Disks: []Disk{{Path: "/var/vcap/store", Bytes: 100 << 30, FreeBytes: 50 << 30, Inodes: 9, FreeInodes: 1}},
		},
		Certificates: []Certificate{{File: "/nats_server_ca.pem", Expires: noon.AddDate(1, 0, 0)}},
		Content:      Content{State: ContentRead, Zone: zoneOf(30, entry("a", "127.1.0.1"), entry("b", "127.1.0.2"))},
	}
	for i, uuid := range []string{"a", "b"} {
		id := int64(i + 1)
		s.Instances = append(s.Instances, Instance{ID: id, Deployment: "shop", Group: "Web_1", UUID: uuid,
			VMs: []VM{{AgentID: "agent-" + uuid, Active: true, CreatedAt: earlier, AckID: id, Acked: 30}}})
		s.Records = append(s.Records, Record{ID: id, InstanceID: id, IP: fmt.Sprint("127.1.0.", id),
			Group: "Web_1", Network: "default", Deployment: "shop", Domain: "bosh", AgentID: "agent-" + uuid})
	}
	all(edits...)(s)
	return s
}

func running(names ...string) (processes []MonitProcess) {
	for _, name := range names {
		processes = append(processes, MonitProcess{Name: name, State: MonitRunning})
	}
	return processes
}

func entry(uuid, ip string) Entry {
	return Entry{UUID: uuid, Group: "web-1", Network: "default", Deployment: "shop", Domain: "bosh", IP: ip,
		GroupIDs: []string{"7"}}
}

func zoneOf(version int64, entries ...Entry) *Zone {
	return &Zone{Version: version, Entries: entries, Aliases: []Alias{{Name: "web.internal", GroupID: "7"}}}
}

func good(id int64) Blob {
	return Blob{
		BlobRow: BlobRow{ID: id, BlobID: new(id + 1000), Version: new(id), CreatedAt: new(earlier), RecordsVersion: 5,
			AliasesVersion: 1},
		Object: Object{BlobstoreID: fmt.Sprint("object-", id), CreatedAt: earlier.Add(-time.Second)},
	}
}

func failed(id int64) Blob { return Blob{BlobRow: BlobRow{ID: id}} }

func versioned(row Blob, version int64) Blob { row.Version = &version; return row }
func unversioned(row Blob) Blob              { row.Version = nil; return row }
func dated(row Blob) Blob                    { row.CreatedAt = new(earlier); return row }
func undated(row Blob) Blob                  { row.CreatedAt = nil; return row }

func all(edits ...edit) edit {
	return func(s *Snapshot) {
		for _, apply := range edits {
			apply(s)
		}
	}
}

func on(d Director) edit { return func(s *Snapshot) { s.Director = d } }

// with adds rows, or replaces those with the same id.
func with(rows ...Blob) edit {
	return func(s *Snapshot) {
		for _, row := range rows {
			without(row.ID)(s)
			s.Blobs = append(s.Blobs, row)
		}
		slices.SortFunc(s.Blobs, func(a, b Blob) int { return cmp.Compare(a.ID, b.ID) })
	}
}

func without(ids ...int64) edit {
	return func(s *Snapshot) {
		s.Blobs = slices.DeleteFunc(s.Blobs, func(row Blob) bool { return slices.Contains(ids, row.ID) })
	}
}

func only(rows ...Blob) edit {
	return func(s *Snapshot) { s.Blobs, s.Content = slices.Clone(rows), Content{State: ContentUnread} }
}

func task(kind, deployment string) edit {
	return func(s *Snapshot) { s.LiveTasks = append(s.LiveTasks, Task{ID: 99, Type: kind, Deployment: deployment}) }
}

func holding(version int64, zone *Zone) edit {
	return func(s *Snapshot) {
		s.Held = append(s.Held, Held{Holders: []string{fmt.Sprint("vm-", version)}, Version: version, Zone: zone})
	}
}

func nextVersion(version int64) edit { return func(s *Snapshot) { s.Counters.NextVersion = &version } }

func content(state ContentState) edit { return func(s *Snapshot) { s.Content = Content{State: state} } }

func process(p SyncDNS) edit { return func(s *Snapshot) { s.SyncDNS = &p } }

// vmOfB edits the VM of instance b.
func vmOfB(change func(*VM)) edit { return func(s *Snapshot) { change(&s.Instances[1].VMs[0]) } }

func deploying(s *Snapshot)     { task("update_deployment", "shop")(s) }
func dnsOff(s *Snapshot)        { s.Settings.LocalDNS = new(false) }
func unread(s *Snapshot)        { content(ContentUnread)(s) }
func recordAdded(s *Snapshot)   { s.Counters.HighestRecordID++ }
func counterHidden(s *Snapshot) { s.Counters.NextVersion = nil }
func bLosesVM(s *Snapshot)      { s.Instances[1].VMs = nil }
func bLosesAck(s *Snapshot)     { s.Instances[1].VMs[0].AckID, s.Instances[1].VMs[0].Acked = 0, 0 }
func bCompiles(s *Snapshot)     { s.Instances[1].Compilation = true }

func bLosesRecord(s *Snapshot) {
	s.Records, s.Content.Zone.Entries = s.Records[:1], s.Content.Zone.Entries[:1]
}

func bMovesTo(network, ip string) edit {
	return func(s *Snapshot) {
		s.Records[1].Network, s.Records[1].IP = network, ip
		s.Content.Zone.Entries[1].Network, s.Content.Zone.Entries[1].IP = network, ip
	}
}

// recordOfB is the image that --remove-stale-records passes for instance b.
func recordOfB() []RecordRow {
	return []RecordRow{{ID: 2, IP: "127.1.0.2", InstanceID: new(int64(2)), Network: new("default"),
		LinksJSON: new(`[{"name":"é"}]`)}}
}

// brief writes each finding as "check severity rows instances".
func brief(findings []Finding) (lines []string) {
	for _, f := range findings {
		line := f.Check + " " + string(f.Severity)
		if len(f.Rows) > 0 {
			line += fmt.Sprint(" ", f.Rows)
		}
		lines = append(lines, strings.Join(append([]string{line}, f.Instances...), " "))
	}
	return lines
}

func mustPlan(t *testing.T, s *Snapshot, options Options) Plan {
	t.Helper()
	plan, err := NewPlan(s, options)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectError wants no error when text is empty.
func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q", err, text)
	}
}
