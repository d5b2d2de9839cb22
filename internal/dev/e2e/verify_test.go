package e2e

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// keepDoing repeats work until the returned function is called.
func keepDoing(t *testing.T, work func() error) (stop func()) {
	done := make(chan struct{})
	var worker sync.WaitGroup
	worker.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
			}
			if err := work(); err != nil {
				t.Error(err)
			}
		}
	})
	stop = sync.OnceFunc(func() { close(done); worker.Wait() })
	t.Cleanup(stop)
	return stop
}

func (l *lab) canaries() int64 {
	return l.number("SELECT COUNT(*) FROM agent_dns_versions WHERE agent_id NOT IN (SELECT agent_id FROM vms WHERE agent_id IS NOT NULL)")
}

func (l *lab) awaitProbe() {
	eventually(l.t, "the probe", func() bool { return l.number("SELECT COUNT(*) FROM agent_dns_versions WHERE dns_version = 6041") == 3 })
}

func TestADeadSyncDNSNeverPassesEvenWhileADeployKeepsVMsCurrent(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.StartDeadSyncDNS()
		late := l.addLateVM("late")
		stop := keepDoing(t, func() error { return l.Redeploy(l.VMs[0]) })
		for _, from := range []shell{l.shell, l.jumpbox(l.login()...)} {
			from.run(14, "verify -n --probe --timeout 3s").verdict("failed").evidence("api", "passed").evidence("tick", "failed")
			from.run(14, "verify --timeout 2s").verdict("unproven")
		}
		stop()
		if _, version := l.Records(late.AgentID); version == 0 {
			t.Error("the deploys did not bring the late VM up to date")
		}
		equal(t, "canaries left", l.canaries(), 0)
		l.run(0, "repair -n --restart").verdict("recovered")
	})
}

func TestAFailedProbeIsPutBack(t *testing.T) {
	onEach(t, fix.V270, fix.Founding, func(t *testing.T, l *lab) {
		l.StartDeadSyncDNS()
		acks := l.acks()
		out := l.run(14, "repair -n --timeout 1s").verdict("failed").evidence("probe", "failed").says("repair --restart")
		equal(t, "changed", out.Changed, "yes")
		equal(t, "acknowledgements", l.acks(), acks)
	})
}

func TestOneLaggingVMAmongManyIsNamedAndExplained(t *testing.T) {
	onEach(t, fix.V283, fix.Scenario{VMs: 40, Rows: fix.Healthy.Rows}, func(t *testing.T, l *lab) {
		deaf := l.VMs[17]
		l.SetUnresponsive(deaf.AgentID, true)
		l.sql("UPDATE agent_dns_versions SET dns_version = 6000 WHERE agent_id = ?", deaf.AgentID)
		equal(t, "lagging", strings.Join(l.run(10, "check").finds("lagging-agents:warning").Findings[0].Instances, " "), deaf.Name())

		for why, from := range map[string]shell{"did not answer sync-dns": l.shell, "reports an unresponsive agent": l.jumpbox(l.login()...)} {
			lagging := from.run(14, "verify -n --probe --timeout 3s").verdict("failed").Verification.Lagging
			equal(t, "stragglers", len(lagging), 1)
			contains(t, lagging[0].Instance+lagging[0].Why, deaf.Name(), why)
		}
		equal(t, "stragglers allowed", len(l.run(0, "verify --allow-lagging 1").verdict("recovered").Verification.Lagging), 1)

		watch := l.start("--json verify")
		l.awaitTick()
		l.sql("DELETE FROM vms WHERE agent_id = ?", deaf.AgentID)
		watch.finish(0).verdict("recovered")
	})
}

func TestAFailedDownloadIsQuoted(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{CloudBlobstore: true})
	must(t, os.Remove(l.Path("packages/s3cli/bin/s3cli")))
	must(t, os.Remove(l.Path(l.latestObject())))
	l.run(0, "verify -n --probe").evidence("blob", "skipped").says("no VM was seen to download it")
	l.addLateVM("errand")
	contains(t, l.run(14, "verify --timeout 3s").verdict("failed").Verification.Lagging[0].Why, "The agent failed: getting")
}

func TestEachKindOfTickEvidenceFromAJumpbox(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		away, untouched := l.jumpbox(), l.unchanged()
		// Were the verdict not known at once, these would take an hour.
		away.run(14, "verify --timeout 1h").verdict("unproven").evidence("api", "skipped").says("verify --probe")
		away.run(11, "verify --probe")
		away.run(0, "verify -n --probe --timeout 1h").verdict("recovered")
		untouched()

		// One VM with no agent id stops sync-dns from ever removing a canary.
		l.sql("INSERT INTO vms (instance_id, active) VALUES (?, false)", l.VMs[0].InstanceID)
		away.run(0, "verify -n --probe").says("caught up while no task or publish ran")
		equal(t, "canaries left", l.canaries(), 0)

		l.addLiveTask("update_deployment")
		away.start("--json verify -n --probe --timeout 2s").finish(14).evidence("tick", "unproven").says("no agent id")
	})
}

