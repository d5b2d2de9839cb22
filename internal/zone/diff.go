package zone

import (
	"cmp"
	"slices"
)

// Name is a name that one zone has and another lacks. A link alias has only the Name.
type Name struct {
	Name       string `json:"name"`
	IP         string `json:"ip,omitempty"`
	Deployment string `json:"deployment,omitempty"`
	UUID       string `json:"uuid,omitempty"`
}

// NameOf returns the name of an entry.
func NameOf(e Entry) Name {
	return Name{Name: e.Name(), IP: e.IP, Deployment: e.Deployment, UUID: e.UUID}
}

func (n Name) String() string { return n.Name + " (" + cmp.Or(n.IP, "alias") + ")" }

// Texts spells out each name of the lists, sorted and once.
func Texts(lists ...[]Name) (texts []string) {
	for _, name := range slices.Concat(lists...) {
		texts = append(texts, name.String())
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// HostsMissing lists the entries of want that have lacks or gives another address.
func HostsMissing(want, have []Entry) (missing []Name) {
	if slices.EqualFunc(want, have, sameHost) {
		return nil // the usual case, and a large fleet's names are dear to spell out
	}
	present := make(map[Host]bool, len(have))
	for _, entry := range have {
		present[Host{entry.Name(), entry.IP}] = true
	}
	for _, entry := range want {
		if !present[Host{entry.Name(), entry.IP}] {
			missing = append(missing, NameOf(entry))
		}
	}
	return missing
}

func sameHost(a, b Entry) bool {
	return a.UUID == b.UUID && a.IP == b.IP && a.Group == b.Group && a.Network == b.Network &&
		a.Deployment == b.Deployment && a.Domain == b.Domain
}

// AliasesMissing lists the link aliases of want that have lacks. It passes over those whose group has no member
// among members, because a deleted deployment's aliases stay in the blob until the next publish.
func AliasesMissing(want, have []Alias, members []Entry) (missing []Name) {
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
			missing = append(missing, Name{Name: alias.Name})
		}
	}
	return missing
}

// NumberedOtherwise lists the hosts that both have, but with other groups or ids, so that short names and link aliases
// pick other instances.
func NumberedOtherwise(want, have []Entry) (names []Name) {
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
			names = append(names, NameOf(entry))
		}
	}
	return names
}
