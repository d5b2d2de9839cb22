package vmfacts

import (
	"slices"
	"strings"
)

// System is the resolver that programs on the VM use.
type System struct {
	Nameservers []string `json:"nameservers"`      // from resolv.conf
	Search      []string `json:"search,omitempty"` // likewise
	// SkipsDNS is set when the hosts line of nsswitch.conf names no source that asks a DNS server.
	SkipsDNS bool `json:"skips_dns,omitempty"`

	// Stub is where systemd-resolved listens, if it runs.
	Stub string `json:"stub,omitempty"`
	// LinkServers, LinkDomains and LinkIsDefault are systemd-resolved's settings for the link bosh-dns.
	LinkServers   []string `json:"link_servers"`
	LinkDomains   []string `json:"link_domains"`
	LinkIsDefault bool     `json:"link_is_default,omitempty"`
	// Upstreams are systemd-resolved's other servers, and UpstreamsUnseen says why they are not known.
	Upstreams       []Upstream `json:"upstreams,omitempty"`
	UpstreamsUnseen string     `json:"upstreams_unseen,omitempty"`
	// NoUpstream is set when the VM is known to have no server for external names.
	NoUpstream bool `json:"no_upstream,omitempty"`
}

// FirstNameserver is empty if resolv.conf names none.
func (s System) FirstNameserver() string {
	if len(s.Nameservers) == 0 {
		return ""
	}
	return s.Nameservers[0]
}

// AsksStub reports whether programs ask systemd-resolved first.
func (s System) AsksStub() bool { return s.Stub != "" && s.FirstNameserver() == s.Stub }

// Routes reports whether name is under a domain of the link bosh-dns.
func (s System) Routes(name string) bool {
	return slices.ContainsFunc(s.LinkDomains, func(domain string) bool { return domain == "." || IsUnder(name, domain) })
}

// IsUnder reports whether name is domain, or below it. Either may end in a dot.
func IsUnder(name, domain string) bool {
	dotted := func(name string) string { return "." + strings.ToLower(strings.TrimSuffix(name, ".")) }
	return strings.HasSuffix(dotted(name), dotted(domain))
}

// Upstream is a server that queries are passed on to.
type Upstream struct {
	Address string `json:"address"` // host:port
	Dead    bool   `json:"dead"`
	// Asked and Lost count the queries for all names.
	Asked int `json:"asked,omitempty"`
	Lost  int `json:"lost,omitempty"`
}
