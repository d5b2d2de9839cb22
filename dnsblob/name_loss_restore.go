package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// vmsAreAhead reports whether VMs are known to hold records that no blob in the table has.
func (s *Snapshot) vmsAreAhead() bool {
	return s.highestHeld() > s.NewestVersion() || len(s.Held) > 0 && versionRollback.fires(s)
}

// wasRestored tells a restore from a cleanup that deleted the latest blob, whose version the acknowledgements still show.
func (s *Snapshot) wasRestored() bool {
	return s.highestHeld() > max(s.NewestVersion(), s.Counters.HighestAck) || versionRollback.fires(s)
}

// lossByRestore is what VMs that are ahead of the tables lose when those are published. Their files may be the newer
// truth, so every name counts, and so does another address.
func (s *Snapshot) lossByRestore(raisesCounter bool) loss.Loss {
	if !s.vmsAreAhead() {
		return loss.Loss{}
	}
	lost := loss.Loss{Restored: true, Forgotten: s.ForgottenVMs()}
	tables := s.TableEntries()
	newestSeen := s.NewestVersion()
	for _, held := range s.Held {
		// A VM that merely lags holds names that were deleted on purpose.
		if held.Zone != nil && held.Version >= s.NewestVersion() {
			newestSeen = max(newestSeen, held.Version)
			lost = lost.And(loss.Loss{Names: slices.Concat(zone.HostsMissing(held.Zone.Entries, tables),
				zone.AliasesMissing(held.Zone.Aliases, s.Aliases, held.Zone.Entries))})
		}
	}
	sawNames := slices.ContainsFunc(s.Held, func(held Held) bool { return held.Zone != nil })
	lost.Unknown = s.highestKnownVersion() > newestSeen || !sawNames
	if raisesCounter || s.wasRestored() {
		lost.NotSeen = s.vmsNotSeen()
	}
	return lost
}

// vmsNotSeen lists the running VMs whose file was not seen, whatever the reason: a Windows VM has one too. A file that
// names no VM stands for none.
func (s *Snapshot) vmsNotSeen() (names []string) {
	seen := s.holdersSeen()
	for instance := range s.Receivers() {
		if !slices.ContainsFunc(holderNames(instance), func(name string) bool { return seen[name] }) {
			names = append(names, instance.Name())
		}
	}
	return names
}

func (s *Snapshot) holdersSeen() map[string]bool {
	seen := map[string]bool{}
	for _, file := range s.Held {
		for _, name := range file.Holders {
			seen[name] = seen[name] || wasSeen(file)
		}
	}
	return seen
}

// wasSeen is true of a missing or damaged file too, since it has no name to lose. It is false if only the version is known.
func wasSeen(file Held) bool {
	return file.Zone != nil || file.State == ContentMissing || file.State == ContentCorrupt
}

// holderNames are the two ways in which Held names an instance.
func holderNames(instance *Instance) []string {
	return []string{instance.Name(), instance.Group + "/" + instance.UUID}
}
