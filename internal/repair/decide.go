package repair

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// Facts are all that a decision rests on.
type Facts struct {
	Snapshot *dnsblob.Snapshot
	// Entries are this director's, with none pending. Now is by the clock that dated them.
	Entries journal.Entries
	Now     time.Time
	// Rows says how the rows of a saved plan, or of an undo, stand.
	Rows dnsblob.Progress
	// StaleRecords are the rows that --remove-stale-records deletes.
	StaleRecords []dnsblob.RecordRow

	CanPublish, CanRestart bool

	seenAt time.Time
}

// Decision is final. The run shows the Plan, if there is one, and then either ends with Stop or carries it out.
type Decision struct {
	Audit   dnsblob.Report
	Plan    *dnsblob.Plan
	Remarks []Remark
	Stop    *Ending
	// Save is set when the plan is to be written to a file.
	Save bool

	// Withheld is what a publish that was taken out of the plan would have cost.
	Withheld Loss
	// Unfinished are the earlier runs whose steps or proof this one takes over.
	Unfinished journal.Entries
	// Cleared are earlier runs' steps that need no more doing.
	Cleared []StepOf
}

// draft is a plan while it is still being decided.
type draft struct {
	Facts
	options Options
	audit   dnsblob.Report
	plan    dnsblob.Plan
	remarks []Remark

	// alreadyApplied is set for a saved plan whose rows and steps are all in place.
	alreadyApplied bool
	earlier        earlierRuns
	// rollback is set when the publish is the fix for a restored database.
	rollback bool
	// waiting is the cost of an earlier run's rollback fix, which goes on only if that is accepted again.
	waiting Loss
}

// Decide makes a repair's plan, or refuses.
func Decide(facts Facts, options Options) Decision {
	d := &draft{Facts: facts, options: options, audit: dnsblob.Audit(facts.Snapshot)}
	refusal := d.makePlan()
	if refusal != nil {
		return Decision{Audit: d.audit, Stop: refusal}
	}
	d.rollback = d.plan.Has(dnsblob.RaiseCounter) || d.plan.RisksNames()
	d.earlier = reviewJournal(facts)
	d.resumeSteps()
	d.finishSteps()

	decision := Decision{Audit: d.audit, Unfinished: d.earlier.unfinished}
	if options.OnlyPreviews() {
		decision.Save = options.Out != ""
		decision.Stop = d.endPreview()
	} else {
		decision.Cleared = d.earlier.cleared
		decision.Withheld = d.withholdPublish()
		if d.waiting.exists() && d.plan.HasWork() {
			decision.Withheld = d.waiting
		}
		decision.Stop = d.reasonToStop()
	}
	decision.Plan = new(d.plan) // a copy, or the snapshot would stay in memory for the whole watch
	decision.Remarks = d.remarks
	return decision
}

func (d *draft) makePlan() (refusal *Ending) {
	switch {
	case d.Snapshot.Director.Standby:
		return &Ending{Reason: Standby}
	case d.options.Saved != nil:
		return d.reviewSaved(d.options.Saved)
	}
	d.plan, refusal = newPlan(d.Snapshot, dnsblob.Options{
		Prune: d.options.Prune, Restart: d.options.Restart, Publish: d.options.Publish, RemoveRecords: d.StaleRecords,
	})
	return refusal
}

func newPlan(snapshot *dnsblob.Snapshot, options dnsblob.Options) (dnsblob.Plan, *Ending) {
	plan, err := dnsblob.NewPlan(snapshot, options)
	if err != nil {
		return plan, &Ending{Reason: NoSafeRepair, Cause: err}
	}
	return plan, nil
}

func (d *draft) provesEarlierRun() bool {
	return !d.options.NoVerify && slices.ContainsFunc(d.earlier.unfinished, lacksProof)
}

func (d *draft) endPreview() *Ending {
	ending := &Ending{Reason: DryRun, Loss: d.unacceptedLoss()}
	if d.options.Out != "" {
		ending.Reason = PlanSaved
		ending.Name = d.options.Out
	}
	switch {
	case d.plan.HasWork():
		return ending
	case d.waiting.exists():
		ending.Loss = d.waiting
		return ending
	case len(d.audit.Findings) > 0 && d.audit.Findings[0].Severity == dnsblob.Critical:
		return &Ending{Reason: CriticalRemains, Finding: &d.audit.Findings[0]}
	case d.alreadyApplied:
		return &Ending{Reason: AlreadyApplied}
	}
	return &Ending{Reason: NothingToDo}
}

// reasonToStop returns nil if the plan is to be carried out.
func (d *draft) reasonToStop() *Ending {
	isTheTools := func(step dnsblob.Step) bool { return step.By == dnsblob.ByTool }
	switch {
	case !d.plan.HasWork() && d.directorIsStopped():
		return &Ending{Reason: DirectorStopped}
	case !d.plan.HasWork() && d.waiting.exists():
		return &Ending{Reason: NamesWouldBeLost, Loss: d.waiting}
	case !d.plan.HasWork() && d.provesEarlierRun():
		d.remarks = append(d.remarks, Remark{About: ProofResumed})
		return nil
	case !d.plan.HasWork():
		return d.nothingToDo()
	case d.plan.Has(dnsblob.Publish) && d.unacceptedLoss().exists():
		return &Ending{Reason: NamesWouldBeLost, Loss: d.unacceptedLoss()}
	case !d.plan.HasChanges() && !slices.ContainsFunc(d.plan.Steps, isTheTools):
		return &Ending{Reason: LeftToOperator, Step: d.plan.Steps[0]}
	}
	return requireIdleForRecords(d.plan, d.Snapshot.LiveTasks)
}

func (d *draft) nothingToDo() *Ending {
	outstanding := d.audit.Outstanding()
	if len(outstanding) > 0 && !d.alreadyApplied {
		return &Ending{Reason: FindingRemains, Finding: &outstanding[0]}
	}
	// The operator asked about those VMs, and "nothing to repair" would answer for them.
	for _, finding := range d.audit.Findings {
		if finding.Check == "vm-unreachable" && finding.Severity.AtLeast(dnsblob.Warning) {
			return &Ending{Reason: FindingRemains, Finding: &finding}
		}
	}
	ending := &Ending{Reason: NothingToDo, Entry: d.earlier.lastUnproven}
	if d.alreadyApplied {
		ending.Reason = AlreadyApplied
	}
	if findings := d.audit.Findings; len(findings) > 0 && findings[0].Severity == dnsblob.Warning {
		ending.Finding = &findings[0]
	}
	return ending
}

// requireIdleForRecords holds because a deploy deletes a VM some time before it replaces the record.
func requireIdleForRecords(plan dnsblob.Plan, live []dnsblob.Task) *Ending {
	at := slices.IndexFunc(live, dnsblob.Task.CanPublish)
	if len(plan.Records) == 0 || at < 0 {
		return nil
	}
	return &Ending{Reason: TaskIsLive, Tasks: []int64{live[at].ID}}
}
