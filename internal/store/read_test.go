package store

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestTheTablesOfEachReleaseAreRead(t *testing.T) {
	for release, schema := range map[fix.Release]dnsblob.Schema{
		fix.V262: dnsblob.SchemaV262, fix.V268: dnsblob.SchemaV262, fix.V270: dnsblob.SchemaV269, fix.V283: dnsblob.SchemaV271,
	} {
		t.Run(string(release), func(t *testing.T) {
			onEachServer(t, release, fix.Healthy, func(t *testing.T, owner fixture) {
				login, err := owner.db.NewUser("read/only@pa ss", fix.Access{})
				must(t, err)
				f := owner.connectAs(login)
				equal(t, "the schema", f.Director().Schema, schema)
				equal(t, "the UUID", f.Director().UUID, f.db.UUID)
				_, err = f.db.AddVM("shop", "late", 0)
				must(t, err)
				task, err := f.db.AddTask("update_deployment", "processing", "shop", time.Minute)
				must(t, err)

				reading, err := f.Read(t.Context())
				must(t, err)
				tables := &reading.Tables
				equal(t, "rows, instances and records", fmt.Sprint(len(tables.Blobs), len(tables.Instances), len(tables.Records)), "10 4 3")
				equal(t, "the newest version", *tables.Blobs[9].Version, 6042)
				equal(t, "the first VM's acknowledgement", tables.Instances[0].VMs[0].Acked, 6042)
				equal(t, "the late VM's acknowledgement", tables.Instances[3].VMs[0].AckID, 0)
				equal(t, "the task", reading.Tasks[0].ID, task)
				equal(t, "standby", reading.Server.Standby, false)
				// The server's zone is nine hours from UTC.
				for _, at := range []time.Time{reading.DatabaseTime, reading.Tasks[0].CheckedIn, *tables.Blobs[0].CreatedAt} {
					equal(t, fmt.Sprint(at, " is within the hour"), time.Since(at).Abs() < time.Hour, true)
				}

				zone, err := f.Zone(t.Context(), tables)
				must(t, err)
				equal(t, "names", len(zone.Entries), 3)
				equal(t, "the first has a group number", len(zone.Entries[0].GroupIDs) == 1, release != fix.V262)
			})
		})
	}
}

func TestAReadSeesOneMomentAndCannotWrite(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		f.wire.before(func() { f.sql("UPDATE agent_dns_versions SET dns_version = 7000") }, "FROM instances i JOIN")
		equal(t, "the acknowledgement during the read", f.tables().Instances[0].VMs[0].Acked, 6042)
		equal(t, "the acknowledgement after it", f.tables().Instances[0].VMs[0].Acked, 7000)

		err := f.reading(t.Context(), func(ctx context.Context, tx *sqlx.Tx) error {
			_, err := tx.ExecContext(ctx, "DELETE FROM agent_dns_versions")
			return err
		})
		equal(t, "a write was refused", err != nil, true)
	})
}

func TestDetailsAreReadWhereTheyExistAndTheirLossFailsNoRead(t *testing.T) {
	onEachServer(t, fix.V283, fix.Newest, func(t *testing.T, f fixture) {
		task, err := f.db.AddTask("update_deployment", "error", "shop", 0)
		must(t, err)
		f.sql("UPDATE tasks SET result = 'Failed to create object, underlying error'")
		f.sql("UPDATE vms SET agent_id = 'another' WHERE instance_id = 1")
		f.sql("INSERT INTO ip_addresses (network_name, instance_id, address_str) VALUES ('default', 1, '10.0.0.9/32')")
		tables := f.tables()
		equal(t, "the failed task", tables.FailedUploads[0].TaskID, task)
		equal(t, "the reserved address", tables.Instances[0].Addresses[0].IP, "10.0.0.9")

		f.sql("DROP TABLE ip_addresses")
		equal(t, "reserved addresses", len(f.tables().Instances[0].Addresses), 0)
	})
}

func TestTablesThatAreNotUnderstoodAreRefused(t *testing.T) {
	onEachServer(t, fix.V270, fix.Healthy, func(t *testing.T, f fixture) {
		for _, step := range []struct{ damage, refusal string }{
			{"DELETE FROM director_attributes", "no director UUID"},
			{"ALTER TABLE local_dns_blobs DROP COLUMN aliases_version", "half migrated"},
			{"DROP TABLE agent_dns_versions", "older than director v262"},
		} {
			f.sql(step.damage)
			if _, err := Open(t.Context(), f.link); err == nil || !strings.Contains(err.Error(), step.refusal) {
				t.Errorf("after %s: %v", step.damage, err)
			}
		}
	})
}
