package repair

import (
	"errors"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
)

// Ending is why a run ends, with the particulars that its Reason needs. It is an error so that it can stop a run from
// any depth; its Error text is never shown.
type Ending struct {
	Reason Reason

	Rows, Tasks []int64
	Finding     *dnsblob.Finding
	Entry       *journal.Entry
	Step        dnsblob.Step
	Loss        loss.Loss
	Turn        *Turn
	// Name is a journal id, a file, an instance or a UUID, and Detail is someone else's words.
	Name, Detail string
	Cause        error
}

// Reason is the type of an Ending.
type Reason string

// Runs that did what was asked.
const (
	Recovered      Reason = "recovered"
	StillHealthy   Reason = "still-healthy"
	NotVerified    Reason = "not-verified"
	NothingToDo    Reason = "nothing-to-do"
	AlreadyApplied Reason = "already-applied"
	Undone         Reason = "undone"
	AlreadyUndone  Reason = "already-undone"
)

// Previews that leave something to do.
const (
	DryRun          Reason = "dry-run"
	PlanSaved       Reason = "plan-saved"
	CriticalRemains Reason = "critical-remains"
	VMsNotSeen      Reason = "vms-not-seen"
	FixRefused      Reason = "fix-refused"
	VMStepsPending  Reason = "vm-steps-pending"
)

// Runs that showed no recovery.
const (
	FindingRemains  Reason = "finding-remains"
	DirectorStopped Reason = "director-stopped"
	LeftToOperator  Reason = "left-to-operator"
	NotShown        Reason = "not-shown"
	AskedTooLittle  Reason = "asked-too-little"
	PublishWithheld Reason = "publish-withheld"
	WatchFailed     Reason = "watch-failed"
	NoNewBlob       Reason = "no-new-blob"
	ScriptDidNotRun Reason = "script-did-not-run"
	RestartFailed   Reason = "restart-failed"
	JobsWereStopped Reason = "jobs-were-stopped"
	VMNotFixed      Reason = "vm-not-fixed"
	VMStepsLeft     Reason = "vm-steps-left"
)

// Refusals.
const (
	ForeignAPI       Reason = "foreign-api"
	Standby          Reason = "standby"
	NoSafeRepair     Reason = "no-safe-repair"
	NamesWouldBeLost Reason = "names-would-be-lost"
	ForeignPlan      Reason = "foreign-plan"
	PlanNotAllowed   Reason = "plan-not-allowed"
	CounterBehind    Reason = "counter-behind"
	RowsChanged      Reason = "rows-changed"
	RecordInUse      Reason = "record-in-use"
	InvariantBroken  Reason = "invariant-broken"

	NoSuchRepair     Reason = "no-such-repair"
	NoRepairToUndo   Reason = "no-repair-to-undo"
	ForeignRepair    Reason = "foreign-repair"
	IsAnUndo         Reason = "is-an-undo"
	ChangedNoRow     Reason = "changed-no-row"
	LastChangedNoRow Reason = "last-changed-no-row"
	RowsMovedOn      Reason = "rows-moved-on"
	OlderThanRow     Reason = "older-than-row"
	OlderThanRecord  Reason = "older-than-record"
	InstanceGone     Reason = "instance-gone"
	InstanceHasVM    Reason = "instance-has-vm"
	InstanceNamed    Reason = "instance-named"
)

// Runs that may work later.
const (
	RowsKeepChanging Reason = "rows-keep-changing"
	TaskMayPublish   Reason = "task-may-publish"
	RowMayBeInUse    Reason = "row-may-be-in-use"
	TaskIsLive       Reason = "task-is-live"
	OtherServer      Reason = "other-server"
)

// Failures.
const (
	RolledBack Reason = "rolled-back"
	// Failure is an error from elsewhere, in Cause, which has its own kind and words.
	Failure Reason = "failure"
)

func (e *Ending) Error() string { return "the run ended: " + string(e.Reason) }

// Unwrap returns the Cause.
func (e *Ending) Unwrap() error { return e.Cause }

// EndingOf returns err as an Ending.
func EndingOf(err error) Ending {
	if ending, ok := errors.AsType[*Ending](err); ok {
		return *ending
	}
	return Ending{Reason: Failure, Cause: err}
}

// isStale reports a refusal that a fresh plan could get past.
func (e Ending) isStale() bool {
	return e.Reason == RowsChanged || e.Reason == RecordInUse || e.Reason == InvariantBroken
}

func (e Ending) kind() fault.Kind {
	switch e.Reason {
	case Recovered, StillHealthy, NotVerified, NothingToDo, AlreadyApplied, Undone, AlreadyUndone:
		return fault.OK
	case DryRun, PlanSaved, CriticalRemains, VMsNotSeen, FixRefused, VMStepsPending:
		return fault.Problems
	case FindingRemains, DirectorStopped, LeftToOperator, NotShown, AskedTooLittle, PublishWithheld, WatchFailed,
		NoNewBlob, ScriptDidNotRun, RestartFailed, JobsWereStopped, VMNotFixed, VMStepsLeft:
		return fault.NotRecovered
	case RowsKeepChanging, TaskMayPublish, RowMayBeInUse, TaskIsLive, OtherServer:
		return fault.Busy
	case RolledBack:
		return fault.Failed
	case Failure:
		return fault.Of(e.Cause).Kind
	case ForeignAPI, Standby, NoSafeRepair, NamesWouldBeLost, ForeignPlan, PlanNotAllowed, CounterBehind, RowsChanged,
		RecordInUse, InvariantBroken, NoSuchRepair, NoRepairToUndo, ForeignRepair, IsAnUndo, ChangedNoRow,
		LastChangedNoRow, RowsMovedOn, OlderThanRow, OlderThanRecord, InstanceGone, InstanceHasVM, InstanceNamed:
		return fault.Refused
	}
	return fault.Failed
}
