// Package repair takes a plan from its preview, through one guarded transaction, to the proof. It also undoes one.
//
// Decide and DecideUndo settle what is to be done, and are pure. A Job does it, and changes no plan.
package repair

import (
	"context"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// Rows change under a plan only while a publish or a cleanup runs, so a fresh plan usually goes through.
const mostPlans = 3

// Options are the operator's choices.
type Options struct {
	DryRun bool
	Out    string     // save the plan here, and stop
	Saved  *SavedPlan // apply just this

	Prune, RemoveStaleRecords, Restart, Publish bool
	Held                                        []dnsblob.Held
	AcceptRecordLoss, FixVMs                    bool

	// Deployments and Instances are what narrowed --vms. The rest of its scope is in the snapshot's look.
	Deployments, Instances []string

	// RowsOnly keeps the updates of rows, and leaves out every deletion and step.
	RowsOnly bool

	NoPublish, NoVerify    bool
	Settle, PublishTimeout time.Duration
	Verify                 verify.Options

	// Author and Reason go into the plan, the journal and the event.
	Author, Reason string
}

// OnlyPreviews reports whether the run stops before it would ask.
func (o Options) OnlyPreviews() bool { return o.DryRun || o.Out != "" }

// Operator is the person or script that runs the command.
type Operator interface {
	// Preview shows the findings and the plan.
	Preview(Outcome)
	// Confirm returns an error unless the plan may go ahead.
	Confirm(context.Context) error
	Progress(Progress)
	// Acted is told of each action as soon as it is done.
	Acted(Outcome)
}

// Journal keeps the way back. See journal.Journal.
type Journal interface {
	Read() (journal.Entries, []journal.Damage)
	Skim(whole func(*journal.Entry) bool) (journal.Entries, []journal.Damage)
	Save(*journal.Entry) error
}

// Job is one run against one director.
type Job struct {
	Session  *session.Session
	Journal  Journal
	Operator Operator
	Options
	// WordEvidence gives the journal the evidence as the operator saw it. It may be nil.
	WordEvidence func(Outcome) []journal.Evidence

	outcome Outcome
	// now is when the attempt began, by the clock that dates the journal.
	now time.Time
	// server is the one that the plan was read from.
	server string
	// held is what the plan knew VMs to hold.
	held []dnsblob.Held
}

// Repair previews, asks, applies and verifies.
func (j *Job) Repair(ctx context.Context) Outcome {
	return j.run(func() error {
		for attempt := 1; ; attempt++ {
			err := j.attempt(ctx)
			if !EndingOf(err).isStale() || j.Saved != nil || j.outcome.Changed != store.None {
				return err
			}
			if attempt == mostPlans {
				return &Ending{Reason: RowsKeepChanging}
			}
			j.Operator.Progress(Progress{Stage: Replanning})
		}
	})
}

// run puts the same guards around a repair and an undo. work always ends with an Ending, or another error.
func (j *Job) run(work func() error) Outcome {
	j.outcome = Outcome{Changed: store.None}
	if j.Session.APIIsForeign() {
		j.outcome.Ending = Ending{Reason: ForeignAPI, Detail: j.Session.APITrouble()}
		return j.outcome
	}
	j.outcome.Ending = EndingOf(work())
	return j.outcome
}

func (j *Job) attempt(ctx context.Context) error {
	facts, err := j.gather(ctx)
	if err != nil {
		return err
	}
	decision := Decide(facts, j.Options)
	j.show(decision)
	j.tidyJournal(decision.Cleared)
	if decision.Save {
		if err := savePlan(j.Out, j.Options, facts.Snapshot, decision); err != nil {
			return err
		}
	}
	if decision.Stop != nil {
		if decision.Stop.Reason == LeftToOperator {
			for _, step := range decision.Plan.Steps {
				j.record(Action{Result: StepLeft, Step: step})
			}
		}
		return decision.Stop
	}
	if err := j.Operator.Confirm(ctx); err != nil {
		return err
	}
	entry, err := j.carryOut(ctx, decision.work(facts, journal.Repair))
	if err == nil && len(decision.Plan.OnVMs) > 0 {
		err = j.noteFailedTurn(entry, j.fixVMs(ctx, entry, newVMFacts(facts, decision.Audit)))
	}
	if err == nil {
		err = j.prove(ctx, decision, entry)
	}
	if j.Session.LoggedIn() {
		j.postEvent(ctx, j.Session.API, entry)
	}
	return err
}

// gather reads all that Decide needs.
func (j *Job) gather(ctx context.Context) (facts Facts, err error) {
	j.now = j.Session.Now()
	own, damaged := j.readJournal(j.Session.Director())
	j.reportDamage(damaged)
	own, err = j.settlePending(ctx, own)
	if err != nil {
		return facts, err
	}
	facts, err = j.readFacts(ctx, own)
	if err != nil {
		return facts, err
	}
	switch {
	case j.Saved != nil && j.Saved.Director.UUID == facts.Snapshot.Director.UUID:
		facts.Rows, err = j.Session.Store.Measure(ctx, j.Saved.Plan)
	case j.RemoveStaleRecords:
		facts.StaleRecords, err = j.Session.Store.RecordRows(ctx, facts.Snapshot.StaleRecords())
	}
	return facts, err
}

func (j *Job) readFacts(ctx context.Context, own journal.Entries) (Facts, error) {
	current, err := j.Session.SnapshotWithSource(ctx, j.Held)
	if err != nil {
		return Facts{}, err
	}
	j.server = current.Server.ID
	vm := j.Session.VM
	facts := Facts{
		Snapshot: current.Snapshot, Entries: own, Now: j.now,
		CanPublish: vm != nil && vm.CanPublish(), CanRestart: vm != nil && vm.HasMonit(),
	}
	if j.Saved != nil {
		current.Held = j.Saved.heldNow(facts)
	}
	err = j.Session.AskVMs(ctx, current.Snapshot)
	// Asking the VMs may read the tables again, and a row that came meanwhile must get the whole of --settle.
	facts.seenAt = time.Now()
	j.held = current.Held
	return facts, err
}

// requireSameServer holds because another server's rows say nothing about those of the plan, or about our writes. It
// may have been promoted without them, or be a copy that lags and does not say that it is one.
func (j *Job) requireSameServer(server store.Server) error {
	switch {
	case server.Standby:
		return &Ending{Reason: Standby}
	case server.ID != j.server:
		return &Ending{Reason: OtherServer}
	}
	return nil
}

func (j *Job) show(decision Decision) {
	j.outcome.Audit = decision.Audit
	j.outcome.Standby = decision.Stop != nil && decision.Stop.Reason == Standby
	if decision.Plan == nil {
		return
	}
	j.outcome.Plan = decision.Plan
	j.outcome.FailedTask = decision.FailedTask
	j.outcome.Refused = decision.Refused
	j.outcome.Asked = decision.Asked
	j.outcome.Unasked = decision.Unasked
	j.outcome.Remarks = append(j.outcome.Remarks, decision.Remarks...)
	j.Operator.Preview(j.outcome)
}

func (j *Job) remark(remark Remark) { j.outcome.Remarks = append(j.outcome.Remarks, remark) }

func (j *Job) changed(effect store.Effect) { j.outcome.Changed = j.outcome.Changed.And(effect) }
