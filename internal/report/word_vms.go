package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// VMsAsked is the part of a document that a look at the VMs fills in. A later look replaces an earlier one.
type VMsAsked struct {
	VMs        []vmcheck.Verdict `json:"vms,omitzero"`
	VMsLeftOut *int              `json:"vms_left_out,omitempty"`

	look *vmfacts.Look
}

// AddVMs enters the snapshot's look at the VMs, if it has one. Their verdicts come with its audit.
func (d *Document) AddVMs(snapshot *dnsblob.Snapshot) {
	look := snapshot.VMs
	if look == nil {
		return
	}
	d.VMsAsked = VMsAsked{VMs: d.VMs, VMsLeftOut: &look.LeftOut, look: look}
	switch {
	case look.Local:
		d.Note("This is a deployed VM, so only it was looked at. Nothing here shows whether its records are the latest.")
	case look.WithoutDatabase:
		d.Note("The director's tables were not read, so the VMs are compared with the newest file among them. " +
			"For the whole audit, or to repair, add --ssh or --db-url.")
	}
	if len(look.VMs) == 0 {
		d.Warn("No VM was asked: this login sees none in the deployments chosen.")
	}
	if look.Swept > 0 {
		d.Note("Removed " + words.Count(look.Swept, "temporary user") + " left by an earlier run.")
	}
	if others := removals(look.Leftovers, true); len(others) > 0 {
		d.Note("Another --vms run is going on, or was killed in the last 30 minutes. If it is over, a later run will " +
			"remove its temporary users, as does " + words.List(others) + ".")
	}
}

// WarnOfLeftovers names each user of ours that was not seen removed.
func (d *Document) WarnOfLeftovers(look *vmfacts.Look) {
	for _, command := range removals(look.Leftovers, false) {
		d.Warn("A temporary user with sudo may be left. Remove it with " + command + ".")
	}
}

// TellOfCleanUp says why an interrupted run goes on, and what to do if it is killed before it ends.
func TellOfCleanUp(out io.Writer, users []vmfacts.Leftover) {
	if len(users) == 0 {
		return
	}
	fmt.Fprintln(out, "\nRemoving the temporary users from the VMs. If this is cut short, run:")
	for _, command := range removals(users, false) {
		fmt.Fprintln(out, "  "+Escape(command))
	}
}

// removals returns a command for each user: on its one VM, or else on its instance group.
func removals(leftovers []vmfacts.Leftover, foreign bool) (commands []string) {
	homes := map[string]int{}
	for _, leftover := range leftovers {
		homes[leftover.User]++
	}
	for _, leftover := range leftovers {
		deployment, slug, id := vmfacts.Split(leftover.Instance)
		if homes[leftover.User] == 1 {
			slug += "/" + id
		}
		command := "`" + shellquote.Join("bosh", "-d", deployment, "ssh", slug, "-c", leftover.Removal()) + "`"
		if leftover.Foreign == foreign && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	return commands
}

// VMProgress words the progress of a look at the VMs.
func VMProgress(done, total int) Progress {
	detail := fmt.Sprintf(": %d done", done)
	if done == total {
		detail = ": removing the temporary users"
	}
	return Progress{Topic: "Asking " + words.Count(total, "VM"), Detail: detail}
}

func (v VMsAsked) count(status vmcheck.Status) (n int) {
	for _, vm := range v.VMs {
		if vm.Status == status {
			n++
		}
	}
	return n
}

func (v VMsAsked) withoutDatabase() bool { return v.look != nil && v.look.WithoutDatabase }

// vmMetrics writes nothing when no VM was asked, so that no fault reads as cleared.
func (v VMsAsked) vmMetrics(m *metrics) {
	if v.look == nil {
		return
	}
	m.gauge("vms_asked", "Deployed VMs that the last check asked.")
	m.sample(int64(len(v.VMs)))
	m.gauge("vms_at_fault", "Of those, the VMs with a warning or worse.")
	m.sample(int64(v.count(vmcheck.Fault)))
	m.gauge("vms_unreachable", "Of those, the VMs that were not seen.")
	m.sample(int64(v.count(vmcheck.Unreachable)))
}
