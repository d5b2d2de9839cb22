package session

import (
	"context"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
)

// OnDeployedVM reports whether this machine is the only thing to look at. With --vms or a director named it is a
// jumpbox, even if BOSH deployed it.
func (o Options) OnDeployedVM() bool {
	return !o.VMs.Ask && !o.NamesDatabase() && o.API.Environment == "" && fleet.IsDeployedVM(o.VcapRoot())
}

// OnlyVMs reports whether there are VMs to look at, but no database.
func (o Options) OnlyVMs() bool {
	return o.OnDeployedVM() || o.VMs.Ask && !o.NamesDatabase()
}

// VMsOnly is a session with no database: on a deployed VM, or with only a bosh login.
type VMsOnly struct {
	Fleet Fleet
	// API is nil on a deployed VM, where Director is empty too.
	API      API
	Director dnsblob.Director
	settings dnsblob.Settings
}

// OpenVMsOnly is Open for when OnlyVMs.
func OpenVMsOnly(ctx context.Context, options Options) (*VMsOnly, error) {
	if options.OnDeployedVM() {
		return &VMsOnly{Fleet: thisVM(options)}, nil
	}
	if options.API.Environment == "" {
		return nil, noVMLogin("")
	}
	o := &opener{Options: options, secrets: &secret.Set{}}
	parts, err := o.surroundings()
	if err != nil {
		return nil, err
	}
	// With no database to compare it with, the director is whoever the API says.
	contact := parts.API.Contact(ctx, "")
	if contact.Problem == "" {
		contact = parts.API.Contact(ctx, contact.UUID)
	}
	switch {
	case contact.Problem != "":
		return nil, noVMLogin("The API at " + parts.APIURL + " could not be used: " + contact.Problem + ".")
	case contact.LoginProblem != "":
		return nil, noVMLogin("The login failed: " + contact.LoginProblem + ".")
	case contact.User == "":
		return nil, noVMLogin("")
	}
	return &VMsOnly{
		Fleet: parts.Fleet, API: parts.API,
		Director: dnsblob.Director{Name: contact.Name, UUID: contact.UUID, Version: contact.Version},
		settings: dnsblob.Settings{LocalDNS: contact.LocalDNS, Domain: contact.Domain},
	}, nil
}

func thisVM(options Options) Fleet {
	root, questions := options.VcapRoot(), options.VMs.Questions
	return Fleet{
		Entered: options.VMs.Entered,
		Ask:     func(ctx context.Context) (fleet.LookResult, error) { return fleet.AskHere(ctx, root, questions, nil) },
		Visit: func(ctx context.Context, _ string, stay Stay) error {
			_, err := fleet.AskHere(ctx, root, questions, stay.onMachine)
			return err
		},
	}
}

// Snapshot has no look yet. Its LiveTasks are nil if they could not be read.
func (s *VMsOnly) Snapshot(ctx context.Context) *dnsblob.Snapshot {
	snapshot := &dnsblob.Snapshot{
		TakenAt: time.Now().UTC(), Director: s.Director, Settings: s.settings,
		Content: dnsblob.Content{State: dnsblob.ContentUnread},
	}
	if s.Fleet.api != nil {
		snapshot.LiveTasks, _ = boshapi.DeploymentTasks(ctx, s.Fleet.api)
	}
	return snapshot
}

// Look returns a snapshot with the VMs. A task that ran on either side of the look counts as live.
func (s *VMsOnly) Look(ctx context.Context) (*dnsblob.Snapshot, error) {
	snapshot := s.Snapshot(ctx)
	result, err := s.Fleet.Ask(ctx)
	if err != nil {
		return nil, err
	}
	before, after := snapshot.LiveTasks, s.Snapshot(ctx).LiveTasks
	if ctx.Err() != nil {
		return nil, fault.Interruption()
	}
	snapshot.LiveTasks = nil
	if before != nil && after != nil {
		snapshot.LiveTasks = tasksOfEither(before, after)
	}
	result.Look.WithoutDatabase = true
	s.Fleet.enter(result, snapshot)
	return snapshot, nil
}
