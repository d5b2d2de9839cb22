package vmcheck

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// Director is what the tables and the latest blob say that VMs should hold.
type Director struct {
	Published bool
	Newest    int64
	Blob      *zone.Zone // nil if it was not read
	// Tables returns what a publish would write now. Records with no domain get that of the file.
	Tables func(file *zone.Zone) *zone.Zone
	// TablesMovedOn is set when they may have changed since the newest version was made.
	TablesMovedOn bool
	Receivers     []Receiver
	// Overdue are the instances that should have acknowledged a version by now, and have not.
	Overdue []string
}

// Receiver is a VM that sync-dns serves.
type Receiver struct {
	Instance, AgentID string
	HasAck            bool
	Acked             int64
}

func (r Receiver) holds(version int64) bool { return r.HasAck && r.Acked >= version }

// Files are the records.json that VMs are known to have.
type Files struct {
	held        []zone.Held
	director    *Director // nil without the tables
	localDNSOff bool

	// receivers is by both names that a file can come under: GROUP/UUID, and the same after DEPLOYMENT.
	receivers map[string]Receiver
	overdue   map[string]bool
	// newest is the director's version, or else the highest seen, and newestFile is the best file that has it.
	newest     int64
	newestFile *zone.Zone
	// lowestAck is 0 if there is no VM, or one that has acknowledged nothing.
	lowestAck int64
	diffs     map[*zone.Zone]nameDiff
}

// NewFiles takes a nil director when the tables were not read.
func NewFiles(held []zone.Held, director *Director, localDNSOff bool) *Files {
	f := &Files{
		held: held, director: director, localDNSOff: localDNSOff, newestFile: newestFile(held),
		receivers: map[string]Receiver{}, overdue: map[string]bool{}, diffs: map[*zone.Zone]nameDiff{},
	}
	if director == nil {
		for _, file := range held {
			f.newest = max(f.newest, file.Version)
		}
		return f
	}
	f.newest = director.Newest
	for i, receiver := range director.Receivers {
		_, short, _ := strings.Cut(receiver.Instance, "/")
		f.receivers[short] = receiver
		f.receivers[receiver.Instance] = receiver
		if i == 0 || receiver.Acked < f.lowestAck {
			f.lowestAck = receiver.Acked
		}
	}
	for _, instance := range director.Overdue {
		f.overdue[instance] = true
	}
	return f
}

// newestFile settles a tie for the file that most VMs have.
func newestFile(files []zone.Held) *zone.Zone {
	var newest zone.Held
	for _, held := range files {
		order := cmp.Or(cmp.Compare(held.Version, newest.Version), cmp.Compare(len(held.Holders), len(newest.Holders)))
		if held.Zone != nil && (order > 0 || newest.Zone == nil) {
			newest = held
		}
	}
	return newest.Zone
}

// Receiver returns the running VM that a holder's name stands for, if any.
func (f *Files) Receiver(holder string) (Receiver, bool) {
	receiver, known := f.receivers[holder]
	return receiver, known
}

// Holders lists who has the files that match, each by its full name if that is known.
func (f *Files) Holders(matches func(zone.Held) bool) (names []string) {
	for _, held := range f.held {
		if !matches(held) {
			continue
		}
		for _, holder := range held.Holders {
			names = append(names, cmp.Or(f.receivers[holder].Instance, holder))
		}
	}
	return names
}

func (f *Files) byHolder() map[string]*zone.Zone {
	zones := map[string]*zone.Zone{}
	for _, held := range f.held {
		for _, holder := range held.Holders {
			zones[holder] = held.Zone
		}
	}
	return zones
}

// latestRead is the director's blob, or else the newest file seen.
func (f *Files) latestRead() *zone.Zone {
	if f.director != nil && f.director.Blob != nil {
		return f.director.Blob
	}
	return f.newestFile
}

// latest is the names of the newest version, if those are known. Without the tables the newest file stands for it.
func (f *Files) latest() *zone.Zone {
	switch {
	case f.director == nil:
		return f.newestFile
	case f.director.Blob != nil && f.director.Blob.Version == f.newest:
		return f.director.Blob
	}
	return nil
}

// CannotCompare says why the names in a VM's file cannot be held against those of its version, if that is so.
func (f *Files) CannotCompare(held zone.Held) string {
	switch {
	case len(held.Holders) == 0, held.State != "":
		return ""
	case held.Zone == nil:
		return "Only the version of a VM's records.json is known."
	case f.director == nil && len(f.held) == 1 && len(held.Holders) == 1:
		return trait.OnlyOneVM
	case f.director == nil:
		return ""
	case held.Version != f.newest:
		return fmt.Sprintf("A VM has version %d, and only the latest version can be compared.", held.Version)
	case f.latest() == nil && f.director.TablesMovedOn:
		return "The latest blob was not read, and the tables may have changed since it was made, " +
			"so there is nothing to compare the VMs' files with."
	}
	return ""
}

// IsAltered reports whether held can be compared with the latest version, and has other names.
func (f *Files) IsAltered(held zone.Held) bool {
	if held.Zone == nil || len(held.Holders) == 0 || f.CannotCompare(held) != "" {
		return false
	}
	diff := f.diffFromLatest(held.Zone)
	return len(diff.lacking)+len(diff.surplus) > 0
}
