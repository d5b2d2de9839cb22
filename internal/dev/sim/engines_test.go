package sim

import (
	"reflect"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startEngine(t *testing.T, installation sqlfixtures.Installation) *sqlfixtures.Database {
	server, err := sqlfixtures.Start(installation, nil)
	must(t, err)
	t.Cleanup(server.Stop)
	db, err := server.NewDatabase(sqlfixtures.V270)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.Run("INSERT INTO deployments (id, name) VALUES (1, ?)", deployment)
	must(t, err)
	return db
}

func openStore(t *testing.T, db *sqlfixtures.Database) store.Database {
	secrets := &secret.Set{}
	target, err := dbconn.ParseURL(db.URL())
	must(t, err)
	dial, err := tunnel.New("--db-proxy", "", "", secrets)
	must(t, err)
	link, err := dbconn.Open(t.Context(), target, dial, secrets)
	must(t, err)
	t.Cleanup(func() { _ = link.Close() })
	opened, err := store.Open(t.Context(), link)
	must(t, err)
	return opened
}

// load replaces the engine's rows with those from memory.
func load(t *testing.T, db *sqlfixtures.Database, rows *tables) {
	run := func(statement string, args ...any) {
		t.Helper()
		_, err := db.Run(statement, args...)
		must(t, err)
	}
	for _, table := range []string{
		"local_dns_blobs", "blobs", "local_dns_records", "agent_dns_versions", "vms", "instances", "tasks",
	} {
		run("DELETE FROM " + table)
	}
	for _, row := range rows.instances {
		run(`INSERT INTO instances (id, job, "index", deployment_id, state, uuid, variable_set_id)
			VALUES (?, ?, ?, 1, 'started', ?, 1)`, row.id, group, row.id, uuidOf(row.id))
		switch {
		case row.agent != "":
			run("INSERT INTO vms (instance_id, agent_id, active, created_at) VALUES (?, ?, ?, ?)",
				row.id, row.agent, row.active, row.bornAt)
		case row.hasVM:
			run("INSERT INTO vms (instance_id) VALUES (?)", row.id)
		}
	}
	for _, row := range rows.blobs {
		if row.BlobID != nil {
			run("INSERT INTO blobs (id, blobstore_id, sha1, created_at) VALUES (?, ?, ?, ?)",
				row.BlobID, row.Object.BlobstoreID, row.Object.Digest, row.Object.CreatedAt)
		}
		run("INSERT INTO local_dns_blobs (id, blob_id, version, created_at, records_version) VALUES (?, ?, ?, ?, ?)",
			row.ID, row.BlobID, row.Version, row.CreatedAt, row.RecordsVersion)
	}
	for _, row := range rows.records {
		run(`INSERT INTO local_dns_records (id, ip, instance_group, network, deployment, instance_id, agent_id, domain)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			row.ID, row.IP, row.InstanceGroup, row.Network, row.Deployment, row.InstanceID, row.AgentID, row.Domain)
	}
	for _, row := range rows.acks {
		run("INSERT INTO agent_dns_versions (id, agent_id, dns_version) VALUES (?, ?, ?)",
			row.id, row.agent, row.version)
	}
	for _, row := range rows.tasks {
		run(`INSERT INTO tasks (id, state, timestamp, description, checkpoint_time, type, deployment_name)
			VALUES (?, ?, ?, '', ?, ?, ?)`,
			row.id, row.state, row.checkedIn, row.checkedIn, row.kind, row.read().Deployment)
	}
	must(t, db.SetNextID("local_dns_blobs", rows.nextBlob))
	must(t, db.SetNextID("local_dns_records", rows.nextRecord))
	must(t, db.SetNextID("agent_dns_versions", rows.nextAck))
}

// compareLatest holds the simulation's .latest to the director's own query, before and after its patch.
func compareLatest(t *testing.T, db *sqlfixtures.Database, rows *tables) {
	for where, ignoresNull := range map[string]bool{"": false, "WHERE version IS NOT NULL": true} {
		var got, want []struct{ Version *int64 }
		must(t, db.Select(&want, "SELECT version FROM local_dns_blobs "+where+" ORDER BY version DESC LIMIT 1"))
		if row := rows.latest(release{engine: dnsblob.Engine(db.Server.Engine), ignoresNull: ignoresNull}); row != nil {
			got = append(got, struct{ Version *int64 }{row.Version})
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("with %q, .latest differs from the engine's on %s", where, rows)
		}
	}
}
