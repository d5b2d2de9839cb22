package repair

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/monit"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// The agent writes its health every 30 s. The health server reads that every 5 s, and peers ask it every 20 s.
const (
	heartbeat = 30 * time.Second
	peerLag   = 25 * time.Second
)

// turn is one VM's turn under way: look again, journal, act, and prove.
type turn struct {
	*rollout
	Turn
	// position is its place among the entry's turns.
	position int
	// hasFollower is set if another VM of its group is still to come.
	hasFollower bool
	progress    Progress

	vm     session.DeployedVM
	effect store.Effect
	// seenUnhealthy is set once the agent has told the VM's peers anything but "running".
	seenUnhealthy bool
}

// take returns an error only for trouble that is not the VM's. The Result says the rest.
func (t *turn) take(ctx context.Context) (err error) {
	t.effect = store.None
	if err := t.pause(ctx, waitBeforeTurn(t.othersOrders(), t.Instance, t.clock())); err != nil {
		return err
	}
	t.Operator.Progress(t.at(FixingVM))
	unseen := t.visit(ctx, t.Instance, func(ctx context.Context, vm session.DeployedVM) {
		t.vm = vm
		err = t.work(ctx)
	})
	if t.vm == nil && ctx.Err() == nil {
		t.end(journal.NotSeen, unseen)
	}
	return err
}

func (t *turn) work(ctx context.Context) error {
	processes, log, look, err := t.readVM(ctx)
	if err != nil {
		t.end(journal.NotSeen, err)
		return nil
	}
	// The tasks are read last, so that a deploy has the least time to begin unseen.
	around, err := t.surroundings(ctx)
	if err != nil {
		return err
	}
	before := t.judge(around, look)
	if left := t.known.judgeTurn(t.Instance, t.Cure); left != nil {
		t.Turn = *left
		return nil
	}
	t.Before = t.state(before, processes)
	t.Log = log
	if mayAct, err := t.announce(); !mayAct {
		return err
	}
	if t.act(ctx) && t.prove(ctx, before) && t.hasFollower {
		t.awaitPeers(ctx, before.usesHealth)
	}
	return nil
}

func (t *turn) readVM(ctx context.Context) (processes fleet.Processes, log []string, look fleet.LookResult, err error) {
	look, err = t.vm.Look(ctx)
	if err == nil {
		log, err = t.vm.LogEnd(ctx)
	}
	if err == nil {
		processes, err = t.processes(ctx)
	}
	return processes, log, look, err
}

// announce puts the order in the journal, and then looks for a rival's. Of two runs at once, at least one gives way.
func (t *turn) announce() (mayAct bool, err error) {
	t.Result = journal.Ordered
	t.OrderedAt = t.clock()
	t.enter()
	if err := t.Journal.Save(t.entry); err != nil {
		t.entry.Turns = t.entry.Turns[:t.position]
		t.Turn = Turn{}
		return false, err
	}
	t.known.earlier = t.othersOrders()
	refusal := t.known.rivalRefusal(t.Instance, t.Cure, t.clock())
	if refusal != nil {
		t.Turn = *refusal
		return false, nil
	}
	return true, nil
}

// act reports whether the command has had its effect. monit returns before it has.
func (t *turn) act(ctx context.Context) bool {
	t.effect = store.Maybe
	err := t.vm.Run(ctx, t.Action)
	if errors.Is(err, fleet.ErrRefused) {
		t.end(journal.CommandFailed, err)
		t.noteIfUntouched(ctx)
		return false
	}
	if err != nil {
		t.end(journal.Ordered, err)
		return false
	}
	t.effect = store.Made
	isNew, err := t.await(ctx, t.at(FixingVM), t.Verify.Timeout, func() (bool, error) {
		now, err := t.processes(ctx)
		process := t.process(now)
		return t.Action.Process() == "" || process.State == monit.Running && process.PID != 0 && process.PID != t.Before.PID, err
	})
	switch {
	case err != nil:
		t.end(journal.Ordered, err)
	case !isNew:
		t.end(journal.NoNewProcess, nil)
	}
	return isNew
}

func (t *turn) noteIfUntouched(ctx context.Context) {
	now, err := t.processes(ctx)
	process := t.process(now)
	if err == nil && t.Action.Process() != "" && string(process.State) == t.Before.Process && process.PID == t.Before.PID {
		t.effect = store.None
	}
}

