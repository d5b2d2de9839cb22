package repair

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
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

	// Withheld is what the steps that were taken out of the plan would have cost.
	Withheld loss.Loss
	// Refused are the fixes of VMs that the plan leaves out.
	Refused []Turn
	// Unfinished are the earlier runs whose steps or proof this one takes over.
	Unfinished journal.Entries
	// Cleared are earlier runs' steps that need no more doing.
	Cleared []StepOf
	// Asked is what this run asks of the VMs. Unasked is what a saved plan or an unfinished run asked beyond that.
	Asked, Unasked *journal.Scope
	// FailedTask is the task that the findings name as the cause of an empty row, or 0.
	FailedTask int64
}

// situation is what a repair knows once its plan has passed the gate.
type situation struct {
	Facts
	gated
	options Options
	audit   dnsblob.Report
	earlier earlierRuns
	asked   *journal.Scope
	refused []Turn
	// alreadyApplied is set for a saved plan whose rows and steps are all in place.
	alreadyApplied bool
}

// Decide makes a repair's plan, or refuses. The plan is gathered, and then gated once.
func Decide(facts Facts, options Options) Decision {
	audit := dnsblob.Audit(facts.Snapshot)
	plan, refusal := gatherPlan(facts, options)
	if refusal != nil {
		return Decision{Audit: audit, Stop: refusal}
	}
	asked := askedOfVMs(facts.Snapshot, options)
	earlier := reviewJournal(facts, asked)
	var refused []Turn
	plan.OnVMs, refused = planCures(facts, audit, options, plan)
	wanted := proposal{plan: plan, resumed: earlier.resume(plan, facts.Snapshot, audit, options.Saved)}
	s := situation{
		Facts: facts, gated: gate(wanted, facts, options), options: options, audit: audit, earlier: earlier, asked: asked,
		alreadyApplied: options.Saved != nil && options.Saved.isApplied(facts), refused: refused,
	}
	if s.leavesSavedCures() && s.plan.HasWork() {
		s.remarks = append(s.remarks, Remark{About: VMStepsNeedFlag})
	}

	decision := Decision{
		Audit: audit, Remarks: s.remarks, Withheld: s.withheldLoss(), Unfinished: earlier.unfinished, Refused: refused,
		Asked: asked, Unasked: unasked(asked, earlier.unfinished, options.Saved), FailedTask: facts.Snapshot.FailedTask(),
		Plan: new(s.plan), // a copy, or the snapshot would stay in memory for the whole watch
	}
	if options.OnlyPreviews() {
		decision.Save = options.Out != ""
		decision.Stop = s.endPreview()
		return decision
	}
	decision.Cleared = earlier.cleared
	decision.Stop = s.reasonToStop()
	if decision.Stop == nil && !s.plan.HasWork() {
		decision.Remarks = append(decision.Remarks, Remark{About: ProofResumed})
	}
	return decision
}

func gatherPlan(facts Facts, options Options) (dnsblob.Plan, *Ending) {
	switch {
	case facts.Snapshot.Director.Standby:
		return dnsblob.Plan{}, &Ending{Reason: Standby}
	case options.Saved != nil:
		return options.Saved.review(facts)
	}
	return newPlan(facts.Snapshot, dnsblob.Options{
		Prune: options.Prune, Restart: options.Restart, Publish: options.Publish, RemoveRecords: facts.StaleRecords,
	})
}

func newPlan(snapshot *dnsblob.Snapshot, options dnsblob.Options) (dnsblob.Plan, *Ending) {
	plan, err := dnsblob.NewPlan(snapshot, options)
	if err != nil {
		return plan, &Ending{Reason: NoSafeRepair, Cause: err}
	}
	return plan, nil
}

func askedOfVMs(snapshot *dnsblob.Snapshot, options Options) *journal.Scope {
	if snapshot.VMs == nil {
		return nil
	}
	return &journal.Scope{
		Deployments: options.Deployments, Instances: options.Instances,
		Names: snapshot.VMs.Names, Containers: snapshot.VMs.Containers,
	}
}

// unasked is nil if this run asks the VMs all that was asked by the runs whose work it finishes.
func unasked(asked *journal.Scope, unfinished journal.Entries, saved *SavedPlan) (rest *journal.Scope) {
	if saved != nil && !asked.Covers(saved.VMs) {
		rest = saved.VMs
	}
	for _, entry := range unfinished {
		if !asked.Covers(entry.VMs) {
			rest = rest.With(entry.VMs)
		}
	}
	return rest
}

