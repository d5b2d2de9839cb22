package cli

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Each name costs every VM two processes at once.
const mostNames = 20

// vmChoice holds the flags that choose VMs, as typed.
type vmChoice struct {
	deployments, instances, names cli.StringSlice
	hasSince                      bool
}

// readVMFlags checks them, and has every look at the VMs show its progress and end up in the document.
func (r *run) readVMFlags(c command) error {
	vms := &r.flags.where.VMs
	vms.Deployments = distinct(r.flags.vms.deployments.Value())
	vms.Instances = distinct(r.flags.vms.instances.Value())
	vms.Names = distinct(r.flags.vms.names.Value())
	vms.Progress = func(done, total int) { r.console.progress(report.VMProgress(done, total)) }
	vms.Interrupted = func(users []vmfacts.Leftover) {
		r.console.clearProgress()
		report.TellOfCleanUp(r.console.Stderr, users)
	}
	vms.Looked = func(look *vmfacts.Look, failed bool) {
		r.console.clearProgress()
		if failed || !c.namesLeftovers {
			r.doc.WarnOfLeftovers(look)
		}
	}
	vms.Entered = r.doc.AddVMs
	return r.flags.checkVMFlags(c)
}

func distinct(values []string) (kept []string) {
	for _, value := range values {
		value = strings.TrimSpace(value)
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}

func (f *flags) checkVMFlags(c command) error {
	vms := f.where.VMs
	narrows := len(vms.Deployments)+len(vms.Instances) > 0
	judgesItself := f.where.OnDeployedVM() && (c.judgesOwnVM || f.repair.FixVMs)
	switch {
	// An unset shell variable must not widen the look to every VM.
	case slices.Contains(slices.Concat(vms.Deployments, vms.Instances, vms.Names), ""):
		return usage(c.name, "A --deployment, --instance or --name is empty.")
	case len(f.snapshots.Value()) > 0 && (vms.Ask || narrows || len(vms.Names) > 0 || vms.Containers || f.vms.hasSince):
		return usage(c.name, "--snapshot reads only the saved file, and checks no VM. Give those flags to `snapshot`.")
	case narrows && !vms.Ask:
		return usage(c.name, "--deployment or --instance needs --vms.")
	case len(vms.Names) > 0 && !vms.Ask && !judgesItself:
		return usage(c.name, "--name needs --vms.")
	case f.repair.FixVMs && !vms.Ask && !judgesItself:
		return usage(c.name, "--fix-vms needs --vms, except on a deployed VM.")
	case vms.Containers && !vms.Ask && !f.where.OnDeployedVM():
		return usage(c.name, "--containers needs --vms, except on a deployed VM.")
	case f.vms.hasSince && !vms.Ask && !f.where.OnDeployedVM():
		return usage(c.name, "--since needs --vms, except on a deployed VM.")
	case f.vms.hasSince && vms.Since < time.Second:
		return usage(c.name, "--since must be 1s or more.")
	case len(vms.Names) > mostNames:
		return usage(c.name, fmt.Sprintf("--name can be given %d times at most.", mostNames))
	}
	for _, name := range vms.Names {
		if _, err := netip.ParseAddr(name); err == nil || !fleet.IsName(name) {
			return usage(c.name, "A --name is not a DNS name. Give one name to each, with no scheme or port.")
		}
	}
	return nil
}

// lookAtVMs is takeSnapshot with no database: on a deployed VM, or with only a bosh login.
func (r *run) lookAtVMs(ctx context.Context, held []dnsblob.Held) (*dnsblob.Snapshot, error) {
	vms, err := r.openVMsOnly(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := vms.Look(ctx)
	if err != nil {
		return nil, err
	}
	snapshot.Held = append(snapshot.Held, held...)
	return snapshot, nil
}

func (r *run) openVMsOnly(ctx context.Context) (*session.VMsOnly, error) {
	r.tidiesUp.Store(true)
	vms, err := session.OpenVMsOnly(ctx, r.flags.where)
	if err == nil && vms.API != nil {
		r.doc.Meet(vms.Director)
	}
	return vms, err
}
