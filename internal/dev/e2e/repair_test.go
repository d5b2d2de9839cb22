package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestTheFoundingCase(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	errand := l.addLateVM("errand")
	eventually(t, "the crash", func() bool { return l.Crashes.Load() > 0 })
	contains(t, readFile(t, l.Path(standin.LogFile)), "Thread terminated")

	untouched := l.unchanged()
	first := l.run(10, "check").says("undefined method `blobstore_id'").Findings[0]
	equal(t, "the first finding", fmt.Sprint(first.Check, " ", first.Severity, first.Rows), "null-version critical[5418]")
	contains(t, l.text(10, "repair --dry-run"), "before NULL NULL NULL after NULL 5418 NULL", "It will send row 6042")
	l.run(11, "repair").says("no terminal")
	l.run(14, "verify -n --probe").verdict("failed")
	untouched()
	if _, err := os.Stat(l.Path("store/bosh-dns-repair")); err == nil {
		t.Error("a journal was made before any write")
	}

	l.run(0, "repair -n").verdict("recovered")
	equal(t, "row 5418", l.blobless(), "5418 5418 NULL")
	_, version := l.Records(errand.AgentID)
	equal(t, "the errand's version", version, 6042)

	untouched = l.unchanged()
	equal(t, "changed", l.run(0, "repair -n").verdict("skipped").Changed, "no")
	untouched()
	equal(t, "journal entries", len(l.run(0, "history").History), 1)
}

func TestEveryScenarioIsRepairedAndUndone(t *testing.T) {
	// The blobless rows that a repair leaves, as "id version date", on v270 and on v283.
	left := map[string][2]string{
		"founding":         {"5418 5418 NULL", "5418 NULL NULL"},
		"middle":           {"6038 0 NULL", "6038 NULL NULL"},
		"newest":           {"6043 0 NULL", "6043 NULL NULL"},
		"alone":            {"", "6043 NULL NULL"},
		"several":          {"5418 5418 NULL\n6038 0 NULL\n6043 0 NULL", "5418 NULL NULL\n6038 NULL NULL\n6043 NULL NULL"},
		"edited-newest":    {"6043 0 NULL", "6043 0 NULL"},
		"edited-with-date": {"5418 5418 NULL", "5418 5418 NULL"},
		"edited-middle":    {"6038 0 NULL", "6038 0 NULL"},
	}
	onBothEngines(t, func(t *testing.T, server *fix.Server) {
		for i, release := range []fix.Release{fix.V270, fix.V283} {
			for _, scenario := range fix.Scenarios() {
				t.Run(string(release)+"/"+scenario.Name, func(t *testing.T) {
					t.Parallel()
					roundTrip(t, newLab(t, server, release, scenario, standin.Options{}), left[scenario.Name][i])
				})
			}
		}
	})
}

func roundTrip(t *testing.T, l *lab, wantBlobless string) {
	const sound = "SELECT * FROM local_dns_blobs WHERE id <= 6043 AND blob_id IS NOT NULL AND version IS NOT NULL AND created_at IS NOT NULL"
	planted := func() string { return l.dump("SELECT * FROM local_dns_blobs WHERE id <= 6043 ORDER BY id") }
	before, soundBefore := planted(), l.dump(sound)
	audit := l.complete([]int{0, 10}, "--json check")

	out := l.run(0, "repair -n --settle 100ms")
	acted := len(out.Plan.Changes)+len(out.Plan.Steps) > 0
	equal(t, "check foretold a repair", audit.Code == 10, acted)
	equal(t, "recovered", out.Verification.Verdict == "recovered", acted)
	equal(t, "blobless rows", l.blobless(), wantBlobless)
	for row := range strings.Lines(soundBefore) {
		contains(t, l.blobs(), strings.TrimSpace(row))
	}
	equal(t, "complete rows that are still damaged", l.number(
		"SELECT COUNT(*) FROM local_dns_blobs WHERE blob_id IS NOT NULL AND (version IS NULL OR version <> id OR created_at IS NULL)"), 0)
	l.run(0, "check")
	equal(t, "a second plan", len(l.run(0, "repair --dry-run").Plan.Changes), 0)

	if len(out.Plan.Changes) == 0 {
		l.run(11, "undo -n")
		return
	}
	l.with("TZ=Pacific/Chatham").run(0, "undo -n").says("This brings back a fault")
	equal(t, "the rows after undo", planted(), before)
}

