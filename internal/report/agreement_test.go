package report_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cli"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testkit"
)

// These tests hold the text, the JSON and the metrics of one run to each other, whatever the wording.

const (
	sampleSnapshot = "testdata/snapshot-v1.json"
	samplePlan     = "../repair/testdata/plan-v1.json"
	sampleJournal  = "../journal/testdata/v1"
)

type rendered struct {
	t    *testing.T
	text string

	ExitCode        int `json:"exit_code"`
	Summary, Next   string
	Notes, Warnings []string
	Findings        []struct{ Check, Severity, Summary string }
	Skipped         []struct{ Check string }
	VMs             []struct{ Instance, Status string }
	Plan            struct{ Changes []struct{ ID int64 } }
	History         []struct{ ID, State string }
	Directors       []struct{ File, Status string }
	Trace           struct {
		Stages []struct{ Stage, Status string }
	}
}

// slips are what a wrong format or a missing value leaves in a sentence.
var slips = regexp.MustCompile(`%!|<nil>|0x[0-9a-f]{6}|\x00|\x1b|[a-z]\.\.( |$)`)

func flat(text string) string { return strings.Join(strings.Fields(text), " ") }

// render runs a command both ways, and demands that the text says what the JSON does.
func render(t *testing.T, args ...string) rendered {
	t.Helper()
	var text, document, ignored strings.Builder
	args = append(args, "--vcap-root", t.TempDir())
	code := cli.Run(t.Context(), "1.2.3", args, cli.Surroundings{Stdout: &text, Stderr: &text})
	cli.Run(t.Context(), "1.2.3", append(args, "--json"), cli.Surroundings{Stdout: &document, Stderr: &ignored})
	r := rendered{t: t, text: flat(text.String())}
	if err := json.Unmarshal([]byte(document.String()), &r); err != nil || r.ExitCode != code {
		t.Fatalf("%v exited %d: %v\n%s", args, code, err, &document)
	}
	if slip := slips.FindString(r.text); slip != "" {
		t.Errorf("%q is in:\n%s", slip, &text)
	}
	if code != 0 && r.Next == "" {
		t.Errorf("%v exited %d with no next step", args, code)
	}
	r.says(slices.Concat(r.Notes, r.Warnings, []string{r.Next})...)
	for _, finding := range r.Findings {
		if finding.Severity != "info" && len(r.Directors) == 0 {
			r.says(finding.Severity+" "+finding.Check, finding.Summary)
		}
	}
	return r
}

func (r rendered) says(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.text, flat(part)) {
			r.t.Errorf("%q is not in: %s", part, r.text)
		}
	}
}

func (r rendered) exits(code int) rendered {
	r.t.Helper()
	if r.ExitCode != code {
		r.t.Fatalf("it exited %d, want %d: %s", r.ExitCode, code, r.text)
	}
	return r
}

// snapshotWith returns a file that is the sample with those keys replaced.
func snapshotWith(t *testing.T, keys string) string {
	var file struct {
		Kind     string         `json:"kind"`
		Version  int            `json:"format_version"`
		Snapshot map[string]any `json:"snapshot"`
	}
	var replaced map[string]any
	for text, into := range map[string]any{string(testkit.Sample(t, sampleSnapshot)): &file, "{" + keys + "}": &replaced} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			t.Fatal(err)
		}
	}
	maps.Copy(file.Snapshot, replaced)
	text, _ := json.Marshal(file) // it came from JSON
	return testkit.Save(t, "snapshot.json", text)
}

func TestTheThresholdDecidesTheExitCodeAndHidesNoFinding(t *testing.T) {
	all := render(t, "check", "--snapshot", sampleSnapshot).exits(10)
	all.says("stand-in", "270.7.0", "snapshot")
	var found []string
	for _, finding := range all.Findings {
		found = append(found, finding.Check)
	}
	ignoring := render(t, "check", "--snapshot", sampleSnapshot, "--ignore", strings.Join(found, ",")).exits(0)
	if len(ignoring.Findings) != len(all.Findings) {
		t.Errorf("%d findings are listed, of %d", len(ignoring.Findings), len(all.Findings))
	}
	render(t, "check", "--snapshot", sampleSnapshot, "--require", all.Skipped[0].Check).exits(1).says(all.Skipped[0].Check)
}

