package boshdns

import (
	"maps"
	"slices"
	"strings"
)

// anyLabel starts an alias that takes any first label, and a target that gets that label.
const anyLabel = "_."

// definition is what one source says that an alias stands for.
type definition struct {
	name    string
	source  string // empty for a link alias
	targets []string
}

type aliasTable map[string]*definition

func (t aliasTable) add(name, target string) {
	name = canonical(name)
	if t[name] == nil {
		t[name] = &definition{name: name}
	}
	t[name].targets = append(t[name].targets, target)
}

func (t aliasTable) sorted() []*definition {
	return slices.SortedFunc(maps.Values(t), func(a, b *definition) int { return strings.Compare(a.name, b.name) })
}

// covers reports whether an alias claims domain, and with it every name below.
func (t aliasTable) covers(domain string) bool { return t[domain] != nil || t[anyLabel+domain] != nil }

// aliasTarget is the only place where a leading "*" means something.
func aliasTarget(written string) string {
	target := strings.ToLower(written)
	if isAddress(target) {
		return target
	}
	if rest, found := strings.CutPrefix(target, "*."); found {
		target = "q-s0." + rest
	}
	return qualify(target)
}

func (s *Server) addAliasFile(file AliasFile) {
	for _, written := range slices.Sorted(maps.Keys(file.Targets)) {
		alias := &definition{name: canonical(written), source: file.Source}
		for _, target := range file.Targets[written] {
			alias.targets = append(alias.targets, aliasTarget(target))
		}
		if s.jobs[alias.name] == nil {
			s.jobs[alias.name] = alias
		} else {
			s.overruled = append(s.overruled, alias)
		}
	}
}

// aliasFor prefers an exact alias to one that takes any label, and then a job's to a link's.
func (s *Server) aliasFor(name string) *definition {
	_, parent, _ := strings.Cut(name, ".")
	for _, key := range []string{name, anyLabel + parent} {
		for _, table := range []aliasTable{s.jobs, s.index.links} {
			if alias := table[key]; alias != nil {
				return alias
			}
		}
	}
	return nil
}

// chained returns the alias that bosh-dns puts in the place of a target. Only jobs' exact aliases chain.
func (s *Server) chained(target string) *definition {
	if strings.HasPrefix(target, anyLabel) {
		return nil
	}
	return s.jobs[target]
}

// expand returns the names that an alias stands for, when asked with that first label.
func (s *Server) expand(alias *definition, label string) (targets []string) {
	switch {
	case strings.HasPrefix(alias.name, anyLabel):
		for _, target := range alias.targets {
			if rest, found := strings.CutPrefix(target, anyLabel); found {
				target = label + "." + rest
			}
			targets = append(targets, target)
		}
		return targets
	case s.jobs[alias.name] != alias:
		return alias.targets
	}
	return s.flatten(alias, map[string]bool{alias.name: true})
}

func (s *Server) flatten(alias *definition, seen map[string]bool) (targets []string) {
	for _, target := range alias.targets {
		if seen[target] {
			continue
		}
		seen[target] = true
		if next := s.chained(target); next != nil {
			targets = append(targets, s.flatten(next, seen)...)
		} else {
			targets = append(targets, target)
		}
	}
	return targets
}

// findLoop returns an alias that leads back to itself, or nil.
func (s *Server) findLoop() *definition {
	onPath := map[*definition]bool{} // false once an alias has been left again
	var visit func(*definition) *definition
	visit = func(alias *definition) *definition {
		open, seen := onPath[alias]
		if open {
			return alias
		}
		if seen || alias == nil {
			return nil
		}
		onPath[alias] = true
		for _, target := range alias.targets {
			if loop := visit(s.chained(target)); loop != nil {
				return loop
			}
		}
		onPath[alias] = false
		return nil
	}
	for _, alias := range s.jobs.sorted() {
		if loop := visit(s.chained(alias.name)); loop != nil {
			return loop
		}
	}
	return nil
}
