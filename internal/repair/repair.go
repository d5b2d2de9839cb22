// Package repair takes a plan from its preview, through one guarded transaction, to the proof. It also undoes one.
package repair

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// Rows change under a plan only while a publish or a cleanup runs, so a fresh plan usually goes through.
const mostPlans = 3

// Options are the operator's choices.
type Options struct {
	DryRun bool
	Out    string     // save the plan here, and stop
	Saved  *SavedPlan // apply just this

	Prune, RemoveStaleRecords, Restart bool
	Held                               []dnsblob.Held
	AcceptRecordLoss                   bool

	NoPublish, NoVerify    bool
	Settle, PublishTimeout time.Duration
	Verify                 verify.Options
}

// Operator is the person or script that runs the command.
type Operator interface {
	// Preview shows the findings and the plan.
	Preview(*Outcome)
	// Confirm returns an error unless the plan may go ahead.
	Confirm(context.Context) error
	Progress(text string)
}

// Changed says whether anything on the director was changed.
type Changed string

// Unknown follows a COMMIT that got no answer.
const (
	No      Changed = "no"
	Yes     Changed = "yes"
	Unknown Changed = "unknown"
)

// Outcome is what was found and done. It is complete up to the point of any error.
type Outcome struct {
	Code         fault.Kind
	Audit        dnsblob.Report
	Plan         *dnsblob.Plan
	Changed      Changed
	JournalID    string
	Actions      []Action
	Verification *verify.Result
	Warnings     []string
	// Summary and Next close the output.
	Summary, Next string
}

// Job is one run against one director.
type Job struct {
	Session  *session.Session
	Journal  journal.Journal
	Operator Operator
	Options

	outcome Outcome
	// unfinished are earlier runs' entries whose steps or proof this run takes over.
	unfinished journal.Entries
	// lastUnproven is this director's last repair, if its verdict was short of a recovery.
	lastUnproven *journal.Entry
	ranScript    bool
}

// stale marks a refusal that a fresh plan could get past.
type stale struct{ error }

func (s stale) Unwrap() error { return s.error }

// Repair previews, asks, applies and verifies.
func (j *Job) Repair(ctx context.Context) (*Outcome, error) {
	return j.run(func() error { return j.repair(ctx) })
}

// run puts the same guards around a repair and an undo.
func (j *Job) run(work func() error) (*Outcome, error) {
	j.outcome = Outcome{Changed: No, Verification: verify.NotRun()}
	err := j.Session.RequireOneDirector()
	if err == nil {
		err = work()
	}
	return &j.outcome, j.exitAfterChange(err)
}

func (j *Job) repair(ctx context.Context) error {
	if err := j.findUnfinished(ctx); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := j.attempt(ctx)
		if _, isStale := errors.AsType[stale](err); !isStale || j.Saved != nil {
			return err
		}
		if attempt == mostPlans {
			return fault.New(fault.Busy, "The rows keep changing under the plan.", "Run the command again in a moment.")
		}
		j.Operator.Progress("Rows changed after the preview; planning again")
	}
}

func (j *Job) attempt(ctx context.Context) error {
	draft, err := j.draft(ctx)
	if err != nil {
		return err
	}
	plan := draft.plan
	j.outcome.Plan = &plan
	j.Operator.Preview(&j.outcome)
	switch {
	case j.DryRun || j.Out != "":
		return j.stopAtPreview(draft)
	case !plan.HasWork() && draft.withheld != nil:
		return recordLoss(draft.withheld.Plan)
	case !plan.HasWork() && !j.owesProof():
		j.nothingToDo(draft)
		return nil
	case plan.RisksNames() && !j.AcceptRecordLoss:
		return recordLoss(plan)
	}
	if err := requireIdleForRecords(plan, draft.snapshot); err != nil {
		return err
	}
	if !plan.HasChanges() && len(plan.Steps) > 0 && !slices.ContainsFunc(plan.Steps, func(step dnsblob.Step) bool { return step.Command == "" }) {
		j.leaveToOperator(plan)
		return nil
	}
	if err := j.Operator.Confirm(ctx); err != nil {
		return err
	}
	entry, err := j.carryOut(ctx, draft, j.guardsFor(plan))
	if err == nil {
		err = j.prove(ctx, entry)
	}
	j.postEvent(ctx, "repair", entry)
	return err
}

// exitAfterChange keeps the codes that promise "nothing changed" from being used after a change.
func (j *Job) exitAfterChange(err error) error {
	if err == nil || j.outcome.Changed == No || fault.Is(err, fault.Interrupted) || fault.Is(err, fault.CommitUnknown) {
		return err
	}
	cause := fault.Of(err)
	return fault.New(fault.NotRecovered, cause.Message, cause.Hint)
}

func (j *Job) mayHaveChanged() {
	if j.outcome.Changed == No {
		j.outcome.Changed = Unknown
	}
}

func (j *Job) warn(text string) { j.outcome.Warnings = append(j.outcome.Warnings, text) }

func (j *Job) end(code fault.Kind, summary, next string) {
	j.outcome.Code, j.outcome.Summary, j.outcome.Next = code, summary, next
}
