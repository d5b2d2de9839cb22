package dnsblob

import (
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
)

// Zone is the names in a blob, in a VM's records.json or in the tables.
type Zone struct {
	Version int64   `json:"version"`
	Entries []Entry `json:"entries"`
	Aliases []Alias `json:"aliases"`
	// Indexed holds the names that start with an instance's index, which exist only with include_index.
	Indexed []Host `json:"indexed"`
}

// Entry is one instance on one network. The ids are what short names such as q-s0.q-g7.bosh refer to.
type Entry struct {
	UUID       string   `json:"uuid"`
	Group      string   `json:"group"`
	Network    string   `json:"network"`
	Deployment string   `json:"deployment"`
	Domain     string   `json:"domain"`
	IP         string   `json:"ip"`
	AgentID    string   `json:"agent_id,omitempty"`
	Index      string   `json:"index,omitempty"`
	InstanceID string   `json:"instance_id,omitempty"`
	AZID       string   `json:"az_id,omitempty"`
	NetworkID  string   `json:"network_id,omitempty"`
	GroupIDs   []string `json:"group_ids,omitempty"`
}

// Name returns the instance's DNS name.
func (e Entry) Name() string { return e.NameFor(e.UUID) }

// NameFor returns the entry's name with another first label.
func (e Entry) NameFor(label string) string {
	return label + "." + e.Group + "." + e.Network + "." + e.Deployment + "." + e.Domain
}

// Host is a name with one of its addresses.
type Host struct {
	Name string `json:"name"`
	IP   string `json:"ip"`
}

// Alias points a name at a link's group (since v269), or else at another name.
type Alias struct {
	Name    string `json:"name" db:"name"`
	GroupID string `json:"group_id,omitempty" db:"group_id"`
	Target  string `json:"target,omitempty"`
	// Placeholder is "uuid" when the "_" in Name stands for an instance of the group.
	Placeholder string `json:"placeholder,omitempty" db:"placeholder"`
	// HealthFilter is "healthy", "unhealthy" or "all" when the alias asks for other than the usual instances.
	HealthFilter string `json:"health_filter,omitempty" db:"health_filter"`
	// RootDomain is where the group is looked up. Empty means the domain of the records.
	RootDomain string `json:"root_domain,omitempty"`
}

// index prepares the zone for the model of bosh-dns. A nil zone is a VM with no records.
func (z *Zone) index() *boshdns.Index {
	if z == nil {
		return boshdns.NewIndex(nil, nil)
	}
	records := make([]*boshdns.Record, len(z.Entries))
	for i := range z.Entries {
		records[i] = (*boshdns.Record)(&z.Entries[i])
	}
	links := make([]boshdns.LinkAlias, len(z.Aliases))
	for i, alias := range z.Aliases {
		links[i] = boshdns.LinkAlias(alias)
	}
	return boshdns.NewIndex(records, links)
}

// ContentState says what came of reading the newest blob.
type ContentState string

// A failure to look is ContentUnread, never ContentMissing.
const (
	ContentUnread  ContentState = "unread"
	ContentMissing ContentState = "missing"
	ContentCorrupt ContentState = "corrupt"
	ContentRead    ContentState = "read"
)

// Content is the blobstore object of the Newest row.
type Content struct {
	State  ContentState `json:"state"`
	Detail string       `json:"detail"` // where it was read, or what went wrong
	Zone   *Zone        `json:"zone"`
}

// Held is a version that VMs are known to hold, or a file of theirs that cannot be used.
type Held struct {
	// Holders are instances, as GROUP/UUID or DEPLOYMENT/GROUP/UUID, or the paths of files that name no VM.
	Holders []string `json:"holders"`
	Version int64    `json:"version"`
	// Zone is nil when only the number is known.
	Zone *Zone `json:"zone"`
	// State is ContentMissing or ContentCorrupt for a file that holds no names, and otherwise empty. A corrupt one
	// has a Version if an agent can still read that.
	State ContentState `json:"state,omitempty"`
	// Detail says what is wrong with a corrupt file, as in "it is cut short".
	Detail string `json:"detail,omitempty"`
}

// Label spells a group, network or deployment as the director does in a DNS name.
func Label(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '_':
			return '-'
		case r == '-', 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		}
		return -1
	}, strings.ToLower(name))
}

// TableEntries returns what a publish would write now, one entry for each of Records, in the same order.
// Of the ids it fills in only the instance's. A record with no domain gets the configured one, or else the usual one.
func (s *Snapshot) TableEntries() []Entry { return s.tableEntries(s.rootDomain()) }

func (s *Snapshot) tableEntries(fallback string) []Entry {
	instances := s.indexInstances()
	entries := make([]Entry, len(s.Records))
	for i, record := range s.Records {
		entry := Entry{
			Group: Label(record.Group), Network: Label(record.Network), Deployment: Label(record.Deployment),
			Domain: record.Domain, IP: record.IP, InstanceID: strconv.FormatInt(record.InstanceID, 10),
		}
		if entry.Domain == "" {
			entry.Domain = fallback
		}
		if instance := instances[record.InstanceID]; instance != nil {
			entry.UUID, entry.Index = instance.UUID, strconv.FormatInt(instance.Index, 10)
		}
		entries[i] = entry
	}
	return entries
}

// rootDomain falls back on the domain in the blob, and then in the other zones.
func (s *Snapshot) rootDomain(others ...*Zone) string {
	if s.Settings.Domain != "" {
		return s.Settings.Domain
	}
	for _, zone := range append([]*Zone{s.Content.Zone}, others...) {
		if zone != nil && len(zone.Entries) > 0 && zone.Entries[0].Domain != "" {
			return zone.Entries[0].Domain
		}
	}
	return "bosh"
}
