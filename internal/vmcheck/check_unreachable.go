package vmcheck

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var vmUnreachable = Check{
	ID: "vm-unreachable",
	Finds: "A VM that `--vms` could not check, with the reason, or one on which its temporary user may be " +
		"left. Also a `--name` that was seen to resolve on no VM, because there is none or all were skipped.",
	Severity: "warning",
	Remedy:   "The finding gives the next step for each reason. Until the VM is checked, nothing is known of its DNS.",
	Traits:   trait.Traits{About: trait.Access, Causes: accessCauses()},
	lacks:    lacksLook,
	onAll: func(f *Fleet) []Finding {
		return slices.Concat(f.gather(f.all, notSeen), f.gather(f.all, f.usersLeft()), namesNotSeen(f))
	},
}

// obstacle is a reason for which a VM is not seen.
type obstacle struct {
	cause  vmfacts.Cause
	what   string
	remedy remedy
}

var tryByHand = readLog("See what ", "sudo true", " says.")

func inDeployments(before string, verb string, after string) remedy {
	return func(on place) advice.Advice { return advice.Say(before).Command(on.inDeployments(verb)...).Say(after) }
}

var obstacles = []obstacle{
	{vmfacts.SetupFailed, "the director could not set up a login", tryByHand},
	{vmfacts.Forbidden, "this login may not use `bosh ssh`", say("Log in as an admin of the director, or of the deployment's team.")},
	{vmfacts.SilentAgent, "the agent does not answer the director", inDeployments("Run ", "cloud-check", ".")},
	{
		vmfacts.Deleted, "the VM was deleted or recreated during the check",
		just(advice.Say("To check the new VM, run ").Command("bosh-dns-repair check --vms").Say(".")),
	},
	{
		vmfacts.NoGateway, "the gateway to it could not be used",
		say("Set BOSH_GW_HOST, BOSH_GW_USER and BOSH_GW_PRIVATE_KEY as for `bosh ssh`, or BOSH_GW_DISABLE=true."),
	},
	{
		vmfacts.PortBlocked, "the SSH port cannot be reached",
		say("Open port 22 from where this command runs, or set BOSH_ALL_PROXY or BOSH_GW_HOST to a host that reaches it."),
	},
	{
		vmfacts.PortClosed, "the connection to the SSH port is refused",
		say("The address is reached, so sshd is probably not running there. Check it through your IaaS's console."),
	},
	{
		vmfacts.WrongHostKey, "the SSH host key is not the one that the agent reports, so nothing was sent",
		inDeployments("Another machine may have its address. Compare what ", "vms", " lists with your IaaS."),
	},
	{
		vmfacts.WrongInstance, "another instance is at the address that its agent reports",
		inDeployments("Compare the addresses that ", "vms", " lists with your IaaS."),
	},
	{vmfacts.LoginRefused, "sshd refused the temporary user", tryByHand},
	{vmfacts.Hung, "the login hung", tryByHand},
	{vmfacts.BadConfig, "bosh-dns's settings cannot be used", func(on place) advice.Advice {
		return advice.Say("Do not restart bosh-dns: it cannot start like that. Run ").Command(on.bosh("recreate")...).Say(".")
	}},
	{vmfacts.ScriptFailed, "the read-only script could not do its work", tryByHand},
}

func accessCauses() []trait.Cause {
	causes := []trait.Cause{
		{ID: "user-left", Meaning: "A temporary user was not seen to be removed"},
		{ID: "name-not-seen", Meaning: "No VM showed whether a `--name` resolves"},
	}
	for _, known := range obstacles {
		causes = append(causes, trait.Cause{ID: string(known.cause), Meaning: "Not checked: " + known.what})
	}
	return causes
}

func notSeen(v *vm) []problem {
	if v.Unseen == nil || v.excused != "" {
		return nil
	}
	at := slices.IndexFunc(obstacles, func(known obstacle) bool { return known.cause == v.Unseen.Cause })
	met := obstacles[max(0, at)] // a later release's snapshot may have a cause that this one does not know
	return []problem{{
		severity: warning, cause: string(met.cause), what: met.what, impact: "Its DNS was not checked.", remedy: met.remedy,
		measured: "The cause: " + strings.TrimSuffix(v.Unseen.Detail, ".") + ".",
	}}
}

func (f *Fleet) usersLeft() func(*vm) []problem {
	left := map[string][]problem{}
	for _, leftover := range f.look.Leftovers {
		if !leftover.Foreign {
			left[leftover.Instance] = append(left[leftover.Instance], problem{
				severity: warning, cause: "user-left",
				what:   "the temporary user " + leftover.User + " may be left",
				impact: "It has sudo, though its key was never stored. A --vms run removes it once it is 30 minutes old.",
				remedy: readLog("Once the VM can be reached, run ", leftover.Removal(), "."),
			})
		}
	}
	return func(v *vm) []problem { return left[v.Instance] }
}

// namesNotSeen keeps a look that skipped every VM from passing. A VM that is judged or unreachable speaks for itself.
func namesNotSeen(f *Fleet) []Finding {
	if slices.ContainsFunc(f.all, func(v *vm) bool { return v.excused == "" }) {
		return nil
	}
	var unseen []string
	for i, name := range f.look.Names {
		resolves := func(v *vm) bool { return i < len(v.Lookups) && v.lookupResults()[i].resolves }
		if !slices.ContainsFunc(f.seen, resolves) {
			unseen = append(unseen, name)
		}
	}
	if len(unseen) == 0 {
		return nil
	}
	finding := Finding{
		Severity: warning, Cause: "name-not-seen",
		Summary: "There is no VM on which to look up " + words.List(unseen) + ".",
		Impact:  "Nothing shows whether it resolves.",
		Next:    advice.Say("Run ").Command("bosh vms").Say(", and choose a deployment that has Linux VMs with jobs."),
	}
	if len(f.all) > 0 {
		finding.Summary = "Every VM was skipped, so " + words.List(unseen) + " was seen to resolve on none."
	}
	if slices.ContainsFunc(f.all, func(v *vm) bool { return v.excused == Deploying }) {
		finding.Next = advice.Say("Run the command again when ").Command("bosh tasks").Say(" lists no deploy.")
	}
	return []Finding{finding}
}
