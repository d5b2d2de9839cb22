package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

var bloblessRow = Check{
	ID:    "blobless-row",
	Finds: "Rows of `local_dns_blobs` with a version and no blob, as a hand edit or a repair leaves them.",
	Severity: "critical if the director treats it as the latest; warning if cleanup could leave it as the latest; " +
		"otherwise info",
	Remedy: "`repair` gives it a version below every published row. `repair --prune` deletes it.",
	Traits: trait.Traits{
		About:     trait.LatestBlob,
		QuietInfo: true,
		RowFix:    true,
		Causes: []trait.Cause{
			{ID: "taken-for-latest", Meaning: "The director treats the row as the latest blob"},
			{ID: "may-become-latest", Meaning: "A cleanup could leave it as the latest"},
			{ID: "harmless", Meaning: "Its version is below that of every published row"},
		},
	},
	find: findBloblessRows,
}

var tidyUp = advice.Say("To tidy up, run ").Command("bosh-dns-repair repair --prune").Say(".")

func findBloblessRows(s *Snapshot) []Finding {
	latest := s.Latest()
	lowest := floorOf(s.Blobs)
	var onTop, exposed, buried []int64
	for _, row := range s.Blobs {
		switch {
		case row.Complete() || row.Version == nil:
		case latest != nil && same(row.Version, latest.Version):
			onTop = append(onTop, row.ID)
		case lowest.above(*row.Version):
			buried = append(buried, row.ID)
		default:
			exposed = append(exposed, row.ID)
		}
	}
	return slices.Concat(
		Finding{
			Severity: Critical,
			Cause:    "taken-for-latest",
			Summary:  "the highest version but no blob.",
			Impact:   "sync-dns crashes as soon as any VM lags, on every release.",
		}.advise(runRepair).about(onTop),
		Finding{
			Severity: Warning,
			Cause:    "may-become-latest",
			Summary:  "no blob, and a version that is not below that of every published row.",
			Impact:   "Cleanup may delete the newer rows. If this one is then the latest, sync-dns crashes.",
		}.advise(runRepair).about(exposed),
		Finding{
			Severity: Info,
			Cause:    "harmless",
			Summary:  "no blob, and a version older than every published one.",
			Impact:   "None while a published row remains.",
		}.advise(tidyUp).about(buried))
}
