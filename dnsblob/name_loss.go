package dnsblob

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// Weigh adds to Loss what the plan's steps would take from the VMs of s, and sets NamesAtRisk and NamesUnknown to match.
func (p *Plan) Weigh(s *Snapshot) {
	switch {
	case p.Has(RaiseCounter) || p.Has(Publish):
		p.Loss = p.Loss.And(s.lossByPublish()).And(p.after(s).lossByRestore(p.Has(RaiseCounter)))
	case p.Has(Resend):
		p.Loss = p.Loss.And(p.after(s).lossByResend(p.ResendTo))
	}
	if p.Loss.Exists() {
		p.Loss.Unignore = unignoreFirst(s.runningWithoutRecord())
	}
	p.NamesAtRisk = p.Loss.Texts()
	p.NamesUnknown = p.Loss.HasUnseenNames()
}

// after is Preview without the records that the plan removes.
func (p Plan) after(s *Snapshot) *Snapshot {
	after := p.Preview(s)
	if removed := slices.Sorted(slices.Values(p.Records.Deleted().IDs())); len(removed) > 0 {
		after.Records = slices.DeleteFunc(slices.Clone(s.Records), func(record Record) bool {
			_, found := slices.BinarySearch(removed, record.ID)
			return found
		})
	}
	return after
}

// NamesLostByPublish lists the names of running VMs that the latest blob serves, or that a file in Held has, and that a
// new blob would lack, as "name (address)". If the blob was not read, the running VMs that have no record stand for them.
func (s *Snapshot) NamesLostByPublish() (lost []string) {
	return loss.Loss{}.And(s.lossByPublish()).Texts()
}

func (s *Snapshot) lossByPublish() loss.Loss {
	tables := s.TableEntries()
	return s.lostFromBlob(tables).And(s.lostFromFiles(s.Held, tables)).And(s.lostFromUnseenFiles())
}

// lostFromUnseenFiles holds when the VMs' files were asked for, and not all were seen. Any of the rest may be an old
// one, which still names a running VM that has no record.
func (s *Snapshot) lostFromUnseenFiles() loss.Loss {
	askedForFiles := s.VMs != nil || len(s.holdersSeen()) > 0
	if !askedForFiles || len(s.vmsNotSeen()) == 0 {
		return loss.Loss{}
	}
	// One that a file which was seen has is listed by that name already.
	listed := map[string]bool{}
	for _, file := range s.Held {
		if file.Zone == nil {
			continue
		}
		for _, entry := range file.Zone.Entries {
			listed[entry.UUID] = true
		}
	}
	unlisted := slices.DeleteFunc(s.runningWithoutRecord(), func(instance *Instance) bool { return listed[instance.UUID] })
	return loss.Loss{NoRecord: namesOf(unlisted)}
}

func (s *Snapshot) lostFromBlob(tables []Entry) (lost loss.Loss) {
	if s.Newest() == nil {
		return lost
	}
	// A blob that holds another version does not show which names the VMs have. Nor does one that VMs are ahead of,
	// as when a cleanup has deleted the latest.
	newest := s.NewestVersion()
	unrecorded := namesOf(s.runningWithoutRecord())
	if s.Content.Zone == nil || s.Content.Zone.Version != newest || s.Counters.HighestAck > newest && len(unrecorded) > 0 {
		return loss.Loss{NoRecord: unrecorded}
	}
	running := s.runningAgents()
	// Another address is no loss: it is what a publish after a recreate is for.
	type name struct{ uuid, group, network, deployment, domain string }
	nameOf := func(e Entry) name { return name{e.UUID, e.Group, e.Network, e.Deployment, strings.ToLower(e.Domain)} }
	kept := make(map[name]bool, len(tables))
	for _, entry := range tables {
		kept[nameOf(entry)] = true
	}
	for _, entry := range s.Content.Zone.Entries {
		if _, runs := running[entry.UUID]; runs && !kept[nameOf(entry)] {
			lost.Names = append(lost.Names, zone.NameOf(entry))
		}
	}
	return lost
}

// lossByResend compares the files of those agents' VMs with the latest blob. If that was not read, a file of its
// version stands for it, or else the tables do.
func (s *Snapshot) lossByResend(agents []string) loss.Loss {
	wanted := map[string]bool{}
	for _, agent := range agents {
		wanted[agent] = true
	}
	receivers := map[string]bool{}
	for instance, vm := range s.Receivers() {
		for _, name := range holderNames(instance) {
			receivers[name] = receivers[name] || wanted[vm.AgentID]
		}
	}
	replaced := slices.DeleteFunc(slices.Clone(s.Held), func(file Held) bool {
		return !slices.ContainsFunc(file.Holders, func(name string) bool { return receivers[name] })
	})
	lost := s.lostFromFiles(replaced, s.latestEntries())
	lost.Resend = lost.Exists()
	return lost
}

func (s *Snapshot) latestEntries() []Entry {
	newest := s.NewestVersion()
	if blob := s.Content.Zone; blob != nil && blob.Version == newest {
		return blob.Entries
	}
	for _, file := range s.Held {
		if file.Zone != nil && file.Version == newest {
			return file.Zone.Entries
		}
	}
	return s.TableEntries()
}

// lostFromFiles finds the running VMs that these files name and sent does not. A file may be old, so a name that has
// only changed is no loss: its group may have been renamed since, or its VM made again on another network.
func (s *Snapshot) lostFromFiles(files []Held, sent []Entry) (lost loss.Loss) {
	if len(files) == 0 {
		return lost
	}
	running := s.runningAgents()
	networks := make(map[string][]string, len(sent))
	for _, entry := range sent {
		networks[entry.UUID] = append(networks[entry.UUID], entry.Network)
	}
	isLost := func(entry Entry) bool {
		agent, runs := running[entry.UUID]
		kept := networks[entry.UUID]
		return runs && (len(kept) == 0 || entry.AgentID == agent && !slices.Contains(kept, entry.Network))
	}
	for _, file := range files {
		if file.Zone == nil {
			continue
		}
		for _, entry := range file.Zone.Entries {
			if isLost(entry) {
				lost.Names = append(lost.Names, zone.NameOf(entry))
			}
		}
	}
	// A file of which only the version is known may name any VM.
	newest := s.NewestVersion()
	mayNameAny := func(file Held) bool { return len(file.Holders) > 0 && !wasSeen(file) && file.Version != newest }
	if slices.ContainsFunc(files, mayNameAny) {
		for instance := range s.Receivers() {
			if len(networks[instance.UUID]) == 0 {
				lost.NoRecord = append(lost.NoRecord, instance.Name())
			}
		}
	}
	return lost
}

// runningAgents maps the UUID of each running instance to the agent id of its VM.
func (s *Snapshot) runningAgents() map[string]string {
	agents := make(map[string]string, len(s.Instances))
	for instance, vm := range s.Receivers() {
		agents[instance.UUID] = vm.AgentID
	}
	return agents
}

func (s *Snapshot) runningWithoutRecord() (instances []*Instance) {
	recorded := make(map[int64]bool, len(s.Records))
	for _, record := range s.Records {
		recorded[record.InstanceID] = true
	}
	for instance := range s.Receivers() {
		if !recorded[instance.ID] {
			instances = append(instances, instance)
		}
	}
	return instances
}
