package report

import (
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Action is something that the run did or tried: "commit", a step, or "event".
type Action struct {
	Kind string `json:"action"`
	// Instance is set for a step on a VM.
	Instance string       `json:"instance,omitempty"`
	Status   ActionStatus `json:"status"`
	Detail   string       `json:"detail"`
	Command  string       `json:"command,omitempty"`
}

// ActionStatus is what became of an action.
type ActionStatus string

// Left means left to the operator, with a command.
const (
	Done   ActionStatus = "done"
	Left   ActionStatus = "left"
	Failed ActionStatus = "failed"
	// These two are only for steps on VMs.
	NotNeeded ActionStatus = "not-needed"
	Refused   ActionStatus = "refused"
)

// Setting is what the words for a repair need besides its outcome.
type Setting struct {
	Journal fmt.Stringer
	Prune   bool
	// Out is where the plan was saved, if anywhere.
	Out string
}

// ExpectPlan gives the document the keys that a repair or an undo always has.
func (d *Document) ExpectPlan() {
	d.Plan = &dnsblob.Plan{}
	d.ExpectWatch()
}

// AddProgress enters a repair or an undo as far as it has got.
func (d *Document) AddProgress(outcome repair.Outcome) {
	d.AddAudit(outcome.Audit)
	d.noteStandby(outcome.Standby)
	if outcome.Plan != nil {
		d.Plan = outcome.Plan
		d.Note(outcome.Plan.Notes...)
	}
	for _, remark := range outcome.Remarks {
		d.addRemark(remark)
	}
	for _, turn := range outcome.Refused {
		d.Note(wordTurn(turn.Turn))
	}
	if outcome.Undoes != nil {
		d.undoing = outcome.Undoes
		d.Undoes = outcome.Undoes.ID
	}
	d.Changed = outcome.Changed
	d.JournalID = outcome.JournalID
	d.Actions = nil
	for _, action := range outcome.Actions {
		d.Actions = append(d.Actions, d.wordAction(action))
	}
	if outcome.Verification != nil {
		d.addWatch(*outcome.Verification)
		d.Verification.Evidence = WordProof(outcome)
	}
}

// AddOutcome enters a repair or an undo that has ended.
func (d *Document) AddOutcome(outcome repair.Outcome, setting Setting) {
	d.AddProgress(outcome)
	lines := d.wordEnding(outcome, setting)
	if outcome.Ending.Reason == repair.StillHealthy {
		d.Verification.healthy = true
		d.Verification.remaining = wordRemaining(*outcome.Verification)
	}
	if outcome.Ending.Reason == repair.AskedTooLittle {
		d.Verification.Next = lines.next
	}
	next := lines.next.Then(leftByDeploys(outcome.FailedTask, d.VMs))
	if lines.isError {
		d.Fail(fault.Advise(outcome.Ending.Cause, outcome.Kind(), lines.summary, next))
		return
	}
	d.End(outcome.Kind(), lines.summary, next)
}

func (d *Document) addRemark(remark repair.Remark) {
	switch remark.About {
	case repair.RollbackFixWaits:
		d.Note("An earlier run (" + remark.Entry + ") began to repair a version rollback. Only " +
			"--accept-record-loss resumes that.")
	case repair.ProofResumed:
		d.Note("An earlier repair was not verified, so a repair now verifies it.")
	case repair.StepsStay:
		d.Note("That repair's steps (publish, counter, restart) cannot be undone.")
	case repair.StepHeldBack:
		d.Note("The step that would remove names is left out. It needs --accept-record-loss.")
	case repair.VMStepsNeedFlag:
		d.Note("The plan's steps on VMs are left out. They need --fix-vms, and the --vms flags that it was made with.")
	case repair.DirectorIsStopped:
		d.Note("The director is stopped: monit shows none of its jobs running. Nothing is started or published.")
	case repair.FaultReturns:
		finding := remark.Finding
		d.Warn(fmt.Sprintf("This brings back a fault: %s (%s). %s %s", finding.Check, finding.Severity,
			finding.Summary, finding.Impact))
	case repair.JournalTrouble:
		d.Warn(remark.Cause.Error())
	case repair.ScriptComplained:
		d.Warn("A new version is published, but the publish script reported: " + remark.Detail + ".")
	case repair.EmptyRowMayRemain:
		cause := d.wordFailure(repair.EndingOf(remark.Cause))
		mend := advice.Say("The failed publish may have left an empty row: run ").Command("bosh-dns-repair repair --no-publish")
		d.Warn(d.Advice.apply(mend).Text + ". " + cause)
	case repair.EventNotPosted:
		d.Warn("No event was posted for `bosh events`: " + remark.Cause.Error() + ".")
	}
}

func (d *Document) wordAction(action repair.Action) Action {
	worded := Action{Kind: string(action.Step.Kind), Status: Done}
	switch action.Result {
	case repair.RowsCommitted:
		worded.Kind = "commit"
		worded.Detail = words.Count(int(action.Number), "row") + " changed in one transaction."
	case repair.NewRowMadeSafe:
		worded.Kind = "commit"
		worded.Detail = "A new empty row, as a failed publish leaves, is now safe."
	case repair.CounterRaised:
		worded.Detail = fmt.Sprintf("The next version is above %d.", action.Step.Above)
	case repair.Published:
		worded.Detail = fmt.Sprintf("Version %d is published.", action.Number)
	case repair.PublishedByOthers:
		worded.Detail = fmt.Sprintf("The director has published version %d by itself meanwhile.", action.Number)
	case repair.MarkedOutOfDate:
		worded.Detail = words.Count(int(action.Number),
			"VM") + " marked out of date, for sync-dns to update in its next sync cycle."
	case repair.Restarted:
		worded.Detail = "monit shows a new sync-dns process."
	case repair.TurnTaken:
		return wordTurnAction(action.Turn)
	case repair.StepLeft:
		worded.Status = Left
		worded.Detail = action.Step.Why
		worded.Command = action.Step.Command
	case repair.StepFailed:
		worded.Status = Failed
		worded.Detail = d.wordFailure(action.Failure)
	case repair.EventPosted:
		worded.Kind = "event"
		worded.Detail = "An event is posted. `bosh events` lists it if the director records events."
	}
	return worded
}
