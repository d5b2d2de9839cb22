package dnsblob

import "slices"

// hostsMissing lists, as "name (address)", the entries of want that have lacks or gives another address.
func hostsMissing(want, have []Entry) (missing []string) {
	if slices.EqualFunc(want, have, sameHost) {
		return nil // the usual case, and a large fleet's names are dear to spell out
	}
	present := make(map[Host]bool, len(have))
	for _, entry := range have {
		present[Host{entry.Name(), entry.IP}] = true
	}
	for _, entry := range want {
		if !present[Host{entry.Name(), entry.IP}] {
			missing = append(missing, entry.Name()+" ("+entry.IP+")")
		}
	}
	return missing
}

func sameHost(a, b Entry) bool {
	return a.UUID == b.UUID && a.IP == b.IP && a.Group == b.Group && a.Network == b.Network &&
		a.Deployment == b.Deployment && a.Domain == b.Domain
}

// aliasesMissing lists the link aliases of want that have lacks. It passes over those whose group has no member
// among members, because a deleted deployment's aliases stay in the blob until the next publish.
func aliasesMissing(want, have []Alias, members []Entry) (missing []string) {
	present := map[Alias]bool{}
	populated := map[string]bool{}
	for _, alias := range have {
		present[Alias{Name: alias.Name, GroupID: alias.GroupID}] = true
	}
	for _, entry := range members {
		for _, id := range entry.GroupIDs {
			populated[id] = true
		}
	}
	for _, alias := range want {
		if populated[alias.GroupID] && !present[Alias{Name: alias.Name, GroupID: alias.GroupID}] {
			missing = append(missing, alias.Name+" (alias)")
		}
	}
	return missing
}

func sortedUnique(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

// numberedOtherwise lists the hosts that both have, but with other groups or ids, so that short names and link aliases
// pick other instances.
func numberedOtherwise(want, have []Entry) (names []string) {
	sameNumbers := func(a, b Entry) bool {
		return slices.Equal(a.GroupIDs, b.GroupIDs) && a.AZID == b.AZID && a.NetworkID == b.NetworkID &&
			a.InstanceID == b.InstanceID && a.Index == b.Index
	}
	if slices.EqualFunc(want, have, sameNumbers) {
		return nil
	}
	held := make(map[Host]*Entry, len(have))
	for i, entry := range have {
		held[Host{entry.Name(), entry.IP}] = &have[i]
	}
	for _, entry := range want {
		if other := held[Host{entry.Name(), entry.IP}]; other != nil && !sameNumbers(entry, *other) {
			names = append(names, "the short names of "+entry.Name())
		}
	}
	return names
}
