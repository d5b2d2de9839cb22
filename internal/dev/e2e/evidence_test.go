package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// loseRecords takes two running VMs out of the tables, while the blob still serves them.
func (l *lab) loseRecords() {
	l.sql("DELETE FROM local_dns_records WHERE instance_id IN (?, ?)", l.VMs[0].InstanceID, l.VMs[1].InstanceID)
}

func TestNoPublishTakesARunningVMsNameUnasked(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.loseRecords()
		must(t, l.DB.AddTombstone())
		untouched := l.unchanged()
		// From a jumpbox the blob is unread, and the command that publishes is not offered either.
		for _, from := range []shell{l.shell, l.jumpbox()} {
			out := from.run(11, "repair -n").says("bosh deploy", "--accept-record-loss")
			equal(t, "names at risk", len(out.Plan.NamesAtRisk), 2)
			contains(t, strings.Join(out.Plan.NamesAtRisk, " "), l.VMs[0].UUID, l.VMs[1].UUID)
		}
		contains(t, l.text(11, "repair -n --publish"), "Deployment shop: 2 names")
		l.run(11, "repair -n --plan", l.savePlan(""))
		untouched()
		l.sql(`UPDATE instances SET "ignore" = true WHERE id = ?`, l.VMs[1].InstanceID)
		contains(t, l.run(11, "repair -n").Next, "`bosh -d shop unignore web/"+l.VMs[1].UUID+"`")

		l.sql("UPDATE local_dns_blobs SET created_at = NULL WHERE id = 6040")
		out := l.run(14, "repair -n").says("nothing was published", l.VMs[0].UUID)
		equal(t, "changed and steps", out.Changed+out.steps(), "yes")
		equal(t, "rows with no date", l.number("SELECT COUNT(*) FROM local_dns_blobs WHERE created_at IS NULL"), 0)
		l.agentsHold(l.VMs[0].UUID, true)

		l.run(0, "repair -n --accept-record-loss").verdict("recovered")
		l.agentsHold(l.VMs[0].UUID, false)
	})
}

func TestNamesLostAfterThePreviewStopThePublish(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	proxy := newProxy(t, l)
	reached, resume := proxy.hold("pg_advisory")
	repair := l.start("--json repair -n --publish --db-url", proxy.url())
	<-reached
	l.loseRecords()
	resume()
	equal(t, "changed", repair.finish(11).says(l.VMs[0].UUID).Changed, "no")
	l.agentsHold(l.VMs[0].UUID, true)
}

func TestAnUndoThatPublishesHasTheSameGuard(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	gone := l.VMs[2]
	l.sql("DELETE FROM vms WHERE agent_id = ?", gone.AgentID)
	l.run(0, "repair -n --remove-stale-records")
	l.loseRecords()
	l.run(14, "undo -n").says("nothing was published")
	l.run(11, "undo -n")
	l.agentsHold(l.VMs[0].UUID, true, gone)
	l.run(0, "undo -n --accept-record-loss")
	l.agentsHold(gone.UUID, true, gone)
}

func TestAnInterruptedRestartIsNotResumedOnAStoppedDirector(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.StopSyncDNS()
		monit := readFile(t, l.Path(standin.MonitFile))
		must(t, l.Write(standin.MonitFile, strings.Replace(monit, "\n", "\n[ \"$1\" != restart ] || { touch "+l.Path("asked")+"; exec sleep 60; }\n", 1)))
		first := l.start("--json repair -n --restart")
		eventually(t, "the restart", func() bool { _, err := os.Stat(l.Path("asked")); return err == nil })
		must(t, first.Process.Signal(os.Interrupt))
		first.finish(130, 14) // 14 if monit's own deadline came first
		must(t, l.Write(standin.MonitFile, monit))

		equal(t, "steps without --restart", l.run(14, "repair -n --no-publish --timeout 1s").steps(), "")
		l.StopAllJobs()
		must(t, l.DB.AddTombstone())
		for _, flags := range []string{"--no-publish", "--restart"} {
			out := l.run(14, "repair -n "+flags).says("The director is stopped")
			equal(t, "changed and steps", out.Changed+out.steps(), "no")
		}
		equal(t, "the state", l.run(10, "check").SyncDNS, "stopped")
	})
}

