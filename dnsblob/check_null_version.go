package dnsblob

import "fmt"

var nullVersion = Check{
	ID: "null-version",
	Finds: "Rows of `local_dns_blobs` with no version, which a failed publish leaves. One seen while a task is live " +
		"is read again for up to 2 s, and is no finding if it is complete by then.",
	Severity: "critical if this release and engine take one for `.latest`; info for an empty row on v270.8.0 or " +
		"later; otherwise warning",
	Remedy: "`repair`. On v270.8.0 or later only `repair --prune` touches an empty row.",
	find:   findNullVersion,
}

func findNullVersion(s *Snapshot) []Finding {
	unversioned := func(r BlobRow) bool { return r.Version == nil }
	if latest := s.Latest(); latest != nil && latest.Version == nil {
		rows := s.rowsWhere(unversioned)
		taken := "it"
		if len(rows) > 1 {
			taken = "one of them"
		}
		return Finding{
			Severity: Critical,
			Summary:  fmt.Sprintf("no version, so this director takes %s for the latest DNS blob.", taken),
			Impact:   "sync-dns skips every stale VM and crashes on each new one, which then cannot resolve names.",
			Next:     runRepair,
		}.about(rows)
	}
	ignored := func(r BlobRow) bool { return r.Empty() && !s.Director.Affected() }
	return append(
		Finding{
			Severity: Warning,
			Summary:  "no version.",
			Impact:   "No VM is sent such a row. Before v270.8.0 it crashes sync-dns once no other row has a version.",
			Next:     runRepair,
		}.about(s.rowsWhere(func(r BlobRow) bool { return unversioned(r) && !ignored(r) })),
		Finding{
			Severity: Info,
			Summary:  "no blob, version or date: a publish failed, or is under way.",
			Impact:   "None: this release ignores such rows. Giving one a version by hand can crash sync-dns.",
			Next:     "To tidy up, run `bosh-dns-repair repair --prune`.",
		}.about(s.rowsWhere(ignored))...)
}
