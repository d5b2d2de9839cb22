package repair

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	// A fault that is back sooner has its cause elsewhere.
	cureMemory = time.Hour
	// peerDoubt covers a slow restart, and the minute for which peers may then leave the VM out.
	peerDoubt = 90 * time.Second
)

// Turn is a VM's turn, with the advice of a diagnosis that refused it.
type Turn struct {
	journal.Turn
	Instead advice.Advice
}

// vmFacts are all that a decision about one VM's fix rests on.
type vmFacts struct {
	snapshot *dnsblob.Snapshot
	// verdicts are the latest of every VM that the run has seen, by instance.
	verdicts map[string]vmcheck.Verdict
	// critical has the VMs that had a critical finding when the plan was made.
	critical map[string]bool
	// lookedAt is before the oldest of those.
	lookedAt time.Time
	// earlier are the turns of other runs that may have touched a VM lately.
	earlier []journal.Turn
}

func newVMFacts(facts Facts, audit dnsblob.Report) vmFacts {
	known := vmFacts{
		snapshot: facts.Snapshot, verdicts: map[string]vmcheck.Verdict{}, critical: map[string]bool{},
		lookedAt: facts.Now, earlier: recentOrders(facts.Entries, facts.Now),
	}
	for _, verdict := range audit.VMs {
		known.verdicts[verdict.Instance] = verdict
	}
	for _, finding := range audit.Findings {
		for _, instance := range finding.Instances {
			known.critical[instance] = known.critical[instance] || finding.Severity == dnsblob.Critical
		}
	}
	return known
}

func recentOrders(entries journal.Entries, now time.Time) (turns []journal.Turn) {
	for _, entry := range entries {
		for _, turn := range entry.Turns {
			if turn.WasOrdered() && now.Sub(turn.OrderedAt) < cureMemory {
				turns = append(turns, turn)
			}
		}
	}
	return turns
}

// planCures returns the steps on VMs, and the fixes that are refused. ahead is the rest of the plan.
func planCures(facts Facts, audit dnsblob.Report, options Options, ahead dnsblob.Plan) (steps []cure.Step, refused []Turn) {
	if !options.FixVMs {
		return nil, nil
	}
	known := newVMFacts(facts, audit)
	for _, way := range cure.All() {
		step := cure.Step{Cure: way}
		var causes []string
		for _, verdict := range audit.VMs {
			at := slices.IndexFunc(verdict.Fixes, func(fix vmcheck.Fix) bool { return fix.Cure == way })
			if at < 0 || options.Saved != nil && !options.Saved.agreesTo(way, verdict.Instance) {
				continue
			}
			fix := verdict.Fixes[at]
			if fix.AwaitsRecords && ahead.HasWork() {
				fix.Instead = advice.Advice{} // its turn will show whether they have come
			}
			if turn := known.refusal(verdict.Instance, fix); turn != nil {
				refused = append(refused, *turn)
				continue
			}
			step.Instances = append(step.Instances, verdict.Instance)
			causes = append(causes, fix.Cause)
		}
		if len(step.Instances) > 0 {
			step.Why = "Cause: " + words.List(slices.Compact(slices.Sorted(slices.Values(causes)))) + "."
			steps = append(steps, step)
		}
	}
	return steps, refused
}

func (s *SavedPlan) agreesTo(way cure.Cure, instance string) bool {
	return slices.ContainsFunc(s.Plan.OnVMs, func(step cure.Step) bool {
		return step.Cure == way && slices.Contains(step.Instances, instance)
	})
}

// refusal is nil if the fix may be made. The plan and the VM's turn are held to the same guards.
func (f vmFacts) refusal(instance string, fix vmcheck.Fix) *Turn {
	refuse := func(why journal.TurnResult, detail string) *Turn {
		return &Turn{journal.Turn{Instance: instance, Cure: fix.Cure, Result: why, Detail: detail}, fix.Instead}
	}
	look := f.snapshot.VMs
	switch {
	case !fix.IsSafe():
		return refuse(journal.Unsafe, fix.Instead.Text)
	case look.WithoutDatabase && !look.Local && f.snapshot.LiveTasks == nil:
		return refuse(journal.TasksUnknown, "")
	}
	for _, turn := range f.earlier {
		isSameStep := turn.Instance == instance && turn.Action == fix.Action
		switch {
		case isSameStep && turn.Result == journal.Ordered:
			return refuse(journal.MayHaveRun, "")
		case isSameStep && turn.Result != journal.CommandFailed:
			return refuse(journal.CameBack, "")
		case areSiblings(turn.Instance, instance) && !turn.EndedWell() && !f.showsWellSince(turn):
			return refuse(journal.SiblingDown, turn.Instance)
		}
	}
	return nil
}

