package files

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// Kind names a sort of file, and the most that is read of one. That much can be used in 256 MiB of memory.
type Kind struct {
	Name     string
	LimitMiB int64
	// Raisable is set where the size grows with the director, so that a larger file may be the right one.
	Raisable bool
}

// The kinds of file that the tool reads.
var (
	Config      = Kind{Name: "config file", LimitMiB: 1}
	Aliases     = Kind{Name: "aliases file", LimitMiB: 1}
	Certificate = Kind{Name: "certificate or key file", LimitMiB: 16}
	Plan        = Kind{Name: "plan", LimitMiB: 64, Raisable: true}
	Journal     = Kind{Name: "journal entry", LimitMiB: 64, Raisable: true}
	Snapshot    = Kind{Name: "snapshot", LimitMiB: 128, Raisable: true}
	// Records is a file for --records. The output of `bosh ssh` is read a VM at a time.
	Records = Kind{Name: "records file", LimitMiB: 512}
	// VMRecords is what one VM holds. With 50,000 VMs that is about 13 MB.
	VMRecords = Kind{Name: "records.json", LimitMiB: 24, Raisable: true}
	// DistinctRecords is all the files of --records together, with equal ones counted once.
	DistinctRecords = Kind{Name: "records files", LimitMiB: 32, Raisable: true}
	Blob            = Kind{Name: "blob", LimitMiB: 24, Raisable: true}
)

// An operator who sets GOMEMLIMIT to ampleMemory or more has room for larger files.
const (
	ampleMemory = 2 << 30
	raisedLimit = 512 << 20
)

// Limit is the largest size accepted, in bytes.
func (k Kind) Limit() int64 {
	if k.Raisable && os.Getenv("GOMEMLIMIT") != "" && debug.SetMemoryLimit(-1) >= ampleMemory {
		return raisedLimit
	}
	return k.LimitMiB << 20
}

// TooLarge is the refusal of something over the limit.
func (k Kind) TooLarge(name string) error {
	message := fmt.Sprintf("The %s %s is over the limit of %d MiB.", k.Name, name, k.Limit()>>20)
	return fault.New(fault.Failed, message, "Check that it is the right file."+k.howToRaise(" If it is, set"))
}

// TooLargeTogether is the refusal of files that are each within their own limit. last is the one that did not fit.
func (k Kind) TooLargeTogether(last string) error {
	message := fmt.Sprintf("Together, the %s are over the limit of %d MiB, which was reached at %s. Equal files count once.",
		k.Name, k.Limit()>>20, last)
	return fault.New(fault.Failed, message, "Give fewer files at a time."+k.howToRaise(" Or set"))
}

func (k Kind) howToRaise(lead string) string {
	if !k.Raisable || k.Limit() == raisedLimit {
		return ""
	}
	return lead + " GOMEMLIMIT=2GiB, on a machine with that much memory to spare and without --ssh."
}
