package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	mostSamples   = 6
	mostUpstreams = 16
	// A recursor can answer this by itself, so its silence is its own and not the internet's.
	recursorProbe = "localhost."
)

// routes are the hops that each name passes on one VM, by that VM's own files.
type routes struct {
	vm    *inspection
	model *boshdns.Server
	hops  []*hop
	each  []*nameRoute
	// servers are the facts that each upstream server's hop fills in.
	servers map[*vmfacts.Upstream]*hop
	inHosts map[string][]string // nil unless /etc/hosts was read
}

// nameRoute is the way of one name.
type nameRoute struct {
	lookup *vmfacts.Lookup
	// target is the absolute name that servers are asked for.
	target string
	// isGiven is set for the operator's names, and isOwn for those that bosh-dns answers by itself.
	isGiven, isOwn bool
	system         *hop // nil for a sample that only bosh-dns is asked for
	servers        []*hop
	containers     []containerStop
	// boshDNS is asked for every name, even one that does not pass it.
	boshDNS *hop
}

func (s *inspection) planRoutes(names []string) *routes {
	config, _ := cmp.Or(s.BoshDNS, &vmfacts.BoshDNS{AliasFiles: s.UnusedAliases}).Config()
	r := &routes{vm: s, model: boshdns.IndexOf(s.file.zone).Server(config), servers: map[*vmfacts.Upstream]*hop{}}
	s.Lookups = make([]vmfacts.Lookup, len(names))
	for i, name := range names {
		s.Lookups[i].Name = name
		r.add(&nameRoute{lookup: &s.Lookups[i], isGiven: true}, max(leastQueries, systemLookups/len(names)))
	}
	if s.BoshDNS != nil {
		r.addSamples()
		r.addServers()
	}
	return r
}

// add asks the system's resolver that many times, which may be none.
func (r *routes) add(route *nameRoute, lookups int) {
	s := r.vm
	name := route.lookup.Name
	route.target = absolute(name)
	taker, domain := r.model.Route(name)
	if taker == boshdns.ToRecursors && !strings.Contains(name, ".") && len(s.System.Search) > 0 {
		route.target = absolute(name + "." + s.System.Search[0])
		taker, domain = r.model.Route(route.target)
	}
	route.isOwn = taker == boshdns.ToRecords
	if lookups > 0 {
		route.system = &hop{kind: vmfacts.HopSystem, often: []string{name}, lookups: lookups}
		r.hops = append(r.hops, route.system)
	}
	if other := s.otherFirstNameserver(); lookups > 0 && other != "" && taker != boshdns.ToRecursors && !boshdns.StartsWithIndex(name) {
		// The C library hides a nameserver's faults by trying again, so that one is asked too.
		route.servers = append(route.servers, r.hop(vmfacts.HopSystem, net.JoinHostPort(other, "53")))
	}
	if lookups > 0 && s.usesResolved() && (taker != boshdns.ToRecursors || !s.passesStubBy()) {
		route.servers = append(route.servers, r.resolved())
	}
	if s.BoshDNS != nil {
		route.boshDNS = r.hop(vmfacts.HopBoshDNS, netip.AddrPortFrom(s.config.Address, s.config.Port).String())
		route.boshDNS.add(route.target, false)
	}
	route.servers = append(route.servers, r.behindResolver(route, taker, domain)...)
	for _, server := range route.servers {
		server.add(route.target, route.isGiven)
	}
	if route.isGiven || lookups > 0 && len(s.Lookups) == 0 {
		route.containers = r.inContainers(name, route.isOwn)
	}
	for _, stop := range route.containers {
		stop.hop.add(stop.target, route.isGiven)
	}
	r.each = append(r.each, route)
}

func (r *routes) behindResolver(route *nameRoute, taker boshdns.Route, domain string) (hops []*hop) {
	s := r.vm
	job := s.BoshDNS
	if job != nil && (taker != boshdns.ToRecursors || s.forwardsThroughBoshDNS() || !route.isGiven) {
		hops = append(hops, route.boshDNS)
	}
	switch {
	case !route.isGiven:
	case taker == boshdns.ToHandler:
		hops = append(hops, r.handlerFor(domain)...)
	case taker != boshdns.ToRecursors:
	case s.forwardsThroughBoshDNS():
		hops = append(hops, r.upstreams(job.Recursors)...)
	case s.usesResolved() && !s.passesStubBy():
		hops = append(hops, r.upstreams(s.links.serversFor(route.target))...)
		if why := s.System.UpstreamsUnseen; why != "" {
			hops = append(hops, &hop{kind: vmfacts.HopUpstream, notAsked: why})
		}
	default:
		hops = append(hops, r.upstreams(s.otherNameservers())...)
	}
	return hops
}

