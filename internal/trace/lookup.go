package trace

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

var queryFilter = regexp.MustCompile(`([aismny])(\d+)`)

// names answers as bosh-dns would from one zone, leaving health aside.
type names struct {
	zone *dnsblob.Zone
	// local are the aliases of jobs on the VM, which are never in the blob.
	local []dnsblob.Alias
}

func canonical(name string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimSpace(name), "."))
}

// addresses returns the sorted addresses of name.
func (n names) addresses(name string) (found []string) {
	queries, _ := n.expand(canonical(name))
	for _, query := range queries {
		if isAddress(query) {
			found = append(found, query)
		}
		for _, entry := range n.zone.Entries {
			if matches(query, entry) {
				found = append(found, entry.IP)
			}
		}
	}
	found = append(found, n.byIndex(canonical(name))...)
	slices.Sort(found)
	return slices.Compact(found)
}

// byIndex gives the names that the agent writes to /etc/hosts and that bosh-dns does not serve.
func (n names) byIndex(name string) (found []string) {
	for _, host := range n.zone.Indexed {
		if strings.EqualFold(host.Name, name) {
			found = append(found, host.IP)
		}
	}
	return found
}

// expand follows aliases to the names that records can match, and reports whether they lead back to themselves.
func (n names) expand(name string) (queries []string, loops bool) {
	onPath := map[string]bool{} // false once a name has been left again
	var follow func(name string)
	follow = func(name string) {
		if open, seen := onPath[name]; seen {
			loops = loops || open
			return
		}
		targets := n.targets(name)
		onPath[name] = true
		if len(targets) == 0 {
			queries = append(queries, name)
		}
		for _, target := range targets {
			follow(target)
		}
		onPath[name] = false
	}
	follow(name)
	return queries, loops
}

// targets returns the names that an alias stands for. The first definition wins: an exact one before one that starts
// with "_.", and a job's before the blob's.
func (n names) targets(name string) []string {
	for _, exact := range []bool{true, false} {
		for _, aliases := range [][]dnsblob.Alias{n.local, n.zone.Aliases} {
			if targets := n.targetsAmong(aliases, name, exact); len(targets) > 0 {
				return targets
			}
		}
	}
	return nil
}

func (n names) targetsAmong(aliases []dnsblob.Alias, name string, exact bool) (targets []string) {
	first, rest, _ := strings.Cut(name, ".")
	for _, alias := range aliases {
		from, target, group := canonical(alias.Name), canonical(alias.Target), ".q-g"+alias.GroupID+"."+n.domain()
		switch {
		case alias.Placeholder == "uuid":
			// bosh-dns makes an exact alias of it for each instance of the group.
			if exact && from == "_."+rest && !strings.HasPrefix(first, "q-") && first != "*" {
				targets = append(targets, first+group)
			}
		case exact && from != name, !exact && from != "_."+rest:
		case alias.GroupID != "":
			targets = append(targets, "q-s0"+group)
		case !exact && strings.HasPrefix(target, "_."):
			targets = append(targets, first+target[1:])
		default:
			targets = append(targets, target)
		}
	}
	return targets
}

func (n names) domain() string {
	if len(n.zone.Entries) == 0 {
		return "bosh"
	}
	return canonical(n.zone.Entries[0].Domain)
}

func matches(name string, entry dnsblob.Entry) bool {
	if agent, found := strings.CutSuffix(name, ".bosh-agent-id"); found {
		return strings.EqualFold(agent, entry.AgentID)
	}
	inDomain, found := strings.CutSuffix(name, "."+canonical(entry.Domain))
	if !found {
		return false
	}
	switch labels := strings.Split(inDomain, "."); len(labels) {
	case 2:
		group, short := strings.CutPrefix(labels[1], "q-g")
		return (!short || slices.Contains(entry.GroupIDs, group)) && selects(labels[0], entry)
	case 4:
		return glob(labels[1], entry.Group) && glob(labels[2], entry.Network) && glob(labels[3], entry.Deployment) && selects(labels[0], entry)
	}
	return false
}

// glob allows a "*" only at the start or the end.
func glob(pattern, label string) bool {
	if suffix, found := strings.CutPrefix(pattern, "*"); found {
		return strings.HasSuffix(label, suffix)
	}
	prefix, found := strings.CutSuffix(pattern, "*")
	return pattern == label || found && strings.HasPrefix(label, prefix)
}

// selects reads a first label: an instance's UUID, "*", or a query such as q-a1a2s0. Filters with the same letter are
// alternatives.
func selects(label string, entry dnsblob.Entry) bool {
	query, isQuery := strings.CutPrefix(label, "q-")
	if !isQuery {
		return label == "*" || strings.EqualFold(label, entry.UUID)
	}
	filters := queryFilter.FindAllStringSubmatch(query, -1)
	for _, field := range [][2]string{{"a", entry.AZID}, {"i", entry.Index}, {"m", entry.InstanceID}, {"n", entry.NetworkID}} {
		asked := slices.DeleteFunc(slices.Clone(filters), func(filter []string) bool { return filter[1] != field[0] })
		if len(asked) > 0 && !slices.ContainsFunc(asked, func(filter []string) bool { return filter[2] == field[1] }) {
			return false
		}
	}
	return len(filters) > 0
}
