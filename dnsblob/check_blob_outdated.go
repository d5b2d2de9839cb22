package dnsblob

import (
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var blobOutdated = Check{
	ID: "blob-outdated",
	Finds: "A latest blob whose names differ from the tables although the counters agree, so that the director " +
		"sees no reason to publish; also one made before `include_index` was turned on. Aliases of deleted " +
		"deployments are left aside.",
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
		return nil // publish-owed reports that
	}
	zone := s.Content.Zone
	tables := s.TableEntries()
	lacking := append(hostsMissing(tables, zone.Entries), aliasesMissing(s.Aliases, zone.Aliases, zone.Entries)...)
	surplus := append(hostsMissing(zone.Entries, tables), aliasesMissing(zone.Aliases, s.Aliases, zone.Entries)...)
	summary := ""
	if s.lacksIndexNames() {
		summary = "include_index is on, but the latest blob has no names that start with an instance's index."
	}
	if len(lacking)+len(surplus) > 0 {
		summary = strings.TrimSpace(summary + " The latest blob differs from the tables.")
	}
	if summary == "" {
		return nil
	}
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

// lacksIndexNames reports whether the blob was made before include_index was turned on. The opposite is no fault: the
// names left over are right, and a publish would only take them from whoever still uses them.
func (s *Snapshot) lacksIndexNames() bool {
	wanted := s.Settings.IncludeIndex
	return wanted != nil && *wanted && len(s.Content.Zone.Entries) > 0 && len(s.Content.Zone.Indexed) == 0
}
