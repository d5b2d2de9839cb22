package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestAnUnreadableBlobIsReplaced(t *testing.T) {
	damages := map[string]func(*lab){
		"It is missing":         func(l *lab) { must(l.t, os.Remove(l.Path(l.latestObject()))) },
		"Its checksum is wrong": func(l *lab) { must(l.t, l.Write(l.latestObject(), `{"version":6042,"records":[]}`)) },
		"It contains version 6041": func(l *lab) {
			l.sql("UPDATE local_dns_blobs SET blob_id = ? WHERE id = 6042",
				l.number("SELECT blob_id FROM local_dns_blobs WHERE id = 6041"))
		},
	}
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		for problem, damage := range damages {
			for _, release := range []fix.Release{fix.V268, fix.V283} { // one for each form of digest
				l := newLab(t, server, release, fix.Healthy, standin.Options{CloudBlobstore: release == fix.V283})
				damage(l)
				l.run(10, "check").finds("blob-unreadable:critical").says(problem)
				l.jumpbox(l.login()...).run(10, "check").finds("blob-unreadable:critical").says(problem)
				late := l.addLateVM("errand")
				l.run(11, "repair -n").says(late.Name()) // with no record, it may be losing its name
				must(t, l.DB.AddRecord(late))
				equal(t, "steps", l.run(0, "repair -n").verdict("recovered").steps(), "publish")
				_, version := l.Records(late.AgentID)
				equal(t, "the new VM has a new version", version > 6042, true)
				equal(t, "the new VM's version", version, l.number("SELECT MAX(version) FROM local_dns_blobs"))
			}
		}
	})
}

func TestAFailureToReadTheBlobIsSkippedNotMissing(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{CloudBlobstore: true})
	l.editConfig(standin.BlobstorePassword, "a-rotated-key")
	if !l.run(0, "check").finds("").says("AccessDenied").skips("blob-unreadable") {
		t.Error("the check was not skipped")
	}
	equal(t, "skipped, with the API to read it", l.run(0, "check --borrow-login").skipped(), needVMs())
}

func TestAnOutdatedBlobIsReplaced(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.sql("UPDATE local_dns_records SET ip = '127.9.9.9' WHERE id = 1")
		l.run(10, "check").finds("blob-outdated:warning").says("127.9.9.9")
		l.run(0, "repair -n").verdict("recovered")
		l.agentsHold("127.9.9.9", true)
		l.run(0, "check").finds("")
	})
}

func TestAnOwedPublishIsRunOrLeftToTheOperator(t *testing.T) {
	onEach(t, fix.V270, fix.Healthy, func(t *testing.T, l *lab) {
		vm := l.addLateVM("db")
		must(t, l.DB.AddRecord(vm))
		l.awaitTick()
		l.run(10, "check").finds("publish-owed:warning")

		untouched := l.unchanged()
		l.run(14, "repair -n --no-publish").says("sudo /var/vcap/jobs/director/bin/trigger-one-time-sync-dns")
		l.jumpbox().run(14, "repair -n").says("trigger-one-time-sync-dns")
		l.run(14, "verify").verdict("failed")
		untouched()

		l.run(0, "repair -n").verdict("recovered")
		l.agentsHold(vm.UUID, true)
	})
}

func TestFromAJumpboxTheRowIsFixedAndThePublishIsLeft(t *testing.T) {
	onEach(t, fix.V270, fix.Newest, func(t *testing.T, l *lab) {
		l.jumpbox().run(14, "repair -n").verdict("failed").says("trigger-one-time-sync-dns")
		equal(t, "the row", l.blobless(), "6043 0 NULL")
		must(t, l.ForcePublish())
		l.jumpbox().run(0, "verify -n --probe").verdict("recovered")
	})
}

func TestAFailedPublishLeavesNoPoison(t *testing.T) {
	onEach(t, fix.V270, fix.Newest, func(t *testing.T, l *lab) {
		l.FailUploads.Store(true)
		l.run(14, "repair -n").says("507 Insufficient Storage", "is now safe")
		equal(t, "blobless rows", l.blobless(), "6043 0 NULL\n6044 0 NULL")

		hung := make(chan struct{})
		defer close(hung)
		l.Midway(func() { <-hung })
		l.run(14, "repair -n --publish-timeout 3s").says("stopped before it finished")
		equal(t, "blobless rows", l.blobless(), "6043 0 NULL\n6044 0 NULL\n6045 0 NULL")
	})
}

