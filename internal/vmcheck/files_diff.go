package vmcheck

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// nameDiff is how a VM's file departs from the director's records.
type nameDiff struct {
	lacking, surplus []string
	// misleads is set when a name in use is missing or gives a wrong address.
	misleads bool
}

// diffFromLatest compares with the latest blob, or with the tables when that was not read.
func (f *Files) diffFromLatest(file *zone.Zone) nameDiff {
	diff, known := f.diffs[file]
	if !known {
		diff = f.compare(file)
		f.diffs[file] = diff
	}
	return diff
}

func (f *Files) compare(file *zone.Zone) (diff nameDiff) {
	latest := f.latest()
	switch {
	case file == nil, file == latest:
		return diff
	case latest == nil:
		// The tables do not say which groups have members, so only the file can, and only for what it lacks.
		latest = f.director.Tables(file)
		diff.lacking = zone.Texts(zone.AliasesMissing(latest.Aliases, file.Aliases, file.Entries))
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
func hasHarmfulLeftover(file, latest []zone.Entry) bool {
	type place struct{ group, deployment string }
	groups := map[place]bool{}
	addresses := map[string]bool{}
	hosts := map[zone.Host]bool{}
	for _, entry := range latest {
		groups[place{entry.Group, entry.Deployment}] = true
		addresses[entry.IP] = true
		hosts[zone.Host{Name: entry.UUID, IP: entry.IP}] = true
	}
	return slices.ContainsFunc(file, func(entry zone.Entry) bool {
		current := hosts[zone.Host{Name: entry.UUID, IP: entry.IP}]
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
