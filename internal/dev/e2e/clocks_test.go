package e2e

import (
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestADatabaseClockThatIsAheadDecidesNothing(t *testing.T) {
	onEachServer(t, func(t *testing.T, shared *fix.Server) {
		server := ownServer(t, clockAhead(t, shared.Installation, 4*time.Minute))
		fromEverywhere := func(l *lab) []shell { return []shell{l.shell, l.jumpbox(l.login()...), l.jumpbox()} }

		t.Run("a deploy that is uploading keeps its row", func(t *testing.T) {
			l := newLab(t, server, fix.V283, fix.Healthy, standin.Options{})
			must(t, l.InTask("update_deployment", "shop", func() error {
				return l.Publish(func() error {
					defer l.unchanged()()
					for _, from := range fromEverywhere(l) {
						from.run(12, "repair -n --prune --settle 100ms").says("could break a publish by task", "The database's clock is", "ahead of")
					}
					return nil
				})
			}))
		})

		t.Run("a VM that is being recreated keeps its record", func(t *testing.T) {
			l := newLab(t, server, fix.V283, fix.Healthy, standin.Options{})
			l.addLiveTask("update_deployment")
			l.sql("DELETE FROM vms WHERE agent_id = ?", l.VMs[0].AgentID)
			l.awaitTick()
			defer l.unchanged()()
			for _, from := range fromEverywhere(l) {
				from.run(12, "repair -n --remove-stale-records").says("only while no task is running")
			}
		})

		for name, markerStays := range map[string]bool{"a publish by hand is no pass": false, "nor when the marker cannot go": true} {
			t.Run(name, func(t *testing.T) {
				l := newLab(t, server, fix.V283, fix.Healthy, standin.Options{})
				l.StartDeadSyncDNS()
				if markerStays {
					l.sql("INSERT INTO vms (instance_id, active) VALUES (?, false)", l.VMs[0].InstanceID)
				}
				// The broadcast misses the VMs, and their answers come late, when the tables are quiet again.
				watch := l.jumpbox().start("--json verify -n --probe --timeout 5s")
				l.awaitProbe()
				for _, vm := range l.VMs {
					l.SetUnresponsive(vm.AgentID, true)
				}
				must(t, l.ForcePublish())
				time.Sleep(time.Second)
				l.sql("UPDATE agent_dns_versions SET dns_version = 6043 WHERE dns_version > 0")
				watch.finish(14)
				equal(t, "markers left", l.canaries(), 0)
			})
		}
	})
}

func TestATaskThatChecksInDuringTheWaitIsLiveWhateverTheClocksSay(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Newest, standin.Options{})
	// The director's clock is ten minutes behind both the database's and ours.
	_, err := l.DB.AddTask("update_deployment", "processing", "shop", 10*time.Minute)
	must(t, err)
	keepDoing(t, func() error {
		_, err := l.DB.Run("UPDATE tasks SET checkpoint_time = ?", l.DB.Ago(10*time.Minute))
		return err
	})
	defer l.unchanged()()
	l.jumpbox().run(12, "repair -n --prune --settle 4s").says("could break a publish by task 1")
}