func TestAStepSeenDoneIsClearedAndOneNoLongerNeededIsNotRun(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	object := l.latestObject()
	blob := readFile(t, l.Path(object))
	must(t, os.Remove(l.Path(object)))
	l.sql("UPDATE local_dns_blobs SET created_at = NULL WHERE id = 6040")
	l.run(14, "repair -n --no-publish")
	must(t, l.Write(object, blob))
	equal(t, "changed, with the blob put back", l.run(0, "repair -n").Changed, "no")

	contains(t, l.run(0, "history").Stdout, `"steps_left": [ {`)
	must(t, l.ForcePublish())
	l.run(0, "repair -n")
	contains(t, l.run(0, "history").Stdout, `"steps_left": []`)
}

func TestUndoNeverSkipsTheLastRepair(t *testing.T) {
	onEach(t, fix.V270, fix.EditedWithDate, func(t *testing.T, l *lab) {
		rowRepair := l.run(0, "repair -n").JournalID
		rollbackFix := l.run(0, "repair -n --min-version 7000 --accept-record-loss").JournalID
		untouched := l.unchanged()
		l.run(11, "undo -n").says(rollbackFix, "has nothing to undo", "only by its id")
		// With no terminal it refuses at the question, having named the repair.
		contains(t, l.text(11, "undo", rowRepair), "Undo of repair "+rowRepair)
		untouched()
		l.run(0, "undo -n", rowRepair)
	})
}

func TestARepairPublishesBesideATaskThatOnlyLooks(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		must(t, l.DB.AddTombstone())
		l.addLiveTask("vms")
		out := l.run(0, "repair -n").finds("publish-owed:warning").verdict("recovered")
		equal(t, "the steps", out.steps(), "publish")
	})
}

func TestAProbeIsNobodysFinding(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.StartDeadSyncDNS()
		failed := l.jumpbox().run(14, "verify -n --probe --timeout 1s").finds("")
		equal(t, "lagging VMs", len(failed.Verification.Lagging), 0)

		l.jumpbox().start("verify -n --probe --timeout 1h")
		l.awaitProbe()
		metrics := filepath.Join(t.TempDir(), "dns.prom")
		l.jumpbox().run(0, "check --prometheus", metrics).finds("")
		equal(t, "lagging VMs in the metrics", readMetrics(t, metrics)["lagging_vms{}"], 0)
		l.jumpbox().run(0, "trace", webGroup)
		equal(t, "VMs that another watch waits for", len(l.jumpbox().run(14, "verify").Verification.Lagging), 0)
	})
}

func TestTheBlobIsReadAgainBeforeTheVerdict(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		object := l.latestObject()
		blob := readFile(t, l.Path(object))
		l.StartDeadSyncDNS()
		watch := l.start("--json verify -n --probe")
		l.awaitProbe()
		must(t, os.Remove(l.Path(object)))
		must(t, l.TickOnce())
		keepDoing(t, l.TickOnce)
		watch.finish(14).verdict("failed").finds("blob-unreadable:critical")

		// A running cleanup keeps the watch going, so there is time to put the blob back.
		l.addLiveTask("scheduled_dns_blobs_cleanup")
		proxy := newProxy(t, l)
		watch = l.start("--json verify --db-url", proxy.url())
		proxy.await("agent_id IS NULL", 2)
		must(t, l.Write(object, blob))
		watch.finish(0).verdict("recovered").evidence("blob", "passed")
	})
}

func TestAFlagBeatsItsVariable(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	unasked := l.with("BOSH_NON_INTERACTIVE=true")
	untouched := l.unchanged()
	unasked.run(11, "repair --non-interactive=false").says("no terminal")
	unasked.run(11, "verify --probe -n=false")
	untouched()
	contains(t, l.with("NO_COLOR=1").onTerminal(10, "check --no-color=false", ""), "\x1b[31mcritical")
	unasked.run(0, "repair")
}

func TestAStepThatCouldNotStartChangedNothing(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		must(t, os.Chmod(l.Path("jobs/director/bin/trigger-one-time-sync-dns"), 0o640))
		out := l.run(14, "repair -n --publish --borrow-login").says("permission denied")
		equal(t, "changed by a script that may not be run", out.Changed, "no")
		equal(t, "advice about the blobstore", strings.Contains(out.Next, "blobstore"), false)

		l.StopSyncDNS()
		monit := readFile(t, l.Path(standin.MonitFile))
		for cause, script := range map[string]string{
			"Cannot open the control file": "#!/bin/sh\necho Cannot open the control file; exit 1\n",
			"Action refused":               strings.Replace(monit, "\n", "\n[ \"$1\" != restart ] || { echo Action refused; exit 1; }\n", 1),
		} {
			must(t, l.Write(standin.MonitFile, script))
			equal(t, "changed when monit says: "+cause, l.run(14, "repair -n --restart --borrow-login").says(cause).Changed, "no")
		}
		equal(t, "events", len(l.Events()), 0)
	})
}

