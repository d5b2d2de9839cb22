package trace

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Aliases may point at aliases, and so at themselves.
const deepestAlias = 8

var queryFilter = regexp.MustCompile(`([a-z])(\d+)`)

// names answers as bosh-dns would from one zone, taking every instance to be healthy.
type names struct {
	zone *dnsblob.Zone
	// local are the aliases of jobs on the VM, which are never in the blob.
	local []dnsblob.Alias
}

func canonical(name string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimSpace(name), "."))
}

// addresses returns the sorted addresses of name.
func (n names) addresses(name string) []string {
	found := n.resolve(canonical(name), 0)
	slices.Sort(found)
	return slices.Compact(found)
}

func (n names) resolve(name string, depth int) (found []string) {
	if targets := n.targets(name); len(targets) > 0 && depth < deepestAlias {
		for _, target := range targets {
			if isAddress(target) {
				found = append(found, target)
			} else if target != name {
				found = append(found, n.resolve(target, depth+1)...)
			}
		}
		return found
	}
	for _, host := range n.zone.Indexed {
		if strings.EqualFold(host.Name, name) {
			found = append(found, host.IP)
		}
	}
	for _, entry := range n.zone.Entries {
		if matches(name, entry) {
			found = append(found, entry.IP)
		}
	}
	return found
}

// targets returns the names that an alias stands for. An alias that starts with "_." takes any first label.
func (n names) targets(name string) (targets []string) {
	first, rest, _ := strings.Cut(name, ".")
	for _, alias := range slices.Concat(n.zone.Aliases, n.local) {
		label, from := "q-s0", canonical(alias.Name)
		switch {
		case from == name, from == "*."+rest && first == "q-s0":
		case from == "_."+rest:
			label = first
		default:
			continue
		}
		target := canonical(alias.Target)
		if alias.GroupID != "" {
			target = label + ".q-g" + alias.GroupID + "." + n.domain()
		} else if tail, takesLabel := strings.CutPrefix(target, "_."); takesLabel {
			target = label + "." + tail
		}
		targets = append(targets, target)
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
		return short && slices.Contains(entry.GroupIDs, group) && selects(labels[0], entry)
	case 4:
		return glob(labels[1], entry.Group) && glob(labels[2], entry.Network) && glob(labels[3], entry.Deployment) && selects(labels[0], entry)
	}
	return false
}

func glob(pattern, label string) bool {
	matched, _ := path.Match(pattern, label)
	return matched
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