func TestMetricsCountWhatTheDocumentLists(t *testing.T) {
	file := filepath.Join(t.TempDir(), "dns.prom")
	r := render(t, "check", "--snapshot", sampleSnapshot, "--prometheus", file).exits(10)
	metrics := rendered{t: t, text: flat(string(testkit.Sample(t, file))) + " "}
	const label = `director="stand-in"}`
	metrics.says("_up{"+label+" 1 ", "_exit_code{"+label+" 10 ", "_latest_version{"+label+" 6042 ")
	counts := map[string]int{}
	for _, finding := range r.Findings {
		counts[fmt.Sprintf("findings{check=%q,severity=%q,%s", finding.Check, finding.Severity, label)]++
	}
	for series, count := range counts {
		metrics.says(fmt.Sprint(series, " ", count))
	}
	for _, skip := range r.Skipped {
		metrics.says(fmt.Sprintf("check_skipped{check=%q,%s 1", skip.Check, label))
	}

	render(t, "check", "--prometheus", file).exits(1)
	if after := string(testkit.Sample(t, file)); !strings.Contains(after, "_up 0\n") || strings.Contains(after, "findings{") {
		t.Errorf("after a failure to look:\n%s", after)
	}
	render(t, "check", "--snapshot", sampleSnapshot, "--prometheus", file+"/none").exits(1).says("metrics")
}

func TestEachOfSeveralSnapshotsHasALineAndOneThatCannotBeReadIsAFailure(t *testing.T) {
	other := snapshotWith(t, `"director": {"name": "other", "uuid": "2", "version": "283.1.6", "engine": "mysql", "schema": "v269"}`)
	r := render(t, "check", "--snapshot", other, sampleSnapshot).exits(10)
	if len(r.Directors) != 2 {
		t.Fatalf("the directors are %+v", r.Directors)
	}
	for _, director := range r.Directors {
		r.says(director.File, director.Status)
	}
	render(t, "check", "--snapshot", sampleSnapshot, "absent.json").exits(1).says("absent.json")
}

func TestEveryVMThatIsNotHealthyIsInTheText(t *testing.T) {
	var vms []string
	for i, cause := range []string{"silent-agent", "silent-agent", "port-blocked", "host-key", "windows", "forbidden"} {
		vms = append(vms, fmt.Sprintf(`{"instance": "shop/group%d/id", "unseen": {"cause": %q, "detail": "it is so"}}`, i, cause))
	}
	file := filepath.Join(t.TempDir(), "dns.prom")
	r := render(t, "check", "--prometheus", file, "--snapshot", snapshotWith(t,
		`"vms": {"names": ["db.internal"], "left_out": 41, "swept": 37, "vms": [`+strings.Join(vms, ",")+`]}`)).exits(10)
	if len(r.VMs) != len(vms) || strings.Contains(r.text, "healthy") {
		t.Errorf("%+v: %s", r.VMs, r.text)
	}
	for _, vm := range r.VMs {
		r.says(vm.Instance + " " + vm.Status)
	}
	r.says("41 VMs", "37 temporary users")
}

func TestAPlanAndEachEntryShowEveryRow(t *testing.T) {
	entries, _ := filepath.Glob(sampleJournal + "/*.json")
	for _, file := range append(entries, samplePlan) {
		r := render(t, "show", file).exits(0)
		if len(r.Plan.Changes) == 0 {
			t.Errorf("%s shows no change", file)
		}
		for _, change := range r.Plan.Changes {
			r.says(fmt.Sprint(change.ID))
		}
	}
}

func TestHistoryListsEachEntryAndShowNamesItsUndo(t *testing.T) {
	r := render(t, "history", "--state-dir", sampleJournal).exits(0)
	if len(r.History) != 2 {
		t.Fatalf("the history is %+v", r.History)
	}
	for _, entry := range r.History {
		r.says(entry.ID)
		render(t, "show", entry.ID, "--state-dir", sampleJournal).exits(0).says(r.History[0].ID, r.History[1].ID)
	}
	render(t, "history", "--state-dir", t.TempDir()).exits(0)
	damaged := testkit.Save(t, "20260301-091500-5f3a9c.json", []byte("{"))
	render(t, "history", "--state-dir", filepath.Dir(damaged)).exits(1).says(filepath.Base(damaged))
}

func TestExplainSaysWhatEachCheckFinds(t *testing.T) {
	r := render(t, "explain").exits(0)
	for _, check := range dnsblob.Checks() {
		r.says(check.ID, check.Finds)
	}
}

func TestATraceShowsItsAnswerOrThatThereIsNone(t *testing.T) {
	records := testkit.Save(t, "records.json", []byte(`{"version": 7,
		"record_keys": ["id", "instance_group", "network", "deployment", "ip", "domain"],
		"record_infos": [["a", "web", "default", "shop", "10.0.0.9", "bosh"]]}`))
	render(t, "trace", "q-s0.web.default.shop.bosh", "--records", records).exits(0).says("10.0.0.9")
	render(t, "trace", "q-s0.wbe.default.shop.bosh", "--records", records).exits(10).says("q-s0.web.default.shop.bosh")
}

func TestOnlyACommandThatCanWriteSaysThatItDidNot(t *testing.T) {
	for command, assures := range map[string]bool{"repair": true, "undo": true, "verify": true, "check": false, "repair --typo": false} {
		r := render(t, strings.Fields(command)...).exits(1)
		if strings.Contains(r.text, "Nothing was changed") != assures {
			t.Errorf("%s: %s", command, r.text)
		}
	}
}
