package dnsblob

import (
	"strconv"
	"strings"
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

// Held is a version that VMs are known to hold. Zone is nil when only the number is known.
type Held struct {
	Holders []string `json:"holders"`
	Version int64    `json:"version"`
	Zone    *Zone    `json:"zone"`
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
func (s *Snapshot) TableEntries() []Entry {
	instances := s.indexInstances()
	fallback := s.rootDomain()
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

func (s *Snapshot) rootDomain() string {
	switch {
	case s.Settings.Domain != "":
		return s.Settings.Domain
	case s.Content.Zone != nil && len(s.Content.Zone.Entries) > 0:
		return s.Content.Zone.Entries[0].Domain
	}
	return "bosh"
}