// leavesSavedCures reports whether a saved plan has steps on VMs that this run may not make, or cannot see the need for.
func (s situation) leavesSavedCures() bool {
	saved := s.options.Saved
	return saved != nil && len(saved.Plan.OnVMs) > 0 && (!s.options.FixVMs || !s.asked.Covers(saved.VMs))
}

func (s situation) provesEarlierRun() bool {
	awaitsThisRun := func(entry *journal.Entry) bool { return lacksProof(entry) || canNowBeProven(entry, s.asked) }
	return !s.options.NoVerify && slices.ContainsFunc(s.earlier.unfinished, awaitsThisRun)
}

func (s situation) endPreview() *Ending {
	switch {
	case s.plan.HasWork() && s.options.Out != "":
		return &Ending{Reason: PlanSaved, Name: s.options.Out, Loss: s.unaccepted}
	case s.plan.HasWork():
		return &Ending{Reason: DryRun, Loss: s.unaccepted}
	case s.leavesSavedCures():
		return &Ending{Reason: VMStepsPending}
	case len(s.refused) > 0:
		return &Ending{Reason: FixRefused, Turn: &s.refused[0]}
	case len(s.audit.Findings) > 0 && s.audit.Findings[0].Severity == dnsblob.Critical:
		return &Ending{Reason: CriticalRemains, Finding: &s.audit.Findings[0]}
	}
	if finding := failedLook(s.audit); finding != nil {
		return &Ending{Reason: VMsNotSeen, Finding: finding}
	}
	return s.idle()
}

// reasonToStop returns nil if the plan is to be carried out, or an earlier run is to be proven.
func (s situation) reasonToStop() *Ending {
	isTheTools := func(step dnsblob.Step) bool { return step.By == dnsblob.ByTool }
	switch {
	case !s.plan.HasWork() && showsAllStopped(s.Snapshot.SyncDNS):
		return &Ending{Reason: DirectorStopped}
	case !s.plan.HasWork() && s.leavesSavedCures():
		return &Ending{Reason: VMStepsLeft}
	case !s.plan.HasWork() && len(s.refused) > 0:
		return &Ending{Reason: VMNotFixed, Turn: &s.refused[0]}
	case !s.plan.HasWork() && s.provesEarlierRun():
		return nil
	case !s.plan.HasWork():
		return s.nothingToDo()
	case s.refusal() != nil:
		return s.refusal()
	case !s.plan.HasChanges() && len(s.plan.OnVMs) == 0 && !slices.ContainsFunc(s.plan.Steps, isTheTools):
		return &Ending{Reason: LeftToOperator, Step: s.plan.Steps[0]}
	}
	return requireIdleForRecords(s.plan, s.Snapshot.LiveTasks)
}

func (s situation) nothingToDo() *Ending {
	outstanding := s.audit.Outstanding()
	// The files in a saved plan may be out of date, but a look that was just made is not.
	if len(outstanding) > 0 && (!s.alreadyApplied || s.asked != nil) {
		return &Ending{Reason: FindingRemains, Finding: &outstanding[0]}
	}
	if finding := failedLook(s.audit); finding != nil {
		return &Ending{Reason: FindingRemains, Finding: finding}
	}
	ending := s.idle()
	ending.Entry = s.earlier.lastUnproven
	return ending
}

func (s situation) idle() *Ending {
	ending := &Ending{Reason: NothingToDo, Finding: worstWarning(s.audit)}
	if s.alreadyApplied {
		ending.Reason = AlreadyApplied
	}
	return ending
}

// failedLook returns a warning that VMs or names were asked for and not seen. "Nothing to repair" would answer for them.
func failedLook(audit dnsblob.Report) *dnsblob.Finding {
	for _, check := range dnsblob.Checks() {
		at := slices.IndexFunc(audit.Findings, func(finding dnsblob.Finding) bool {
			return finding.Check == check.ID && finding.Severity.AtLeast(dnsblob.Warning)
		})
		if at >= 0 && check.Traits.IsAbout(trait.Access) {
			return &audit.Findings[at]
		}
	}
	return nil
}

// worstWarning returns the first finding if that is a warning or worse, or else nil.
func worstWarning(audit dnsblob.Report) *dnsblob.Finding {
	if len(audit.Findings) == 0 || !audit.Findings[0].Severity.AtLeast(dnsblob.Warning) {
		return nil
	}
	return &audit.Findings[0]
}

// requireIdleForRecords holds because a deploy deletes a VM some time before it replaces the record.
func requireIdleForRecords(plan dnsblob.Plan, live []dnsblob.Task) *Ending {
	at := slices.IndexFunc(live, dnsblob.Task.CanPublish)
	if len(plan.Records) == 0 || at < 0 {
		return nil
	}
	return &Ending{Reason: TaskIsLive, Tasks: []int64{live[at].ID}}
}