// hop returns the one for that server.
func (r *routes) hop(kind vmfacts.Hop, address string) *hop {
	isSource := func(h *hop) bool { return h.kind == vmfacts.HopUpstream || h.kind == vmfacts.HopHandler }
	sources := 0
	for _, known := range r.hops {
		if known.kind == kind && known.address == address {
			return known
		}
		if isSource(known) {
			sources++
		}
	}
	added := &hop{kind: kind, address: address}
	host, _, err := net.SplitHostPort(address)
	switch {
	case isSource(added) && sources >= mostUpstreams:
		added.notAsked = fmt.Sprintf("only the first %d servers are tested", mostUpstreams)
	case err != nil || host == "":
		added.notAsked = "its address is not known"
	}
	r.hops = append(r.hops, added)
	return added
}

func (r *routes) resolved() *hop {
	return r.hop(vmfacts.HopResolved, net.JoinHostPort(r.vm.System.Stub, "53"))
}

func (r *routes) upstreams(servers []vmfacts.Upstream) (hops []*hop) {
	for _, server := range servers {
		hops = append(hops, r.hop(vmfacts.HopUpstream, server.Address))
	}
	return hops
}

func (r *routes) handlerFor(domain string) (hops []*hop) {
	for _, handler := range r.vm.BoshDNS.Handlers {
		if absolute(handler.Domain) == absolute(domain) {
			hops = nil // as in bosh-dns, the last of a domain's handlers counts
			for _, server := range handler.Upstreams {
				hops = append(hops, r.handler(handler, server))
			}
		}
	}
	return hops
}

func (r *routes) handler(handler vmfacts.Handler, server vmfacts.Upstream) *hop {
	h := r.hop(vmfacts.HopHandler, server.Address)
	h.url = r.vm.handlerURLs[handler.Domain]
	return h
}

// addServers has each server that the VM passes names on to asked, whether or not a given name goes there.
func (r *routes) addServers() {
	job := r.vm.BoshDNS
	for _, servers := range [][]vmfacts.Upstream{job.Recursors, r.vm.System.Upstreams} {
		for i, h := range r.upstreams(servers) {
			h.add(recursorProbe, false)
			r.servers[&servers[i]] = h
		}
	}
	for _, handler := range job.Handlers {
		name := recursorProbe
		if IsName(handler.Domain) {
			name = absolute(handler.Domain)
		}
		for i, server := range handler.Upstreams {
			h := r.handler(handler, server)
			h.add(name, false)
			r.servers[&handler.Upstreams[i]] = h
		}
	}
}

// addSamples asks names from the VM's own files, to see that bosh-dns has loaded them and that programs reach it.
func (r *routes) addSamples() {
	s := r.vm
	job := s.BoshDNS
	// Without an upcheck domain the usual one still draws a reply of some kind, which shows that it listens.
	job.Upcheck.Name = "upcheck.bosh-dns."
	hasUpcheck := len(s.config.UpcheckDomains) > 0 && IsName(s.config.UpcheckDomains[0])
	if hasUpcheck {
		job.Upcheck.Name = s.config.UpcheckDomains[0]
	}
	for _, name := range s.sampleNames() {
		job.Samples = append(job.Samples, vmfacts.Lookup{Name: name})
	}
	upcheckLookups := 0
	if hasUpcheck && len(job.Samples) == 0 && !s.usesResolved() {
		upcheckLookups = leastQueries
	}
	r.add(&nameRoute{lookup: &job.Upcheck}, upcheckLookups)
	for i := range job.Samples {
		lookups := 0
		// Only systemd-resolved treats one of bosh-dns's domains otherwise than another.
		if i == 0 || s.usesResolved() {
			lookups = leastQueries
		}
		r.add(&nameRoute{lookup: &job.Samples[i]}, lookups)
	}
}

// sampleNames picks the newest record, aliases from files that were written after bosh-dns started, and aliases that
// systemd-resolved has no route for.
func (s *inspection) sampleNames() (names []string) {
	if file := s.file.zone; file != nil && len(file.Entries) > 0 {
		newest := file.Entries[len(file.Entries)-1]
		// /etc/hosts does not have this form of its name, and health does not hide it.
		names = append(names, newest.NameFor("q-i"+cmp.Or(newest.Index, "0")+"s4"))
	}
	for _, file := range s.BoshDNS.AliasFiles {
		parsed, _ := boshdns.ParseAliasFile(file.Path, []byte(file.Text)) // alias-broken reports a malformed one
		for _, alias := range slices.Sorted(maps.Keys(parsed.Targets)) {
			if slices.Contains(s.changedFiles, file.Path) || s.BoshDNS.Resolved && !s.System.Routes(alias) {
				names = append(names, alias)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !IsName(name) || strings.HasPrefix(name, "_.") })
	return names[:min(len(names), mostSamples)]
}
