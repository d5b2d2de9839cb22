// Package boshdns is a model of how bosh-dns answers a name, given a VM's records and its jobs' files.
//
// It does no I/O. It knows nothing of health, so an answer holds every address that bosh-dns could give.
// Inside the package a name is in lower case and ends in a dot, because several of bosh-dns's rules depend on that dot.
package boshdns

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

type (
	// Record is one instance on one network.
	Record = zone.Entry
	// LinkAlias is one target of an alias in records.json.
	LinkAlias = zone.Alias
)

// Index is one records.json, ready for queries. Any number of VMs can share it, but not from several goroutines.
type Index struct {
	records []*Record
	domains []string
	links   aliasTable
	// emptyLinks are aliases with a uuid placeholder whose group has no member. bosh-dns never hears of them.
	emptyLinks []string
	// indexed are the names that the agent writes to /etc/hosts, and that bosh-dns does not serve.
	indexed []zone.Host
	// positions holds a table for each field that a query has asked for.
	positions map[field]map[string][]int
}

// IndexOf prepares a file for queries. A nil one is that of a VM with no records.
func IndexOf(file *zone.Zone) *Index {
	if file == nil {
		return NewIndex(nil, nil)
	}
	records := make([]*Record, len(file.Entries))
	for i := range file.Entries {
		records[i] = &file.Entries[i]
	}
	x := NewIndex(records, file.Aliases)
	x.indexed = file.Indexed
	return x
}

// NewIndex keeps records, which must not change afterwards. Both arguments may be nil, as on a VM with no file.
func NewIndex(records []*Record, links []LinkAlias) *Index {
	x := &Index{records: records, links: aliasTable{}, positions: map[field]map[string][]int{}}
	for _, record := range records {
		if record.Domain != "" && !slices.Contains(x.domains, qualify(record.Domain)) {
			x.domains = append(x.domains, qualify(record.Domain))
		}
	}
	for _, link := range links {
		x.addLink(link)
	}
	return x
}

func (x *Index) addLink(link LinkAlias) {
	if link.GroupID == "" {
		x.links.add(link.Name, aliasTarget(link.Target))
		return
	}
	root := qualify(link.RootDomain)
	if link.RootDomain == "" && len(x.domains) > 0 {
		root = x.domains[0]
	}
	rest := string(healthByName(link.HealthFilter)) + ".q-g" + link.GroupID + "." + strings.ToLower(root)
	if link.Placeholder != "uuid" {
		x.links.add(link.Name, "q-"+rest)
		return
	}
	members := 0
	for _, at := range x.with(byGroupID, link.GroupID) {
		if member := x.records[at]; qualify(member.Domain) == root {
			x.links.add(strings.Replace(link.Name, "_", member.UUID, 1), "q-"+instanceFilter(member)+rest)
			members++
		}
	}
	if members == 0 {
		x.emptyLinks = append(x.emptyLinks, canonical(link.Name))
	}
}

func instanceFilter(record *Record) string {
	if record.InstanceID == "" {
		return ""
	}
	return "m" + record.InstanceID
}

// with returns the positions of the records that have that value.
func (x *Index) with(f field, value string) []int {
	table, built := x.positions[f]
	if !built {
		table = map[string][]int{}
		for at := range x.records {
			for _, key := range f.of(x.records[at]) {
				table[key] = append(table[key], at)
			}
		}
		x.positions[f] = table
	}
	return table[value]
}

// Groups lists the instance groups as GROUP.NETWORK.DEPLOYMENT. Those that share the deployment or the group of the
// name like come first.
func (x *Index) Groups(like string) []string {
	wanted, _ := parseQuery(canonical(like), x.domains)
	ranks := map[string]int{}
	for _, record := range x.records {
		rank := 2
		switch {
		case record.Deployment == wanted.deployment:
			rank = 0
		case record.Group == wanted.group:
			rank = 1
		}
		ranks[record.Group+"."+record.Network+"."+record.Deployment] = rank
	}
	groups := make([]string, 0, len(ranks))
	for group := range ranks {
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b string) int { return cmp.Or(ranks[a]-ranks[b], strings.Compare(a, b)) })
	return groups
}

// Address returns the usual spelling of ip, so that two spellings of one address compare equal.
func Address(ip string) string {
	parsed, err := netip.ParseAddr(ip)
	if err != nil {
		return ip
	}
	return parsed.Unmap().String()
}

func isAddress(text string) bool {
	parsed, err := netip.ParseAddr(text)
	return err == nil && parsed.Zone() == ""
}

func qualify(name string) string {
	if strings.HasSuffix(name, ".") {
		return name
	}
	return name + "."
}

func canonical(name string) string { return qualify(strings.ToLower(name)) }

// plain is a name as people write it.
func plain(name string) string { return strings.TrimSuffix(name, ".") }
