package dnsblob

import "fmt"

// VersionRollback is the id of the finding under which agents discard every publish.
const VersionRollback = "version-rollback"

var versionRollback = Check{
	ID: VersionRollback,
	Finds: "A next version that will not exceed one already handed out, or held by a VM; or a VM that holds the latest version " +
		"with other names in it. A restored database looks perfect by itself: only `--records` shows it.",
	Severity: "critical",
	Remedy:   "`repair --records FILE` raises the counter and publishes.",
	lacks: func(s *Snapshot) string {
		if s.Counters.NextVersion == nil {
			return "The database user may not read the id sequence. Grant it SELECT on all sequences."
		}
		return ""
	},
	find: findRollback,
}

func findRollback(s *Snapshot) []Finding {
	next := *s.Counters.NextVersion
	highest := s.highestKnownVersion()
	if next > highest {
		return findReissuedVersion(s)
	}
	var holders []string
	for _, held := range s.Held {
		if held.Version >= next && held.Zone != nil {
			holders = append(holders, held.Holders...)
		}
	}
	for instance, vm := range s.Receivers() {
		if vm.Holds(next) {
			holders = append(holders, instance.Name())
		}
	}
	return []Finding{{
		Severity:  Critical,
		Instances: holders,
		Summary:   fmt.Sprintf("The next DNS version will be %d, but version %d is already in use.", next, highest),
		Impact:    "Agents answer \"synced\" to a version at or below their own and discard it, so no change arrives.",
		Next:      "Run `bosh-dns-repair repair --records FILE` with the VMs' records.json.",
	}}
}

// findReissuedVersion catches a restored database that has since counted up to just the version that VMs hold.
func findReissuedVersion(s *Snapshot) []Finding {
	var holders []string
	blob := s.Content.Zone
	for _, held := range s.Held {
		if blob != nil && held.Zone != nil && held.Version == blob.Version && blob.Version == s.NewestVersion() &&
			len(hostsMissing(blob.Entries, held.Zone.Entries))+len(hostsMissing(held.Zone.Entries, blob.Entries)) > 0 {
			holders = append(holders, held.Holders...)
		}
	}
	if len(holders) == 0 {
		return nil
	}
	return []Finding{{
		Severity:  Critical,
		Instances: holders,
		Summary:   fmt.Sprintf("VMs hold a version %d whose names are not those of the director's version %[1]d.", blob.Version),
		Impact:    "The version was issued twice, as after a database restore, and these VMs discarded the second.",
		Next:      "Run `bosh-dns-repair repair --records FILE` with the VMs' records.json.",
	}}
}

func (s *Snapshot) highestKnownVersion() int64 {
	return max(s.Counters.HighestAck, s.NewestVersion(), s.highestHeld())
}

func (s *Snapshot) highestHeld() (version int64) {
	for _, held := range s.Held {
		version = max(version, held.Version)
	}
	return version
}