func TestTheNextLineWorksWhenPasted(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	must(t, l.ForcePublish())
	l.restore()
	fresh, err := l.Deploy("shop", "db")
	must(t, err)
	l.VMs = append(l.VMs, fresh) // a publish after a restore needs the file of every running VM
	held := tempFile(t, "it's $(the) records.json", readFile(t, l.sshOutput()))
	paste := func(code int, next string, environment ...string) string {
		sh := l.with("PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")).with(environment...)
		sh.wrapper = []string{"sh", "-c", strings.Split(next, "`")[1] + " -n --verbose"}
		return sh.text(code, "")
	}

	next := l.run(10, "check --db-url "+l.DB.URL()+" --records", held).finds("version-rollback:critical vm-records:critical").Next
	contains(t, next, "First set BOSH_DB_URL")
	contains(t, paste(0, next, "BOSH_DB_URL="+l.DB.URL()), "Verdict: recovered", "the VMs were not checked again")
	l.agentsHold(fresh.UUID, true)

	must(t, l.DB.AddTombstone())
	contains(t, l.with("SUDO_USER=alice").run(10, "check").Next, "`sudo bosh-dns-repair repair --vcap-root "+l.Root+"`")
	paste(0, l.run(10, "repair --out", filepath.Join(t.TempDir(), "my plan.json")).Next)
}

func TestAdviceFromASnapshotKeepsTheEvidenceThatItWasTakenWith(t *testing.T) {
	l := withVMs(t)
	l.makeOddOld()
	old := sshResults(t, sshRow{Instance: "web/" + l.VMs[1].UUID, Stdout: l.oldRecords, ExitCode: "0"})
	for given, advised := range map[string]string{
		"--vms --name " + masterName: "--vms --name " + masterName, "--records " + old: "--records FILE",
	} {
		saved := tempFile(t, "snapshot.json", l.run(0, "snapshot "+given).Stdout)
		contains(t, newShell(t).run(10, "check --snapshot", saved).Next, "`bosh-dns-repair repair --ssh USER@DIRECTOR "+advised+"`")
	}
}

func TestTheCounterIsNotRaisedOnceThePublishWouldBeRefused(t *testing.T) {
	t.Parallel()
	for code, meanwhile := range map[int]func(*lab){11: (*lab).loseRecords, 14: (*lab).StopAllJobs} {
		l := newLab(t, postgres(t), fix.V283, fix.Healthy, standin.Options{})
		must(t, l.ForcePublish())
		held := l.sshOutput()
		l.restore()
		proxy := newProxy(t, l)
		reached, resume := proxy.hold("pg_advisory")
		repair := l.start("--json repair -n --db-url "+proxy.url()+" --records", held)
		<-reached
		meanwhile(l)
		resume()
		equal(t, "changed", repair.finish(code).Changed, "no")
		equal(t, "the next id", l.number("SELECT nextval(pg_get_serial_sequence('local_dns_blobs', 'id'))"), 6043)
	}
}

func TestASavedResendIsForItsOwnVMsAndOnlyOnce(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	held := l.sshOutput()
	oneIsOld := strings.Replace(readFile(t, held), `\"version\":6042`, `\"version\":6041`, 1)
	first, second := l.savePlan("--records", tempFile(t, "a.json", oneIsOld)), l.savePlan("--records", tempFile(t, "b.json", oneIsOld))
	l.run(0, "repair -n --plan", first).verdict("recovered").says("1 VM marked out of date")
	l.run(0, "repair -n --plan", first).finds("").says("already applied")
	must(t, l.ForcePublish())
	l.run(0, "repair -n --plan", second).finds("").says("already applied")
}

func TestVMsThatCannotBeAskedAreNoSuccess(t *testing.T) {
	l := withVMs(t)
	for _, machine := range l.machines {
		machine.BlockSSH()
	}
	l.run(14, "repair -n --vms --name "+masterName).says("Not fixed (vm-unreachable)")
	l.run(14, "verify --vms --name "+masterName).verdict("unproven")
	l.run(10, "trace --vms "+webGroup).says("No VM could be checked")
}
