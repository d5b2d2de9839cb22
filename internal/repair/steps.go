package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

func (j *Job) record(action Action) {
	j.outcome.Actions = append(j.outcome.Actions, action)
	j.Operator.Acted(j.outcome)
}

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
		if err := j.runStep(ctx, step, entry.Plan); err != nil {
			j.record(Action{Result: StepFailed, Step: step, Failure: EndingOf(err)})
			return err
		}
		entry.Strike(step.Kind)
		j.update(entry)
	}
	return nil
}

func (j *Job) runStep(ctx context.Context, step dnsblob.Step, plan dnsblob.Plan) error {
	switch step.Kind {
	case dnsblob.RaiseCounter:
		return j.raiseCounter(ctx, step)
	case dnsblob.Publish:
		return j.publish(ctx, step)
	case dnsblob.Resend:
		return j.resend(ctx, step, plan.ResendTo)
	case dnsblob.Restart:
		return j.restart(ctx, step)
	}
	return &Ending{Reason: PlanNotAllowed, Cause: fmt.Errorf("it has an unknown step %q", step.Kind)}
}

// readAndGate takes a new snapshot, and refuses a step that is still to do unless it would pass the gate now.
func (j *Job) readAndGate(ctx context.Context, step dnsblob.Step, resendTo []string) (*dnsblob.Snapshot, error) {
	current, err := j.Session.SnapshotWithSource(ctx, j.held)
	if err != nil {
		return nil, err
	}
	if err := j.requireSameServer(current.Server); err != nil {
		return nil, err
	}
	if refusal := gateAgain(step, resendTo, current.Snapshot, j.Options); refusal != nil && !step.Achieved(current.Snapshot) {
		return nil, refusal
	}
	return current.Snapshot, nil
}

func (j *Job) raiseCounter(ctx context.Context, step dnsblob.Step) error {
	// Once the counter is raised any deploy takes the names away, so this is the last moment for the publish's guards.
	if _, err := j.readAndGate(ctx, step, nil); err != nil {
		return err
	}
	effect, err := j.Session.Store.RaiseCounter(ctx, step.Above)
	j.changed(effect)
	if err == nil {
		j.record(Action{Result: CounterRaised, Step: step})
	}
	return err
}

// resend sets the agents' acknowledgements to 0, which is the truth or less, so that sync-dns sends to them alone.
// A row is kept rather than deleted: on an affected director a VM with none is what crashes sync-dns.
func (j *Job) resend(ctx context.Context, step dnsblob.Step, agents []string) error {
	if _, err := j.readAndGate(ctx, step, agents); err != nil {
		return err
	}
	// A snapshot hides what a probe has lowered, and a write has to start from the row as it is.
	now, err := j.Session.Store.Deliveries(ctx)
	if err != nil {
		return err
	}
	if err := j.requireSameServer(now.Server); err != nil {
		return err
	}
	var lowered int64
	for _, vm := range now.Receivers() {
		if _, wanted := slices.BinarySearch(agents, vm.AgentID); !wanted || vm.AckID == 0 || vm.Acked == 0 {
			continue
		}
		// One that has moved meanwhile has just been sent a blob.
		moved, err := j.Session.Store.MoveAck(ctx, vm, vm.Acked, 0)
		if err != nil {
			j.changed(store.Maybe)
			return err
		}
		if moved {
			j.changed(store.Made)
			lowered++
		}
	}
	j.record(Action{Result: MarkedOutOfDate, Step: step, Number: lowered})
	return nil
}

func (j *Job) restart(ctx context.Context, step dnsblob.Step) error {
	vm := j.Session.VM
	// The operator may have taken a while to answer, and a publish may have come first.
	if showsAllStopped(vm.SyncDNS(ctx)) {
		return &Ending{Reason: JobsWereStopped}
	}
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
	// monit took the order and has not carried it out yet, or an interrupt hid whether it took it.
	case fault.Is(failure, fault.NotRecovered), err != nil, ctx.Err() != nil:
		return store.Maybe
	// A process that was not running may have been started, and have died or not shown yet.
	case before.State == dnsblob.MonitGone, before.State == dnsblob.MonitChanging:
		return store.Maybe
	}
	return store.None
}
