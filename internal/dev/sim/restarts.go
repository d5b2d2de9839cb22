package sim

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/monit"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// restarts is what --fix-vms has done to a VM.
type restarts struct {
	// starts counts the new processes.
	starts int
	// restartedBy is the run that last ordered one, at restartedAt.
	restartedBy *run
	restartedAt time.Duration
	// answeredBefore is set if bosh-dns answered until then.
	answeredBefore bool
	// The agent says "failing" until failingUntil, and peers leave the VM out until droppedUntil.
	failingUntil, droppedUntil time.Duration
}

// harmResolvers leaves some VMs in need of a restart.
func (w *world) harmResolvers() {
	for range 1 + w.random.IntN(3) {
		if vm := w.someVM(); vm != nil {
			*pick(w, &vm.resolverHangs, &vm.servesOldFiles) = true
			vm.cannotStart = w.chance(15)
			w.logf("%s is now %+v", uuidOf(vm.instance), vm.condition)
		}
	}
}

// visitVM is session.Fleet's Visit.
func (r *run) visitVM(ctx context.Context, instance string, stay session.Stay) error {
	w := r.world
	r.comeTo(onTurn)
	var vm *deployedVM
	err := api{r}.ask(ctx, reading, func() error {
		for _, name := range w.primary.activeAgents() {
			if nameOf(w.agents[name].instance) == instance && w.agents[name].canBeSeen() {
				vm = &deployedVM{run: r, vm: w.agents[name], name: name}
				return nil
			}
		}
		return errCut
	})
	if err == nil {
		stay(ctx, vm)
	}
	return err
}

// deployedVM is session.DeployedVM.
type deployedVM struct {
	run  *run
	vm   *agent
	name string
	// deploy is the one that was at work when the VM was last looked at, and looked how the VM then stood.
	deploy *actor
	looked condition
}

func (d *deployedVM) do(ctx context.Context, kind callKind, effect func(w *world)) error {
	return d.run.call(ctx, kind, func() error {
		if d.vm.deleted {
			d.run.wasCut = true
			return errCut
		}
		effect(d.run.world)
		return nil
	})
}

func (d *deployedVM) Look(ctx context.Context) (result fleet.LookResult, err error) {
	err = d.do(ctx, reading, func(w *world) {
		facts := vmfacts.VM{Instance: nameOf(d.vm.instance), AgentID: d.name}
		d.vm.describe(&facts, d.run.asksName)
		result.Look = &vmfacts.Look{VMs: []vmfacts.VM{facts}}
		if d.run.asksName {
			result.Look.Names = []string{askedName}
		}
		result.Held = append(result.Held, w.asHeld(givenFile{d.name, d.vm.file}))
		d.deploy = w.deploying
		d.looked = d.vm.condition
	})
	return result, err
}

func (d *deployedVM) Processes(ctx context.Context) (now fleet.Processes, err error) {
	err = d.do(ctx, reading, func(w *world) {
		process := monit.Service{Name: "bosh-dns", State: monit.Running, PID: 1 + d.vm.starts}
		if d.vm.restarting || d.vm.crashed {
			process.State = monit.Changing
		}
		now = fleet.Processes{Services: []monit.Service{process}, Health: d.vm.health(w.now())}
	})
	return now, err
}

func (d *deployedVM) LogEnd(ctx context.Context) ([]string, error) {
	return []string{"the last line"}, d.do(ctx, reading, func(*world) {})
}

func (d *deployedVM) Run(ctx context.Context, action cure.Action) error {
	err := d.do(ctx, writing, func(w *world) {
		d.checkOrder(action)
		d.run.didChange("restarted bosh-dns on " + d.name)
		w.restartResolver(d.vm, d.run)
	})
	d.run.comeTo(onOrdered)
	return err
}

// restartResolver is monit at work, after it has answered.
func (w *world) restartResolver(vm *agent, by *run) {
	w.saw("we restart bosh-dns")
	vm.restartedBy = by
	vm.restartedAt = w.now()
	vm.answeredBefore = vm.resolverAnswers()
	vm.resolverHangs = false
	vm.servesOldFiles = false
	vm.restarting = true
	gap := w.between(100*time.Millisecond, pick(w, time.Second, 10*time.Second))
	if w.chance(50) { // a heartbeat falls in the gap
		vm.failingUntil = w.now() + gap + w.between(20*time.Second, 30*time.Second)
		vm.droppedUntil = vm.failingUntil + w.between(5*time.Second, 25*time.Second)
	}
	w.spawn(gap, func(*actor) {
		vm.crashed = vm.restarting && vm.cannotStart
		vm.restarting = false
		vm.starts++
	})
}

// checkOrder judges a restart as it happens.
func (d *deployedVM) checkOrder(action cure.Action) {
	r, w := d.run, d.run.world
	instance := nameOf(d.vm.instance)
	wasPreviewed := slices.ContainsFunc(r.previewed, func(step cure.Step) bool {
		return step.Action == action && slices.Contains(step.Instances, instance)
	})
	isJournalled := r.entry != nil && slices.ContainsFunc(r.entry.Turns, func(turn journal.Turn) bool {
		return turn.Instance == instance && turn.WasOrdered() && turn.Before != nil && len(turn.Log) > 0
	})
	switch {
	case !r.options.FixVMs || !wasPreviewed || !r.covers(d.vm.instance):
		w.violate(NothingUnasked, "%s restarts %s, and was not asked to", r, instance)
	case !isJournalled:
		w.violate(WayBackIsKept, "%s restarts %s, and the journal does not have it", r, instance)
	case !d.looked.resolverHangs && !d.looked.servesOldFiles:
		w.violate(NoHarm, "%s restarts %s, which had healed", r, instance)
	case d.deploy.alive() && w.replica == nil:
		w.violate(NoHarm, "%s restarts %s during a deploy", r, instance)
	case d.vm.restartedBy != nil && d.vm.restartedBy.shelf == r.shelf:
		w.violate(NoHarm, "%s restarts %s a second time", r, instance)
	}
	for _, name := range w.primary.activeAgents() {
		if other := w.agents[name]; other != d.vm && d.knowsOfRestart(other) && other.isOut(w.now()) {
			w.violate(OneAtATime, "%s restarts %s, and %s is still out", r, instance, nameOf(other.instance))
		}
	}
}

// ASSUMPTION (one journal): a run knows of another's restart only from the journal, and times it by the wall clock.
func (d *deployedVM) knowsOfRestart(of *agent) bool {
	r := d.run
	return of.restartedBy == r || of.restartedBy != nil && of.restartedBy.shelf == r.shelf && r.world.clocks.movedAt < of.restartedAt
}

func (vm *agent) health(now time.Duration) string {
	if now < vm.failingUntil {
		return "failing"
	}
	return "running"
}

func (vm *agent) isOut(now time.Duration) bool {
	return !vm.deleted && (vm.restarting || vm.crashed || now < vm.droppedUntil)
}

// checkRestarted holds a run that has ended to naming each VM that it has left without DNS.
func (r *run) checkRestarted() {
	w := r.world
	for _, name := range w.primary.activeAgents() {
		vm := w.agents[name]
		if vm.restartedBy != r || !vm.restarting && !vm.crashed {
			continue
		}
		if vm.answeredBefore {
			w.saw("a VM that answered is left down")
		}
		code := r.document.ExitCode
		if code != 14 && code != 130 || !strings.Contains(r.printed, nameOf(vm.instance)+".") {
			w.violate(NoneIsLeftDown, "%s exits %d, and has left %s down:\n%s", r, code, name, r.printed)
		}
	}
}
