package dnsblob

import (
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

var blobOutdated = Check{
	ID: "blob-outdated",
	Finds: "A latest blob whose names differ from the tables although the counters agree, so that the director " +
		"sees no reason to publish; also one made before `include_index` was turned on. Aliases of deleted deployments are ignored.",
	Severity: "warning",
	Remedy:   "`repair` publishes a new blob.",
	Traits: trait.Traits{
		About: trait.Upkeep,
		Causes: []trait.Cause{
			{ID: "differs-from-tables", Meaning: "The blob has other names than the tables"},
			{ID: "no-index-names", Meaning: "It was made before `include_index` was turned on"},
		},
	},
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
	blob := s.Content.Zone
	tables := s.TableEntries()
	lacking := zone.Texts(zone.HostsMissing(tables, blob.Entries), zone.AliasesMissing(s.Aliases, blob.Aliases, blob.Entries))
	surplus := zone.Texts(zone.HostsMissing(blob.Entries, tables), zone.AliasesMissing(blob.Aliases, s.Aliases, blob.Entries))
	summary := ""
	cause := "no-index-names"
	if s.lacksIndexNames() {
		summary = "include_index is on, but the latest blob has no names that start with an instance's index."
	}
	if len(lacking)+len(surplus) > 0 {
		cause = "differs-from-tables"
		summary = strings.TrimSpace(summary + " The latest blob differs from the tables.")
	}
	if summary == "" {
		return nil
	}
	if len(lacking) > 0 {
		summary += " It lacks " + words.List(lacking) + "."
	}
	if len(surplus) > 0 {
		summary += " It still has " + words.List(surplus) + "."
	}
	return []Finding{Finding{
		Severity: Warning,
		Cause:    cause,
		Rows:     []int64{s.Newest().ID},
		Summary:  summary,
		Impact:   "VMs keep the wrong records until some other change makes the director publish.",
	}.advise(runRepair)}
}

// lacksIndexNames reports whether the blob was made before include_index was turned on. The opposite is no fault: the
// names left over are right, and a publish would only take them from whoever still uses them.
func (s *Snapshot) lacksIndexNames() bool {
	wanted := s.Settings.IncludeIndex
	return wanted != nil && *wanted && len(s.Content.Zone.Entries) > 0 && len(s.Content.Zone.Indexed) == 0
}
