package report

import (
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// expectPrinted compares with the text on one line. A phrase that starts with "!" must be absent.
func expectPrinted(t *testing.T, d *Document, phrases ...string) {
	t.Helper()
	var out strings.Builder
	(&Text{Page: Page{Out: &out}, Verbose: true}).Finish(d)
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, phrase := range phrases {
		if words, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, words) == absent {
			t.Errorf("want %q in:\n%s", phrase, &out)
		}
	}
}

func TestVerifySaysHealthyOnlyWhenNothingRemains(t *testing.T) {
	three := []string{"d/g/1", "d/g/2", "d/g/3"}
	for name, c := range map[string]struct {
		severity dnsblob.Severity
		look     verify.VMFacts
		phrases  []string
	}{
		"only info": {dnsblob.Info, verify.VMFacts{Judged: 3, Resolving: 3, Names: []string{"db"}},
			[]string{"Verdict: healthy", "db resolves on each", "!Next:"}},
		"a warning": {dnsblob.Warning, verify.VMFacts{Judged: 3},
			[]string{"!healthy", "Verdict: delivering, with 1 warning", "Next: Mend it."}},
		"VMs at fault": {dnsblob.Warning, verify.VMFacts{Judged: 3, AtFault: three},
			[]string{"!healthy", "sync-dns delivers. Still to fix: 1 warning and 3 VMs at fault."}},
		"skipped VMs": {dnsblob.Info, verify.VMFacts{Judged: 1, NoJobs: three, Windows: three[:1]},
			[]string{"!healthy", "1 of 1 VM checked", "3 VMs have no jobs, and were skipped. 1 Windows VM was skipped."}},
		"a name on some VMs": {dnsblob.Info, verify.VMFacts{Judged: 3, Resolving: 2, Names: []string{"db"}},
			[]string{"db resolves on 2 of them", "!on each"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := NewDocument()
			d.AddVerify(verify.Result{
				Verdict: proof.Recovered, Facts: verify.Facts{Look: c.look},
				Evidence: []verify.Evidence{{Rule: verify.RuleVMs, Status: proof.Passed, Reason: verify.VMsAnswer}},
				Audit:    dnsblob.Report{Findings: []dnsblob.Finding{{Severity: c.severity, Next: "Mend it."}}},
			})
			expectPrinted(t, d, c.phrases...)
		})
	}
}

func TestAnOldOrPartialSnapshotIsNeverJustOK(t *testing.T) {
	d := NewDocument()
	d.StartedAt = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	file := func(name string, age time.Duration, withoutDatabase bool) check.FileResult {
		return check.FileResult{File: name, Label: name, Result: check.Result{
			TakenAt: d.StartedAt.Add(-age), WithoutDatabase: withoutDatabase,
			Audit: dnsblob.Report{Skipped: []dnsblob.Skip{{Check: "disk-full"}}},
		}}
	}
	d.AddChecks([]check.FileResult{file("a", time.Hour, false), file("b", 730*24*time.Hour, false), file("c", 0, true)})
	expectPrinted(t, d, "a ok 2026-03-01", "b old 2024-03-01", "c partial 2026-03-01",
		"From b. Result: 730 days old. Skipped: disk-full.", "From c. Result: database not read.", "2 snapshots are old or partial")
}

func TestTasksThatCouldNotBeReadAreNoted(t *testing.T) {
	for phrase, tasks := range map[string][]dnsblob.Task{"tasks could not be read": nil, "!tasks could not": {}} {
		snapshot := &dnsblob.Snapshot{LiveTasks: tasks, VMs: &vmfacts.Look{WithoutDatabase: true}}
		d := NewDocument()
		d.AddCheck(snapshot, check.Judge(snapshot, check.Options{FailOn: dnsblob.Warning}))
		expectPrinted(t, d, phrase)
	}
}
