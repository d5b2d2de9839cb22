package trace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
)

const (
	mostSuggestions = 3
	mostTypos       = 3
	// mostTargets keeps an alias of very many targets from costing a pass over the fleet for each.
	mostTargets = 8
)

// namesBehind returns the first few targets of an alias, and any other name as it is.
func namesBehind(name string, answer boshdns.Answer) []string {
	if answer.Alias == nil {
		return []string{name}
	}
	targets := answer.Alias.Targets
	return targets[:min(len(targets), mostTargets)]
}

// nearMisses returns names that do resolve and look like the name, or like what its alias points at.
func (t *tracer) nearMisses() []string {
	distances := map[string]int{}
	for _, wrong := range namesBehind(t.name, t.expected) {
		first, rest, _ := strings.Cut(wrong, ".")
		if first == "*" {
			first = "q-s0"
		}
		for _, candidate := range t.candidates(first) {
			distance := typos(first+"."+rest, candidate)
			if distance <= mostTypos && candidate != wrong {
				distances[candidate] = distance
			}
		}
	}
	ranked := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], strings.Compare(a, b))
	})
	suggestions := []string{}
	for _, candidate := range ranked[:min(len(ranked), 10*mostSuggestions)] {
		nearly := len(suggestions) == 0 || distances[candidate] <= distances[suggestions[0]]+1
		if nearly && len(suggestions) < mostSuggestions && len(t.server.ResolveOnVM(candidate).Addresses) > 0 {
			suggestions = append(suggestions, candidate)
		}
	}
	return suggestions
}

func (t *tracer) candidates(first string) (candidates []string) {
	isUUID := len(first) > 20
	for _, entry := range t.zone.Entries {
		switch {
		case isUUID:
			candidates = append(candidates, canonical(entry.Name()))
		case first == entry.Index:
			// Without include_index, a query is the way to ask by index.
			candidates = append(candidates, canonical(entry.NameFor(first)), canonical(entry.NameFor("q-i"+first)))
		default:
			candidates = append(candidates, canonical(entry.NameFor(first)))
		}
	}
	var aliases []string
	for _, alias := range t.zone.Aliases {
		aliases = append(aliases, alias.Name)
	}
	for _, file := range t.jobs.AliasFiles {
		aliases = slices.AppendSeq(aliases, maps.Keys(file.Targets))
	}
	for _, alias := range aliases {
		name := canonical(alias)
		if rest, takesLabel := strings.CutPrefix(name, "_."); takesLabel {
			name = first + "." + rest
		}
		candidates = append(candidates, name)
	}
	slices.Sort(candidates)
	return slices.Compact(candidates)
}

// typos counts nothing for what the director itself respells, such as "_" for "-".
func typos(wrong, candidate string) int {
	respell := func(name string) string {
		labels := strings.Split(name, ".")
		for i := 1; i < len(labels); i++ {
			labels[i] = dnsblob.Label(labels[i])
		}
		return strings.Join(labels, ".")
	}
	return levenshtein.ComputeDistance(respell(wrong), respell(candidate))
}
