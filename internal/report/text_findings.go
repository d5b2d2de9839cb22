package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const mostLines = 5

func (t *Text) findings(d *Document) {
	for _, finding := range d.Findings {
		title := t.paint(string(finding.Severity)) + "  " + finding.Check
		if slices.Contains(d.Ignored, finding.Check) {
			title += " (ignored)"
		}
		t.gap()
		t.line(title)
		t.paragraph("  ", finding.Summary+" "+finding.Impact)
		t.bullets(groupInstances(finding.Instances))
		// A repair is already doing what most findings advise, and the closing line gives the first one's advice.
		if d.Plan == nil && finding.Next != d.Next || d.Plan != nil && finding.Next != "Run `bosh-dns-repair repair`." && len(d.Plan.Records)+len(d.Plan.Steps) == 0 {
			t.paragraph("  ", finding.Next)
		}
	}
	if len(d.Skipped) == 0 {
		return
	}
	var rows [][]string
	for _, skip := range d.Skipped {
		rows = append(rows, []string{skip.Check, skip.Reason})
	}
	t.gap()
	t.table([]string{"Skipped", "Why"}, rows)
}

func (t *Text) bullets(items []string) {
	for _, item := range items[:min(len(items), mostLines)] {
		t.paragraph("  - ", item)
	}
	if more := len(items) - mostLines; more > 0 {
		t.line(fmt.Sprintf("  - and %d more; --json lists them all", more))
	}
}

// groupInstances names a few instances, and counts many by instance group.
func groupInstances(instances []string) (lines []string) {
	if len(instances) <= mostLines {
		return instances
	}
	groupOf := func(instance string) string { return instance[:max(0, strings.LastIndexByte(instance, '/'))] }
	for rest := slices.Sorted(slices.Values(instances)); len(rest) > 0; {
		size := 1
		for size < len(rest) && groupOf(rest[size]) == groupOf(rest[0]) {
			size++
		}
		lines = append(lines, words.Pick(size, rest[0], groupOf(rest[0])+": "+words.Count(size, "instance")))
		rest = rest[size:]
	}
	return lines
}
