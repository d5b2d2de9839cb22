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

// LookAtVMs returns a snapshot with no tables, for when OnlyVMs.
func LookAtVMs(ctx context.Context, options Options) (*dnsblob.Snapshot, error) {
	snapshot := &dnsblob.Snapshot{TakenAt: time.Now().UTC(), Content: dnsblob.Content{State: dnsblob.ContentUnread}}
	var result fleet.LookResult
	var err error
	if options.OnDeployedVM() {
		result, err = fleet.AskHere(ctx, options.VcapRoot(), options.VMs.Questions)
	} else {
		result, err = lookThroughAPI(ctx, options, snapshot)
	}
	if err != nil {
		return nil, err
	}
	result.Look.WithoutDatabase = true
	Fleet{Entered: options.VMs.Entered}.enter(result, snapshot)
	return snapshot, nil
}

func lookThroughAPI(ctx context.Context, options Options, snapshot *dnsblob.Snapshot) (fleet.LookResult, error) {
	if options.API.Environment == "" {
		return fleet.LookResult{}, noVMLogin("")
	}
	o := &opener{Options: options, secrets: &secret.Set{}}
	parts, err := o.surroundings()
	if err != nil {
		return fleet.LookResult{}, err
	}
	// With no database to compare it with, the director is whoever the API says.
	contact := parts.API.Contact(ctx, "")
	if contact.Problem == "" {
		contact = parts.API.Contact(ctx, contact.UUID)
	}
	switch {
	case contact.Problem != "":
		return fleet.LookResult{}, noVMLogin("The API at " + parts.APIURL + " could not be used: " + contact.Problem + ".")
	case contact.LoginProblem != "":
		return fleet.LookResult{}, noVMLogin("The login failed: " + contact.LoginProblem + ".")
	case contact.User == "":
		return fleet.LookResult{}, noVMLogin("")
	}
	snapshot.Director = dnsblob.Director{Name: contact.Name, UUID: contact.UUID, Version: contact.Version}
	snapshot.Settings = dnsblob.Settings{LocalDNS: contact.LocalDNS, Domain: contact.Domain}
	return parts.Fleet.askBetweenTasks(ctx, snapshot)
}

// askBetweenTasks reads the running tasks on both sides of the look. If it cannot, LiveTasks stays nil: unknown.
func (f Fleet) askBetweenTasks(ctx context.Context, snapshot *dnsblob.Snapshot) (fleet.LookResult, error) {
	before, beforeErr := boshapi.DeploymentTasks(ctx, f.api)
	result, err := f.Ask(ctx)
	if err != nil || beforeErr != nil {
		return result, err
	}
	after, afterErr := boshapi.DeploymentTasks(ctx, f.api)
	if ctx.Err() != nil {
		return result, fault.Interruption()
	}
	if afterErr == nil {
		snapshot.LiveTasks = tasksOfEither(before, after)
	}
	return result, nil
}
