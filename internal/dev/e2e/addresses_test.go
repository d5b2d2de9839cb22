package e2e

import (
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestARecordLeftByAFailedUpdate(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		for _, release := range []fix.Release{fix.V262, fix.V270, fix.V283} { // one for each form of ip_addresses
			l := newLab(t, server, release, fix.Healthy, standin.Options{})
			old := l.VMs[2]
			failUpdate := func(ip string) fix.VM {
				vm, err := l.FailUpdate(old, ip)
				must(t, err)
				l.awaitTick()
				return vm
			}
			failUpdate(old.IP)
			l.run(0, "check").finds("wrong-address:info")
			failUpdate("")
			l.run(10, "check").finds("wrong-address:warning")
			replaced := failUpdate("127.20.0.9")
			l.run(10, "check").finds("wrong-address:critical").says(old.IP+" should be 127.20.0.9", "cloud-check")
			l.run(14, "repair -n").says("wrong-address")

			other, err := l.DeployAt("bank", "db", old.IP)
			must(t, err)
			l.jumpbox().run(10, "check").finds("wrong-address:critical").says("now belongs to " + other.Name())

			l.sql(`UPDATE instances SET "ignore" = true WHERE id = ?`, old.InstanceID)
			must(t, l.Redeploy(replaced))
			l.run(10, "check").finds("wrong-address:critical").says("bosh -d shop unignore web/" + old.UUID)
			l.sql(`UPDATE instances SET "ignore" = false`)
			must(t, l.Redeploy(replaced))
			l.run(0, "check").finds("")
		}
	})
}

func TestTheTableOfAddressesMayBeUnreadableOrAbsent(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		_, err := l.FailUpdate(l.VMs[0], "127.20.0.9")
		must(t, err)
		l.awaitTick()
		if l.DB.Server.Engine == fix.Postgres { // MySQL hides a table that is closed to the user
			reader, err := l.DB.NewUser("reader-of-some", fix.Access{})
			must(t, err)
			l.sql("REVOKE SELECT ON ip_addresses FROM " + reader.User)
			url := l.DB.URLFor(reader, l.DB.Server.Address())
			newShell(t).run(10, "check --db-url", url).finds("wrong-address:warning")
		}
		l.sql("ALTER TABLE ip_addresses DROP COLUMN network_name")
		l.run(10, "check").finds("wrong-address:warning")
		l.sql("DROP TABLE ip_addresses")
		l.run(10, "check").finds("wrong-address:warning")
		l.run(10, "check --borrow-login").finds("wrong-address:critical").says("should be 127.20.0.9")
	})
}

func TestTheAddressOfAHardStoppedInstanceIsReused(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		stopped := l.VMs[2]
		must(t, l.StopHard(stopped))
		l.run(0, "check").finds("")
		equal(t, "changes", len(l.run(0, "repair -n --remove-stale-records").Plan.Changes), 0)

		other, err := l.DeployAt("bank", "db", stopped.IP)
		must(t, err)
		l.run(10, "check").finds("stale-record:critical").
			says("now belongs to "+other.Name(), "bosh -d shop start web/"+stopped.UUID, "--remove-stale-records")
		l.run(0, "repair -n --remove-stale-records").verdict("recovered")
		l.agentsHold(stopped.UUID, false, stopped)

		// As the advice says, a deploy brings the record back, and only starting the instance lasts.
		must(t, l.Redeploy(stopped))
		l.run(10, "check").finds("stale-record:critical")
		must(t, l.Start(stopped, "127.20.0.9"))
		l.run(0, "check").finds("")
	})
}

func TestIncludeIndexIsTurnedOn(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		must(t, l.SetIncludeIndex(true))
		l.run(10, "check").finds("blob-outdated:warning").says("include_index is on")
		equal(t, "steps", l.run(0, "repair -n").verdict("recovered").steps(), "publish")
		l.agentsHold(`"0.web.default.shop.bosh"`, true)
		l.run(0, "check").finds("")
	})
}

func TestARootDomainWithACapitalLetter(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		must(t, l.SetRootDomain("Corp"))
		l.run(10, "check").finds("domain-mismatch:critical").says("Corp, which has a capital letter")
		advice := l.jumpbox().run(10, "check").finds("domain-mismatch:critical").Next
		equal(t, "the advice", l.jumpbox().run(10, "trace q-s0.web.default.shop.Corp").lostAt("tables").Next, advice)
		must(t, l.SetRootDomain("corp"))
		l.run(0, "check").finds("")
	})
}

