package repair

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

func (j *Job) record(action Action) { j.outcome.Actions = append(j.outcome.Actions, action) }

// operatorsStep returns the first step that is left to the operator, or one of no kind.
func operatorsStep(plan dnsblob.Plan) dnsblob.Step {
	for _, step := range plan.Steps {
		if step.By == dnsblob.ByOperator {
			return step
		}
	}
	return dnsblob.Step{}
}

// runSteps stops at the first failure: a publish after a counter that did not rise would only be discarded.
func (j *Job) runSteps(ctx context.Context, entry *journal.Entry) error {
	for _, step := range entry.Plan.Steps {
		if ctx.Err() != nil {
			return fault.Interruption()
		}
		if step.By == dnsblob.ByOperator {
			j.record(Action{Result: StepLeft, Step: step})
			continue
		}
		if err := j.runStep(ctx, step); err != nil {
			j.record(Action{Result: StepFailed, Step: step, Failure: EndingOf(err)})
			return err
		}
		entry.Strike(step.Kind)
		j.update(entry)
	}
	return nil
}

func (j *Job) runStep(ctx context.Context, step dnsblob.Step) error {
	switch step.Kind {
	case dnsblob.RaiseCounter:
		return j.raiseCounter(ctx, step)
	case dnsblob.Publish:
		return j.publish(ctx, step)
	default:
		return j.restart(ctx, step)
	}
}

func (j *Job) raiseCounter(ctx context.Context, step dnsblob.Step) error {
	effect, err := j.Session.Store.RaiseCounter(ctx, step.Above)
	j.changed(effect)
	if err == nil {
		j.record(Action{Result: CounterRaised, Step: step})
	}
	return err
}

func (j *Job) restart(ctx context.Context, step dnsblob.Step) error {
	vm := j.Session.VM
	j.Operator.Progress(Progress{Stage: Restarting})
	before, err := vm.Process(ctx)
	if err == nil {
		err = vm.Restart(ctx)
		j.changed(j.effectOfRestart(ctx, before, err))
	}
	switch {
	case ctx.Err() != nil:
		return fault.Interruption()
	case err != nil:
		return &Ending{Reason: RestartFailed, Cause: err}
	}
	j.record(Action{Result: Restarted, Step: step})
	return nil
}

// effectOfRestart asks monit whether a restart that failed has touched the process.
func (j *Job) effectOfRestart(ctx context.Context, before director.Process, failure error) store.Effect {
	if failure == nil {
		return store.Made
	}
	after, err := j.Session.VM.Process(context.WithoutCancel(ctx))
	switch {
	case err == nil && after != before:
		return store.Made
	// An interrupt may have come before monit acted, and a process that was not running may have started and died.
	case err != nil || ctx.Err() != nil || before.State == dnsblob.MonitGone:
		return store.Maybe
	}
	return store.None
}
