package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

const offTheDirectorVM = trait.NoDirectorVM

// Machine is the health of the director's own VM.
type Machine struct {
	Processes []MonitProcess `json:"processes"`
	Disks     []Disk         `json:"disks"`
	// Each of these says why its list is empty or short.
	ProcessesUnseen string `json:"processes_unseen"`
	DisksUnseen     string `json:"disks_unseen"`
}

// MonitProcess is a process that monit lists.
type MonitProcess struct {
	Name  string     `json:"name"`
	State MonitState `json:"state"`
}

// Disk is a file system. Free is what a user other than root may still take. Inodes is 0 where there is no limit.
type Disk struct {
	Path       string `json:"path"`
	Bytes      int64  `json:"bytes"`
	FreeBytes  int64  `json:"free_bytes"`
	Inodes     int64  `json:"inodes"`
	FreeInodes int64  `json:"free_inodes"`
}

// AuditMachine runs only the checks that need no database, for when it cannot be read. Of s they read TakenAt,
// Machine and Certificates.
func AuditMachine(s *Snapshot) Report {
	return runChecks(slices.DeleteFunc(Checks(), func(check Check) bool {
		return !check.Traits.WithoutTables || !check.Traits.IsAbout(trait.DirectorVM)
	}), s)
}
