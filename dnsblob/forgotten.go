package dnsblob

import (
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// ForgottenVMs lists, as "address (deployment/group/uuid)", the VMs that were probably made after the backup of a
// restored database. They are in the records that other VMs hold, and the director has no VM of their instance or at
// their address, or only one whose agent does not answer.
func (s *Snapshot) ForgottenVMs() (forgotten []string) {
	if len(s.Held) == 0 || !versionRollback.fires(s) {
		return nil
	}
	isKnown := s.knownVMs()
	// An older file may name VMs that have been deleted since.
	highest := max(s.highestHeld(), s.NewestVersion())
	for _, held := range s.Held {
		if held.Zone == nil || held.Version < highest {
			continue
		}
		for _, entry := range held.Zone.Entries {
			if !isKnown(entry) {
				forgotten = append(forgotten,
					fmt.Sprintf("%s (%s/%s/%s)", entry.IP, entry.Deployment, entry.Group, entry.UUID))
			}
		}
	}
	return sortedUnique(forgotten)
}

// knownVMs returns a test of whether the director accounts for an entry. An agent id that it does not know proves
// nothing: a file with a high version discards every publish, so it may well be the file that is out of date.
func (s *Snapshot) knownVMs() func(Entry) bool {
	silent := map[string]bool{}
	// running has the UUIDs of instances that have a VM, and the addresses of those VMs.
	running := map[string]bool{}
	if s.VMs != nil {
		for _, vm := range s.VMs.VMs {
			silent[vm.AgentID] = vm.Unseen != nil && vm.Unseen.Cause == vmfacts.SilentAgent
			if _, _, uuid := vmfacts.Split(vm.Instance); !silent[vm.AgentID] {
				running[uuid] = true
			}
		}
	}
	instances := map[string]bool{}
	agents := map[string]bool{}
	for _, instance := range s.Instances {
		instances[instance.UUID] = true
		for _, vm := range instance.VMs {
			agents[vm.AgentID] = true
			running[instance.UUID] = running[instance.UUID] || !silent[vm.AgentID]
		}
	}
	byID := indexInstances(s.Instances)
	for _, record := range s.Records {
		agents[record.AgentID] = true
		if instance := byID[record.InstanceID]; instance != nil && running[instance.UUID] {
			running[record.IP] = true
		}
	}
	return func(entry Entry) bool {
		inTables := instances[entry.UUID] && (entry.AgentID == "" || agents[entry.AgentID])
		return inTables || running[entry.UUID] || running[entry.IP]
	}
}

// forgottenNote names those VMs, or says nothing. It advises no deletion, since only the IaaS knows what runs there.
func (s *Snapshot) forgottenNote() string {
	forgotten := s.ForgottenVMs()
	if len(forgotten) == 0 {
		return ""
	}
	return fmt.Sprintf("A VM's records.json names VMs that the director does not know: %s. "+
		"If the database was restored, they were created after the backup. `bosh cloud-check` does not see such a VM, "+
		"and a deploy can fail on its address. Check in your IaaS whether they still run.", words.List(forgotten))
}
