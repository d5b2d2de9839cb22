package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func (l *lab) expireIn(left time.Duration, file string) {
	l.t.Helper()
	ca, err := standin.NewAuthorityUntil(time.Now().Add(left))
	must(l.t, err)
	must(l.t, l.Write(file, string(ca.Certificate)))
}

func TestTheDirectorVMsOwnHealth(t *testing.T) {
	const natsCA = "jobs/director/config/nats_server_ca.pem"
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.run(0, "check --require disk-full,certificate-expiry,director-process-down").finds("")

	must(t, l.SetFreeSpace("data", 500<<20, 1000))
	l.run(10, "check").finds("disk-full:warning").says("/var/vcap/data is nearly full: 500 MiB of 64 GiB")
	must(t, l.SetFreeSpace("data", 50<<30, 0))
	l.run(10, "check").finds("disk-full:critical").says("out of inodes")
	must(t, l.SetFreeSpace("data", 50<<30, 1000))

	l.expireIn(72*time.Hour, natsCA)
	l.run(10, "check").finds("certificate-expiry:warning")
	l.expireIn(-time.Hour, natsCA)
	l.run(10, "check").finds("certificate-expiry:critical").says("/var/vcap/" + natsCA)
	must(t, l.Write(natsCA, readFile(t, l.Path(natsCA))+string(l.Authority.Certificate)))
	l.run(0, "check").finds("")

	l.StopJob("worker_2")
	l.CrashJob("blobstore_nginx")
	out := l.run(10, "check").finds("director-process-down:critical director-process-down:warning")
	file := tempFile(t, "snapshot.json", l.run(0, "snapshot").Stdout)
	newShell(t).run(10, "check --snapshot", file).finds(out.found()).says("The blobstore is down")
	equal(t, "skipped from a jumpbox", l.jumpbox().run(0, "check").skips("director-process-down"), true)
}

func TestAStoppedDirectorIsNotAdvisedToRestartSyncDNS(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.StopAllJobs()
	out := l.run(10, "check").finds("director-process-down:critical sync-dns-down:critical")
	out.says("The director is stopped")
	if strings.Contains(out.Text, "--restart") {
		t.Errorf("a restart is advised:\n%s", out.Text)
	}
}

func TestAfterANATSOutageSyncDNSHearsNoAgent(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.NATSOutage()
		l.sql("UPDATE agent_dns_versions SET dns_version = 6041")
		l.awaitTick()
		l.awaitTick()
		out := l.run(10, "check").finds("sync-dns-down:critical lagging-agents:warning").says("no agent answers it")
		contains(t, out.Next, "repair --restart")
		l.run(0, "repair -n --restart").verdict("recovered")
		l.run(0, "check").finds("")
	})
}

func TestASyncDNSThatLostNATSIsFoundThoughNoVMLags(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.LoseNATS()
	l.awaitTick()
	contains(t, l.run(10, "check").finds("sync-dns-down:warning").Next, "repair --restart")
	contains(t, l.run(14, "verify --timeout 1h").verdict("unproven").says("error from NATS").Next, "repair --restart")
	equal(t, "steps", l.run(0, "repair -n --restart").verdict("recovered").steps(), "restart")
	l.run(0, "check").finds("")
}

func TestWithOnlyALoginTheRunningTasksAreRead(t *testing.T) {
	l := withVMs(t)
	l.addLiveTask("update_deployment")
	contains(t, l.onlyLogin().run(0, "snapshot --vms").Stdout, `"type": "update_deployment"`)
}

func TestABroadcastTooLargeToFinishIsNotALostConnection(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
	l.fill(700)
	l.sql("UPDATE vms SET active = false") // so that ten publishes need not reach 700 VMs each
	for range 10 {
		must(t, l.ForcePublish())
	}
	l.sql("UPDATE vms SET active = true")
	l.sql("UPDATE agent_dns_versions SET dns_version = 6041")
	l.BroadcastCapacity.Store(50)
	must(t, l.TickOnce())
	must(t, l.TickOnce())
	l.run(10, "check").finds("lagging-agents:warning backlog:info").
		says("too large to finish: 50 of 650 VMs answered", "versions in 10 minutes", "does not help")
}

