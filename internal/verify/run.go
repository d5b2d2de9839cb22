package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// watcher does the I/O of a watch, and decides nothing.
type watcher struct {
	session  *session.Session
	options  Options
	progress func(Progress)
	listener *listener
}

// Run watches until the verdict is known, or the timeout. It uses the session's last contact with the API.
// Whatever happens, it puts back what the probe changed.
func Run(ctx context.Context, s *session.Session, options Options, progress func(Progress)) Result {
	began := time.Now()
	options.AsksVMs = s.AsksVMs()
	w := watcher{session: s, options: options, progress: progress, listener: newListener(s.VM)}
	state := Start(options, w.listener.read(ctx))
	for state.Phase != Done {
		phaseBegan := time.Now()
		seen := w.observe(ctx, state)
		if state.Phase == ReadingFiles { // a look can take minutes, and the timeout is for sync-dns
			began = began.Add(time.Since(phaseBegan))
		}
		seen.Process = w.listener.read(ctx)
		seen.Elapsed = time.Since(began)
		if ctx.Err() != nil {
			seen.Failure = fault.Interruption()
		}
		state = Step(state, seen)
	}
	result := state.Result()
	result.ProbeLeft = w.putBack(context.WithoutCancel(ctx), state.Ledger())
	w.askAboutAgents(ctx, result.Lagging)
	return result
}

func (w watcher) observe(ctx context.Context, state State) (seen Observation) {
	switch state.Phase {
	case Opening, Confirming:
		seen.Snapshot, seen.Failure = w.audit(ctx, state.probe.lowered(nil))
	case AskingAPI:
		seen.API, seen.Failure = w.askAPI(ctx, state.tables.snapshot)
	case ReadingFiles:
		seen.Files, _, seen.Failure = w.askVMs(ctx, nil)
	case ReadingTables, ReadingBack:
		seen.Poll, seen.Failure = w.read(ctx)
	case Probing:
		seen.Receipt, seen.Failure = w.write(ctx, state.Order)
	case AskingVMs:
		seen.VMs, seen.Snapshot, seen.Failure = w.askVMs(ctx, state.probe.lowered(nil))
	case Resting:
		w.progress(state.Progress())
		seen.Failure = w.listener.rest(ctx, state.Rest, state.pass == noPass)
	case Done:
	}
	return seen
}

func (w watcher) audit(ctx context.Context, lowered store.Lowered) (*JudgedSnapshot, error) {
	taken, err := w.session.SnapshotWithSource(ctx, w.options.held())
	if err != nil {
		return nil, err
	}
	return judge(taken, lowered), nil
}

// judge leaves out what our own probe has lowered, even once sync-dns has removed the marker that lists it.
func judge(taken session.SourcedSnapshot, lowered store.Lowered) *JudgedSnapshot {
	lowered.UndoIn(taken.Snapshot)
	return &JudgedSnapshot{SourcedSnapshot: taken, Report: dnsblob.Audit(taken.Snapshot)}
}

// askVMs also returns the director as it is after the look.
func (w watcher) askVMs(ctx context.Context, lowered store.Lowered) (vms, after *JudgedSnapshot, err error) {
	before, err := w.session.SnapshotWithSource(ctx, w.options.held())
	if err != nil {
		return nil, nil, err
	}
	lowered.UndoIn(before.Snapshot)
	withVMs, now, err := w.session.LookThenRead(ctx, before.Snapshot)
	if err != nil {
		return nil, nil, err
	}
	return judge(session.SourcedSnapshot{Snapshot: withVMs, Server: now.Server}, lowered), judge(now, lowered), nil
}

func (w watcher) read(ctx context.Context) (*Poll, error) {
	now, err := w.session.Store.Deliveries(ctx)
	if err != nil {
		return nil, err
	}
	clock := w.session.Clock(now.Moment)
	busy := len(clock.Publishers(now.Moment)) > 0 || w.session.OneTimeSyncRunning()
	return &Poll{Deliveries: now, Clock: clock, Busy: busy}, nil
}

func (w watcher) askAPI(ctx context.Context, before *dnsblob.Snapshot) (*APIAnswer, error) {
	s := w.session
	answer := &APIAnswer{Exists: s.API != nil, Named: s.APINamed, Foreign: s.APIIsForeign(), Contact: s.Contact,
		Trouble: s.APITrouble()}
	if !s.LoggedIn() {
		return answer, nil
	}
	var listed []string
	listed, answer.ListFailure = s.API.AgentIDs(ctx)
	if answer.ListFailure != nil {
		return answer, nil //nolint:nilerr // it is reported in the evidence
	}
	after, err := s.Store.Deliveries(ctx)
	if err != nil {
		return nil, err
	}
	answer.fromStandby = after.Server.Standby
	answer.Listed = new(len(listed))
	// Reading on both sides of the call allows for VMs made or deleted meanwhile.
	answer.Unknown = agentsOutside(listed, slices.Concat(before.Instances, after.Instances))
	return answer, nil
}

func agentsOutside(agents []string, instances []dnsblob.Instance) []string {
	known := map[string]bool{"": true}
	for _, instance := range instances {
		for _, vm := range instance.VMs {
			known[vm.AgentID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(agents), func(agent string) bool { return known[agent] })
}

// askAboutAgents has the director call the agents only under --probe, because that creates a task.
func (w watcher) askAboutAgents(ctx context.Context, lagging []LaggingVM) {
	const mostDeployments = 3
	if !w.options.Probe || !w.session.LoggedIn() {
		return
	}
	var asked []string
	troubles := map[string]string{}
	for i := range lagging {
		vm := &lagging[i]
		if vm.Trouble == "" && len(asked) < mostDeployments && !slices.Contains(asked, vm.Deployment) {
			asked = append(asked, vm.Deployment)
			w.progress(Progress{Asking: vm.Deployment})
			silent, _ := w.session.API.Unresponsive(ctx, vm.Deployment) // a failure leaves the general reason
			for _, trouble := range silent {
				troubles[trouble.AgentID] = trouble.Why
			}
		}
		vm.Trouble = cmp.Or(troubles[vm.AgentID], vm.Trouble)
	}
}
