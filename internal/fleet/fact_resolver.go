package fleet

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const boshDNSLink = "bosh-dns"

// link is systemd-resolved's settings for one network link, or its global ones.
type link struct {
	servers   []vmfacts.Upstream
	domains   []string
	isDefault bool
}

// links leaves out bosh-dns's.
type links []link

// readResolver takes resolv.conf, nsswitch.conf, and the file in which systemd-resolved names its stub.
func (s *inspection) readResolver(frames reply) {
	for _, f := range frames.all("resolv.conf") {
		s.System.Nameservers, s.System.Search = parseResolvConf(f.body)
	}
	for _, f := range frames.all("stub") {
		if stubs, _ := parseResolvConf(f.body); len(stubs) > 0 {
			s.System.Stub = stubs[0]
		}
	}
	for _, f := range frames.all("nsswitch") {
		sources := hostsLine.FindStringSubmatch(f.body)
		s.System.SkipsDNS = sources != nil && !asksDNS.MatchString(sources[1])
	}
}

var (
	hostsLine = regexp.MustCompile(`(?m)^\s*hosts:([^#\n]*)`)
	asksDNS   = regexp.MustCompile(`\b(dns|resolve)\b`)
)

// parseResolvConf keeps as many nameservers and search domains as the C library uses.
func parseResolvConf(text string) (servers, search []string) {
	const mostServers, mostDomains = 3, 32
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		switch {
		case len(fields) < 2:
		case fields[0] == "nameserver" && len(servers) < mostServers:
			servers = append(servers, tidy(fields[1]))
		case fields[0] == "search", fields[0] == "domain":
			search = slices.DeleteFunc(fields[1:min(len(fields), 1+mostDomains)], func(domain string) bool { return !IsName(domain) })
		}
	}
	return servers, search
}

func (s *inspection) usesResolved() bool { return s.config.Resolved || s.System.AsksStub() }

func (s *inspection) passesStubBy() bool { return s.System.Stub != "" && !s.System.AsksStub() }

// otherFirstNameserver is the one that programs ask first, if that is not the one which leads to bosh-dns.
func (s *inspection) otherFirstNameserver() string {
	first := s.System.FirstNameserver()
	if s.BoshDNS == nil || first == s.BoshDNS.Address || s.usesResolved() && !s.passesStubBy() {
		return ""
	}
	return first
}

// forwardsThroughBoshDNS reports whether external names go to bosh-dns's recursors.
func (s *inspection) forwardsThroughBoshDNS() bool {
	job := s.BoshDNS
	if job == nil || job.NoRecursors {
		return false
	}
	isTheOnlyServer := len(s.System.Upstreams) == 0 && slices.Contains(s.System.LinkServers, job.Address)
	return s.System.FirstNameserver() == job.Address || s.usesResolved() && isTheOnlyServer
}

func (s *inspection) otherNameservers() []vmfacts.Upstream {
	return withPorts(slices.DeleteFunc(slices.Clone(s.System.Nameservers), func(server string) bool {
		return s.BoshDNS != nil && server == s.BoshDNS.Address
	}))
}

func (s *inspection) hasNoUpstream() bool {
	switch {
	case s.forwardsThroughBoshDNS():
		return len(s.BoshDNS.Recursors) == 0
	case s.usesResolved() && !s.passesStubBy():
		return len(s.System.Upstreams) == 0 && s.System.UpstreamsUnseen == ""
	}
	// An empty resolv.conf is a fault of its own.
	return len(s.System.Nameservers) > 0 && len(s.otherNameservers()) == 0
}

// askLinks reads systemd-resolved's servers and routes, which decide whom to ask.
func askLinks(s *inspection, q *questions) {
	if !s.usesResolved() {
		return
	}
	q.add(call("links"), func(frames reply) {
		output, exit := frames.one("resolvectl", "").result()
		if exit != 0 {
			s.System.UpstreamsUnseen = "resolvectl failed: " + tidy(output)
			if exit == notInstalled {
				s.System.UpstreamsUnseen = "resolvectl is not installed"
			}
			return
		}
		s.enterLinks(output)
	})
}

// enterLinks takes the output of `resolvectl status`.
func (s *inspection) enterLinks(status string) {
	servers := parseLinks(status, "DNS Servers")
	domains := parseLinks(status, "DNS Domain")
	protocols := parseLinks(status, "Protocols")
	system := &s.System
	isDefault := func(name string) bool { return name == "" || slices.Contains(protocols[name], "+DefaultRoute") }
	system.LinkServers = servers[boshDNSLink]
	system.LinkDomains = domains[boshDNSLink]
	system.LinkIsDefault = isDefault(boshDNSLink)
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		others := withPorts(slices.DeleteFunc(slices.Clone(servers[name]), func(server string) bool {
			return name == boshDNSLink || server == s.config.Address.String()
		}))
		if len(others) > 0 {
			s.links = append(s.links, link{servers: others, domains: domains[name], isDefault: isDefault(name)})
		}
		for _, server := range others {
			if !slices.Contains(system.Upstreams, server) {
				system.Upstreams = append(system.Upstreams, server)
			}
		}
	}
}

var linkHeading = regexp.MustCompile(`^Link \d+ \((.*)\)`)

// parseLinks reads the rows of resolvectl's tables that have that label, by link. The global table comes first, and has
// no name. A long row goes on below its values. systemd 252 leaves out the colon after some labels.
func parseLinks(status, label string) map[string][]string {
	values := map[string][]string{}
	name := ""
	column := 0 // where the values begin, or 0 outside such a row
	for line := range strings.Lines(status) {
		if heading := linkHeading.FindStringSubmatch(line); heading != nil {
			name = heading[1]
		}
		indent := len(line) - len(strings.TrimLeft(line, " "))
		switch {
		case strings.HasPrefix(line[indent:], label):
			column = indent + len(label) + 1
		case column == 0 || indent < column:
			column = 0
			continue
		}
		for value := range strings.FieldsSeq(line[min(column, len(line)):]) {
			value, _, _ = strings.Cut(strings.TrimPrefix(value, "~"), "#") // a server may have a name for TLS
			values[name] = append(values[name], tidy(value))
		}
	}
	return values
}

// serversFor picks as systemd-resolved does: the links with the longest domain that matches, or else the default ones.
func (all links) serversFor(name string) (servers []vmfacts.Upstream) {
	best := 0
	for _, l := range all {
		fit := 0
		if l.isDefault {
			fit = 1
		}
		for _, domain := range l.domains {
			if domain == "." || vmfacts.IsUnder(name, domain) {
				fit = max(fit, 1+len(domain))
			}
		}
		if fit > best {
			best, servers = fit, nil
		}
		for _, server := range l.servers {
			if fit == best && fit > 0 && !slices.Contains(servers, server) {
				servers = append(servers, server)
			}
		}
	}
	return servers
}
