package boshdns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// ProblemKind is why an alias gives no address.
type ProblemKind string

// Only NoInstance can be as intended, as when a group is scaled to nothing.
const (
	Loop       ProblemKind = "loop"        // it leads back to itself, and bosh-dns does not start
	Malformed  ProblemKind = "malformed"   // one target is not a query, which spoils the others
	Chained    ProblemKind = "chained"     // a target is an alias of a kind that bosh-dns does not follow
	Outside    ProblemKind = "outside"     // a target is an outside name, and aliases are not CNAMEs
	Hidden     ProblemKind = "hidden"      // another definition, or a handler, gets the name
	NoInstance ProblemKind = "no-instance" // it has no target, or no record matches any
)

// Problem is an alias that bosh-dns cannot answer as it is written.
type Problem struct {
	Kind  ProblemKind
	Alias string
	// Source is the job's file. It is empty for a link alias.
	Source string
	// Target is the one at fault, if any. For NoInstance it is the first, to pass to Index.Groups.
	Target string
	// Why is a sentence that names the alias.
	Why string
}

// Problems explains each alias that cannot be answered, the jobs' before the links'. An alias with one target that
// works is answered, so it is not listed.
func (s *Server) Problems() []Problem { return append(s.JobProblems(), s.index.LinkProblems()...) }

// JobProblems is the part of Problems that differs between VMs with the same records.
func (s *Server) JobProblems() (problems []Problem) {
	loop := s.Loop()
	if loop != nil {
		return []Problem{*loop}
	}
	for _, alias := range s.jobs.sorted() {
		if problem := s.examine(alias, "q-s0"); problem != nil {
			problems = append(problems, *problem)
		}
		if link := s.index.links[alias.name]; link != nil {
			problems = append(problems, s.overruledBy(link, alias)...)
		}
	}
	for _, alias := range s.overruled {
		problems = append(problems, s.overruledBy(alias, s.jobs[alias.name])...)
	}
	return problems
}

// LinkProblems is the part of Problems that is the same on every VM with these records.
func (x *Index) LinkProblems() (problems []Problem) {
	bare := x.Server(Config{})
	for _, alias := range x.links.sorted() {
		if problem := bare.examine(alias, "q-s0"); problem != nil {
			problems = append(problems, *problem)
		}
	}
	for _, name := range sortedUnique(slices.Clone(x.emptyLinks)) {
		problems = append(problems, *(&definition{name: name}).problem(NoInstance, "", noMembers))
	}
	return problems
}

const noMembers = "is for a link whose group has no instance"

// Loop returns the problem that keeps bosh-dns from starting with these aliases, or nil.
func (s *Server) Loop() *Problem {
	alias := s.findLoop()
	if alias == nil {
		return nil
	}
	return alias.problem(Loop, "", "leads back to itself, so bosh-dns does not start")
}

// Explain returns why name, as an alias, gives no address. It returns nil if it gives one, or is no alias.
func (s *Server) Explain(name string) *Problem {
	name = canonical(name)
	alias := s.aliasFor(name)
	if alias == nil {
		return nil
	}
	label, _, _ := strings.Cut(name, ".")
	return s.examine(alias, label)
}

// Overruled returns the other definitions of the alias name, which bosh-dns passes over.
func (s *Server) Overruled(name string) (problems []Problem) {
	winner := s.aliasFor(canonical(name))
	if winner == nil {
		return nil
	}
	for _, alias := range append(slices.Clone(s.overruled), s.index.links[winner.name]) {
		if alias != nil && alias.name == winner.name {
			problems = append(problems, s.overruledBy(alias, winner)...)
		}
	}
	return problems
}

// overruledBy returns nothing for a mere repetition, which is common among jobs of one release.
func (s *Server) overruledBy(loser, winner *definition) []Problem {
	if slices.Equal(sortedUnique(slices.Clone(loser.targets)), sortedUnique(slices.Clone(winner.targets))) {
		return nil
	}
	by := cmp.Or(winner.source, "a job's file")
	return []Problem{*loser.problem(Hidden, "", "is hidden by the alias of the same name in "+by)}
}

// examine asks for an alias with that first label, which matters only if it takes any.
func (s *Server) examine(alias *definition, label string) *Problem {
	if route, domain := s.route(alias.name); route != ToRecords {
		return alias.problem(Hidden, "", "is hidden by the handler for "+plain(domain))
	}
	targets := s.expand(alias, label)
	if len(targets) == 0 {
		return alias.problem(NoInstance, "", "has no target")
	}
	queries, malformed, why := s.parse(targets)
	if why != "" {
		return alias.problem(Malformed, malformed,
			fmt.Sprintf("fails as a whole, because its target %s is malformed: %s", plain(malformed), why))
	}
	if slices.ContainsFunc(targets, isAddress) || slices.ContainsFunc(queries, s.index.hasMatch) {
		return nil
	}
	for i, target := range targets {
		switch {
		case s.aliasFor(target) != nil:
			return alias.problem(Chained, target, "points at the alias "+plain(target)+
				`, but bosh-dns follows a chain only between jobs' aliases that do not start with "_."`)
		case alias.source != "" && len(s.index.domains) > 0 && queries[i].domain == "" && queries[i].agentID == "":
			return alias.problem(Outside, target, "points at "+plain(target)+
				", but bosh-dns looks a target up only in its own records, under "+
				words.List(plainAll(s.index.domains)))
		}
	}
	return alias.problem(NoInstance, targets[0], "points at "+words.List(plainAll(targets))+", which no record matches")
}

func (x *Index) hasMatch(q query) bool {
	for range x.matching(q) {
		return true
	}
	return false
}

func (d *definition) problem(kind ProblemKind, target, predicate string) *Problem {
	subject := "The link alias " + plain(d.name)
	if d.source != "" {
		subject = "The alias " + plain(d.name) + " in " + d.source
	}
	return &Problem{
		Kind: kind, Alias: plain(d.name), Source: d.source, Target: plain(target), Why: subject + " " + predicate + ".",
	}
}
