package boshdns

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Code is a DNS response code.
type Code string

// The codes that bosh-dns gives by itself.
const (
	NoError  Code = "NOERROR"
	NXDomain Code = "NXDOMAIN"
	FormErr  Code = "FORMERR"
	Refused  Code = "REFUSED"
)

// Route is the part of bosh-dns that takes a name.
type Route int

// A name goes to whatever claims the longest part of it.
const (
	ToRecords   Route = iota // the records and aliases
	ToHandler                // a job's handler
	ToUpcheck                // the check that bosh-dns makes on itself
	ToRecursors              // nothing claims it
)

// Answer is what bosh-dns says to a name.
type Answer struct {
	Route Route
	// Domain is the root domain, alias or handler's domain that claims the name.
	Domain string
	// ByAlias is set when only an alias claims Domain.
	ByAlias bool
	// Code is empty when a handler's server decides. For ToRecursors it is Refused, as with recursors off.
	Code Code
	// Addresses are sorted, and spelled as by Address.
	Addresses []string
	// Records are the positions, among those given to NewIndex, of the records behind the addresses.
	Records []int
	// Health is Unhealthy or Healthy when every target asks for just those, so that a real answer may be empty.
	Health Health
	// Alias is nil for a name that is no alias.
	Alias *Alias
	// Handler is set for ToHandler.
	Handler *Handler
	// HostsOnly is set for a name that starts with an index, which only /etc/hosts has.
	HostsOnly bool
	// Flaw says what is wrong with a name that is no alias and gets FormErr.
	Flaw string
}

// Alias is the definition that a name met.
type Alias struct {
	Name string
	// Source is the job's file. It is empty for a link alias.
	Source string
	// Targets have any chain followed, and any "_" filled in.
	Targets []string
}

// Server is one VM's bosh-dns.
type Server struct {
	index     *Index
	jobs      aliasTable
	overruled []*definition
	handlers  map[string]*Handler
	upchecks  []string
}

// Server returns the bosh-dns that has these records and that config. Its cost does not depend on the records.
// A config with a Loop keeps the real one from starting; this one answers as if the loop were cut.
func (x *Index) Server(config Config) *Server {
	s := &Server{index: x, jobs: aliasTable{}, handlers: map[string]*Handler{}}
	for _, file := range config.AliasFiles {
		s.addAliasFile(file)
	}
	for _, handler := range config.Handlers {
		s.handlers[canonical(handler.Domain)] = &handler
	}
	if config.Upchecks == nil {
		s.upchecks = []string{"upcheck.bosh-dns."}
	}
	for _, name := range config.Upchecks {
		s.upchecks = append(s.upchecks, canonical(name))
	}
	return s
}

// Resolve answers name, which may be in any letter case and may end in a dot.
func (s *Server) Resolve(name string) Answer {
	name = canonical(name)
	route, domain := s.route(name)
	answer := Answer{Route: route, Domain: plain(domain)}
	switch route {
	case ToRecursors:
		answer.Code = Refused
	case ToUpcheck:
		answer.Code = NoError
		answer.Addresses = []string{"127.0.0.1", "::1"}
	case ToHandler:
		answer.Handler = s.handlers[domain]
		if source := answer.Handler.Source; source.Type == "deny" {
			answer.Code = cmp.Or(Code(source.Response), NXDomain)
		}
	case ToRecords:
		answer.ByAlias = !s.index.claims(domain)
		s.lookUp(name, &answer)
	}
	return answer
}

// ResolveOnVM is Resolve for a program on the VM, which looks in /etc/hosts first.
func (s *Server) ResolveOnVM(name string) Answer {
	var addresses []string
	if StartsWithIndex(name) {
		for _, host := range s.index.indexed {
			if strings.EqualFold(host.Name, plain(name)) {
				addresses = append(addresses, Address(host.IP))
			}
		}
	}
	if len(addresses) == 0 {
		return s.Resolve(name)
	}
	return Answer{
		Route: ToRecords, Code: NoError, HostsOnly: true,
		Addresses: sortedUnique(addresses), Records: s.Resolve("q-i" + name).Records,
	}
}

// StartsWithIndex reports whether the first label is a number.
func StartsWithIndex(name string) bool {
	first, _, _ := strings.Cut(name, ".")
	return first != "" && strings.Trim(first, "0123456789") == ""
}

// Route says which part of bosh-dns takes the name, and for which domain, without looking it up.
func (s *Server) Route(name string) (Route, string) {
	route, domain := s.route(canonical(name))
	return route, plain(domain)
}

func (s *Server) route(name string) (Route, string) {
	// An alias below another alias does not claim its own domain, so a handler between the two gets the name.
	var aliasDomain string
	for domain := range domainsOf(name) {
		if s.jobs.covers(domain) || s.index.links.covers(domain) {
			aliasDomain = domain
		}
	}
	for domain := range domainsOf(name) {
		switch {
		case domain == aliasDomain, s.index.claims(domain):
			return ToRecords, domain
		case slices.Contains(s.upchecks, domain):
			return ToUpcheck, domain
		case s.handlers[domain] != nil:
			return ToHandler, domain
		}
	}
	return ToRecursors, ""
}

func (x *Index) claims(domain string) bool {
	isDomain := func(root string) bool { return strings.EqualFold(root, domain) }
	return domain == agentDomain || slices.ContainsFunc(x.domains, isDomain)
}

// domainsOf yields name and each domain above it, but for the root.
func domainsOf(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name != "" && yield(name) {
			_, name, _ = strings.Cut(name, ".")
		}
	}
}

func (s *Server) lookUp(name string, answer *Answer) {
	targets := []string{name}
	if alias := s.aliasFor(name); alias != nil {
		label, _, _ := strings.Cut(name, ".")
		expanded := s.expand(alias, label)
		answer.Alias = &Alias{Name: plain(alias.name), Source: alias.source, Targets: plainAll(expanded)}
		if len(expanded) > 0 {
			targets = expanded
		}
	}
	queries, _, why := s.parse(targets)
	if why != "" {
		answer.Code = FormErr
		if answer.Alias == nil {
			answer.Flaw = string(why)
		}
		return
	}
	for i, q := range queries {
		answer.Records = slices.AppendSeq(answer.Records, s.index.matching(q))
		if isAddress(targets[i]) {
			answer.Addresses = append(answer.Addresses, Address(targets[i]))
		}
	}
	answer.Records = sortedUnique(answer.Records)
	for _, at := range answer.Records {
		answer.Addresses = append(answer.Addresses, Address(s.index.records[at].IP))
	}
	answer.Addresses = sortedUnique(answer.Addresses)
	answer.Health = commonHealth(queries)
	answer.Code = NoError
	if len(answer.Addresses) == 0 {
		answer.Code = NXDomain
	}
}

// parse stops at the first malformed target, since that one spoils them all.
func (s *Server) parse(targets []string) (queries []query, malformed string, why flaw) {
	for _, target := range targets {
		q, why := parseQuery(target, s.index.domains)
		if why != "" {
			return nil, target, why
		}
		queries = append(queries, q)
	}
	return queries, "", ""
}

func commonHealth(queries []query) Health {
	health := queries[0].health
	differs := func(q query) bool { return q.health != health }
	if health != Unhealthy && health != Healthy || slices.ContainsFunc(queries, differs) {
		return Default
	}
	return health
}

func sortedUnique[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}

func plainAll(names []string) []string {
	written := make([]string, len(names))
	for i, name := range names {
		written[i] = plain(name)
	}
	return written
}
