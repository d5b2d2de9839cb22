package trace

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Reason is why a stage has its status. Package report words it, from the Facts.
type Reason int

// The reasons of the stages that a record passes.
const (
	NotOnPath Reason = iota // for this kind of name
	NoDatabase
	ByFinding
	RecordsGive
	NoRecordOfInstance
	RecordOutlivedVM
	RootDomainMoved
	IndexSettingUnknown
	IndexSettingOff
	NotInRecords
	BlobNotRead
	NothingPublished
	Acknowledged
	NoFileSeen
	FileMissing
	FileDamaged
	// These three are of the blob, or of a VM's file.
	CopyGives
	CopyLacks
	CopyDiffers

	// Of aliases.
	AliasGives
	HiddenByAlias
	AliasLoop
	AliasBroken

	// Of the servers behind bosh-dns.
	HandlerDenies
	OnlyFromVM
	ServersAsked

	// Of --resolver.
	ServedFromHosts
	NameCannotBeAsked
	VMsAskedInstead
	NoQuerySent
	ResolverGives
	ResolverGivesOthers
	ResolverTimedOut
	ResolverFails
	RecursorsOff
	NotFoundBehind
	NotFoundByResolver
	NoneUnhealthy
	NoneHealthy
	EmptyAnswer

	// Of a VM.
	NoVMChosen
	AliasNotInDeployment
	VMSkipped
	VMNotSeen
	VMAsked
	OtherGoodAnswers
)

// StageFacts are the particulars of one stage. Each Reason uses a few.
type StageFacts struct {
	// Finding is the one that explains the fault, and gives its advice. It may be nil.
	Finding *Finding
	Record  dnsblob.Record
	Copy    Copy
	Reply   Reply
	Servers []vmfacts.Probe
	VM      VMFacts
}

// Copy is the blob, or a records.json.
type Copy struct {
	Version int64
	Holders []string // empty for the blob
	Damage  string
	// HasIgnoredRecords is set if some have no domain.
	HasIgnoredRecords bool
}

// VMFacts is what the name did on a VM.
type VMFacts struct {
	// Cause is why the VM was skipped or not seen.
	Cause vmfacts.Cause
	// Denial is what bosh-dns said, if it replied with no address.
	Denial vmfacts.Status
	// OwnMeaning is set if the VM's jobs define the name otherwise than most.
	OwnMeaning *boshdns.Answer
}

// Facts are the particulars that all stages share.
type Facts struct {
	// Expected is what the earliest records give, and Broken why an alias gives nothing.
	Expected boshdns.Answer
	Broken   *boshdns.Problem
	// LikeGroups are the instance groups that a broken alias may have meant.
	LikeGroups []string
	Absence    Absence
	RootDomain string
	// ClaimedBy is the alias that hides the name.
	ClaimedBy string
	// Unrecorded is a running instance that the name would give, if it had a record.
	Unrecorded      string
	MayBeKeptErrand bool

	HasDatabase, TaskIsRunning bool
	BlobProblem                string
	NewestVersion              int64
	Acknowledged, Receivers    int

	// Here is set when the one VM is the machine that the command runs on.
	Here bool
	// JobsKnown is set when a VM's aliases and handlers were seen, and Resolved when it uses systemd-resolved.
	JobsKnown, Resolved bool
	// Public is set for a name under a top-level domain of the Internet.
	Public bool
}

// Absence is why the records do not give a name that bosh-dns looks for in them.
type Absence int

// The kinds of absence.
const (
	NoSuchRecord Absence = iota
	CapitalInRoot
	NoSuchTarget
	NoSuchLinkAlias
	Malformed
	LeadingStar
)
