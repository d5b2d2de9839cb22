package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/diff"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// AddDiff enters the difference between two snapshots. The document's findings are the new ones.
func (d *Document) AddDiff(result diff.Result) {
	d.Meet(result.Director)
	d.Diff = &result
	d.Findings = result.Findings.New
	d.Skipped = result.Audit.Skipped
	d.Ignored = result.Ignored
	if result.Names == nil {
		d.Note("Names were not compared, because one snapshot has none.")
	}
	if result.Old.CheckedVMs != result.New.CheckedVMs {
		d.Warn("VMs were not compared, because the old snapshot was taken without --vms.")
	}
	summary, next := wordDiff(result)
	d.End(result.Ending(), summary, next)
}

func wordDiff(result diff.Result) (summary string, next advice.Advice) {
	var worse []string
	if findings := result.Worse(); len(findings) > 0 {
		worse = append(worse, words.Count(len(findings), "new finding"))
		next = firstStep(findings)
	}
	if result.VMs != nil && len(result.VMs.LostBoshDNS) > 0 {
		worse = append(worse, words.Count(len(result.VMs.LostBoshDNS), "VM")+" lost bosh-dns")
		next = next.Or(advice.Say("Check that the runtime config adds bosh-dns for those VMs' stemcell: ").
			Command("bosh configs --type runtime").Say("."))
	}
	if result.VMs != nil && len(result.VMs.LostNames()) > 0 {
		worse = append(worse, "no address for "+words.List(result.VMs.LostNames()))
		next = next.Or(advice.Run("bosh-dns-repair check --snapshot " + shellquote.Join(result.New.File)))
	}
	if len(worse) > 0 {
		return "Worse than before: " + words.List(worse) + ".", next
	}
	summary = "No new warning or critical finding."
	old := 0
	for _, finding := range result.Audit.Findings {
		if finding.Severity.AtLeast(dnsblob.Warning) && !slices.Contains(result.Ignored, finding.Check) {
			old++
		}
	}
	if old == 0 {
		return summary, noAdvice
	}
	return summary + " " + words.Count(old, "older one") + words.Pick(old, " remains.", " remain."),
		advice.Run("bosh-dns-repair check --snapshot " + shellquote.Join(result.New.File))
}

func (t *Text) diffSides(result *diff.Result) {
	describe := func(side diff.Side) string {
		return side.File + ", taken at " + side.TakenAt.UTC().Format(time.DateTime) + " UTC"
	}
	t.paragraph("Old       ", describe(result.Old))
	t.paragraph("New       ", describe(result.New))
}

// diff follows the new findings, which are printed as any others.
func (t *Text) diff(d *Document) {
	result := d.Diff
	if result == nil {
		return
	}
	t.oldFindings("Findings that are gone", result.Findings.Gone)
	t.oldFindings("Old findings that the new snapshot did not check", result.Findings.Unchecked)
	if names := result.Names; names != nil {
		t.names("added", names.Added)
		t.names("gone", names.Gone)
		t.names("moved", names.Moved)
		if len(names.Added)+len(names.Gone)+len(names.Moved) == 0 {
			t.gap()
			t.line("No name changed.")
		}
	}
	if result.VMs != nil {
		t.vmChanges(*result.VMs)
	}
}

func (t *Text) list(title string, items []string) {
	if len(items) > 0 {
		t.gap()
		t.paragraph("", title)
		t.bullets(items)
	}
}

func (t *Text) oldFindings(title string, findings []dnsblob.Finding) {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, finding.Check+" ("+string(finding.Severity)+"): "+finding.Summary)
	}
	t.list(title, lines)
}

func (t *Text) names(what string, names []diff.Name) {
	lines := make([]string, len(names))
	for i, name := range names[:min(len(names), mostLines)] {
		addresses := words.List(slices.Concat(name.Before, name.After))
		if len(name.Before) > 0 && len(name.After) > 0 {
			addresses = wordChange(name.Before, name.After)
		}
		lines[i] = name.Name + ": " + addresses
	}
	t.list(words.Count(len(names), "name")+" "+what, lines)
}

func wordChange(before, after []string) string {
	return "was " + cmp.Or(words.List(before), "none") + "; now " + cmp.Or(words.List(after), "none")
}

func (t *Text) vmChanges(vms diff.VMs) {
	for _, change := range vms.Changes {
		subject := change.Item
		switch change.About {
		case diff.BoshDNS:
			subject = "bosh-dns, " + change.Item
		case diff.CAs:
			subject = "CAs in " + change.Item
		case diff.Lookup:
		}
		t.list(subject+": "+wordChange(change.Before, change.After), groupInstances(change.Instances))
	}
	for _, trust := range vms.NewCAs {
		t.gap()
		t.paragraph("", wordTrust(trust))
		t.bullets(groupInstances(trust.Missing))
	}
	t.list("Checked only in the old snapshot (since deleted, left out or not reached)", groupInstances(vms.OnlyInOld))
	t.list("Checked only in the new snapshot", groupInstances(vms.OnlyInNew))
	if len(vms.Changes) == 0 {
		t.gap()
		t.line("No change on the " + words.Count(vms.Compared, "VM") + " that both snapshots checked.")
	}
}

func wordTrust(trust diff.Trust) string {
	ca := "the new CA " + trust.Key + " in " + trust.File
	if trust.Everywhere {
		return fmt.Sprintf("Every VM with bosh-dns (%d) trusts %s.", trust.TrustedBy, ca)
	}
	sentences := []string{words.Count(trust.TrustedBy, "VM") + words.Pick(trust.TrustedBy, " trusts ", " trust ") + ca + "."}
	if n := trust.NotChecked; n > 0 {
		sentences = append(sentences, words.Count(n, "VM")+words.Pick(n, " was", " were")+" not checked.")
	}
	if len(trust.Missing) > 0 {
		sentences = append(sentences, "These VMs do not trust it:")
	}
	return strings.Join(sentences, " ")
}
