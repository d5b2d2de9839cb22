package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const mostLines = 5

// isRepairedRow is true of the harmless row that a repair leaves. Only --json lists it, lest it pass for a new fault.
func isRepairedRow(finding dnsblob.Finding) bool {
	return finding.Severity == dnsblob.Info && check.TraitsOf(finding).QuietInfo
}

// needsOwnAdvice keeps one next step on a screen. A plan or the closing line may be the finding's advice already, and a
// command that only looks further is no rival to a repair.
func (d *Document) needsOwnAdvice(finding dnsblob.Finding) bool {
	isPlanned := d.Plan != nil && d.Plan.HasWork()
	waitsForRepair := len(finding.Commands) == 1 && isOwn(finding.Commands[0], "verify") &&
		slices.ContainsFunc(d.Next.Commands, func(command string) bool { return isOwn(command, "repair") })
	return !isPlanned && !waitsForRepair && finding.Next != d.Next.Text
}

func (t *Text) findings(d *Document) {
	for _, finding := range d.Findings {
		if isRepairedRow(finding) {
			continue
		}
		title := t.paint(toneOfSeverity(finding.Severity), string(finding.Severity)) + "  " + finding.Check
		if slices.Contains(d.Ignored, finding.Check) {
			title += " (ignored)"
		}
		t.gap()
		t.line(title)
		t.paragraph("  ", finding.Summary)
		t.bullets(groupInstances(finding.Instances))
		for _, line := range finding.Timeline {
			t.line("  " + Escape(line))
		}
		if finding.Why != "" {
			t.paragraph("  Why:    ", finding.Why)
		}
		t.paragraph("  Impact: ", finding.Impact)
		if d.needsOwnAdvice(finding) {
			t.paragraph("  Fix:    ", d.Advice.apply(check.Next(finding)).Text)
		}
	}
	if d.undoing == nil {
		t.skipped(d.Skipped)
	}
}

func (t *Text) bullets(items []string) {
	for _, item := range items[:min(len(items), mostLines)] {
		t.paragraph("  - ", item)
	}
	if more := len(items) - mostLines; more > 0 {
		t.line(fmt.Sprintf("  - and %d more like these; --json lists them all", more))
	}
}

// groupInstances names a few instances. It counts many by instance group, or by deployment if the groups are many too.
func groupInstances(instances []string) []string {
	if len(instances) <= mostLines {
		return instances
	}
	if lines := countBy(instances, strings.LastIndexByte); len(lines) <= mostLines {
		return lines
	}
	return countBy(instances, strings.IndexByte)
}

// countBy groups names by what precedes a slash, largest group first.
func countBy(instances []string, findSlash func(string, byte) int) (lines []string) {
	groupOf := func(instance string) string { return instance[:max(0, findSlash(instance, '/'))] }
	var groups [][]string
	for _, instance := range slices.Sorted(slices.Values(instances)) {
		if last := len(groups) - 1; last >= 0 && groupOf(groups[last][0]) == groupOf(instance) {
			groups[last] = append(groups[last], instance)
		} else {
			groups = append(groups, []string{instance})
		}
	}
	slices.SortStableFunc(groups, func(a, b []string) int { return len(b) - len(a) })
	for _, group := range groups {
		lines = append(lines, words.Pick(len(group), group[0],
			groupOf(group[0])+": "+words.Count(len(group), "instance")))
	}
	return lines
}
