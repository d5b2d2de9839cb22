package dnsblob

import (
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// ForgottenVMs lists, as "address (deployment/group/uuid)", the VMs that were made after the backup of a restored
// database. They are in the records that other VMs hold, and in none of the tables.
func (s *Snapshot) ForgottenVMs() (forgotten []string) {
	if len(s.Held) == 0 || !versionRollback.fires(s) {
		return nil
	}
	instances := make(map[string]bool, len(s.Instances))
	agents := make(map[string]bool, len(s.Instances))
	for _, instance := range s.Instances {
		instances[instance.UUID] = true
		for _, vm := range instance.VMs {
			agents[vm.AgentID] = true
		}
	}
	for _, record := range s.Records {
		agents[record.AgentID] = true
	}
	// An older file may name VMs that have been deleted since.
	highest := s.highestHeld()
	for _, held := range s.Held {
		if held.Zone == nil || held.Version < max(highest, s.NewestVersion()) {
			continue
		}
		for _, entry := range held.Zone.Entries {
			if !instances[entry.UUID] || entry.AgentID != "" && !agents[entry.AgentID] {
				forgotten = append(forgotten,
					fmt.Sprintf("%s (%s/%s/%s)", entry.IP, entry.Deployment, entry.Group, entry.UUID))
			}
		}
	}
	return sortedUnique(forgotten)
}

// forgottenNote says what became of those VMs, or nothing.
func (s *Snapshot) forgottenNote() string {
	forgotten := s.ForgottenVMs()
	if len(forgotten) == 0 {
		return ""
	}
	return fmt.Sprintf("The director has forgotten what it made after the backup, at %s. `bosh cloud-check` does not "+
		"see such a VM, and a deploy can fail on its address. Look for it in your IaaS, save what it holds, and "+
		"delete it there.", words.List(forgotten))
}
