package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Names are the instance names and link aliases that differ.
type Names struct {
	Added []Name `json:"added"`
	Gone  []Name `json:"gone"`
	Moved []Name `json:"moved"`
}

// Name has its addresses on each side. An alias has what it points at instead.
type Name struct {
	Name   string   `json:"name"`
	Before []string `json:"before"`
	After  []string `json:"after"`
}

// hostsOf takes the names from the tables, or without those from the newest file on any VM. They are sorted.
func hostsOf(snapshot *dnsblob.Snapshot) []dnsblob.Host {
	names := &dnsblob.Zone{Entries: snapshot.TableEntries(), Aliases: snapshot.Aliases}
	if snapshot.VMs != nil && snapshot.VMs.WithoutDatabase {
		names = newestFile(snapshot.Held)
	}
	if names == nil {
		return nil
	}
	hosts := make([]dnsblob.Host, 0, len(names.Entries)+len(names.Aliases))
	for _, entry := range names.Entries {
		hosts = append(hosts, dnsblob.Host{Name: entry.Name(), IP: entry.IP})
	}
	for _, alias := range names.Aliases {
		hosts = append(hosts, dnsblob.Host{Name: alias.Name, IP: cmp.Or(alias.Target, "group "+alias.GroupID)})
	}
	slices.SortFunc(hosts, func(a, b dnsblob.Host) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.IP, b.IP))
	})
	return slices.Compact(hosts)
}

func newestFile(files []dnsblob.Held) (newest *dnsblob.Zone) {
	for _, file := range files {
		if file.Zone != nil && (newest == nil || file.Zone.Version > newest.Version) {
			newest = file.Zone
		}
	}
	return newest
}

func compareNames(before, after []dnsblob.Host) *Names {
	names := &Names{Added: []Name{}, Gone: []Name{}, Moved: []Name{}}
	for len(before)+len(after) > 0 {
		name := Name{Name: firstName(before, after)}
		name.Before, before = takeAddresses(before, name.Name)
		name.After, after = takeAddresses(after, name.Name)
		switch {
		case len(name.Before) == 0:
			names.Added = append(names.Added, name)
		case len(name.After) == 0:
			names.Gone = append(names.Gone, name)
		case !slices.Equal(name.Before, name.After):
			names.Moved = append(names.Moved, name)
		}
	}
	return names
}

func firstName(a, b []dnsblob.Host) string {
	if len(a) == 0 || len(b) > 0 && b[0].Name < a[0].Name {
		return b[0].Name
	}
	return a[0].Name
}

// takeAddresses removes that name from the start of the list.
func takeAddresses(hosts []dnsblob.Host, name string) (addresses []string, rest []dnsblob.Host) {
	addresses = []string{}
	for len(hosts) > 0 && hosts[0].Name == name {
		addresses = append(addresses, hosts[0].IP)
		hosts = hosts[1:]
	}
	return addresses, hosts
}
