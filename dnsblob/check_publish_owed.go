package dnsblob

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

var publishOwed = Check{
	ID: "publish-owed",
	Finds: "Changes that are waiting to be published: records or aliases newer than the newest blob, or VMs ahead " +
		"of it. sync-dns never publishes, so nothing delivers them. While a task that may publish them is " +
		"running, the check is skipped.",
	Severity: "warning",
	Remedy: "`repair` publishes on the director VM, and prints the command elsewhere. On v262 and v263 only a " +
		"deploy can publish.",
	Traits: trait.Traits{
		About:            trait.Unpublished,
		RulesOutRecovery: true,
		Causes: []trait.Cause{
			{ID: "unpublished", Meaning: "The tables or the VMs are ahead of the newest blob"},
		},
	},
	lacks: func(s *Snapshot) string {
		switch {
		case s.Settings.LocalDNSOff(), !s.Busy(), s.publishDebt() == "":
			return lacksLocalDNS(s)
		case s.OneTimeSync:
			return "trigger-one-time-sync-dns is running. If it has hung, kill it."
		}
		return "Changes are waiting to be published, but " + mayYetChange(s.LiveTasks)
	},
	find: findPublishOwed,
}

func findPublishOwed(s *Snapshot) []Finding {
	summary := s.publishDebt()
	if summary == "" {
		return nil
	}
	return []Finding{Finding{
		Severity: Warning,
		Cause:    "unpublished",
		Summary:  summary,
		Impact:   "VMs do not get the current records until something makes the director publish.",
	}.advise(runRepair)}
}

func (s *Snapshot) publishDebt() string {
	newest := s.Newest()
	switch covered := s.Covers(s.Counters); {
	case newest == nil && len(s.Records) == 0 && !slices.ContainsFunc(s.Instances, mayServe):
		// With no name to serve, `bosh clean-up --all` deletes every blob and leaves the tombstones.
	case !covered && newest == nil:
		return "There are DNS records, but no published blob."
	case !covered:
		return fmt.Sprintf("Records or aliases have changed since version %d was published.", *newest.Version)
	}
	if ahead := s.HighestOnVMs(); ahead > s.NewestVersion() && !versionRollback.fires(s) {
		return fmt.Sprintf("VMs have version %d, which is newer than any blob in the table.", ahead)
	}
	return ""
}

// mayServe is true of an instance that has a VM and is not known to be an errand.
func mayServe(instance Instance) bool {
	return len(instance.VMs) > 0 && (instance.Errand == nil || !*instance.Errand)
}

// HighestOnVMs returns the highest version that a VM has acknowledged or is known to hold.
func (s *Snapshot) HighestOnVMs() int64 {
	highest := s.highestHeld()
	for _, vm := range s.Receivers() {
		highest = max(highest, vm.Acked)
	}
	return highest
}
