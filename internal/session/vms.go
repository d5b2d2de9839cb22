package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// VMOptions is what the operator said about the deployed VMs.
type VMOptions struct {
	Ask bool // --vms
	fleet.Options
	// Looked is told of each look, even one that was interrupted. It may be nil.
	Looked func(look *vmfacts.Look, failed bool)
	// Entered is told of each snapshot that has got a look. It may be nil.
	Entered func(*dnsblob.Snapshot)
}

// Fleet is the way to the deployed VMs that the operator chose.
type Fleet struct {
	Ask     func(context.Context) (fleet.LookResult, error) // nil without --vms
	Entered func(*dnsblob.Snapshot)                         // may be nil
	// Visit logs in to one of them, and hands it to stay. An error may say why that did not happen.
	Visit func(ctx context.Context, instance string, stay Stay) error
	// expect tells the next Ask what has been read of the director. It may be nil.
	expect func(*dnsblob.Snapshot)
	// begin starts the tasks of a look. The logins wait for finish, which takes nil to call the look off.
	begin func(context.Context) (finish func(*dnsblob.Snapshot) (fleet.LookResult, error))
	// api gives the running tasks where there is no database to show them.
	api boshapi.API
}

// DeployedVM is one that we are logged in to. See fleet.Machine.
type DeployedVM interface {
	Look(context.Context) (fleet.LookResult, error)
	Processes(context.Context) (fleet.Processes, error)
	LogEnd(context.Context) ([]string, error)
	Run(context.Context, cure.Action) error
}

// Stay is work on one VM.
type Stay func(context.Context, DeployedVM)

func (s Stay) onMachine(ctx context.Context, machine *fleet.Machine) { s(ctx, machine) }

// AsksVMs reports whether the operator passed --vms.
func (s *Session) AsksVMs() bool { return s.Fleet.Ask != nil }

// SnapshotWithVMs is Snapshot and then AskVMs. The director makes the temporary users while its tables are read.
func (s *Session) SnapshotWithVMs(ctx context.Context, held []dnsblob.Held) (*dnsblob.Snapshot, error) {
	if !s.AsksVMs() {
		return s.Snapshot(ctx, held)
	}
	finish := s.Fleet.begin(ctx)
	before, readErr := s.Snapshot(ctx, held)
	result, err := finish(before)
	if err := cmp.Or(readErr, err); err != nil {
		return nil, err
	}
	withVMs, _, err := s.readAfter(ctx, before, result)
	return withVMs, err
}

// AskVMs takes a fresh look at the chosen VMs, and brings the snapshot up to date with it. Without --vms it does
// nothing. The snapshot must have been read first, so that no file predates an acknowledgement in it.
func (s *Session) AskVMs(ctx context.Context, snapshot *dnsblob.Snapshot) error {
	if !s.AsksVMs() {
		return nil
	}
	withVMs, _, err := s.LookThenRead(ctx, snapshot)
	if err != nil {
		return err
	}
	*snapshot = *withVMs
	return nil
}

// LookThenRead looks at the VMs, which can take minutes, and then reads the director again. after is the director as
// it is now. withVMs is what the VMs are judged by: after, with the look, and with what it must keep of before.
func (s *Session) LookThenRead(
	ctx context.Context, before *dnsblob.Snapshot,
) (withVMs *dnsblob.Snapshot, after SourcedSnapshot, err error) {
	if s.Fleet.expect != nil {
		s.Fleet.expect(before)
	}
	result, err := s.Fleet.Ask(ctx)
	if err != nil {
		return nil, SourcedSnapshot{}, err
	}
	return s.readAfter(ctx, before, result)
}

func (s *Session) readAfter(
	ctx context.Context, before *dnsblob.Snapshot, result fleet.LookResult,
) (withVMs *dnsblob.Snapshot, after SourcedSnapshot, err error) {
	firstServer := s.lastServer
	after, err = s.SnapshotWithSource(ctx, before.Held)
	if err != nil {
		return nil, SourcedSnapshot{}, err
	}
	// A copy that lags would hide what has broken, and make a version that is new look like one that was forgotten.
	if after.Server.ID != firstServer {
		return nil, SourcedSnapshot{}, fault.New(fault.Failed,
			"The database's address led to another server while the VMs were being checked.",
			"Name the primary in --db-url, or wait for the failover to end. Then run the command again.")
	}
	withVMs = spanning(before, after.Snapshot)
	s.Fleet.enter(result, withVMs)
	return withVMs, after, nil
}

func (f Fleet) enter(result fleet.LookResult, snapshot *dnsblob.Snapshot) {
	result.Enter(snapshot)
	if f.Entered != nil {
		f.Entered(snapshot)
	}
}

// spanning returns a copy of after that a look made between the two can be held to. The date and the acknowledgements
// are from before, since a file need be no newer than they are. A task that ran at either end counts as live.
func spanning(before, after *dnsblob.Snapshot) *dnsblob.Snapshot {
	span := *after
	span.TakenAt = before.TakenAt
	span.LiveTasks = tasksOfEither(before.LiveTasks, after.LiveTasks)
	// The director changes a VM first and its records next, so the later instances go only with later records.
	span.Instances = before.Instances
	if !slices.Equal(before.Records, after.Records) {
		span.Instances = withAcknowledgementsOf(before, after.Instances)
	}
	return &span
}

func withAcknowledgementsOf(before *dnsblob.Snapshot, instances []dnsblob.Instance) []dnsblob.Instance {
	earlier := map[string]dnsblob.VM{}
	for _, vm := range before.Receivers() {
		earlier[vm.AgentID] = vm
	}
	instances = slices.Clone(instances)
	for i := range instances {
		vms := slices.Clone(instances[i].VMs)
		for j, vm := range vms {
			if was, known := earlier[vm.AgentID]; known {
				vms[j].AckID = was.AckID
				vms[j].Acked = was.Acked
			}
		}
		instances[i].VMs = vms
	}
	return instances
}

func tasksOfEither(before, after []dnsblob.Task) []dnsblob.Task {
	tasks := append([]dnsblob.Task{}, slices.Concat(before, after)...)
	slices.SortFunc(tasks, func(a, b dnsblob.Task) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(tasks)
}
