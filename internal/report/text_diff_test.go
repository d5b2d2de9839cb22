package report

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/diff"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/watch"
)

func TestADiffClaimsOnlyWhatBothSnapshotsShow(t *testing.T) {
	vm := []string{"shop/web/0"}
	warning := []dnsblob.Finding{{Check: "backlog", Severity: dnsblob.Warning, Summary: "It failed."}}
	for name, c := range map[string]struct {
		result  diff.Result
		phrases []string
	}{
		"no change": {
			diff.Result{Names: &diff.Names{}, VMs: &diff.VMs{Compared: 2}},
			[]string{"No name changed", "No change on the 2 VMs", "No new warning", "!Next:"},
		},
		"an older finding": {
			diff.Result{Audit: dnsblob.Report{Findings: warning}, Findings: diff.Findings{Unchecked: warning}},
			[]string{"1 older one remains", "did not check - backlog (warning)", "!are gone", "Names were not compared"},
		},
		"a moved name": {
			diff.Result{Names: &diff.Names{Moved: []diff.Name{{Name: "db", Before: []string{"1"}, After: []string{"2"}}}}},
			[]string{"1 name moved - db: was 1; now 2", "!No name changed"},
		},
		"losses": {
			diff.Result{VMs: &diff.VMs{LostBoshDNS: vm, Changes: []diff.Change{
				{About: diff.Lookup, Item: "db", Before: []string{"1"}, Instances: vm},
			}}},
			[]string{"db: was 1; now none", "1 VM lost bosh-dns and no address for db", "!No change"},
		},
		"a CA on some VMs": {
			diff.Result{VMs: &diff.VMs{NewCAs: []diff.Trust{{TrustedBy: 1, NotChecked: 1, Missing: vm}}}},
			[]string{"1 VM was not checked. These VMs do not trust it: - shop/web/0", "!Every VM"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := NewDocument()
			d.AddDiff(c.result)
			expectPrinted(t, d, c.phrases...)
		})
	}
}

func TestTheWatchersLogClaimsNoChangeThatWasNotMade(t *testing.T) {
	finding := dnsblob.Finding{Check: "backlog", Severity: dnsblob.Info, Cause: "old"}
	for want, event := range map[string]watch.Event{
		"New: info backlog (old).":            {Finding: finding},
		"Gone: info backlog (old).":           {Finding: finding, Over: true},
		"Cannot check the director: refused.": {About: watch.Checking, Failure: errors.New("refused")},
		"Changed broken rows":                 {About: watch.Repairing, Result: watch.Result{JournalID: "a", Changed: "yes"}},
		"Tried to change broken rows": {
			About: watch.Repairing, Result: watch.Result{JournalID: "a", Changed: "unknown"}, Wait: time.Minute,
		},
	} {
		if got := WordEvent(event); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
