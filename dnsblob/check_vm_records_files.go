package dnsblob

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// holder is one of Held.Holders. If it is known, name is the instance's full name and vm is its active VM.
type holder struct {
	name  string
	known bool
	vm    VM
}

// holders matches the names that files came under to the director's VMs.
type holders struct {
	byUUID  map[string]receiver
	overdue map[string]bool
	newest  int64
	// lowestAck is 0 if there is no VM, or one that has acknowledged nothing.
	lowestAck int64
}

type receiver struct {
	instance *Instance
	vm       VM
}

func (s *Snapshot) indexHolders() holders {
	h := holders{byUUID: map[string]receiver{}, overdue: map[string]bool{}, newest: s.NewestVersion()}
	if s.lacksTables() {
		h.newest = s.highestHeld()
	}
	lowest := int64(math.MaxInt64)
	for instance, vm := range s.Receivers() {
		h.byUUID[instance.UUID] = receiver{instance, vm}
		lowest = min(lowest, vm.Acked)
	}
	if len(h.byUUID) > 0 {
		h.lowestAck = lowest
	}
	_, overdue := s.Overdue()
	for _, name := range overdue {
		h.overdue[name] = true
	}
	return h
}

func (h holders) find(name string) holder {
	found, exists := h.byUUID[path.Base(name)]
	if exists && (name == found.instance.Name() || name == found.instance.Group+"/"+found.instance.UUID) {
		return holder{name: found.instance.Name(), known: true, vm: found.vm}
	}
	return holder{name: name}
}

func (h holders) names(held Held) (names []string) {
	for _, name := range held.Holders {
		names = append(names, h.find(name).name)
	}
	return names
}

// cannotCompare says why the names in a VM's file cannot be held against those of its version, if that is so.
func (s *Snapshot) cannotCompare(held Held) string {
	switch {
	case len(held.Holders) == 0, held.State != "":
		return ""
	case held.Zone == nil:
		return "Only the version of a VM's records.json is known."
	case s.lacksTables() && len(s.Held) == 1 && len(held.Holders) == 1:
		return "One VM's records.json was seen, and it is whole. Only the director can show whether it is the latest."
	case s.lacksTables():
		return ""
	case held.Version != s.NewestVersion():
		return fmt.Sprintf("A VM holds version %d, and only the latest version can be compared.", held.Version)
	case s.latestZone() == nil && (s.Busy() || !s.Covers(s.Counters)):
		return "The latest blob was not read, and the tables may have changed since it was made, " +
			"so there is nothing to compare the VMs' files with."
	}
	return ""
}

// newestFile settles a tie for the file that most VMs have.
func (s *Snapshot) newestFile() *Zone {
	var newest Held
	for _, held := range s.Held {
		order := cmp.Or(cmp.Compare(held.Version, newest.Version), cmp.Compare(len(held.Holders), len(newest.Holders)))
		if held.Zone != nil && order > 0 {
			newest = held
		}
	}
	return newest.Zone
}

// latestZone is the content of the Newest row, if that was read and is of the row's version.
// Without the tables, the newest file seen stands in for it.
func (s *Snapshot) latestZone() *Zone {
	if s.lacksTables() {
		return s.newestFile()
	}
	if blob := s.Content.Zone; blob != nil && blob.Version == s.NewestVersion() {
		return blob
	}
	return nil
}

// isAltered reports whether held can be compared with the latest version, and has other names.
func (s *Snapshot) isAltered(held Held) bool {
	if held.Zone == nil || len(held.Holders) == 0 || s.cannotCompare(held) != "" {
		return false
	}
	diff := s.diffFromLatest(held.Zone)
	return len(diff.lacking)+len(diff.surplus) > 0
}

// nameDiff is how a VM's file departs from the director's records.
type nameDiff struct {
	lacking, surplus []string
	// misleads is set when a name in use is missing or gives a wrong address.
	misleads bool
}

// diffFromLatest compares with the latest blob, or with the tables when that was not read.
func (s *Snapshot) diffFromLatest(file *Zone) (diff nameDiff) {
	latest := s.latestZone()
	switch {
	case file == nil, file == latest:
		return diff
	case latest == nil:
		// The tables do not say which groups have members, so only the file can, and only for what it lacks.
		latest = &Zone{Entries: s.tableEntries(s.rootDomain(file))}
		diff.lacking = zone.Texts(zone.AliasesMissing(s.Aliases, file.Aliases, file.Entries))
	default:
		diff.lacking = zone.Texts(zone.AliasesMissing(latest.Aliases, file.Aliases, latest.Entries))
		for _, name := range zone.NumberedOtherwise(latest.Entries, file.Entries) {
			diff.lacking = append(diff.lacking, "the short names of "+name.Name)
		}
		diff.surplus = zone.Texts(zone.AliasesMissing(file.Aliases, latest.Aliases, latest.Entries))
	}
	diff.lacking = append(diff.lacking, zone.Texts(zone.HostsMissing(latest.Entries, file.Entries))...)
	gone := zone.Texts(zone.HostsMissing(file.Entries, latest.Entries))
	diff.surplus = append(diff.surplus, gone...)
	diff.misleads = len(diff.lacking) > 0 || len(gone) > 0 && hasHarmfulLeftover(file.Entries, latest.Entries)
	return diff
}

// hasHarmfulLeftover looks for a deleted instance whose group lives on, or whose address is now another's.
func hasHarmfulLeftover(file, latest []Entry) bool {
	type place struct{ group, deployment string }
	groups := map[place]bool{}
	addresses := map[string]bool{}
	hosts := map[Host]bool{}
	for _, entry := range latest {
		groups[place{entry.Group, entry.Deployment}] = true
		addresses[entry.IP] = true
		hosts[Host{Name: entry.UUID, IP: entry.IP}] = true
	}
	return slices.ContainsFunc(file, func(entry Entry) bool {
		current := hosts[Host{Name: entry.UUID, IP: entry.IP}]
		return !current && (groups[place{entry.Group, entry.Deployment}] || addresses[entry.IP])
	})
}

// String returns sentences that each start with a space.
func (d nameDiff) String() (text string) {
	if len(d.lacking) > 0 {
		text += " Missing there: " + words.List(d.lacking) + "."
	}
	if len(d.surplus) > 0 {
		text += " Only there: " + words.List(d.surplus) + "."
	}
	return text
}
