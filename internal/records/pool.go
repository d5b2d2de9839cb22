package records

import (
	"reflect"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// Pool makes zones share the memory of what they have in common, which among one director's files is nearly all.
// None of them may be changed afterwards. The zero value is ready.
type Pool struct {
	zones []*zone.Zone
	// entries indexes the first indexed of those zones. Most runs meet only one, and never need it.
	entries map[entryKey]*zone.Entry
	indexed int
}

type entryKey struct{ uuid, network string }

// Add offers a zone to those that come later, and leaves it as it is.
func (p *Pool) Add(z *zone.Zone) { p.zones = append(p.zones, z) }

// Share points a new zone at what earlier ones hold already, and adds it.
func (p *Pool) Share(z *zone.Zone) {
	p.index()
	for i := range z.Entries {
		entry := &z.Entries[i]
		if known := p.entries[entryKey{entry.UUID, entry.Network}]; reflect.DeepEqual(known, entry) {
			*entry = *known
		}
	}
	for _, earlier := range p.zones {
		// The cheap comparison rules out most zones.
		if slices.EqualFunc(earlier.Entries, z.Entries, sameAddress) && reflect.DeepEqual(earlier.Entries, z.Entries) {
			z.Entries = earlier.Entries
			break
		}
	}
	for _, earlier := range p.zones {
		if slices.Equal(earlier.Indexed, z.Indexed) {
			z.Indexed = earlier.Indexed
		}
		if slices.Equal(earlier.Aliases, z.Aliases) {
			z.Aliases = earlier.Aliases
		}
	}
	p.Add(z)
}

func (p *Pool) index() {
	if p.entries == nil {
		p.entries = map[entryKey]*zone.Entry{}
	}
	for _, z := range p.zones[p.indexed:] {
		for i := range z.Entries {
			p.entries[entryKey{z.Entries[i].UUID, z.Entries[i].Network}] = &z.Entries[i]
		}
	}
	p.indexed = len(p.zones)
}

func sameAddress(a, b zone.Entry) bool { return a.UUID == b.UUID && a.IP == b.IP }
