package repair

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// Outcome is what was found and done, and how the run ended. Package report words it.
type Outcome struct {
	Audit   dnsblob.Report
	Standby bool
	// WithoutDatabase is set for a run that only fixes VMs, and OnThisVM if that is the machine it runs on.
	WithoutDatabase, OnThisVM bool
	Plan                      *dnsblob.Plan
	// Undoes is the repair that an undo is about.
	Undoes  *journal.Entry
	Remarks []Remark
	// Refused are the fixes of VMs that were left out of the plan.
	Refused []Turn
	// FailedTask is the task that the findings name as the cause of an empty row, or 0.
	FailedTask int64

	Changed      store.Effect
	JournalID    string
	Actions      []Action
	Verification *verify.Result // nil when nothing was watched
	// Asked is what this run asked of the VMs. Unasked is what a saved plan or an earlier run asked beyond that.
	Asked, Unasked *journal.Scope
	Ending         Ending
}

// Kind keeps the endings that promise "nothing was changed" from being used after a change.
func (o Outcome) Kind() fault.Kind {
	kind := o.Ending.kind()
	if o.Changed != store.None && (kind == fault.Failed || kind == fault.Refused || kind == fault.Busy) {
		return fault.NotRecovered
	}
	return kind
}

// Turns lists those that were taken, in order.
func (o Outcome) Turns() (turns []Turn) {
	for _, action := range o.Actions {
		if action.Result == TurnTaken {
			turns = append(turns, action.Turn)
		}
	}
	return turns
}

// refusedTurn returns the first VM that needed a fix and did not get it, or nil.
func (o Outcome) refusedTurn() *Turn {
	for _, turn := range slices.Concat(o.Turns(), o.Refused) {
		if !turn.EndedWell() {
			return &turn
		}
	}
	return nil
}

// Action is something that the run did or tried.
type Action struct {
	Result Result
	// Step is set for the results of a step, and Number is a count of rows or a version.
	Step   dnsblob.Step
	Number int64
	// Failure is set for StepFailed.
	Failure Ending
	Turn    Turn
}

// Result is what came of an action.
type Result int

// The results.
const (
	RowsCommitted Result = iota
	NewRowMadeSafe
	CounterRaised
	Published
	PublishedByOthers
	MarkedOutOfDate
	Restarted
	TurnTaken
	StepLeft
	StepFailed
	EventPosted
)

// Remark is a note or a warning.
type Remark struct {
	About   Topic
	Entry   string // a journal id
	Finding dnsblob.Finding
	Detail  string // someone else's words
	Cause   error
}

// Topic says what a Remark is about.
type Topic int

// The topics.
const (
	RollbackFixWaits Topic = iota
	ProofResumed
	StepsStay
	StepHeldBack
	VMStepsNeedFlag
	DirectorIsStopped

	FaultReturns
	JournalTrouble
	ScriptComplained
	EmptyRowMayRemain
	EventNotPosted
)

// Progress is what a run is doing.
type Progress struct {
	Stage Stage
	// Rows and Left are set while Settling, and Watch while Watching.
	Rows  []int64
	Left  time.Duration
	Watch verify.Progress
	// Instance is the VM whose turn it is, after Done of Total.
	Instance    string
	Done, Total int
}

// Stage is a part of a run that takes time.
type Stage int

// The stages.
const (
	Replanning Stage = iota
	Settling
	Publishing
	Restarting
	AwaitingRecords
	FixingVM
	ProvingVM
	AwaitingPeers
	Verifying
	Watching
)
