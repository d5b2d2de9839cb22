// Package loss is what the steps of a repair would take away from VMs.
package loss

import (
	"cmp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// Loss is what an operator agrees to with --accept-record-loss. VMs are named as deployment/group/uuid.
type Loss struct {
	// Names are those that VMs hold, and that would go or get another address.
	Names []zone.Name `json:"names,omitempty"`
	// NoRecord are the running VMs that would have no name. They stand for the names in a blob or file that was not read.
	NoRecord []string `json:"vms_without_record,omitempty"`
	// NotSeen are the running VMs whose file was not seen after a restore. Any of them may hold newer names.
	NotSeen []string `json:"vms_not_seen,omitempty"`
	// Unknown is set when VMs hold a newer version than any whose names were seen.
	Unknown bool `json:"version_not_seen,omitempty"`

	// Restored is set when VMs are ahead of the tables, and Resend when it is a resend that takes the names.
	Restored bool `json:"restored,omitempty"`
	Resend   bool `json:"resend,omitempty"`

	// Forgotten are the VMs that the director does not know, each with its address.
	Forgotten []string `json:"-"`
	// Unignore has to come before a deploy that is to write the missing records.
	Unignore advice.Advice `json:"-"`
}

// Exists reports whether any name is, or may be, lost.
func (l Loss) Exists() bool { return len(l.Names)+len(l.NoRecord) > 0 || l.HasUnseenNames() }

// HasUnseenNames reports whether more may be lost than is listed.
func (l Loss) HasUnseenNames() bool { return l.Unknown || len(l.NotSeen) > 0 }

// IsZero keeps a loss of nothing out of JSON.
func (l Loss) IsZero() bool { return !l.Exists() }

// Texts lists what is known to be lost: each name as "name (address)", and each VM that stands for its names.
func (l Loss) Texts() []string { return union(zone.Texts(l.Names), l.NoRecord) }

// And returns both losses as one, with each list sorted.
func (l Loss) And(other Loss) Loss {
	names := slices.Concat(l.Names, other.Names)
	slices.SortFunc(names, func(a, b zone.Name) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.IP, b.IP)) })
	return Loss{
		Names:     slices.Compact(names),
		NoRecord:  union(l.NoRecord, other.NoRecord),
		NotSeen:   union(l.NotSeen, other.NotSeen),
		Unknown:   l.Unknown || other.Unknown,
		Restored:  l.Restored || other.Restored,
		Resend:    l.Resend || other.Resend,
		Forgotten: union(l.Forgotten, other.Forgotten),
		Unignore:  other.Unignore.Or(l.Unignore),
	}
}

func union(a, b []string) []string {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
