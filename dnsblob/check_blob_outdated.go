package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var blobOutdated = Check{
	ID: "blob-outdated",
	Finds: "A latest blob whose names differ from the tables although the counters agree, so that the director " +
		"sees no reason to publish. Aliases of deleted deployments are left aside.",
	Severity: "warning",
	Remedy:   "`repair` publishes a new blob.",
	lacks: func(s *Snapshot) string {
		switch reason := lacksContent(s); {
		case reason != "":
			return reason
		case s.Content.Zone == nil:
			return "The latest blob is unreadable."
		case s.Busy():
			return "A running task or publish may be changing the records."
		}
		return lacksLocalDNS(s)
	},
	find: findOutdatedBlob,
}

func findOutdatedBlob(s *Snapshot) []Finding {
	if !s.Covers(s.Counters) {
		return nil // that is a publish owed
	}
	zone, tables := s.Content.Zone, s.TableEntries()
	lacking := append(hostsMissing(tables, zone.Entries), aliasesMissing(s.Aliases, zone.Aliases, zone.Entries)...)
	surplus := append(hostsMissing(zone.Entries, tables), aliasesMissing(zone.Aliases, s.Aliases, zone.Entries)...)
	if len(slices.Concat(lacking, surplus)) == 0 {
		return nil
	}
	summary := "The latest blob differs from the tables."
	if len(lacking) > 0 {
		summary += " It lacks " + words.List(sortedUnique(lacking)) + "."
	}
	if len(surplus) > 0 {
		summary += " It still has " + words.List(sortedUnique(surplus)) + "."
	}
	return []Finding{{
		Severity: Warning,
		Rows:     []int64{s.Newest().ID},
		Summary:  summary,
		Impact:   "VMs keep the wrong records until some other change makes the director publish.",
		Next:     runRepair,
	}}
}