func TestPublishesThatChangeNothingAreAWarning(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	for range 11 {
		must(t, l.ForcePublish())
	}
	l.run(10, "check").finds("needless-publishes:warning").says("changed no record")
	_, err := l.Deploy("shop", "web")
	must(t, err)
	l.run(0, "check").finds("")
}

func TestADeadAgentIsReportedThoughTheDirectorTakes15Seconds(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{DeadAgentDelay: 15 * time.Second})
	l.SetUnresponsive(l.VMs[0].AgentID, true)
	l.sql("UPDATE agent_dns_versions SET dns_version = 6041 WHERE agent_id = ?", l.VMs[0].AgentID)
	l.jumpbox(l.login()...).run(14, "verify -n --probe --timeout 3s").says("unresponsive agent")
}

func TestAScriptThatWouldFailInSilenceGivesItsCause(t *testing.T) {
	l := onPostgres(t, fix.V268, fix.Healthy, standin.Options{})
	must(t, l.DB.AddTombstone())
	l.FailUploads.Store(true)
	l.run(14, "repair -n").says("507 Insufficient Storage")
}

func TestAnotherDirectorsOneTimeSyncIsNotOurs(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	other := newLab(t, l.DB.Server, fix.V283, fix.Healthy, standin.Options{})
	must(t, l.DB.AddTombstone())
	must(t, other.DB.AddTombstone())
	midway, finish := make(chan struct{}), make(chan struct{})
	other.Midway(func() {
		close(midway)
		<-finish
	})
	repair := other.start("repair -n")
	<-midway
	ours, theirs := l.run(10, "check"), other.run(0, "check")
	close(finish)
	repair.finish(0)
	ours.finds("publish-owed:warning")
	theirs.says("trigger-one-time-sync-dns is running")
}

func TestTheVMsHealthIsReportedWhenTheDatabaseIsDown(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.editConfig(fmt.Sprintf(`"port":%d`, l.DB.Server.Port), `"port":1`)
	l.run(1, "check").finds("").says("connection refused")

	must(t, l.SetFreeSpace("store", 0, 1000))
	l.expireIn(-time.Hour, "jobs/nats/config/nats_server_certificate.pem")
	for _, command := range []string{"check", "repair -n", "verify"} {
		l.run(1, command).finds("disk-full:critical certificate-expiry:critical").says("connection refused")
	}
	contains(t, l.text(1, "check"), "The disk of /var/vcap/store is full", "sudo du", "Next: Start with the findings")
}

func TestTheProbeFindsASyncDNSThatHearsNoAgent(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.NATSOutage()
	advisesARestart := func() {
		t.Helper()
		out := l.jumpbox().run(14, "verify -n --probe --timeout 5s").verdict("failed").says("no agent answers it")
		contains(t, out.Next, "repair --restart")
		if strings.Contains(out.Next, "cloud-check") {
			t.Errorf("the advice is %q", out.Next)
		}
	}
	advisesARestart()
	equal(t, "steps, though no VM lags", l.run(0, "repair -n --restart").verdict("recovered").steps(), "restart")

	l.NATSOutage()
	l.addLateVM("db")
	advisesARestart()
}

func TestOnV262ThePublishIsLeftToADeploy(t *testing.T) {
	onEach(t, fix.V262, fix.Healthy, func(t *testing.T, l *lab) {
		must(t, l.DB.AddTombstone())
		untouched := l.unchanged()
		out := l.run(14, "repair -n").finds("publish-owed:warning")
		contains(t, out.Next, "only a deploy publishes", "bosh -d DEPLOYMENT deploy MANIFEST")
		equal(t, "changed", out.Changed, "no")
		untouched()
		must(t, l.Redeploy(l.VMs[0]))
		l.run(0, "verify -n --probe").verdict("recovered")
	})
}

func TestAnUnknownReleaseWithTheOldestTablesIsOfferedADeploy(t *testing.T) {
	l := onPostgres(t, fix.V262, fix.Healthy, standin.Options{})
	must(t, l.DB.AddTombstone())
	contains(t, l.jumpbox().run(14, "repair -n").Next, "only a deploy does: `bosh -d DEPLOYMENT deploy MANIFEST`")
}
