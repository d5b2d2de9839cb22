package trace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

const (
	mostSuggestions = 3
	mostTypos       = 3
)

// nearMisses returns names that do resolve and look like name, or like what its alias points at.
func (n names) nearMisses(name string) []string {
	asked := append([]string{name}, n.targets(name)...)
	distances := map[string]int{}
	for _, wrong := range asked {
		first, _, _ := strings.Cut(wrong, ".")
		for _, candidate := range n.candidates(first) {
			if distance := typos(wrong, candidate); distance <= mostTypos && candidate != wrong {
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
		if nearly && len(suggestions) < mostSuggestions && len(n.addresses(candidate)) > 0 {
			suggestions = append(suggestions, candidate)
		}
	}
	return suggestions
}

func (n names) candidates(first string) (candidates []string) {
	isUUID := len(first) > 20
	for _, entry := range n.zone.Entries {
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
	for _, alias := range slices.Concat(n.zone.Aliases, n.local) {
		name := canonical(alias.Name)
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
