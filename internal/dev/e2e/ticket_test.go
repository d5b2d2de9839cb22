package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestAReviewedChangeKeepsItsReasonFindingsAndEvidence(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	const reason = `CHG-7: "DNS" für $(shop)`
	plan := filepath.Join(t.TempDir(), "plan.json")
	l.with("SUDO_USER=alice").run(10, "repair --out "+plan+" --reason", reason)

	nowhere := newShell(t)
	contains(t, nowhere.text(0, "show", plan), "by alice as", reason, "critical null-version", "after NULL 5418 NULL", "repair --plan "+plan)
	nowhere.run(0, "show", plan).finds("null-version:critical")

	id := l.with("SUDO_USER=bob").run(0, "repair -n --borrow-login --plan", plan).JournalID
	var event struct{ Context struct{ Reason string } }
	must(t, json.Unmarshal([]byte(l.Events()[0]), &event))
	equal(t, "the event's reason", event.Context.Reason, reason)

	undo := l.run(0, "undo -n --reason", "wrong window").JournalID
	must(t, l.DB.Drop())
	contains(t, l.text(0, "show", id), "by bob as", reason, "critical null-version", "sync-dns completed a full sync cycle", "Verdict recovered", "Undone by "+undo)
	contains(t, l.text(0, "history"), "reason: wrong window")
	copied := tempFile(t, "for the ticket.json", readFile(t, l.Path("store/bosh-dns-repair/"+id+".json")))
	equal(t, "the entry in a copy", nowhere.run(0, "show", copied).History[0].ID, id)
	l.run(1, "show 20200101-000000-abcdef").says("has no entry", "history")
	nowhere.run(1, "show", tempFile(t, "other.json", "{}")).says("some other kind of file")
}

func TestFilesOfFormat1AreShown(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs(repoRoot)
	must(t, err)
	from := newShell(t)
	contains(t, from.text(0, "show", root+"/internal/repair/testdata/plan-v1.json"), "Row 5418")
	from.run(0, "show 20261225-100443-1a7507 --state-dir", root+"/internal/journal/testdata/v1").says(`"undone_by": "20261225-100444-c3bd25"`)
	// That release kept no findings, so their absence does not make the director a healthy one.
	entry := readFile(t, root+"/internal/journal/testdata/v1/20261225-100443-1a7507.json")
	recovered := tempFile(t, "entry.json", strings.Replace(entry, `"verdict": "failed"`, `"verdict": "recovered"`, 1))
	contains(t, from.text(0, "show", recovered), "Verdict recovered")
}

func TestExplainCoversEveryCheckOfTheManual(t *testing.T) {
	t.Parallel()
	from := newShell(t)
	pages := strings.Split(readFile(t, repoRoot+"/docs/checks.md"), "\n## ")[1:]
	equal(t, "checks", strings.Count(from.run(0, "explain").Stdout, `"check":`), len(pages))
	for _, page := range pages {
		parts := strings.Split(page, "\n\n")
		text := from.text(0, "explain", parts[0])
		contains(t, text, strings.Join(strings.Fields(parts[1]), " "), "Remedy:")
		equal(t, parts[0]+" in private words", privateWords.FindString(strings.ReplaceAll(text, "publish-owed", "")), "")
	}
	contains(t, from.text(1, "explain nul-version"), "Did you mean null-version?")
}

func TestSeveralSnapshotsGiveOneLineForEachDirectorWorstFirst(t *testing.T) {
	well := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	broken := newLab(t, postgres(t), fix.V270, fix.Healthy, standin.Options{})
	from := newShell(t)
	save := func(name string, by shell, code int) {
		must(t, os.WriteFile(filepath.Join(from.home, name), []byte(by.run(code, "snapshot").Stdout), 0o600))
	}
	save("well.json", well.shell, 0)
	must(t, broken.DB.AddTombstone())
	save("waiting.json", broken.jumpbox(), 0)
	broken.sql("INSERT INTO local_dns_blobs (id) VALUES (5418)")
	save("broken.json", broken.jumpbox(), 0)
	save("down.json", from.with("BOSH_DB_URL=postgres://nobody@127.0.0.1:1/bosh"), 1)
	const downName = "postgres://127.0.0.1:1/bosh"
	brokenName := "postgres://" + broken.DB.Server.Address() + "/" + broken.DB.Name
	today := time.Now().UTC().Format(time.DateOnly)
	nextYear := time.Now().UTC().Add(365 * 24 * time.Hour).Format("2006")

	contains(t, from.text(10, "check --snapshot well.json --snapshot broken.json --snapshot waiting.json"),
		brokenName+" critical "+today+" - 3 - stand-in ok "+today+" 283.1.6 3 "+nextYear,
		"From broken.json. Result: null-version, publish-owed. Skipped: disk-full,", "all checks on VMs",
		"director of 2 of these snapshots. Only broken.json counts", "1 of 2 directors needs attention", "check --snapshot broken.json")
	from.run(0, "check --fail-on critical --snapshot waiting.json well.json") // as the shell expands *.json
	from.run(1, "check --snapshot broken.json absent.json").says("no such file", "null-version")
	contains(t, from.text(1, "check --snapshot", os.DevNull), "the output of `bosh-dns-repair snapshot --ssh USER@DIRECTOR`.")

	contains(t, from.text(1, "check --prometheus m.prom --snapshot broken.json down.json waiting.json well.json"),
		downName+" unreachable "+today)
	samples := readMetrics(t, from.home+"/m.prom")
	for name, want := range map[string]float64{
		"up{" + downName + "}": 0, "up{" + brokenName + "}": 1, "up{stand-in}": 1, "exit_code{" + brokenName + "}": 10,
		"findings{null-version,critical," + brokenName + "}": 1, "findings{null-version,critical,stand-in}": 0,
	} {
		if got, found := samples[name]; !found || got != want {
			t.Errorf("%s is not %v in %v", name, want, samples)
		}
	}
}