func TestStaleRecordsAreRemovedAndPutBack(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		gone := l.VMs[2]
		l.sql("DELETE FROM vms WHERE agent_id = ?", gone.AgentID)
		l.run(0, "check").finds("stale-record:info")
		l.sql("UPDATE local_dns_records SET ip = ?, links_json = ? WHERE id = 3", l.VMs[0].IP,
			`[{"name":"naïve 'link'\\"}]`)
		must(t, l.ForcePublish())
		l.run(10, "check").finds("stale-record:critical")
		l.run(14, "repair -n").says("--remove-stale-records")
		named := func() string {
			return l.dump("SELECT * FROM local_dns_records WHERE instance_id IS NOT NULL ORDER BY id")
		}
		before := named()
		whileDeploying := func(command string) {
			must(t, l.InTask("update_deployment", "other", func() error { l.run(12, command); return nil }))
		}

		whileDeploying("repair -n --remove-stale-records")
		l.run(0, "repair -n --remove-stale-records").verdict("recovered")
		l.agentsHold(gone.UUID, false, gone)

		whileDeploying("undo -n")
		must(t, l.DB.Boot(gone, 0))
		l.run(11, "undo -n").says("has a VM")
		l.sql("DELETE FROM vms WHERE agent_id = ?", gone.AgentID)
		must(t, l.DB.AddRecord(gone))
		l.run(11, "undo -n").says("has a record again")
		l.sql("DELETE FROM local_dns_records WHERE instance_id = ?", gone.InstanceID)

		l.run(0, "undo -n").says("stale-record (critical)")
		equal(t, "the records", named(), before)
		l.agentsHold(gone.UUID, true, gone)

		l.run(0, "repair -n --remove-stale-records")
		l.sql("DELETE FROM instances WHERE id = ?", gone.InstanceID)
		l.run(11, "undo -n").says("is gone")
	})
}

func TestFaultsThatOnlyADeployOrTheManifestCanMend(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		vm := l.addLateVM("errand")
		l.awaitTick()
		equal(t, "the instance", fmt.Sprint(l.run(10, "check").finds("missing-record:warning").Findings[0].Instances),
			"["+vm.Name()+"]")
		must(t, l.InTask("run_errand", "shop", func() error { l.run(0, "check").finds(""); return nil }))
		must(t, l.DB.AddRecord(vm))
		must(t, l.Publish(nil))

		l.sql("UPDATE instances SET compilation = true WHERE id = ?", vm.InstanceID)
		l.run(10, "check").finds("stale-record:warning")
		l.run(0, "repair -n --remove-stale-records")
		l.agentsHold(vm.UUID, false)

		l.editConfig(`"local_dns"`, `"dns":{"domain_name":"renamed"},"local_dns"`)
		l.run(10, "check").finds("domain-mismatch:warning")
		l.editConfig(`"renamed"`, `"bosh"`)

		l.sql("INSERT INTO local_dns_records (ip) VALUES ('x-tombstone')" + strings.Repeat(", ('x-tombstone')", 1000))
		must(t, l.Publish(nil))
		l.run(0, "check").finds("backlog:info")

		l.editConfig(`"enabled":true`, `"enabled":false`)
		l.run(10, "check").finds("local-dns-off:warning backlog:info")
		l.run(14, "verify").verdict("failed")
	})
}

func TestHealthyDeploysRaiseNoWarning(t *testing.T) {
	onEach(t, fix.V270, fix.Healthy, func(t *testing.T, l *lab) {
		l.StopSyncDNS() // on this release a publish under way can crash it, which is a true finding
		l.addLiveTask("update_deployment")
		keepDoing(t, func() error {
			vm, err := l.DB.AddVM("shop", "web", 0)
			if err == nil {
				err = l.DB.AddRecord(vm)
			}
			if err != nil {
				return err
			}
			return l.Publish(func() error { time.Sleep(100 * time.Millisecond); return nil })
		})
		for range 15 {
			l.jumpbox(l.login()...).run(0, "check").finds("")
		}
	})
}

func TestASnapshotGivesTheSameFindingsWithNoDatabase(t *testing.T) {
	onEach(t, fix.V270, fix.Several, func(t *testing.T, l *lab) {
		l.StopSyncDNS()
		l.addLateVM("errand")
		live := l.run(10, "check")
		file := tempFile(t, "snapshot.json", "\ufeff"+strings.ReplaceAll(l.run(0, "snapshot").Stdout, "\n", "\r\n"))
		offline := newShell(t).run(10, "check --snapshot", file)
		equal(t, "findings", fmt.Sprint(offline.Findings, offline.Skipped, offline.Director),
			fmt.Sprint(live.Findings, live.Skipped, live.Director))
	})
}

func TestStatementsDoNotGrowWithTheFleetAndReadNoLargeColumn(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		var counts []int
		for _, vms := range []int{3, 2000} {
			l := newLab(t, server, fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
			l.fill(vms)
			proxy := newProxy(t, l)
			proxy.shell().run(0, "check").finds(map[int]string{2000: "backlog:info"}[vms])
			sent := strings.Join(proxy.messages(), "\n")
			for _, large := range []string{"spec_json", "env_json", "manifest", "cloud_properties", "_output",
				"SELECT *", ".*"} {
				if strings.Contains(sent, large) {
					t.Errorf("a statement reads %s", large)
				}
			}
			counts = append(counts, strings.Count(sent, "SELECT "))
		}
		equal(t, "SELECTs for a large fleet", counts[1], counts[0])
	})
}
