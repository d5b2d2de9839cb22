package dnsblob

var nullCreatedAt = Check{
	ID:       "null-created-at",
	Finds:    "Rows of `local_dns_blobs` with a blob and no date, which cleanup never collects.",
	Severity: "warning",
	Remedy:   "`repair` copies the date of the row's blob.",
	find: func(s *Snapshot) []Finding {
		return Finding{
			Severity: Warning,
			Summary:  "a blob but no date.",
			Impact:   "Cleanup never collects such a row or its blobstore object.",
			Next:     runRepair,
		}.about(s.rowsWhere(func(r BlobRow) bool { return r.Complete() && r.CreatedAt == nil }))
	},
}
