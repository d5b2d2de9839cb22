package fleet

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func (r *routes) askHosts(q *questions) {
	var names []string
	for _, lookup := range r.vm.Lookups {
		names = append(names, strings.ToLower(lookup.Name))
	}
	if len(names) == 0 {
		return
	}
	q.add(call("hosts", names...), func(frames reply) {
		output, _ := frames.one("hosts", "").result() // a VM with no such file has no entry
		r.inHosts = map[string][]string{}
		for line := range strings.Lines(output) {
			name, address, _ := strings.Cut(strings.TrimSpace(line), " ")
			r.inHosts[name] = append(r.inHosts[name], address)
		}
	})
}

// enter puts what the hops said in the VM's facts.
func (r *routes) enter(lists *addressLists) {
	for server, h := range r.servers {
		h.sumUp(server)
	}
	for _, route := range r.each {
		lookup := route.lookup
		for _, stop := range route.containers {
			lookup.Path = append(lookup.Path, stop.hop.probe(stop.target))
		}
		if route.isGiven {
			lookup.Path = append(lookup.Path, r.hostsProbe(lookup.Name))
		}
		if route.system != nil {
			lookup.Path = append(lookup.Path, route.system.probe(lookup.Name))
			lookup.FoundAs = r.underSearchDomain(lookup.Name, route.system.canonical)
		}
		for _, server := range route.servers {
			lookup.Path = append(lookup.Path, server.probe(route.target))
		}
		if route.boshDNS != nil {
			lookup.BoshDNS = route.boshDNS.probe(route.target).Summary()
			lookup.BoshDNS.Addresses = lists.share(lookup.BoshDNS.Addresses)
		}
		for i := range lookup.Path {
			probe := &lookup.Path[i]
			probe.Addresses = lists.share(probe.Addresses)
			if probe.Hop == vmfacts.HopSystem && probe.Server == "" {
				lookup.System = probe.Summary()
			}
		}
	}
}

func (r *routes) hostsProbe(name string) vmfacts.Probe {
	addresses := sortedAddresses(r.inHosts[strings.ToLower(name)])
	return vmfacts.Probe{Hop: vmfacts.HopHosts, Server: "/etc/hosts", Asked: 1, Answered: min(1, len(addresses)), Addresses: addresses}
}

// underSearchDomain returns the canonical name if it is name with a search domain added, and otherwise nothing.
func (r *routes) underSearchDomain(name, canonical string) string {
	completes := func(domain string) bool { return absolute(name+"."+domain) == absolute(canonical) }
	if slices.ContainsFunc(r.vm.System.Search, completes) {
		return canonical
	}
	return ""
}

// ownNameFailed reports whether some hop said that a name from the VM's own files has no address.
func (r *routes) ownNameFailed() bool {
	denied := func(probe vmfacts.Probe) bool {
		return probe.Hop != vmfacts.HopContainer && probe.Count(vmfacts.Status.Denies) > 0
	}
	return slices.ContainsFunc(r.each, func(route *nameRoute) bool {
		return route.isOwn && slices.ContainsFunc(route.lookup.Path, denied)
	})
}

// absolute is a name as dig repeats it.
func absolute(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) + "." }