// showsWellSince reports whether this run has seen the VM back from another run's turn that did not end well.
func (f vmFacts) showsWellSince(turn journal.Turn) bool {
	verdict := f.verdicts[turn.Instance]
	stillUnwell := turn.Result == journal.NotHealthy && !verdict.AgentSaysRunning ||
		turn.Result == journal.StillFailing && f.critical[turn.Instance]
	return f.lookedAt.After(turn.OrderedAt) && answers(verdict) && fixBy(verdict, turn.Action) == nil && !stillUnwell
}

func answers(verdict vmcheck.Verdict) bool {
	return (verdict.Status == vmcheck.OK || verdict.Status == vmcheck.Fault) && verdict.Excused == "" && !verdict.Silent
}

func areSiblings(a, b string) bool {
	deployment, group, _ := vmfacts.Split(a)
	otherDeployment, otherGroup, _ := vmfacts.Split(b)
	return a != b && deployment == otherDeployment && group == otherGroup
}

// judgeTurn returns nil if the VM, as it has just been seen, is to get its cure.
func (f vmFacts) judgeTurn(instance string, way cure.Cure) *Turn {
	verdict := f.verdicts[instance]
	if fix := fixBy(verdict, way.Action); fix != nil {
		fix.Cure = way
		return f.refusal(instance, *fix)
	}
	left := &Turn{Turn: journal.Turn{Instance: instance, Cure: way, Result: journal.Healed}}
	if !answers(verdict) {
		left.Result = journal.OtherFault
		left.Detail = string(verdict.Excused)
	}
	return left
}

// rivalRefusal is nil unless another run has come to the VM, or to its group, since the plan was made.
func (f vmFacts) rivalRefusal(instance string, way cure.Cure, now time.Time) *Turn {
	if wait, sibling := groupWait(f.earlier, instance, now); wait > 0 {
		return &Turn{Turn: journal.Turn{Instance: instance, Cure: way, Result: journal.SiblingDown, Detail: sibling}}
	}
	return f.refusal(instance, vmcheck.Fix{Cure: way})
}

func fixBy(verdict vmcheck.Verdict, action cure.Action) *vmcheck.Fix {
	for _, fix := range verdict.Fixes {
		if fix.Action == action {
			return &fix
		}
	}
	return nil
}

// groupWait is how long peers may still be leaving out another VM of the group, which another run has restarted.
func groupWait(earlier []journal.Turn, instance string, now time.Time) (wait time.Duration, sibling string) {
	for _, turn := range earlier {
		left := min(turn.OrderedAt.Add(peerDoubt).Sub(now), peerDoubt)
		if areSiblings(turn.Instance, instance) && !turn.Healthy && left > wait {
			wait, sibling = left, turn.Instance
		}
	}
	return wait, sibling
}

// waitBeforeTurn also allows for a sibling that has only just become healthy, which its peers cannot know yet.
func waitBeforeTurn(earlier []journal.Turn, instance string, now time.Time) time.Duration {
	wait, _ := groupWait(earlier, instance, now)
	wasSlow := func(turn journal.Turn) bool {
		return areSiblings(turn.Instance, instance) && turn.Result == journal.NotHealthy
	}
	if slices.ContainsFunc(earlier, wasSlow) {
		return max(wait, peerLag)
	}
	return wait
}

// judgedVM is one look at one VM.
type judgedVM struct {
	vmcheck.Verdict
	findings []dnsblob.Finding
	// usesHealth is set if its peers go by its health.
	usesHealth bool
}

// isCured wants the fault gone, and nothing broken that worked. A bosh-dns that was silent hid its other faults.
func isCured(before, after judgedVM, action cure.Action) bool {
	isNew := func(now dnsblob.Finding) bool {
		return now.Severity == dnsblob.Critical && !slices.ContainsFunc(before.findings, func(was dnsblob.Finding) bool {
			return was.Check == now.Check && was.Cause == now.Cause
		})
	}
	isWorse := after.Resolved < before.Resolved || !before.Silent && slices.ContainsFunc(after.findings, isNew)
	return answers(after.Verdict) && fixBy(after.Verdict, action) == nil && !isWorse
}

// decideOnVMs is Decide for a run that has no database.
func decideOnVMs(facts Facts, options Options) Decision {
	audit := dnsblob.Audit(facts.Snapshot)
	s := situation{Facts: facts, options: options, audit: audit, asked: askedOfVMs(facts.Snapshot, options)}
	s.plan.OnVMs, s.refused = planCures(facts, audit, options, dnsblob.Plan{})
	decision := Decision{Audit: audit, Plan: &s.plan, Asked: s.asked, Refused: s.refused}
	for _, entry := range facts.Entries {
		isOnlyOnVMs := len(entry.Turns) > 0 && !entry.Plan.HasChanges() && len(entry.Plan.Steps) == 0
		if isOnlyOnVMs && isUnfinished(entry, facts.Now) && s.asked.Covers(entry.VMs) {
			decision.Unfinished = append(decision.Unfinished, entry)
		}
	}
	s.earlier.unfinished = decision.Unfinished
	decision.Stop = s.reasonToStop()
	if options.OnlyPreviews() {
		decision.Stop = s.endPreview()
	}
	return decision
}