func TestAKeptAliveErrandIsExplained(t *testing.T) {
	onEach(t, fix.V270, fix.Healthy, func(t *testing.T, l *lab) {
		errand, err := l.KeepErrandAlive("shop", "smoke-tests")
		must(t, err)
		l.awaitTick()
		l.run(10, "check").finds("missing-record:warning").says("--keep-alive")
		l.run(0, "check --borrow-login").finds("missing-record:info")
		l.run(10, "trace", errand.UUID+".smoke-tests.default.shop.bosh").lostAt("tables").says("--keep-alive")
		l.addLateVM("db")
		l.awaitTick()
		l.run(10, "check --borrow-login").finds("missing-record:warning missing-record:info")
		service := l.run(10, "trace --borrow-login q-s0.db.default.shop.bosh").says("has no record")
		equal(t, "a service is taken for an errand", strings.Contains(service.Text, "errand"), false)
	})
}

func TestAnUpgradeFromV268LeavesNothingToPublish(t *testing.T) {
	onEach(t, fix.V270, fix.Healthy, func(t *testing.T, l *lab) {
		must(t, l.LeaveAsUpgraded())
		l.run(0, "check").finds("")
		l.jumpbox().run(0, "check --require publish-owed").finds("")
		equal(t, "steps", l.run(0, "repair -n").steps(), "")
		must(t, l.DB.AddTombstone())
		l.run(10, "check").finds("publish-owed:warning")
		l.run(0, "repair -n").verdict("recovered")
	})
}

func TestAVendorsVersionIsUnknownNotAncient(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Founding, standin.Options{})
	l.editConfig("283.1.6", "2.10.39-build.450")
	l.run(0, "check").finds("null-version:info").says("release is unknown")
	must(t, l.DB.AddTombstone())
	l.run(14, "repair -n --no-publish").says("trigger-one-time-sync-dns")
}

func TestChecksThatStandDownForADeployAreListedAsSkipped(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.StopSyncDNS()
		l.addLateVM("slow-to-boot")
		must(t, l.DB.AddTombstone())
		elsewhere, err := l.DB.AddVM("bank", "db", 0)
		must(t, err)
		l.addLiveTask("update_deployment")
		out := l.jumpbox().run(10, "check").finds("missing-record:warning")
		equal(t, "the instance", out.Findings[0].Instances[0], elsewhere.Name())
		for _, check := range []string{"publish-owed", "missing-record", "lagging-agents"} {
			equal(t, check+" is skipped", out.skips(check), true)
			l.jumpbox().run(1, "check --require", check).says("is still running")
		}
		equal(t, "stale-record is skipped", out.skips("stale-record"), false)
		l.jumpbox().run(10, "trace q-s0.slow-to-boot.default.shop.bosh").lostAt("tables").says("a running task")
	})
}

func TestTheTaskThatLeftABrokenRowIsNamed(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		_, err := l.FailUpdate(l.VMs[0], l.VMs[0].IP)
		must(t, err)
		l.FailUploads.Store(true)
		if l.Redeploy(l.VMs[1]) == nil {
			t.Fatal("the deploy did not fail")
		}
		l.run(10, "check").says("Row 6043 has no blob", "It was probably left by task 2, which failed on an upload at")
		l.sql("DELETE FROM tasks")
		l.run(10, "check").says("It was left after 2")
	})
}

func TestAPublishThatIsWaitingIsNotHiddenByATaskThatOnlyLooks(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	must(t, l.DB.AddTombstone())
	l.addLiveTask("vms")
	l.run(10, "check --require publish-owed").finds("publish-owed:warning")
}

func TestAVMThatARestoreForgotIsNamedWithItsAddress(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.StopSyncDNS()
	added, err := l.Deploy("shop", "web")
	must(t, err)
	records, _ := l.Records(l.VMs[0].AgentID)
	l.sql("DELETE FROM local_dns_records WHERE instance_id = ?", added.InstanceID)
	l.sql("DELETE FROM agent_dns_versions WHERE agent_id = ?", added.AgentID)
	l.sql("DELETE FROM vms WHERE instance_id = ?", added.InstanceID)
	l.sql("DELETE FROM instances WHERE id = ?", added.InstanceID)
	l.sql("DELETE FROM local_dns_blobs WHERE id = 6043")
	l.sql("UPDATE agent_dns_versions SET dns_version = 6042")
	must(t, l.DB.SetNextID("local_dns_blobs", 6043))

	file := tempFile(t, "records.json", records)
	forgotten := added.IP + " (" + added.Name() + ")"
	l.run(10, "check --records", file).says("created after the backup", forgotten)
	next := l.run(11, "repair -n --records", file).Next
	if !strings.Contains(next, forgotten) || strings.Contains(next, "cloud-check") {
		t.Errorf("the advice is %q", next)
	}
}