// prove looks until real lookups show the VM well.
func (t *turn) prove(ctx context.Context, before judgedVM) bool {
	var after judgedVM
	var processes fleet.Processes
	cured, err := t.await(ctx, t.at(ProvingVM), t.Verify.Timeout, func() (bool, error) {
		look, err := t.vm.Look(ctx)
		if err != nil {
			return false, err
		}
		// A publish may have reached the VM meanwhile.
		around, err := t.surroundings(ctx)
		if err != nil {
			return false, err
		}
		after = t.judge(around, look)
		processes, err = t.processes(ctx)
		return isCured(before, after, t.Action), err
	})
	if after.Instance != "" {
		t.After = t.state(after, processes)
	}
	switch {
	case err != nil:
		t.end(journal.Ordered, err)
	case !cured:
		t.end(journal.StillFailing, nil)
		t.Detail = strings.Join(t.After.Findings, " ")
	default:
		t.end(journal.Cured, nil)
		t.Detail = after.firstCritical() // a bosh-dns that was silent may have hidden another fault
	}
	return cured
}

// awaitPeers waits until they can have taken the VM back. If no heartbeat fell in the gap, they never dropped it.
func (t *turn) awaitPeers(ctx context.Context, usesHealth bool) {
	if !usesHealth {
		t.Healthy = true
		return
	}
	var health string
	isRunning, err := t.await(ctx, t.at(AwaitingPeers), 3*heartbeat, func() (bool, error) {
		now, err := t.processes(ctx)
		health = now.Health
		return health == "running" || health == "", err
	})
	switch {
	case err != nil:
	case !isRunning:
		err = errors.New("its agent says: " + health)
	case health == "":
		err = t.pause(ctx, heartbeat+peerLag)
	case t.seenUnhealthy:
		err = t.pause(ctx, peerLag)
	}
	t.Healthy = err == nil
	if err != nil && ctx.Err() == nil {
		t.end(journal.NotHealthy, err)
	}
}

func (t *turn) pause(ctx context.Context, length time.Duration) error {
	if length <= 0 {
		return nil
	}
	_, err := t.await(ctx, t.at(AwaitingPeers), length, func() (bool, error) { return false, nil })
	return err
}

func (t *turn) processes(ctx context.Context) (fleet.Processes, error) {
	now, err := t.vm.Processes(ctx)
	t.seenUnhealthy = t.seenUnhealthy || now.Health != "running"
	return now, err
}

// process is the one that the action restarts, or else bosh-dns.
func (t *turn) process(now fleet.Processes) monit.Service {
	name := cmp.Or(t.Action.Process(), "bosh-dns")
	if at := slices.IndexFunc(now.Services, func(service monit.Service) bool { return service.Name == name }); at >= 0 {
		return now.Services[at]
	}
	return monit.Service{}
}

// judge audits one VM as the plan audited all, and remembers its verdict.
func (t *turn) judge(around *dnsblob.Snapshot, look fleet.LookResult) judgedVM {
	snapshot := *around
	snapshot.Held = t.known.snapshot.Held
	look.Look.WithoutDatabase = t.known.snapshot.VMs.WithoutDatabase
	look.Enter(&snapshot)
	audit := dnsblob.Audit(&snapshot)
	judged := judgedVM{Verdict: audit.VMs[0]}
	if job := look.Look.VMs[0].BoshDNS; job != nil {
		judged.usesHealth = job.Health
	}
	for _, finding := range audit.Findings {
		if finding.Severity.AtLeast(dnsblob.Warning) && slices.Contains(finding.Instances, t.Instance) {
			judged.findings = append(judged.findings, finding)
		}
	}
	t.known.snapshot = &snapshot
	t.known.verdicts[t.Instance] = judged.Verdict
	return judged
}

func (t *turn) state(vm judgedVM, processes fleet.Processes) *journal.VMState {
	process := t.process(processes)
	state := &journal.VMState{Process: string(process.State), PID: process.PID, RecordsVersion: vm.RecordsVersion, Findings: []string{}}
	for _, finding := range vm.findings {
		state.Findings = append(state.Findings, finding.Check+": "+finding.Summary)
	}
	return state
}

func (vm judgedVM) firstCritical() string {
	if len(vm.findings) > 0 && vm.findings[0].Severity == dnsblob.Critical {
		return vm.findings[0].Summary
	}
	return ""
}

func (t *turn) end(result journal.TurnResult, cause error) {
	t.Result = result
	if cause != nil {
		t.Detail = cause.Error()
	}
}

// enter puts the turn in the entry, as it now stands.
func (t *turn) enter() {
	t.entry.Turns = append(slices.Clone(t.entry.Turns[:t.position]), t.Turn.Turn)
}

func (t *turn) at(stage Stage) Progress {
	progress := t.progress
	progress.Stage = stage
	return progress
}
