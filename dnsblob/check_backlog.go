package dnsblob

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

const (
	tombstonePile = 1000
	blobPile      = 50
	// Cleanup runs half-hourly and takes rows over an hour old.
	blobExpiry = 2 * time.Hour
)

var backlog = Check{
	ID: "backlog",
	Finds: "Over 1,000 tombstones (rows that only mark a change); over 50 blobs older than 2 hours; " +
		"or a last DNS cleanup task that failed within the past day.",
	Severity: "warning when cleanup fails; otherwise info",
	Remedy:   "Fix `cleanup-blocked`, or read the failed task. Directors prune tombstones daily since v280.1.2.",
	Traits: trait.Traits{
		About: trait.Upkeep,
		Causes: []trait.Cause{
			{ID: "cleanup-failed", Meaning: "The last DNS cleanup task failed"},
			{ID: "tombstones", Meaning: "Tombstones are piling up"},
			{ID: "old-blobs", Meaning: "Old blobs are piling up"},
		},
	},
	find: findBacklog,
}

func findBacklog(s *Snapshot) (findings []Finding) {
	if task := s.FailedCleanup; task != nil {
		findings = append(findings, Finding{
			Severity: Warning,
			Cause:    "cleanup-failed",
			Summary:  fmt.Sprintf("The last DNS cleanup, task %d, failed.", task.ID),
			Impact:   "Old blobs pile up, and a full blobstore makes publishes fail.",
		}.advise(advice.Say("Run ").Command(fmt.Sprint("bosh task ", task.ID)).
			Say(" for the cause. This clears at the next good cleanup.")))
	}
	findings = append(findings, expiredBlobs(s)...)
	if s.Counters.Tombstones > tombstonePile {
		findings = append(findings, Finding{
			Severity: Info,
			Cause:    "tombstones",
			Summary: fmt.Sprintf("local_dns_records has %d tombstones, rows that only mark a change.",
				s.Counters.Tombstones),
			Impact: "They slow every publish a little.",
		}.advise(advice.Say("Directors prune them daily since v280.1.2: upgrade, or check the scheduler.")))
	}
	return findings
}

func expiredBlobs(s *Snapshot) []Finding {
	cutoff := s.TakenAt.Add(-blobExpiry)
	expired := s.rowsWhere(func(r BlobRow) bool {
		return r.Complete() && r.CreatedAt != nil && r.CreatedAt.Before(cutoff)
	})
	if len(expired) <= blobPile {
		return nil
	}
	return []Finding{Finding{
		Severity: Info,
		Cause:    "old-blobs",
		Rows:     expired,
		Summary:  fmt.Sprintf("%d blobs are over 2 hours old, and cleanup keeps only 10.", len(expired)),
		Impact:   "They use space in the blobstore.",
	}.advise(advice.Say("Check that the director's scheduler runs: ").Command("bosh tasks --recent --all").Say("."))}
}
