// Package trait is what a check says about itself, so that no other code has to know checks by their ids.
package trait

// Subject is the part of the pipeline that a check is about. A check may have several.
type Subject uint

// The subjects, from the director's VM to a program on a deployed one.
const (
	DirectorVM Subject = 1 << iota
	Settings
	RecordAddresses
	MissingRecords
	RootDomain
	Unpublished // changes that no blob has yet
	LatestBlob  // whether sync-dns can send it
	Upkeep
	Delivery
	// VM is the state of a deployed VM. A warning or worse that names one makes its status "fault".
	VM
	VMFile
	Lookup
	Access // to the VMs, by this tool
)

// Traits describe a check.
type Traits struct {
	About Subject
	// WithoutTables is set for a check that can judge when the director's database was not read.
	WithoutTables bool
	// RulesOutRecovery is set when a warning does so too. A critical finding always does.
	RulesOutRecovery bool
	// QuietInfo is set when only JSON lists its info findings, since they are what a repair leaves.
	QuietInfo bool
	// RowFix is set when the repair rule cures its warnings, by changing rows alone.
	RowFix bool
	Causes []Cause
}

// Cause is a kind of fault within a check. Its ID is promised to scripts.
type Cause struct {
	ID      string `json:"cause"`
	Meaning string `json:"meaning"`
}

// UnknownCause is that of a fault which was only located.
const UnknownCause = "unknown"

// The causes that code outside their own check goes by.
const (
	PreviousVM      = "previous-vm"
	NoSuchName      = "no-such-name"
	AliasNotHere    = "alias-not-here"
	NoneInThatState = "none-in-that-state"
)

// IsAbout reports whether the check has any of those subjects.
func (t Traits) IsAbout(subjects Subject) bool { return t.About&subjects != 0 }
