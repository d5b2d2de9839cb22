package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func (l *lab) savePlan(flags string, args ...string) string {
	l.t.Helper()
	path := filepath.Join(l.t.TempDir(), "plan.json")
	defer l.unchanged()()
	l.run(10, "repair "+flags, append(args, "--out", path)...)
	return path
}

func TestASavedPlanIsAppliedOnceAndOnlyWhereItFits(t *testing.T) {
	onEach(t, fix.V270, fix.Several, func(t *testing.T, l *lab) {
		plan := l.savePlan("")
		other := newLab(t, l.DB.Server, fix.V270, fix.Several, standin.Options{})
		untouched := other.unchanged()
		other.run(11, "repair -n --plan", plan).says("for another director")
		untouched()

		l.sql("UPDATE local_dns_blobs SET version = 7 WHERE id = 6038")
		untouched = l.unchanged()
		l.run(11, "repair -n --plan", plan).says("row 6038 changed after it was made")
		untouched()
		l.sql("UPDATE local_dns_blobs SET version = NULL WHERE id = 6038")

		must(t, l.ForcePublish())
		l.run(10, "repair --dry-run --plan", plan)
		l.run(0, "repair -n --plan", plan).verdict("recovered")
		equal(t, "blobless rows", l.blobless(), "5418 5418 NULL\n6038 0 NULL\n6043 0 NULL")
		defer l.unchanged()()
		l.run(0, "repair -n --plan", plan).says("already applied")
	})
}

func TestASavedPlanLeavesLaterDamageAlone(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	plan := l.savePlan("")
	l.sql("INSERT INTO local_dns_blobs (records_version) VALUES (0)")
	l.run(14, "repair -n --plan", plan).verdict("failed")
	equal(t, "blobless rows", l.blobless(), "5418 5418 NULL\n6043 NULL NULL")
}

func TestAnEditedPlanCanDoNothingThatTheToolWouldNot(t *testing.T) {
	onEach(t, fix.V270, fix.Middle, func(t *testing.T, l *lab) {
		plan := strings.Join(strings.Fields(readFile(t, l.savePlan(""))), " ")
		const after = `"after": { "id": 6038, "blob_id": null, "version": 0, "created_at": null, "records_version": 0, "aliases_version": 0 }`
		defer l.unchanged()()
		for name, edit := range map[string][2]string{
			"the console fix":     {`"version": 0,`, `"version": 6038,`},
			"a date":              {`"version": 0, "created_at": null`, `"version": 0, "created_at": "2020-01-01T00:00:00Z"`},
			"a borrowed blob":     {`"blob_id": null, "version": 0`, `"blob_id": 1, "version": 0`},
			"another table":       {`"table": "local_dns_blobs"`, `"table": "vms"`},
			"another row":         {`6038`, `6039`},
			"a delete":            {after, `"after": null`},
			"an unknown step":     {`"steps": []`, `"steps": [{"step": "shell", "command": "touch pwned"}]`},
			"a misspelt column":   {`"version": 0,`, `"versionn": 0,`},
			"a row it never saw":  {`"highest_row": 6042`, `"highest_row": 1`},
			"a live VM's record":  {`"changes": [`, `"changes": [{"table": "local_dns_records", "id": 1, "after": null, "before": ` + l.recordJSON(1) + `},`},
			"an inserted new row": {`"changes": [`, `"changes": [{"table": "local_dns_blobs", "id": 9, "before": null, "after": {"id": 9}},`},
		} {
			contains(t, plan, edit[0])
			out := l.run(11, "repair -n --settle 0s --plan", tempFile(t, "plan.json", strings.ReplaceAll(plan, edit[0], edit[1])))
			equal(t, name+" changed", out.Changed, "no")
		}
	})
}

func TestAStepAddedToAPlanRunsOnlyIfItIsNeeded(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Middle, standin.Options{})
	plan := strings.Replace(readFile(t, l.savePlan("")), `"steps": []`, `"steps": [{"step": "raise-counter", "above": 99999}, {"step": "publish"}]`, 1)
	equal(t, "steps", l.run(0, "repair -n --plan", tempFile(t, "plan.json", plan)).steps(), "")
	must(t, l.ForcePublish())
	equal(t, "the next version", l.number("SELECT MAX(version) FROM local_dns_blobs"), 6043)
}

