package vmcheck

import (
	"cmp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// fileFault is what is wrong with a VM's records.json. It is also the finding's cause.
type fileFault string

const (
	fileMissing    fileFault = "missing"
	fileDamaged    fileFault = "damaged"
	fileOld        fileFault = "old"         // older than its VM acknowledged
	fileNotArrived fileFault = "not-arrived" // still old after a resend
	fileBehind     fileFault = "behind"      // older than another VM's, with other names; known only without the tables
	fileAltered    fileFault = "other-names" // the latest version, with other names
)

// delivery is how a good file can reach a VM.
type delivery int

const (
	byResend       delivery = iota // the VM has acknowledged the latest version, so sync-dns passes it over
	bySyncDNS                      // it has not, so sync-dns should be sending already
	byPublish                      // it would discard the version that it has
	tablesNotRead                  // so the way is not known
	holderNotKnown                 // the file names no VM of this director
)

// faultyFile is one VM's file that is at fault.
type faultyFile struct {
	held     zone.Held
	holder   string
	agentID  string
	fault    fileFault
	delivery delivery
}

func (f *Files) faulty() (faulty []faultyFile) {
	if f.director != nil && !f.director.Published {
		return nil
	}
	for _, held := range f.held {
		for _, holder := range held.Holders {
			if fault := f.faultOf(held, holder); fault != "" {
				receiver := f.receivers[holder]
				faulty = append(faulty, faultyFile{
					held: held, holder: cmp.Or(receiver.Instance, holder), agentID: receiver.AgentID,
					fault: fault, delivery: f.deliveryTo(holder, held, fault),
				})
			}
		}
	}
	return faulty
}

func (f *Files) faultOf(held zone.Held, holder string) fileFault {
	receiver, known := f.receivers[holder]
	switch {
	case held.State != "" && known && !receiver.HasAck && !f.overdue[receiver.Instance]:
		return "" // a new VM, whose first file is on its way
	case held.State == zone.Missing:
		return fileMissing
	case held.State != "":
		return fileDamaged
	case receiver.holds(held.Version + 1), !known && f.lowestAck > held.Version:
		return fileOld
	// Only a resend sets an acknowledgement to 0, and our own write must not excuse the file that it was for.
	case receiver.HasAck && receiver.Acked == 0 && held.Version < f.newest:
		return fileNotArrived
	case !f.IsAltered(held):
		return ""
	case held.Version < f.newest:
		return fileBehind
	}
	return fileAltered
}

func (f *Files) deliveryTo(holder string, held zone.Held, fault fileFault) delivery {
	receiver, known := f.receivers[holder]
	switch {
	case f.director == nil:
		return tablesNotRead
	case fault == fileAltered, fault == fileDamaged && held.Version >= f.newest:
		return byPublish
	case !known:
		return holderNotKnown
	case receiver.holds(f.newest):
		return byResend
	}
	return bySyncDNS
}

// NeedResend returns the sorted agent ids of the VMs whose file is missing, damaged or old, and to which sync-dns
// sends nothing because they have acknowledged the latest version.
func (f *Files) NeedResend() (agentIDs []string) {
	for _, file := range f.faulty() {
		if file.delivery == byResend && !f.localDNSOff {
			agentIDs = append(agentIDs, file.agentID)
		}
	}
	return sortedUnique(agentIDs)
}

// NeedPublish reports whether some VM would discard the latest version, because its bad file claims to be that.
func (f *Files) NeedPublish() bool {
	return slices.ContainsFunc(f.faulty(), func(file faultyFile) bool { return file.delivery == byPublish })
}
