package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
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
		d.Note("Only this VM was checked, so its records may not be the latest.")
	case look.WithoutDatabase:
		d.Note("The director's tables were not read, so the VMs are compared with the newest file among them. " +
			"For the whole audit, or to repair, add --ssh or --db-url.")
	}
	if len(look.VMs) == 0 {
		d.Warn("No VM was checked: this login sees none in those deployments.")
	}
	if look.Swept > 0 {
		d.Note("Removed " + words.Count(look.Swept, "temporary user") + " left by an earlier run.")
	}
	if others := removals(look.Leftovers, true, look); len(others) > 0 {
		d.Note(advice.Say("Another --vms run is going on, or was killed in the last 30 minutes. If it is over, a later " +
			"run will remove its temporary users. To remove them now, run ").Command(others...).Say(".").Text)
	}
	d.noteUnreadFiles(look)
	d.noteContainers(look)
	d.noteSilentAgents(look)
	d.warnOfLeftovers(leftoversElsewhere(look), look)
}

func (d *Document) noteContainers(look *vmfacts.Look) {
	hosts := 0
	for _, vm := range look.VMs {
		if vm.Containers.Found > 0 && !look.Containers {
			hosts++
		}
	}
	if hosts > 0 {
		d.Note(words.Count(hosts, "VM") + words.Pick(hosts, " runs", " run") + " containers or bpm jobs, which were " +
			"not tested. Add --containers to test them.")
	}
}

func (d *Document) noteUnreadFiles(look *vmfacts.Look) {
	unread := 0
	for _, vm := range look.VMs {
		if vm.Records.State == vmfacts.FileUnread {
			unread++
		}
	}
	if unread > 0 {
		d.Note(fmt.Sprintf("On %s, only the version of records.json was read, and not its names: the VMs have over %d "+
			"MiB of different files. To read those, check fewer VMs at a time with -d or --instance.",
			words.Count(unread, "VM"), fleet.KeptRecordsMiB))
	}
}

// noteSilentAgents names each clean-up that was left queued. A finding quotes only the first of its VMs.
func (d *Document) noteSilentAgents(look *vmfacts.Look) {
	var notes []string
	for _, vm := range look.VMs {
		if vm.Unseen != nil && vm.Unseen.Cause == vmfacts.SilentAgent {
			notes = append(notes, "On "+vm.Instance+", "+vm.Unseen.Detail+".")
		}
	}
	if len(notes) > 1 {
		d.Note(notes...)
	}
}

// leftoversElsewhere returns those on VMs that joined a group during the look, which no finding is about.
func leftoversElsewhere(look *vmfacts.Look) []vmfacts.Leftover {
	asked := map[string]bool{}
	for _, vm := range look.VMs {
		asked[vm.Instance] = true
	}
	return slices.DeleteFunc(slices.Clone(look.Leftovers), func(l vmfacts.Leftover) bool { return asked[l.Instance] })
}

// WarnOfLeftovers names each user of ours that was not seen removed, for a run whose findings may not.
func (d *Document) WarnOfLeftovers(look *vmfacts.Look) {
	d.warnOfLeftovers(look.Leftovers, look)
}

func (d *Document) warnOfLeftovers(leftovers []vmfacts.Leftover, look *vmfacts.Look) {
	for _, command := range removals(leftovers, false, look) {
		d.Warn(advice.Say("A temporary user with sudo may be left. Remove it with ").Command(command).Say(".").Text)
	}
}

// TellOfCleanUp says why an interrupted run goes on, and what to do if it is killed before it ends.
func TellOfCleanUp(out io.Writer, users []vmfacts.Leftover) {
	if len(users) == 0 {
		return
	}
	fmt.Fprintln(out, "\nRemoving the temporary users from the VMs. If this is cut short, run:")
	for _, command := range removals(users, false, &vmfacts.Look{}) {
		fmt.Fprintln(out, "  `"+Escape(command)+"`")
	}
}

// removals returns every command that it takes. One is for a whole instance group only if no VM of it is known to be
// out of reach, since `bosh ssh` fails for all of a group when one agent is silent.
func removals(leftovers []vmfacts.Leftover, foreign bool, look *vmfacts.Look) (commands []string) {
	homes := map[string]int{}
	for _, leftover := range leftovers {
		homes[leftover.User]++
	}
	troubled := map[[2]string]bool{}
	for _, vm := range look.VMs {
		if deployment, group, _ := vmfacts.Split(vm.Instance); vm.Unseen != nil {
			troubled[[2]string{deployment, group}] = true
		}
	}
	listed := map[string]bool{}
	for _, leftover := range leftovers {
		deployment, slug, id := vmfacts.Split(leftover.Instance)
		if homes[leftover.User] == 1 || troubled[[2]string{deployment, slug}] {
			slug += "/" + id
		}
		command := advice.Bosh(deployment, "ssh", slug, "-c", leftover.Removal())
		if leftover.Foreign == foreign && !listed[command] {
			listed[command] = true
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
	return Progress{Topic: "Checking " + words.Count(total, "VM") + " over SSH", Detail: detail}
}

func (v VMsAsked) count(status vmcheck.Status) (n int) {
	for _, vm := range v.VMs {
		if vm.Status == status {
			n++
		}
	}
	return n
}