func TestOneProbeIsNoEvidenceForAnother(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.StartDeadSyncDNS()
		acks := l.acks()
		first := l.jumpbox().start("--json verify -n --probe --timeout 1h")
		l.awaitProbe()
		second := l.jumpbox().start("--json verify -n --probe --timeout 3s")
		eventually(t, "two canaries", func() bool { return l.canaries() == 2 })
		must(t, first.Process.Signal(syscall.SIGINT))
		first.finish(130)
		second.finish(14).verdict("failed")
		equal(t, "acknowledgements", l.acks(), acks)
	})
}

func TestVerifyWaitsOutAPublishUnderWay(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Healthy, standin.Options{})
	var watch *running
	must(t, l.InTask("update_deployment", "shop", func() error {
		return l.Publish(func() error {
			watch = l.start("--json verify")
			time.Sleep(3 * time.Second) // past the audit's own second look
			return nil
		})
	}))
	watch.finish(0).verdict("recovered").says("version 6043")
}

func TestARowThatBreaksDuringTheLookAtTheVMsIsSeen(t *testing.T) {
	l := withVMs(t)
	damage := sync.OnceFunc(func() { l.sql("INSERT INTO local_dns_blobs (id, version) VALUES (9000, 9000)") })
	l.StartDeadSyncDNS() // or it would crash on that row, and the log would tell
	l.fleet.BeforeTask.Store(new(func(string) { damage() }))
	l.run(10, "check --vms").says("blobless-row")
}

func TestACrashRestartsTheWatch(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.StartDeadSyncDNS()
	const tickThenCrash = `I, [T #7] []  INFO -- Director: Detected 0 instances with outdated dns versions. Current dns version is 6042
I, [T #7] []  INFO -- Director: Finished updating instances with latest dns versions. Elapsed time: 0.1
E, [T #7] [] ERROR -- Director: Shutting down bosh-director-sync-dns: Thread terminated
`
	log, err := os.OpenFile(l.Path(standin.LogFile), os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	defer log.Close()
	stop := keepDoing(t, func() error {
		_, err := log.WriteString(strings.ReplaceAll(tickThenCrash, "[T", "["+time.Now().Format("2006-01-02T15:04:05")))
		return err
	})
	l.run(14, "verify --timeout 3s").verdict("failed").evidence("process", "failed")
	stop()
	l.StartSyncDNS()
	l.run(0, "verify").verdict("recovered")
}

func TestALogLevelThatHidesTicksNeedsTheProbe(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{LogLevel: "warn"})
	if !l.run(10, "check").skips("sync-dns-down") {
		t.Error("a silent log passed for a healthy one")
	}
	l.addLateVM("errand")
	eventually(t, "the crash", func() bool { return l.Crashes.Load() > 0 })
	l.run(0, "repair -n").verdict("recovered")
}

func TestNothingPublishedIsUnprovenAndAStoppedProcessFails(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Empty, standin.Options{})
	l.run(14, "verify --timeout 1h").verdict("unproven").says("Nothing has been published")
	_, err := l.Deploy("shop", "web")
	must(t, err)
	l.StopSyncDNS()
	l.run(14, "verify --timeout 1h").verdict("failed").says("not monitored")
}

func TestAMissingBlobIsNoRecoveryWhateverIsRunning(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	must(t, os.Remove(l.Path(l.latestObject())))
	l.addLiveTask("scheduled_orphaned_vm_cleanup")
	l.run(14, "verify").verdict("failed")
	l.addLiveTask("scheduled_dns_blobs_cleanup")
	l.run(14, "verify --timeout 2s").verdict("unproven")
}

func TestTheProbeLeavesNoTransactionOpenAndOwnsUpIfItCannotBePutBack(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.StartDeadSyncDNS()
		proxy := newProxy(t, l)
		watch := proxy.shell().start("--json verify -n --probe")
		l.awaitProbe()
		proxy.reset(func(int, string) fate { return loseServer })
		equal(t, "changed", watch.finish(14).says("may not have been put back").Changed, "unknown")

		l.sql("UPDATE agent_dns_versions SET dns_version = 6042")
		proxy.reset(nil)
		proxy.shell().run(14, "verify -n --probe --timeout 1s")
		equal(t, "commits", strings.Count(strings.Join(proxy.messages(), ""), "COMMIT"), 0)
	})
}

func TestATickInTheLogDoesNotCoverForAProbeThatCannotBeWritten(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	reader, err := l.DB.NewUser("read-only-password", fix.Access{})
	must(t, err)
	url := l.DB.URLFor(reader, l.DB.Server.Address())
	l.run(1, "verify -n --probe --db-url", url).says("permission denied")
	l.run(0, "verify --db-url", url).verdict("recovered")
}
