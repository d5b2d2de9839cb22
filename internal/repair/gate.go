package repair

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
)

// proposal is all that a run would like to do. No guard has seen it yet.
type proposal struct {
	// plan is a fresh one, what is left of a saved one, or the inverse of a repair.
	plan    dnsblob.Plan
	resumed resumption
}

// gated is the plan as it is shown, journalled and run. Nothing edits it afterwards.
type gated struct {
	plan    dnsblob.Plan
	remarks []Remark
	// unaccepted is what the proposal would take from VMs without the operator's consent.
	unaccepted loss.Loss
	// withheld is set when the steps that take it were left out. Otherwise they are in the plan, which must not run.
	withheld bool
}

// gate holds every step, wherever it came from, to the same guards.
func gate(wanted proposal, facts Facts, options Options) (out gated) {
	plan := wanted.plan
	plan.Steps = slices.Clone(plan.Steps)
	plan.Loss = wanted.resumed.loss
	for _, step := range wanted.resumed.steps {
		plan.AddStep(step)
	}

	if options.RowsOnly {
		plan = onlyUpdates(plan, facts.Snapshot)
	}

	// Someone stopped it on purpose, as for a backup. With its blobstore down, a publish would only leave a new row.
	if showsAllStopped(facts.Snapshot.SyncDNS) && plan.HasWork() {
		plan.Steps = nil
		plan.OnVMs = nil
		plan.Loss = loss.Loss{}
		out.remarks = append(out.remarks, Remark{About: DirectorIsStopped})
	}

	plan.Weigh(facts.Snapshot)
	if plan.Loss.Exists() && !options.AcceptRecordLoss {
		out.unaccepted = plan.Loss
	}
	earlierFixWaits := out.unaccepted.Exists() && wanted.resumed.loss.Exists()
	if earlierFixWaits {
		out.remarks = append(out.remarks, Remark{About: RollbackFixWaits, Entry: wanted.resumed.lossFrom})
	}

	// The rows need not wait for that consent, and a restart need not wait for another run's.
	restGoesAhead := plan.HasChanges() || earlierFixWaits && plan.Has(dnsblob.Restart)
	if out.unaccepted.Exists() && restGoesAhead && !options.OnlyPreviews() {
		plan.Steps = slices.DeleteFunc(plan.Steps, canTakeNames)
		out.withheld = true
		out.remarks = append(out.remarks, Remark{About: StepHeldBack})
	}

	for i, step := range plan.Steps {
		plan.Steps[i] = assign(step, facts, options)
	}
	if !plan.Has(dnsblob.Resend) {
		plan.ResendTo = nil
	}
	out.plan = plan
	return out
}

// onlyUpdates has no change at all if a row must be deleted, since the table would not be safe without that.
func onlyUpdates(whole dnsblob.Plan, now *dnsblob.Snapshot) dnsblob.Plan {
	plan := dnsblob.Plan{HighestRow: whole.HighestRow}
	isDeletion := func(change dnsblob.Change[dnsblob.BlobRow]) bool { return change.After == nil }
	if !slices.ContainsFunc(whole.Blobs, isDeletion) {
		plan.Blobs = whole.Blobs
	}
	plan.Preview(now)
	return plan
}

// gateAgain judges one step just before it runs, since the operator may have taken a while to answer.
func gateAgain(step dnsblob.Step, resendTo []string, now *dnsblob.Snapshot, options Options) *Ending {
	if now.Director.Standby {
		return &Ending{Reason: Standby}
	}
	if showsAllStopped(now.SyncDNS) {
		return &Ending{Reason: JobsWereStopped}
	}
	alone := proposal{plan: dnsblob.Plan{Steps: []dnsblob.Step{step}, ResendTo: resendTo}}
	return gate(alone, Facts{Snapshot: now}, options).refusal()
}

// refusal is nil unless the plan still has a step whose loss was not accepted.
func (g gated) refusal() *Ending {
	if g.unaccepted.Exists() && !g.withheld {
		return &Ending{Reason: NamesWouldBeLost, Loss: g.unaccepted}
	}
	return nil
}

// withheldLoss is what the steps that were left out would have taken.
func (g gated) withheldLoss() loss.Loss {
	if !g.withheld {
		return loss.Loss{}
	}
	return g.unaccepted
}

func canTakeNames(step dnsblob.Step) bool {
	switch step.Kind {
	case dnsblob.RaiseCounter: // once it is raised, any deploy takes them
	case dnsblob.Publish, dnsblob.Resend:
	case dnsblob.Restart:
		return false
	}
	return true
}

func showsAllStopped(process *dnsblob.SyncDNS) bool { return process != nil && process.AllStopped }

// assign gives the operator each step that cannot or may not run from here.
func assign(step dnsblob.Step, facts Facts, options Options) dnsblob.Step {
	step.Command = ""
	switch step.Kind {
	case dnsblob.RaiseCounter, dnsblob.Resend: // they need only the database
	case dnsblob.Publish:
		if options.NoPublish || !facts.CanPublish {
			step.Command = director.PublishCommand(facts.Snapshot.Director.Version)
		}
	case dnsblob.Restart:
		if !facts.CanRestart {
			step.Command = director.RestartCommand
		}
	}
	step.By = dnsblob.ByTool
	if step.Command != "" {
		step.By = dnsblob.ByOperator
	}
	return step
}
