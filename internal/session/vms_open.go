package session

import (
	"context"
	"sync"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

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
		"Add --environment with a login that `bosh ssh` works with, or --borrow-login on the director VM or with --ssh.")
}

// fleet takes a nil API, which requireVMLogin then reports.
func (o *opener) fleet(api *director.API) Fleet {
	if !o.VMs.Ask {
		return Fleet{}
	}
	fleet.StartLoginKey()
	options := o.VMs.Options
	// The gateway that a director names is its own outside address.
	if o.VcapRoot().IsDirector() && options.Gateway.Host == "" {
		options.Gateway.Disabled = true
	}
	askSome := func(ctx context.Context, options fleet.Options) (fleet.LookResult, error) {
		proxy, err := o.vmProxy()
		if err != nil {
			return fleet.LookResult{}, err
		}
		result, err := fleet.Ask(ctx, api, proxy, options)
		if result.Look != nil && o.VMs.Looked != nil {
			o.VMs.Looked(result.Look, err != nil)
		}
		return result, err
	}
	ask := func(ctx context.Context) (fleet.LookResult, error) { return askSome(ctx, options) }
	visit := func(ctx context.Context, instance string, stay Stay) error {
		deployment, _, _ := vmfacts.Split(instance)
		one := options
		one.Deployments = []string{deployment}
		one.Instances = []string{instance}
		one.Stay = stay.onMachine
		one.Progress = nil
		result, err := askSome(ctx, one)
		if err == nil && result.Look.VMs[0].Unseen != nil {
			return result.Look.VMs[0].Unseen
		}
		return err
	}
	expect := func(snapshot *dnsblob.Snapshot) {
		options.Director = func() *dnsblob.Snapshot { return snapshot }
	}
	begin := func(ctx context.Context) func(*dnsblob.Snapshot) (fleet.LookResult, error) {
		return beginLook(ctx, options, askSome)
	}
	return Fleet{Ask: ask, Visit: visit, Entered: o.VMs.Entered, expect: expect, begin: begin, api: api}
}

func beginLook(
	ctx context.Context, options fleet.Options, ask func(context.Context, fleet.Options) (fleet.LookResult, error),
) (finish func(*dnsblob.Snapshot) (fleet.LookResult, error)) {
	looking, callOff := context.WithCancel(ctx)
	read := make(chan *dnsblob.Snapshot, 1)
	options.Director = func() *dnsblob.Snapshot { return <-read }
	var result fleet.LookResult
	var err error
	var look sync.WaitGroup
	look.Go(func() { result, err = ask(looking, options) })
	return func(snapshot *dnsblob.Snapshot) (fleet.LookResult, error) {
		defer callOff()
		if snapshot == nil {
			callOff()
		}
		read <- snapshot
		look.Wait()
		return result, err
	}
}

// vmProxy returns nil without BOSH_ALL_PROXY. As for `bosh ssh`, NO_PROXY does not apply.
func (o *opener) vmProxy() (dial tunnel.Dialer, err error) {
	if o.APIProxy != "" {
		dial, err = tunnel.New("BOSH_ALL_PROXY", o.APIProxy, "", o.secrets)
	}
	return dial, err
}
