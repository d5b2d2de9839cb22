package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

var vmRecords = Check{
	ID: "vm-records",
	Finds: "A VM whose records.json is missing, damaged, older than the version that it acknowledged, or different " +
		"from the blob of that version. Needs `--vms` or `--records`.",
	Severity: "critical when a name is missing or wrong; else warning",
	Remedy: "`repair`, with the same flag, has sync-dns send the file again to just those VMs. " +
		"It publishes when a VM has the latest version with other names in it.",
	Traits: trait.Traits{
		About:            trait.VM | trait.VMFile,
		WithoutTables:    true,
		RulesOutRecovery: true,
	},
	lacks:   lacksVMFiles,
	find:    findFaultyFiles,
	leftOut: filesNotCompared,
}

// fileFault is what is wrong with a VM's records.json.
type fileFault int

const (
	fileMissing fileFault = iota + 1
	fileDamaged
	fileOld     // older than its VM acknowledged
	fileBehind  // older than another VM's, with other names; known only without the tables
	fileAltered // the latest version, with other names
)

// delivery is how a good file can reach a VM.
type delivery int

const (
	byResend   delivery = iota // the VM has acknowledged the latest version, so sync-dns passes it over
	bySyncDNS                  // it has not, so sync-dns should be sending already
	byPublish                  // it would discard the version that it has
	byDirector                 // the tables were not read, so the way is not known
	byNoneHere                 // the file names no VM of this director
)

// faultyFile is one file, with those of its holders that have the same fault and the same way out.
type faultyFile struct {
	held     Held
	fault    fileFault
	delivery delivery
	holders  []holder
}

func lacksVMFiles(s *Snapshot) string {
	if !slices.ContainsFunc(s.Held, func(held Held) bool { return len(held.Holders) > 0 }) {
		if s.VMs != nil {
			return "No VM that was asked showed its records.json."
		}
		return "No VM's records.json was seen. Pass --vms or --records."
	}
	return lacksLocalDNS(s)
}

// filesNotCompared passes over the files that are at fault anyway.
func filesNotCompared(s *Snapshot) string {
	atFault := map[*Zone]int{}
	for _, file := range s.faultyFiles() {
		atFault[file.held.Zone] += len(file.holders)
	}
	for _, held := range s.Held {
		if reason := s.cannotCompare(held); reason != "" && atFault[held.Zone] < len(held.Holders) {
			return reason
		}
	}
	return ""
}

func (s *Snapshot) faultyFiles() (faulty []faultyFile) {
	if len(s.Held) == 0 || s.Newest() == nil && !s.lacksTables() {
		return nil
	}
	fleet := s.indexHolders()
	for _, held := range s.Held {
		altered := s.isAltered(held)
		first := len(faulty)
		for _, name := range held.Holders {
			who := fleet.find(name)
			fault := fleet.judge(held, who, altered)
			if fault == 0 {
				continue
			}
			file := faultyFile{held: held, fault: fault, delivery: s.deliveryTo(who, held, fault, fleet.newest)}
			at := slices.IndexFunc(faulty[first:], file.isLike)
			if at < 0 {
				at = len(faulty) - first
				faulty = append(faulty, file)
			}
			faulty[first+at].holders = append(faulty[first+at].holders, who)
		}
	}
	return faulty
}

func (f faultyFile) isLike(other faultyFile) bool {
	return f.fault == other.fault && f.delivery == other.delivery
}

// judge returns 0 for a file with no fault.
func (h holders) judge(held Held, who holder, altered bool) fileFault {
	switch {
	case held.State != "" && who.known && who.vm.AckID == 0 && !h.overdue[who.name]:
		return 0 // a new VM, whose first file is on its way
	case held.State == ContentMissing:
		return fileMissing
	case held.State != "":
		return fileDamaged
	case who.known && who.vm.Holds(held.Version+1), !who.known && h.lowestAck > held.Version:
		return fileOld
	case altered && held.Version < h.newest:
		return fileBehind
	case altered:
		return fileAltered
	}
	return 0
}

func (s *Snapshot) deliveryTo(who holder, held Held, fault fileFault, newest int64) delivery {
	switch {
	case s.lacksTables():
		return byDirector
	case fault == fileAltered, fault == fileDamaged && held.Version >= newest:
		return byPublish
	case !who.known:
		return byNoneHere
	case who.vm.Holds(newest):
		return byResend
	}
	return bySyncDNS
}

// needResend returns the sorted agent ids of the VMs whose file is missing, damaged or old, and to which sync-dns
// sends nothing because they have acknowledged the latest version.
func (s *Snapshot) needResend() (agentIDs []string) {
	if s.Settings.LocalDNSOff() {
		return nil
	}
	for _, file := range s.faultyFiles() {
		if file.delivery != byResend {
			continue
		}
		for _, who := range file.holders {
			agentIDs = append(agentIDs, who.vm.AgentID)
		}
	}
	return sortedUnique(agentIDs)
}

// keepsBadFile reports whether some VM would discard the latest version, because its bad file claims to be that.
func (s *Snapshot) keepsBadFile() bool {
	return slices.ContainsFunc(s.faultyFiles(), func(file faultyFile) bool { return file.delivery == byPublish })
}
