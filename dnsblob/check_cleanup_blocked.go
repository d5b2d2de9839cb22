package dnsblob

import "github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"

var cleanupBlocked = Check{
	ID:       "cleanup-blocked",
	Finds:    "Rows of `local_dns_blobs` with a date and no blob. Cleanup fails on each run that reaches one.",
	Severity: "warning",
	Remedy:   "`repair` clears the date.",
	Traits: trait.Traits{
		About:  trait.Upkeep,
		RowFix: true,
		Causes: []trait.Cause{
			{ID: "date-without-blob", Meaning: "A row has a date and no blob"},
		},
	},
	find: func(s *Snapshot) []Finding {
		return Finding{
			Severity: Warning,
			Cause:    "date-without-blob",
			Summary:  "a date but no blob.",
			Impact:   "Cleanup fails on such a row, and `bosh clean-up --all` can keep it and delete every good blob.",
		}.advise(runRepair).about(s.rowsWhere(func(r BlobRow) bool { return !r.Complete() && r.CreatedAt != nil }))
	},
}