func TestEveryDocumentSaysWhenAndByWhichVersion(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	version := strings.Fields(l.text(0, "--version"))
	for words, code := range map[string]int{"check": 0, "snapshot": 0, "history": 0, "explain": 0, "nonsense": 1} {
		var document struct {
			Version  string    `json:"tool_version"`
			Started  time.Time `json:"started_at"`
			Finished time.Time `json:"finished_at"`
		}
		before := time.Now()
		must(t, json.Unmarshal([]byte(l.run(code, words).Stdout), &document))
		equal(t, words+": the version", document.Version, version[len(version)-1])
		if document.Started.Before(before) || document.Finished.Before(document.Started) || time.Now().Before(document.Finished) {
			t.Errorf("%s ran from %s to %s, and was started at %s", words, document.Started, document.Finished, before)
		}
	}
}

func TestACronRunThatLeavesThePublishIsRecordedAsThat(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Newest, standin.Options{})
	log := l.text(14, "repair -n --no-publish --timestamps")
	contains(t, log, "Done: 1 row changed", "publish step is left to you")
	for line := range strings.Lines(log) {
		stamp, text, _ := strings.Cut(line, " ")
		if _, err := time.Parse(time.RFC3339, stamp); err != nil || strings.Contains(text, "Verdict") {
			t.Errorf("in the log: %q", line)
		}
	}
	equal(t, "the verdict", l.run(0, "history").History[0].Verdict, "step-left")
	contains(t, l.text(0, "history"), "row 6043, publish left to the operator;")
	contains(t, l.text(14, "repair -n --no-publish"), "The publish step is left to you. Nothing was changed.")

	metrics := filepath.Join(t.TempDir(), "dns.prom")
	l.run(10, "check --prometheus", metrics)
	equal(t, "repairs", readMetrics(t, metrics)["repairs{}"], 1)
}

func TestTheCommitIsReportedBeforeTheWatchEnds(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	l.StartDeadSyncDNS()
	repair := l.start("repair -n --timeout 1h")
	l.awaitProbe()
	must(t, repair.Process.Kill())
	contains(t, repair.finish(-1).Stdout, "Done: 1 row changed", "To put the rows back")
}

func TestOnlyWhatWasBrokenRecovers(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	contains(t, l.text(0, "verify"), "Verdict: healthy")
	contains(t, l.text(0, "repair -n --publish"), "Version 6043 is published", "Verdict: healthy")
	l.run(0, "verify").verdict("recovered") // scripts keep their value
	entry := l.run(0, "history").History[0]
	equal(t, "the verdict in the journal", entry.Verdict, "recovered")
	contains(t, l.text(0, "history"), "verdict healthy")
	contains(t, l.text(0, "show", entry.ID), "Verdict healthy")
	file := l.Path("store/bosh-dns-repair/" + entry.ID + ".json")
	piped := l.shell
	piped.wrapper = []string{"sh", "-c", `cat "$0" | "$@"`, file}
	contains(t, piped.text(0, "show /dev/stdin"), "Verdict healthy")
	contains(t, l.text(1, "show", tempFile(t, "cut.json", readFile(t, file)[:300])), "not a usable journal entry: it is cut short")
	l.addLateVM("unnamed")
	l.awaitTick()
	contains(t, l.text(0, "repair -n --publish"), "Verdict: delivering, with 1 warning", "A warning remains: missing-record", "bosh -d shop deploy")
	equal(t, "healthy verdicts in the history", strings.Count(l.text(0, "history"), "healthy"), 1)
}

func TestATypoGetsNoAssuranceAndLostTextIsAFailure(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	for _, typo := range []string{"repiar", "repair --dryrun", "repair --timeout 5", "repair --probe --no-probe"} {
		equal(t, typo+" reassures", strings.Contains(l.text(1, typo), "Nothing was changed"), false)
	}
	full := l.shell
	full.wrapper = []string{"sh", "-c", `exec "$0" "$@" >/dev/full`}
	for _, words := range []string{"check", "snapshot", "history", "--help"} {
		contains(t, full.text(1, words), "Cannot write the output")
	}
}
