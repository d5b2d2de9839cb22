package dnsblob

import "strings"

// NamesLostByPublish lists the names of running VMs that the latest blob serves and a new one would lack, as
// "name (address)". If the blob was not read, the running VMs that have no record stand for them.
func (s *Snapshot) NamesLostByPublish() (lost []string) {
	if s.Newest() == nil {
		return nil
	}
	// A blob that holds another version does not show which names the VMs have. Nor does one that VMs are ahead of,
	// as when a cleanup has deleted the latest.
	newest := s.NewestVersion()
	if s.Content.Zone == nil || s.Content.Zone.Version != newest {
		return s.unrecordedVMs()
	}
	if unrecorded := s.unrecordedVMs(); s.Counters.HighestAck > newest && len(unrecorded) > 0 {
		return unrecorded
	}
	running := map[string]bool{}
	for instance := range s.Receivers() {
		running[instance.UUID] = true
	}
	// Another address is no loss: it is what a publish after a recreate is for.
	type name struct{ uuid, group, network, deployment, domain string }
	nameOf := func(e Entry) name { return name{e.UUID, e.Group, e.Network, e.Deployment, strings.ToLower(e.Domain)} }
	kept := make(map[name]bool, len(s.Records))
	for _, entry := range s.TableEntries() {
		kept[nameOf(entry)] = true
	}
	for _, entry := range s.Content.Zone.Entries {
		if running[entry.UUID] && !kept[nameOf(entry)] {
			lost = append(lost, entry.Name()+" ("+entry.IP+")")
		}
	}
	return sortedUnique(lost)
}

func (s *Snapshot) unrecordedVMs() (names []string) {
	recorded := make(map[int64]bool, len(s.Records))
	for _, record := range s.Records {
		recorded[record.InstanceID] = true
	}
	for instance := range s.Receivers() {
		if !recorded[instance.ID] {
			names = append(names, instance.Name())
		}
	}
	return sortedUnique(names)
}
