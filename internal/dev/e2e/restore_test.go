package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// restore puts the database back to how Plant left it, as restoring a backup would. The agents keep what they hold.
func (l *lab) restore() {
	l.StopSyncDNS()
	l.sql("DELETE FROM local_dns_blobs WHERE version > 6042")
	l.sql("DELETE FROM local_dns_records WHERE instance_id > 3 OR instance_id IS NULL AND id <> 6042")
	l.sql("DELETE FROM vms WHERE instance_id > 3")
	l.sql("DELETE FROM instances WHERE id > 3")
	l.sql("UPDATE agent_dns_versions SET dns_version = 6042")
	must(l.t, l.DB.SetNextID("local_dns_blobs", 6043))
	must(l.t, l.DB.SetNextID("local_dns_records", 6043))
	l.StartSyncDNS()
	l.awaitTick()
}

// sshOutput is what `bosh ssh --results --json` prints, with one more VM that failed.
func (l *lab) sshOutput() string {
	rows := []map[string]string{{"instance": "web/unreachable", "stdout": "", "stderr": "ssh: connect to host: timed out", "exit_code": "255"}}
	for _, vm := range l.VMs {
		records, _ := l.Records(vm.AgentID)
		rows = append(rows, map[string]string{"instance": vm.Group + "/" + vm.UUID, "stdout": records + "\r\n", "exit_code": "0"})
	}
	text, err := json.Marshal(map[string]any{"Tables": []any{map[string]any{"Rows": rows}}})
	must(l.t, err)
	return tempFile(l.t, "ssh.json", text)
}

func TestARestoreIsInvisibleWithoutRecordsAndCuredWithThem(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		for _, release := range []fix.Release{fix.V268, fix.V270, fix.V283} {
			l := newLab(t, server, release, fix.Healthy, standin.Options{})
			lost := l.deployThenRestore()
			fresh, err := l.Deploy("shop", "db")
			must(t, err)
			l.agentsHold(fresh.UUID, false)
			l.run(0, "check").finds("")

			held := l.sshOutput()
			l.run(10, "check --records", held).finds("version-rollback:critical").says("web/unreachable")
			untouched := l.unchanged()
			contains(t, strings.Join(l.run(11, "repair -n --records", held).Plan.NamesAtRisk, " "), lost.UUID+".since-backup.default.shop.bosh")
			l.run(11, "repair -n --min-version 9000").says("--accept-record-loss")
			l.run(11, "repair -n --accept-record-loss --min-version 9223372036854775807").says("highest that")
			plan := l.savePlan("--accept-record-loss --records", held)
			l.run(11, "repair -n --plan", plan)
			untouched()

			equal(t, "steps", l.run(0, "repair -n --accept-record-loss --plan", plan).verdict("recovered").steps(), "raise-counter publish")
			l.agentsHold(fresh.UUID, true)
			l.agentsHold(lost.UUID, false)
			l.run(0, "check --records", l.sshOutput()).finds("")
			l.run(0, "repair -n --accept-record-loss --plan", plan).says("already applied")
			equal(t, "steps for a lower version", l.run(0, "repair -n --accept-record-loss --min-version 100").steps(), "")
		}
	})
}

func TestAcknowledgementsAheadOfTheCounterAreARollback(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.sql("UPDATE agent_dns_versions SET dns_version = 90000")
		l.run(10, "check").finds("version-rollback:critical")
		l.run(14, "repair -n").says("--records")
		l.run(0, "repair -n --accept-record-loss --min-version 1").verdict("recovered")
		l.agentsHold(`"version":91001`, true)
	})
}

// deployThenRestore returns the last VM whose name the restore loses.
func (l *lab) deployThenRestore() (lost fix.VM) {
	for range 5 {
		var err error
		lost, err = l.Deploy("shop", "since_backup")
		must(l.t, err)
	}
	l.restore()
	return lost
}

func TestACureFromALaggingVMsFileNeedsConsentAndStillReachesTheOthers(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	must(t, l.ForcePublish())
	lagging := l.recordsFile(l.VMs[0])
	lost := l.deployThenRestore()
	l.run(11, "repair -n --records", lagging).says("3 running VMs was not seen", l.VMs[2].Name(), "add --vms")
	l.agentsHold(lost.UUID, true)
	l.run(0, "repair -n --accept-record-loss --records", lagging).verdict("recovered")
	l.agentsHold(lost.UUID, false)
}

func TestARunningTaskDoesNotTurnAnUncuredRollbackIntoARecovery(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.deployThenRestore()
	l.jumpbox().run(14, "repair -n --accept-record-loss --records", l.sshOutput())
	l.addLiveTask("update_deployment")
	l.run(14, "verify --timeout 2s --records", l.sshOutput()).verdict("unproven")
}

func TestAnInterruptedCureIsResumedOnlyIfItsRiskIsAcceptedAgain(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	lost, proxy := l.deployThenRestore(), newProxy(t, l)
	reached, _ := proxy.hold("SELECT MAX(nextval")
	cure := l.start("--json repair -n --accept-record-loss --db-url "+proxy.url()+" --records", l.sshOutput())
	<-reached
	must(t, cure.Process.Signal(os.Interrupt))
	cure.finish(130)
	proxy.dropAll()

	l.run(11, "repair -n").says("--accept-record-loss")
	l.sql("UPDATE local_dns_blobs SET created_at = NULL WHERE id = 6040")
	equal(t, "steps beside an unrelated fix", l.run(14, "repair -n").says("nothing was published").steps(), "")
	contains(t, l.text(0, "history"), "row 6040, publish stopped for safety")
	l.agentsHold(lost.UUID, true)
	l.run(0, "repair -n --accept-record-loss").verdict("recovered").says(lost.UUID)
	l.agentsHold(lost.UUID, false)
}

func TestUndoAfterARestoreDoesNotBreakTheNextDeploy(t *testing.T) {
	onEach(t, fix.V283, fix.Newest, func(t *testing.T, l *lab) {
		l.run(0, "repair -n --prune --settle 0s")
		l.restore()
		l.run(map[fix.Engine]int{fix.Postgres: 11}[l.DB.Server.Engine], "undo -n")
		_, err := l.Deploy("shop", "db")
		must(t, err)
	})
}

func TestAVersionIssuedTwiceIsFoundAndCured(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		must(t, l.ForcePublish())
		l.restore()
		fresh, err := l.Deploy("shop", "db")
		must(t, err)
		held := l.sshOutput()
		l.run(10, "check --records", held).finds("version-rollback:critical vm-records:critical").says("issued twice")
		l.run(11, "repair -n --records", held).says("1 running VM was not seen", fresh.Name())
		cured := l.run(0, "repair -n --records "+held+" --records", sshResults(t, l.rowOf(fresh)))
		equal(t, "steps", cured.verdict("recovered").steps(), "publish")
		l.agentsHold(fresh.UUID, true)
	})
}

func TestTheProofThatIsAdvisedAfterARestoreNeedsThePublish(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.deployThenRestore()
	const proof = "verify --probe --min-version 6047"
	l.jumpbox().run(14, "repair -n --accept-record-loss --records", l.sshOutput()).says(proof)
	l.jumpbox().run(14, proof+" -n").verdict("failed")
	must(t, l.ForcePublish())
	l.jumpbox().run(0, proof+" -n").verdict("recovered")
}
