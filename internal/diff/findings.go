package diff

import (
	"regexp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
)

// Findings are those that differ.
type Findings struct {
	// New includes a finding that has become worse, or has spread to more rows or instances.
	New  []dnsblob.Finding `json:"new"`
	Gone []dnsblob.Finding `json:"gone"`
	// Unchecked are old findings that the new snapshot did not look for, so they may still be there.
	Unchecked []dnsblob.Finding `json:"unchecked"`
}

func compareFindings(before, after dnsblob.Report) Findings {
	found := Findings{New: []dnsblob.Finding{}, Gone: []dnsblob.Finding{}, Unchecked: []dnsblob.Finding{}}
	for _, finding := range after.Findings {
		if isNew(finding, before.Findings) || hasNewSubject(finding, before.Findings, after.Findings) {
			found.New = append(found.New, finding)
		}
	}
	for _, finding := range before.Findings {
		remains := slices.ContainsFunc(after.Findings, func(now dnsblob.Finding) bool { return sameKind(finding, now) })
		switch {
		case remains:
		case check.Skipped(after.Skipped, finding.Check) || leavesOut(before, after, finding.Instances):
			found.Unchecked = append(found.Unchecked, finding)
		default:
			found.Gone = append(found.Gone, finding)
		}
	}
	return found
}

func sameKind(a, b dnsblob.Finding) bool { return a.Check == b.Check && a.Cause == b.Cause }

func isNew(finding dnsblob.Finding, earlier []dnsblob.Finding) bool {
	var known bool
	var rows []int64
	var instances []string
	for _, old := range earlier {
		if sameKind(old, finding) && old.Severity.AtLeast(finding.Severity) {
			known = true
			rows = append(rows, old.Rows...)
			instances = append(instances, old.Instances...)
		}
	}
	return !known || len(without(finding.Rows, rows)) > 0 || len(without(finding.Instances, instances)) > 0
}

var numbers = regexp.MustCompile(`\d+`)

// hasNewSubject catches a second name or certificate that fails as an earlier one did. Only the summary tells them
// apart, and that also changes with what was measured. So it decides only where nothing else can.
func hasNewSubject(finding dnsblob.Finding, earlier, now []dnsblob.Finding) bool {
	ofKind := func(all []dnsblob.Finding) (summaries []string) {
		for _, other := range all {
			if sameKind(other, finding) {
				summaries = append(summaries, numbers.ReplaceAllString(other.Summary, ""))
			}
		}
		return summaries
	}
	old := ofKind(earlier)
	namesNothing := len(finding.Rows) == 0 && len(finding.Instances) == 0
	isUnchanged := slices.ContainsFunc(earlier, func(f dnsblob.Finding) bool { return f.Summary == finding.Summary })
	if len(ofKind(now)) > len(old) {
		return !isUnchanged
	}
	return namesNothing && !slices.Contains(old, numbers.ReplaceAllString(finding.Summary, ""))
}

// leavesOut reports whether any of those VMs was checked before, and not now.
func leavesOut(before, after dnsblob.Report, instances []string) bool {
	missed := without(checkedVMs(before), checkedVMs(after))
	return len(without(instances, missed)) < len(instances)
}

func checkedVMs(audit dnsblob.Report) (instances []string) {
	for _, vm := range audit.VMs {
		if vm.Reason == "" {
			instances = append(instances, vm.Instance)
		}
	}
	return instances
}

// without returns the items that are not among others.
func without[T int64 | string](items, others []T) (rest []T) {
	sorted := slices.Sorted(slices.Values(others))
	for _, item := range items {
		if _, found := slices.BinarySearch(sorted, item); !found {
			rest = append(rest, item)
		}
	}
	return rest
}
