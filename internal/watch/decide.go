package watch

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
)

// compare returns the findings that came and went, and all that are now known. A finding goes only when its check has
// run without finding it. So whole is false for a check that failed, which can add findings and clear none.
func compare(before []dnsblob.Finding, now Result, whole bool) (came, went, known []dnsblob.Finding) {
	for _, finding := range now.Findings {
		isQuiet := finding.Severity == dnsblob.Info && check.TraitsOf(finding).QuietInfo
		if isQuiet || slices.Contains(now.Ignored, finding.Check) {
			continue
		}
		known = append(known, finding)
		if !isAmong(finding, before) {
			came = append(came, finding)
		}
	}
	for _, finding := range before {
		switch {
		case isAmong(finding, now.Findings):
		case whole && !check.Skipped(now.Skipped, finding.Check):
			went = append(went, finding)
		default:
			known = append(known, finding)
		}
	}
	return came, went, known
}

// isAmong goes by the kind of fault, since its rows and VMs may differ from one round to the next.
func isAmong(finding dnsblob.Finding, others []dnsblob.Finding) bool {
	return slices.ContainsFunc(others, func(other dnsblob.Finding) bool {
		return other.Check == finding.Check && other.Cause == finding.Cause && other.Severity == finding.Severity
	})
}

func isOfBrokenRows(finding dnsblob.Finding) bool {
	return finding.Severity.AtLeast(dnsblob.Warning) && check.TraitsOf(finding).RowFix
}

const longestBackoff = time.Hour

// backoff doubles the wait after each repair, since damage that keeps coming has a cause that a person must see.
type backoff struct {
	wait             time.Duration
	next, lastDamage time.Time
}

// admit is called in each round that has damage. It says whether to repair now, and how long the next one must wait.
func (b *backoff) admit(now time.Time, interval time.Duration) (wait time.Duration, due bool) {
	if now.Sub(b.lastDamage) > max(longestBackoff, 2*interval) {
		*b = backoff{}
	}
	b.lastDamage = now
	if now.Before(b.next) {
		return b.wait, false
	}
	b.wait = min(2*max(b.wait, interval), longestBackoff)
	b.next = now.Add(b.wait)
	return b.wait, true
}
