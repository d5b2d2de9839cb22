package repair

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

// rollout takes the VMs of a plan one at a time.
type rollout struct {
	*Job
	entry *journal.Entry
	known vmFacts
	visit func(ctx context.Context, instance string, stay session.Stay) error
	// surroundings reads anew what a look at one VM is judged by, above all the running tasks.
	surroundings func(context.Context) (*dnsblob.Snapshot, error)
	clock        func() time.Time
}

// queued is one VM of one step.
type queued struct {
	cure.Cure
	instance string
}

// run stops at the first VM that was touched and not seen well. One that is refused holds up no other.
func (r *rollout) run(ctx context.Context) error {
	var queue []queued
	for _, step := range r.entry.Plan.OnVMs {
		for _, instance := range step.Instances {
			queue = append(queue, queued{step.Cure, instance})
		}
	}
	for i, next := range queue {
		if ctx.Err() != nil {
			return fault.Interruption()
		}
		hasFollower := slices.ContainsFunc(queue[i+1:], func(later queued) bool { return areSiblings(later.instance, next.instance) })
		t := &turn{
			rollout: r, hasFollower: hasFollower, position: len(r.entry.Turns),
			progress: Progress{Instance: next.instance, Done: i, Total: len(queue)},
		}
		t.Instance = next.instance
		t.Cure = next.Cure
		err := t.take(ctx)
		if t.Result != "" {
			r.keep(t)
		}
		switch {
		case ctx.Err() != nil:
			return fault.Interruption()
		case err != nil:
			return err
		case t.WasOrdered() && !t.EndedWell():
			return &Ending{Reason: VMNotFixed, Turn: &t.Turn}
		}
	}
	return nil
}

func (r *rollout) keep(t *turn) {
	t.enter()
	r.update(r.entry)
	r.changed(t.effect)
	r.record(Action{Result: TurnTaken, Turn: t.Turn})
}

// othersOrders reads the journal again, since another run may be at work.
func (r *rollout) othersOrders() []journal.Turn {
	all, _ := r.Journal.Skim(func(*journal.Entry) bool { return false }) // any damage has been reported
	others := slices.DeleteFunc(all.Of(r.entry.Director), func(entry *journal.Entry) bool { return entry.ID == r.entry.ID })
	return recentOrders(others, r.clock())
}

// fixVMs runs the plan's steps on VMs, once the director's own have had their chance.
func (j *Job) fixVMs(ctx context.Context, entry *journal.Entry, known vmFacts) error {
	if entry.Plan.HasChanges() || len(entry.Plan.Steps) > 0 {
		if err := j.awaitDelivery(ctx, entry.Plan.OnVMs); err != nil {
			return err
		}
	}
	surroundings := func(ctx context.Context) (*dnsblob.Snapshot, error) {
		current, err := j.Session.SnapshotWithSource(ctx, nil)
		if err != nil {
			return nil, err
		}
		// A copy that lags would hide a deploy.
		return current.Snapshot, j.requireSameServer(current.Server)
	}
	r := &rollout{Job: j, entry: entry, known: known, visit: j.Session.Fleet.Visit, surroundings: surroundings, clock: j.Session.Now}
	return r.run(ctx)
}

// awaitDelivery gives sync-dns time to reach those VMs. If it does not, their turns will show that.
func (j *Job) awaitDelivery(ctx context.Context, steps []cure.Step) error {
	planned := map[string]bool{}
	for _, step := range steps {
		for _, instance := range step.Instances {
			planned[instance] = true
		}
	}
	_, err := j.await(ctx, Progress{Stage: AwaitingRecords}, j.Verify.Timeout, func() (bool, error) {
		now, err := j.Session.Store.Deliveries(ctx)
		for instance, vm := range now.Receivers() {
			if planned[instance.Name()] && !vm.Holds(now.NewestVersion()) {
				return false, nil
			}
		}
		return true, err
	})
	return err
}

// await asks until the answer is yes, or the time is up.
func (j *Job) await(ctx context.Context, progress Progress, patience time.Duration, ask func() (bool, error)) (bool, error) {
	const rest = 500 * time.Millisecond
	for began := time.Now(); ; {
		progress.Left = max(0, patience-time.Since(began))
		j.Operator.Progress(progress)
		if yes, err := ask(); yes || err != nil || progress.Left == 0 {
			return yes && err == nil, err
		}
		if err := fault.Pause(ctx, rest); err != nil {
			return false, err
		}
	}
}
