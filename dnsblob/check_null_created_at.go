package dnsblob

import "github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"

var nullCreatedAt = Check{
	ID:       "null-created-at",
	Finds:    "Rows of `local_dns_blobs` with a blob and no date, which cleanup never collects.",
	Severity: "warning",
	Remedy:   "`repair` copies the date of the row's blob.",
	Traits: trait.Traits{
		About:  trait.Upkeep,
		RowFix: true,
		Causes: []trait.Cause{
			{ID: "blob-without-date", Meaning: "A row has a blob and no date"},
		},
	},
	find: func(s *Snapshot) []Finding {
		return Finding{
			Severity: Warning,
			Cause:    "blob-without-date",
			Summary:  "a blob but no date.",
			Impact:   "Cleanup never collects such a row or its blobstore object.",
		}.advise(runRepair).about(s.rowsWhere(func(r BlobRow) bool { return r.Complete() && r.CreatedAt == nil }))
	},
}
