package dnsblob

import (
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

// VersionRollback is the id of the finding under which agents discard every publish.
const VersionRollback = "version-rollback"

var versionRollback = Check{
	ID: VersionRollback,
	Finds: "A next version that will not exceed one already used, or one that a VM has; or a VM that has the " +
		"latest version with other names in it. A restored database looks perfect by itself: only `--vms` or " +
		"`--records` shows it.",
	Severity: "critical",
	Remedy:   "`repair`, with the same flag, raises the counter and publishes.",
	Traits: trait.Traits{
		About: trait.Delivery | trait.VM,
		Causes: []trait.Cause{
			{ID: "counter-behind", Meaning: "The next version is one that is already in use"},
			{ID: "issued-twice", Meaning: "VMs have the latest version with other names in it"},
		},
	},
	lacks: lacksRollbackEvidence,
	find:  findRollback,
}

func lacksRollbackEvidence(s *Snapshot) string {
	if s.Counters.NextVersion == nil {
		return "The database user may not read the id sequence. Grant it SELECT on all sequences."
	}
	if *s.Counters.NextVersion <= s.highestKnownVersion() {
		return ""
	}
	// What is left to find is a version that was issued twice, and that takes a comparison.
	for _, held := range s.Held {
		if held.Zone != nil && held.Version == s.NewestVersion() {
			return s.files().CannotCompare(held)
		}
	}
	return ""
}

func findRollback(s *Snapshot) []Finding {
	next := *s.Counters.NextVersion
	highest := s.highestKnownVersion()
	if next > highest {
		return findReissuedVersion(s)
	}
	ahead := s.files().Holders(func(held Held) bool { return held.Version >= next && held.Zone != nil })
	remedy := runRepair
	if len(ahead) == 0 {
		remedy = advice.Say("Run ").Command("bosh-dns-repair repair --vms").Say(", or give the VMs' records.json with --records.")
	}
	for instance, vm := range s.Receivers() {
		if vm.Holds(next) {
			ahead = append(ahead, instance.Name())
		}
	}
	return []Finding{Finding{
		Severity:  Critical,
		Cause:     "counter-behind",
		Instances: ahead,
		Summary:   fmt.Sprintf("The next DNS version will be %d, but version %d is already in use.", next, highest),
		Impact:    "Agents answer \"synced\" to a version at or below their own and discard it, so no change arrives.",
	}.advise(remedy)}
}

// findReissuedVersion catches a restored database that has since counted up to just the version that VMs hold.
func findReissuedVersion(s *Snapshot) []Finding {
	files := s.files()
	altered := files.Holders(files.IsAltered)
	if len(altered) == 0 {
		return nil
	}
	return []Finding{Finding{
		Severity:  Critical,
		Cause:     "issued-twice",
		Instances: altered,
		Summary: fmt.Sprintf("VMs have a version %d whose names are not those of the director's version %[1]d.",
			s.NewestVersion()),
		Impact: "The version was issued twice, as after a database restore, or their files were edited. " +
			"They discard the director's.",
	}.advise(runRepair)}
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
