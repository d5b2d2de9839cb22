package dnsblob

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

type (
	// Zone is the names in a blob, in a VM's records.json or in the tables: its Version, Entries, Aliases, and the
	// Indexed names that exist only with include_index.
	Zone = zone.Zone
	// Entry is one instance on one network.
	Entry = zone.Entry
	// Host is a name with one of its addresses.
	Host = zone.Host
	// Alias points a name at a link's group (since v269), or else at another name.
	Alias = zone.Alias
	// Held is a Version that its Holders are known to have, with its Zone if that was read, or the State of a file
	// that cannot be used.
	Held = zone.Held
	// ContentState says what came of reading the newest blob.
	ContentState = zone.State
)

// A failure to look is ContentUnread, never ContentMissing.
const (
	ContentUnread  ContentState = zone.Unread
	ContentMissing ContentState = zone.Missing
	ContentCorrupt ContentState = zone.Corrupt
	ContentRead    ContentState = zone.Read
)

// Content is the blobstore object of the Newest row.
type Content struct {
	State  ContentState `json:"state"`
	Detail string       `json:"detail"` // where it was read, or what went wrong
	Zone   *Zone        `json:"zone"`
	// Repeats counts the versions just before this one that differ from it only in their number.
	Repeats int `json:"repeats,omitempty"`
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
	instances := indexInstances(s.Instances)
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
	for _, file := range append([]*Zone{s.Content.Zone}, others...) {
		if file != nil && len(file.Entries) > 0 && file.Entries[0].Domain != "" {
			return file.Entries[0].Domain
		}
	}
	return "bosh"
}

func sortedUnique(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}
