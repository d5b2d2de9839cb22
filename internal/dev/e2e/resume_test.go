package e2e

import (
	"os"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestAPublishMadeByHandIsNotResumedInTheMiddleOfADeploy(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Newest, standin.Options{})
	l.run(14, "repair -n --no-publish")
	must(t, l.ForcePublish())
	l.addLiveTask("update_deployment")
	must(t, l.DB.AddTombstone())
	equal(t, "changed", l.run(0, "repair -n").Changed, "no")
}

func TestARestartLeftToTheOperatorIsNotOwedForEver(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	l.jumpbox().run(14, "repair -n --restart").says("restart step is left to you")
	l.jumpbox().run(0, "repair -n").says("left a step to you", "verify --probe")
}

func TestAStepThatCanRunDoesSoBesideOneThatCannot(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.StopSyncDNS()
	must(t, l.DB.AddTombstone())
	l.run(14, "repair -n --no-publish --restart")
	l.run(10, "check").finds("publish-owed:warning")
}

func TestASavedPlanIsNotCalledAppliedBeforeItsPublish(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	must(t, l.DB.AddTombstone())
	plan := l.savePlan("")
	l.addLiveTask("update_deployment")
	l.run(12, "repair -n --plan", plan)
	l.sql("UPDATE tasks SET state = 'done'")
	l.run(0, "repair -n --plan", plan).verdict("recovered")
	l.run(0, "repair -n --plan", plan).says("already applied")
}

func TestAnInterruptedSavedPlanFinishesItsProof(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	l.StartDeadSyncDNS()
	plan := l.savePlan("")
	first := l.start("repair -n --plan", plan)
	l.awaitProbe()
	must(t, first.Process.Signal(os.Interrupt))
	first.finish(130)
	l.run(14, "repair -n --timeout 1s --plan", plan).verdict("failed")
}

func TestASecondUndoFinishesThePublish(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	gone := l.VMs[2]
	l.sql("DELETE FROM vms WHERE agent_id = ?", gone.AgentID)
	l.run(0, "repair -n --remove-stale-records")
	l.FailUploads.Store(true)
	l.run(14, "undo -n")
	l.FailUploads.Store(false)
	l.run(0, "undo -n")
	l.agentsHold(gone.UUID, true, gone)
	l.run(0, "undo -n").says("already undone")
}

func TestOurFailedPublishIsMadeSafeEvenWhenAnotherSucceeds(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Newest, standin.Options{})
	l.Midway(func() { l.FailUploads.Store(l.Publish(nil) == nil) })
	l.run(0, "repair -n --borrow-login").verdict("recovered").says("507")
	equal(t, "blobless rows", l.blobless(), "6043 0 NULL\n6044 0 NULL")
	l.run(0, "undo -n")
	equal(t, "blobless rows after undo", l.blobless(), "6043 NULL NULL\n6044 0 NULL")
}
