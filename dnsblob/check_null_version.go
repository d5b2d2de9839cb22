package dnsblob

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var nullVersion = Check{
	ID: "null-version",
	Finds: "Rows of `local_dns_blobs` with no version, which a failed publish leaves. It says when, and by which " +
		"task where the tables show that. A row seen while a task is running is read again for up to 2 s, and is " +
		"no finding if its publish has finished by then.",
	Severity: "critical if this release and engine treat one as the latest blob; info for an empty row on " +
		"v270.8.0 or later; otherwise warning",
	Remedy: "`repair`. On v270.8.0 or later only `repair --prune` touches an empty row.",
	Traits: trait.Traits{
		About:  trait.LatestBlob,
		RowFix: true,
		Causes: []trait.Cause{
			{ID: "taken-for-latest", Meaning: "The director treats the row as the latest blob"},
			{ID: "never-sent", Meaning: "No VM is sent the row"},
			{ID: "harmless", Meaning: "This release ignores the row"},
		},
	},
	find: func(s *Snapshot) []Finding {
		findings := findNullVersion(s)
		for i, finding := range findings {
			findings[i].Summary += s.originOf(finding.Rows)
		}
		return findings
	},
}

func findNullVersion(s *Snapshot) []Finding {
	unversioned := func(r BlobRow) bool { return r.Version == nil }
	if latest := s.Latest(); latest != nil && latest.Version == nil {
		rows := s.rowsWhere(unversioned)
		taken := words.Pick(len(rows), "it", "one of them")
		return Finding{
			Severity: Critical,
			Cause:    "taken-for-latest",
			Summary:  fmt.Sprintf("no version, so this director treats %s as the latest DNS blob.", taken),
			Impact: "sync-dns skips every out-of-date VM and crashes on each new one, " +
				"which then cannot resolve names.",
		}.advise(runRepair).about(rows)
	}
	affected := s.Director.Affected()
	ignored := func(r BlobRow) bool { return r.Empty() && !affected }
	return slices.Concat(
		Finding{
			Severity: Warning,
			Cause:    "never-sent",
			Summary:  "no version.",
			Impact:   "No VM is sent such a row. Before v270.8.0 it crashes sync-dns once no other row has a version.",
		}.advise(runRepair).about(s.rowsWhere(func(r BlobRow) bool { return unversioned(r) && !ignored(r) })),
		Finding{
			Severity: Info,
			Cause:    "harmless",
			Summary:  "no blob, version or date: a publish failed, or is under way.",
			Impact:   "None: this release ignores such rows. Giving one a version by hand can crash sync-dns.",
		}.advise(tidyUp).about(s.rowsWhere(ignored)))
}
