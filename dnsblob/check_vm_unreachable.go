package dnsblob

import (
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var vmUnreachable = Check{
	ID: "vm-unreachable",
	Finds: "A VM that `--vms` asked for and did not see, with the reason, or one on which its temporary user may be " +
		"left. Also a `--name` with no VM to look it up on. A Windows VM is skipped instead.",
	Severity: "warning",
	Remedy:   "The finding gives the next step for each reason. Until the VM is seen, nothing is known of its DNS.",
	Traits: trait.Traits{
		About:         trait.Access,
		WithoutTables: true,
	},
	lacks: lacksLook,
	find:  findUnreachable,
}

func findUnreachable(s *Snapshot) []Finding {
	if len(s.VMs.VMs) == 0 && len(s.VMs.Names) > 0 {
		return []Finding{{
			Severity: Warning,
			Summary:  "There is no VM on which to look up " + words.List(s.VMs.Names) + ".",
			Impact:   "Nothing shows whether it resolves.",
			Next:     "Run `bosh vms`, and choose a deployment that has VMs.",
		}}
	}
	unseen := s.findOnVMs(func(vm *vmfacts.VM) []vmProblem {
		if vm.Unseen == nil || vm.Unseen.Cause == vmfacts.Windows {
			return nil
		}
		what, next := explainUnseen(vm.Unseen.Cause)
		return []vmProblem{{severity: Warning, what: what, impact: "Its DNS was not checked.", advice: next}}
	}, func(vm *vmfacts.VM) string { return " The cause: " + strings.TrimSuffix(vm.Unseen.Detail, ".") + "." })

	left := map[string][]vmProblem{}
	for _, leftover := range s.VMs.Leftovers {
		if !leftover.Foreign {
			left[leftover.Instance] = append(left[leftover.Instance], vmProblem{
				severity: Warning,
				what:     "the temporary user " + leftover.User + " may be left",
				impact:   "It has sudo, though its key was never stored. A --vms run removes it once it is 30 minutes old.",
				advice:   vmAdvice{text: "Once the VM can be reached, run " + commandMark + ".", onVM: leftover.Removal()},
			})
		}
	}
	return append(unseen, s.findOnVMs(func(vm *vmfacts.VM) []vmProblem { return left[vm.Instance] }, nil)...)
}

func explainUnseen(cause vmfacts.Cause) (string, vmAdvice) {
	tryByHand := vmAdvice{text: "See what " + commandMark + " says.", onVM: "sudo true"}
	switch cause {
	case vmfacts.Forbidden:
		return "this login may not use `bosh ssh`",
			vmAdvice{text: "Log in as an admin of the director, or of the deployment's team."}
	case vmfacts.SilentAgent:
		return "the agent does not answer the director", vmAdvice{text: "Run `bosh -d DEPLOYMENT cloud-check`."}
	case vmfacts.Deleted:
		return "the look came too late: the VM was deleted or recreated meanwhile",
			vmAdvice{text: "Run `bosh-dns-repair check --vms` to look again."}
	case vmfacts.NoGateway:
		return "the gateway to it could not be used",
			vmAdvice{text: "Set BOSH_GW_HOST, BOSH_GW_USER and BOSH_GW_PRIVATE_KEY as for `bosh ssh`, or BOSH_GW_DISABLE=true."}
	case vmfacts.PortBlocked:
		return "the SSH port cannot be reached", vmAdvice{
			text: "Open port 22 from where this command runs, or set BOSH_ALL_PROXY or BOSH_GW_HOST to a host that reaches it.",
		}
	case vmfacts.PortClosed:
		return "nothing listens on the SSH port", tryByHand
	case vmfacts.WrongInstance:
		return "another instance is at the address that its agent reports", tryByHand
	case vmfacts.WrongHostKey:
		return "the SSH host key is not the one that the agent reports, so nothing was sent",
			vmAdvice{text: "Another machine may have its address. Run `bosh -d DEPLOYMENT cloud-check`."}
	case vmfacts.LoginRefused:
		return "sshd refused the temporary user", tryByHand
	case vmfacts.Hung:
		return "the login hung", tryByHand
	case vmfacts.BadConfig:
		return "bosh-dns's settings cannot be used",
			boshVerb("recreate", "Do not restart bosh-dns: it cannot start like that. Run ", ".")
	case vmfacts.ScriptFailed:
		return "the read-only script could not do its work", tryByHand
	default:
		return "the director could not set up a login", tryByHand
	}
}