func TestANewVMGetsItsRecordsAfterTheConsoleFixHasCrashedAPatchedDirector(t *testing.T) {
	onEach(t, fix.V283, fix.EditedNewest, func(t *testing.T, l *lab) {
		eventually(t, "the crash", func() bool { return l.Crashes.Load() > 0 })
		l.run(10, "check").finds("blobless-row:critical sync-dns-down:critical")
		vm := l.addLateVM("errand")
		l.run(0, "repair -n").verdict("recovered")
		_, version := l.Records(vm.AgentID)
		equal(t, "the new VM's version", version, 6042)
	})
}

func TestCleanupWorksAgainAfterARepair(t *testing.T) {
	onEach(t, fix.V283, fix.EditedWithDate, func(t *testing.T, l *lab) {
		if l.Cleanup(0, 0) == nil {
			t.Fatal("cleanup did not fail on the dated row")
		}
		must(t, l.ForcePublish())
		l.run(10, "check").finds("cleanup-blocked:warning backlog:warning blobless-row:info")
		l.run(0, "repair -n")
		must(t, l.ForcePublish())
		must(t, l.Cleanup(0, 100))
		l.run(0, "check").finds("blobless-row:info")
		must(t, l.Cleanup(0, 1))
	})
}

func TestAHealthyDirectorOfEachSchemaPassesEvenForAReadOnlyUser(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		for release, schema := range map[fix.Release]string{fix.V262: "v262", fix.V268: "v262", fix.V270: "v269", fix.V283: "v271.12"} {
			l := newLab(t, server, release, fix.Healthy, standin.Options{})
			out := l.run(0, "check").finds("")
			equal(t, "skipped checks", out.skipped(), needVMs())
			equal(t, "the director", out.Director.Version+" "+out.Director.Schema+" "+out.Director.UUID, string(release)+" "+schema+" "+l.DB.UUID)
			l.run(0, "verify -n --probe").verdict("recovered")

			reader, err := l.DB.NewUser("read/only@pa ss", fix.Access{})
			must(t, err)
			away := newShell(t).with("BOSH_DB_URL=" + l.DB.URLFor(reader, server.Address()))
			if out := away.run(0, "check").finds("").says("release is unknown"); !out.skips("sync-dns-down") || !out.skips("blob-unreadable") {
				t.Errorf("checks without evidence were not skipped: %v", out.Skipped)
			}
			away.run(1, "check --require sync-dns-down").says("required check sync-dns-down was skipped")
			away.run(0, "trace q-s0.web.default.shop.bosh")
			away.run(1, "verify -n --probe").says("docs/security.md")
		}
	})
}

func TestTheDocumentedGrantsAreEnough(t *testing.T) {
	onBothEngines(t, func(t *testing.T, server *fix.Server) {
		l := newLab(t, server, fix.V270, fix.Several, standin.Options{})
		grants := []string{"INSERT, UPDATE, DELETE ON local_dns_blobs", "INSERT, UPDATE, DELETE ON agent_dns_versions",
			"INSERT, UPDATE, DELETE ON local_dns_records"}
		if l.DB.Server.Engine == fix.Postgres {
			grants = append(grants, "SELECT, USAGE, UPDATE ON ALL SEQUENCES IN SCHEMA public")
		}
		for _, grant := range grants {
			contains(t, readFile(t, repoRoot+"/docs/security.md"), "GRANT "+grant)
		}
		as := func(grants ...string) string {
			user, err := l.DB.NewUser("limited-password", fix.Access{Grants: grants})
			must(t, err)
			return l.DB.URLFor(user, l.DB.Server.Address())
		}
		untouched := l.unchanged()
		equal(t, "changed", l.run(1, "repair -n --db-url", as()).says("docs/security.md").Changed, "no")
		untouched()

		l.sql("DELETE FROM vms WHERE agent_id = ?", l.VMs[0].AgentID)
		l.run(0, "repair -n --prune --settle 0s --remove-stale-records --min-version 50000 --accept-record-loss --db-url", as(grants...)).verdict("recovered")
		l.run(0, "undo -n --db-url", as(grants...))
	})
}

func TestFailOnAndIgnoreDecideTheExitCode(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.BlobWithoutDate, standin.Options{})
	l.run(10, "check").finds("null-created-at:warning")
	l.run(0, "check --fail-on critical").finds("null-created-at:warning")
	l.run(0, "check --ignore null-created-at --require sync-dns-down").finds("null-created-at:warning")
}

func TestAnAffectedReleaseIsAssumedWhenNoneIsKnown(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	l.jumpbox().run(10, "check").finds("null-version:critical").says("treated as an affected one")
	l.editConfig(`"version":"270.7.0"`, `"version":"270.8.0"`)
	l.run(0, "check").finds("null-version:info")
}
