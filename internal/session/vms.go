package session

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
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
	Ask     func(context.Context) (fleet.Survey, error) // nil without --vms
	Entered func(*dnsblob.Snapshot)                     // may be nil
	// expect tells the next Ask what has been read of the director. It may be nil.
	expect func(*dnsblob.Snapshot)
}

// AsksVMs reports whether the operator passed --vms.
func (s *Session) AsksVMs() bool { return s.Fleet.Ask != nil }

// AskVMs takes a fresh look at the chosen VMs, and enters it in the snapshot in place of any earlier one. Without
// --vms it does nothing. The snapshot must have been read first, so that no file predates an acknowledgement in it.
func (s *Session) AskVMs(ctx context.Context, snapshot *dnsblob.Snapshot) error {
	if !s.AsksVMs() {
		return nil
	}
	if s.Fleet.expect != nil {
		s.Fleet.expect(snapshot)
	}
	survey, err := s.Fleet.Ask(ctx)
	if err != nil {
		return err
	}
	if err := s.catchUp(ctx, snapshot, survey.Held); err != nil {
		return err
	}
	s.Fleet.enter(survey, snapshot)
	return nil
}

func (f Fleet) enter(survey fleet.Survey, snapshot *dnsblob.Snapshot) {
	survey.Enter(snapshot)
	if f.Entered != nil {
		f.Entered(snapshot)
	}
}

// catchUp keeps a version that was published during the look from passing for one that the director has forgotten.
// The date and the acknowledgements stay those from before the look, since no file may be older than they are.
func (s *Session) catchUp(ctx context.Context, snapshot *dnsblob.Snapshot, files []dnsblob.Held) error {
	newest := snapshot.NewestVersion()
	if !slices.ContainsFunc(files, func(file dnsblob.Held) bool { return file.Version > newest }) {
		return nil
	}
	first := s.lastServer
	fresh, err := s.Snapshot(ctx, snapshot.Held)
	if err != nil {
		return err
	}
	// A copy that lags would make a version that is merely new look like one that was forgotten.
	if s.lastServer != first {
		return fault.New(fault.Failed, "The database's address led to another server while the VMs were being asked.",
			"Name the primary in --db-url, or wait for the failover to end. Then run the command again.")
	}
	earlier := map[string]dnsblob.VM{}
	for _, vm := range snapshot.Receivers() {
		earlier[vm.AgentID] = vm
	}
	for _, instance := range fresh.Instances {
		for i, vm := range instance.VMs {
			if before, known := earlier[vm.AgentID]; known {
				instance.VMs[i] = before
			}
		}
	}
	fresh.TakenAt = snapshot.TakenAt
	*snapshot = *fresh
	return nil
}

// requireVMLogin fails before any work is done that --vms could not follow up.
func (s *Session) requireVMLogin() error {
	if !s.AsksVMs() || s.LoggedIn() {
		return nil
	}
	return noVMLogin(s.APITrouble())
}

func noVMLogin(trouble string) error {
	if trouble != "" {
		trouble = " " + trouble
	}
	return fault.New(fault.Failed, "--vms needs an admin login to the director's API."+trouble,
		"Pass --environment with a login that `bosh ssh` works with, or --borrow-login on the director VM or with --ssh.")
}

// fleet takes a nil API, which requireVMLogin then reports.
func (o *opener) fleet(api *director.API) Fleet {
	if !o.VMs.Ask {
		return Fleet{}
	}
	options := o.VMs.Options
	// The gateway that a director names is its own outside address.
	if o.VcapRoot().IsDirector() && options.Gateway.Host == "" {
		options.Gateway.Disabled = true
	}
	ask := func(ctx context.Context) (fleet.Survey, error) {
		proxy, err := o.vmProxy()
		if err != nil {
			return fleet.Survey{}, err
		}
		survey, err := fleet.Ask(ctx, api, proxy, options)
		if survey.Look != nil && o.VMs.Looked != nil {
			o.VMs.Looked(survey.Look, err != nil)
		}
		return survey, err
	}
	expect := func(snapshot *dnsblob.Snapshot) { options.Director = snapshot }
	return Fleet{Ask: ask, Entered: o.VMs.Entered, expect: expect}
}

// vmProxy returns nil without BOSH_ALL_PROXY. As for `bosh ssh`, NO_PROXY does not apply.
func (o *opener) vmProxy() (dial tunnel.Dialer, err error) {
	if o.APIProxy != "" {
		dial, err = tunnel.New("BOSH_ALL_PROXY", o.APIProxy, "", o.secrets)
	}
	return dial, err
}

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
	var survey fleet.Survey
	var err error
	if options.OnDeployedVM() {
		survey, err = fleet.AskHere(ctx, options.VcapRoot(), options.VMs.Names)
	} else {
		survey, err = lookThroughAPI(ctx, options, snapshot)
	}
	if err != nil {
		return nil, err
	}
	survey.Look.WithoutDatabase = true
	Fleet{Entered: options.VMs.Entered}.enter(survey, snapshot)
	return snapshot, nil
}

func lookThroughAPI(ctx context.Context, options Options, snapshot *dnsblob.Snapshot) (fleet.Survey, error) {
	if options.API.Environment == "" {
		return fleet.Survey{}, noVMLogin("")
	}
	o := &opener{Options: options, secrets: &secret.Set{}}
	parts, err := o.surroundings()
	if err != nil {
		return fleet.Survey{}, err
	}
	// With no database to compare it with, the director is whoever the API says.
	contact := parts.API.Contact(ctx, "")
	if contact.Problem == "" {
		contact = parts.API.Contact(ctx, contact.UUID)
	}
	switch {
	case contact.Problem != "":
		return fleet.Survey{}, noVMLogin("The API at " + parts.APIURL + " could not be used: " + contact.Problem + ".")
	case contact.LoginProblem != "":
		return fleet.Survey{}, noVMLogin("The login failed: " + contact.LoginProblem + ".")
	case contact.User == "":
		return fleet.Survey{}, noVMLogin("")
	}
	snapshot.Director = dnsblob.Director{Name: contact.Name, UUID: contact.UUID, Version: contact.Version}
	snapshot.Settings = dnsblob.Settings{LocalDNS: contact.LocalDNS, Domain: contact.Domain}
	return parts.Fleet.Ask(ctx)
}
