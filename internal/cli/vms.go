package cli

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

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
type vmChoice struct{ deployments, instances, names cli.StringSlice }

// vmFlags choose the VMs to ask.
func (f *flags) vmFlags() []cli.Flag {
	return []cli.Flag{
		toggle("vms", "Log in to the deployed VMs, as bosh ssh does, and look", &f.where.VMs.Ask),
		&cli.StringSliceFlag{
			Name: "deployment", Aliases: []string{"d"}, Destination: &f.vms.deployments, KeepSpace: true,
			Usage: "Ask only the VMs of the deployment `NAME` (repeatable)",
		},
		list("instance", "Ask only the VMs of `GROUP[/ID]` (repeatable)", &f.vms.instances),
	}
}

// spellOutDeployment lets -d and --deployment stand on one line, which urfave/cli refuses for a flag and its alias.
func spellOutDeployment(option string) string {
	_, value, hasValue := strings.Cut(option, "=")
	if flagName(option) == "d" && hasValue {
		return "--deployment=" + value
	}
	return option
}

// vmFlagsWithName adds what to ask them.
func (f *flags) vmFlagsWithName() []cli.Flag {
	return append(f.vmFlags(), list("name", "A DNS `NAME` that must resolve on each VM asked (repeatable)", &f.vms.names))
}

// readVMFlags checks them, and has every look at the VMs show its progress and end up in the document.
func (r *run) readVMFlags(command string) error {
	vms := &r.flags.where.VMs
	vms.Deployments = distinct(r.flags.vms.deployments.Value())
	vms.Instances = distinct(r.flags.vms.instances.Value())
	vms.Names = distinct(r.flags.vms.names.Value())
	disabled, _ := strconv.ParseBool(os.Getenv("BOSH_GW_DISABLE"))
	vms.Gateway = fleet.Gateway{
		Host:        os.Getenv("BOSH_GW_HOST"),
		User:        os.Getenv("BOSH_GW_USER"),
		KeyPath:     os.Getenv("BOSH_GW_PRIVATE_KEY"),
		Disabled:    disabled,
		AgentSocket: os.Getenv("SSH_AUTH_SOCK"),
	}
	vms.Progress = func(done, total int) { r.console.progress(report.VMProgress(done, total)) }
	vms.Interrupted = func(users []vmfacts.Leftover) {
		r.console.clearProgress()
		report.TellOfCleanUp(r.console.stderr, users)
	}
	vms.Looked = func(look *vmfacts.Look, failed bool) {
		r.console.clearProgress()
		// The findings of a check name them already.
		if failed || command != "check" {
			r.doc.WarnOfLeftovers(look)
		}
	}
	vms.Entered = r.doc.AddVMs
	return r.flags.checkVMFlags(command)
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

func (f *flags) checkVMFlags(command string) error {
	vms := f.where.VMs
	narrows := len(vms.Deployments)+len(vms.Instances) > 0
	judgesItself := f.where.OnDeployedVM() && (command == "check" || command == "snapshot")
	switch {
	// An unset shell variable must not widen the look to every VM.
	case slices.Contains(slices.Concat(vms.Deployments, vms.Instances, vms.Names), ""):
		return usage(command, "A --deployment, --instance or --name is empty.")
	case len(f.snapshots.Value()) > 0 && (vms.Ask || narrows || len(vms.Names) > 0):
		return usage(command, "--snapshot judges what was saved, so it asks no VM. Give those flags to `snapshot`.")
	case narrows && !vms.Ask:
		return usage(command, "--deployment or --instance needs --vms.")
	case len(vms.Names) > 0 && !vms.Ask && !judgesItself:
		return usage(command, "--name needs --vms.")
	case len(vms.Names) > mostNames:
		return usage(command, fmt.Sprintf("--name can be given %d times at most.", mostNames))
	}
	for _, name := range vms.Names {
		if _, err := netip.ParseAddr(name); err == nil || !fleet.IsName(name) {
			return usage(command, "A --name is not a DNS name. Give one name to each, with no scheme or port.")
		}
	}
	return nil
}

// lookAtVMs is takeSnapshot with no database: on a deployed VM, or with only a bosh login.
func (r *run) lookAtVMs(ctx context.Context, held []dnsblob.Held) (*dnsblob.Snapshot, error) {
	r.tidiesUp.Store(true)
	snapshot, err := session.LookAtVMs(ctx, r.flags.where)
	if err != nil {
		return nil, err
	}
	snapshot.Held = append(snapshot.Held, held...)
	if !snapshot.VMs.Local {
		r.doc.Meet(snapshot.Director)
	}
	return snapshot, nil
}
