package sim

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// question is what an operator asks about the deployed VMs.
type question struct {
	asksVMs, asksName bool
	// scope is the instances that were named, or whose files were fetched. Empty means all.
	scope []int64
}

func (q question) covers(instance int64) bool {
	return len(q.scope) == 0 || slices.Contains(q.scope, instance)
}

// includes reports whether an answer to q answers other too.
func (q question) includes(other question) bool {
	if !other.asksVMs {
		return true
	}
	leavesOut := func(instance int64) bool { return !q.covers(instance) }
	isAsWide := len(q.scope) == 0 || len(other.scope) > 0 && !slices.ContainsFunc(other.scope, leavesOut)
	return q.asksVMs && isAsWide && (q.asksName || !other.asksName)
}

func (r *run) askedVMs() bool { return r.asksVMs }

// look is the truth about one look at the VMs.
type look struct {
	began time.Duration
	vms   []visit
	// lowered is the run's, as it stood then.
	lowered []string
	// metDeploy is set when the tables showed a deploy at either end of it. Its worker may have died.
	metDeploy bool
	// readAfter is set once the run has read the tables again, and shown once it has told the operator of the VMs.
	readAfter, shown bool
}

// visit is one VM as it stood when its turn came.
type visit struct {
	agent
	name string
	// duringDeploy is set when a deploy was at work on the VMs then.
	duringDeploy bool
}

func (l *look) files() (files []givenFile) {
	for _, vm := range l.vms {
		if vm.canBeSeen() {
			files = append(files, givenFile{vm.name, vm.file})
		}
	}
	return files
}

// showVMs is session.Fleet's Entered. A look that a failure cuts short never gets that far.
func (r *run) showVMs(snapshot *dnsblob.Snapshot) {
	r.document.AddVMs(snapshot)
	r.look.shown = true
}

// askVMs is session.Fleet's Ask. The director carries on while it goes from VM to VM.
func (r *run) askVMs(ctx context.Context) (fleet.LookResult, error) {
	w := r.world
	var agents []string
	err := api{r}.ask(ctx, reading, func() error {
		agents = w.primary.activeAgents()
		return nil
	})
	if err != nil {
		return fleet.LookResult{}, err
	}
	w.logf("%s asks the VMs", r)
	seen := &look{began: w.now(), lowered: r.lowered, metDeploy: r.sawDeploy}
	r.comeTo(onLook)
	if r.watch != nil {
		r.comeTo(onLastLook)
	}
	result := fleet.LookResult{Look: &vmfacts.Look{}}
	if r.asksName {
		result.Look.Names = []string{askedName}
	}
	for _, name := range agents {
		vm := w.agents[name]
		if !r.covers(vm.instance) {
			result.Look.LeftOut++
			continue
		}
		r.actor.sleepBetween(0, 2*time.Second)
		if err := endOf(ctx); err != nil {
			return fleet.LookResult{}, err
		}
		facts := vmfacts.VM{Instance: nameOf(vm.instance), AgentID: name, GroupSize: len(agents)}
		vm.describe(&facts, r.asksName)
		facts.AgentHealth = vm.health(w.now())
		result.Look.VMs = append(result.Look.VMs, facts)
		seen.vms = append(seen.vms, visit{*vm, name, w.deploying.alive()})
		w.logf("%s finds %s with %v, %+v (seen: %t)", r, name, vm.file, vm.condition, vm.canBeSeen())
	}
	for _, file := range seen.files() {
		result.Held = append(result.Held, w.asHeld(file))
	}
	r.look = seen
	if r.watch == nil {
		r.files = seen.files()
	}
	r.noteOutage()
	return result, nil
}