func (l *lab) recordJSON(id int) string {
	vm := l.VMs[id-1]
	return `{"id": 1, "ip": "` + vm.IP + `", "az": "z1", "instance_group": "web", "network": "default", "deployment": "shop", ` +
		`"instance_id": 1, "agent_id": "` + vm.AgentID + `", "domain": "bosh"}`
}

func TestOutNeverReplacesAnotherKindOfFile(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	config := readFile(t, l.Path(standin.ConfigFile))
	l.run(1, "repair --out", l.Path(standin.ConfigFile)).says("is not a plan")
	equal(t, "director.yml", readFile(t, l.Path(standin.ConfigFile)), config)
	l.run(10, "repair --out", l.savePlan(""))
	l.run(1, "repair --out", "/no/such/folder/plan.json").says("Cannot write the plan")
}

func TestUndoHasTheSameGuards(t *testing.T) {
	onEach(t, fix.V270, fix.Middle, func(t *testing.T, l *lab) {
		l.run(11, "undo -n").says("has no repair")
		id := l.with("SUDO_USER=oncall").run(0, "repair -n --no-verify").verdict("skipped").JournalID
		contains(t, l.run(0, "history").History[0].User, "oncall as ")

		untouched := l.unchanged()
		l.run(11, "undo").says("no terminal")
		l.run(10, "undo --dry-run")
		l.run(11, "undo -n 20200101-000000-abcdef").says("no repair with that id")
		other := newLab(t, l.DB.Server, fix.V270, fix.Middle, standin.Options{})
		other.run(11, "undo -n "+id+" --state-dir", l.Path("store/bosh-dns-repair")).says("another director")
		untouched()

		l.sql("UPDATE local_dns_blobs SET version = 3 WHERE id = 6038")
		l.run(11, "undo -n").says("row 6038 changed after that repair")
		l.sql("UPDATE local_dns_blobs SET version = 0 WHERE id = 6038")

		undo := l.run(0, "undo -n "+id).verdict("skipped").JournalID
		equal(t, "undone_by", l.run(0, "history").History[0].UndoneBy, undo)
		l.run(0, "undo -n").says("already undone")
		l.run(11, "undo -n "+undo).says("itself an undo")
		equal(t, "the row", l.blobless(), "6038 NULL NULL")
	})
}

func TestUndoOfAPruneRestoresIdsAndMicroseconds(t *testing.T) {
	onEach(t, fix.V283, fix.EditedWithDate, func(t *testing.T, l *lab) {
		l.sql("UPDATE local_dns_blobs SET created_at = '2021-03-28 01:30:00.000123', records_version = 5, aliases_version = 6 WHERE id = 5418")
		before := l.blobs()
		l.jumpbox().with("TZ=Europe/London").run(0, "repair -n --prune --settle 0s")
		equal(t, "blobless rows", l.blobless(), "")
		l.jumpbox().with("TZ=America/St_Johns").run(0, "undo -n")
		equal(t, "the table", l.blobs(), before)
	})
}

func TestTheJournalFallsBackAndThenRefuses(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	// A file where the folder should be fails the write for root too, as a full disk does.
	must(t, l.Write("store/bosh-dns-repair", ""))
	must(t, l.Write("data/bosh-dns-repair", ""))
	untouched := l.unchanged()
	l.run(11, "repair -n").says("Cannot write the journal", "--state-dir")
	untouched()

	must(t, os.Remove(l.Path("data/bosh-dns-repair")))
	id := l.run(0, "repair -n").JournalID
	contains(t, readFile(t, l.Path("data/bosh-dns-repair/"+id+".json")), `"verdict": "recovered"`)
	must(t, os.Remove(l.Path("store/bosh-dns-repair")))
	l.run(0, "undo -n")
	equal(t, "entries from both folders", len(l.run(0, "history").History), 2)
}

func TestADamagedJournalEntryStopsUndoButNotARepair(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	away := l.jumpbox()
	away.run(0, "repair -n")
	must(t, os.WriteFile(filepath.Join(l.home, ".local/state/bosh-dns-repair/29990101-000000-abcdef.json"), []byte(`{"kind": "bosh-dns`), 0o600))
	equal(t, "readable entries", len(away.run(1, "history").says("cut short").History), 1)
	away.run(1, "undo -n").says("cut short")
	l.sql("UPDATE local_dns_blobs SET version = NULL WHERE id = 5418")
	away.run(0, "repair -n").verdict("recovered").says("cut short")
}
