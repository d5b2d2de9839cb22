package dnsblob

import (
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var blobOutdated = Check{
	ID: "blob-outdated",
	Finds: "A latest blob whose names differ from the tables although the counters agree, so that the director " +
		"sees no reason to publish; also one made before `include_index` was turned on or off. Aliases of deleted " +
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
	summary := s.indexSettingChanged()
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

// indexSettingChanged returns a sentence if the blob was made under the other value of include_index.
func (s *Snapshot) indexSettingChanged() string {
	zone := s.Content.Zone
	switch wanted := s.Settings.IncludeIndex; {
	case wanted == nil || len(zone.Entries) == 0:
	case *wanted && len(zone.Indexed) == 0:
		return "include_index is on, but the latest blob has no names that start with an instance's index."
	case !*wanted && len(zone.Indexed) > 0:
		return "include_index is off, but the latest blob still has names that start with an instance's index."
	}
	return ""
}
