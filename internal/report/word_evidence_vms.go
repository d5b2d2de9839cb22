package report

import (
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const vmsNotAsked = "The VMs were not checked, since the director was not shown to work."

func wordVMs(reason verify.VMsReason, facts verify.Facts) (detail string, next advice.Advice) {
	look := facts.Look
	next = advice.Run("bosh-dns-repair check --vms")
	if look.Advice != nil {
		next = check.Next(*look.Advice)
	}
	some := func(instances []string) string { return words.Count(len(instances), "VM") }
	switch reason {
	case verify.VMsNotSeen:
		return "The VMs' own files were not read. Add --vms to read them.", noAdvice
	case verify.VMsNotSeenAgain:
		return "The files of --records are older than the repair, and the VMs were not checked again.", noAdvice
	case verify.OnlyFilesSeen:
		return "The files of --records were compared with the tables. The VMs themselves were not checked.", noAdvice
	case verify.VMsNotAsked:
		return vmsNotAsked, next
	case verify.VMsHaveFinding:
		return look.Finding.Check + ": " + look.Finding.Summary, check.Next(*look.Finding)
	case verify.VMsDeploying:
		return "During the check, a deploy was changing " + some(look.Deploying) + ": " + words.List(look.Deploying) + ".",
			advice.Say("Verify again when no deploy is running.")
	case verify.ResolversSilent:
		return "bosh-dns does not answer on " + some(look.Silent) + ": " + words.List(look.Silent) + ".", next
	case verify.VMsBehind:
		return fmt.Sprintf("Version %d is not on %s: %s.", facts.Version, some(look.Behind), words.List(look.Behind)), next
	case verify.VMsUnreached:
		return some(look.Unreached) + " could not be checked: " + words.List(look.Unreached) + ".", next
	case verify.NoVMJudged:
		return "No VM could be checked." + wordExcusedVMs(look), judgeOthers(look)
	case verify.NamesNotSeen:
		return "No VM was seen to resolve " + words.List(look.Names) + ".", next
	case verify.VMsAnswer:
		return wordAnsweringVMs(look, facts.Version), noAdvice
	}
	return unworded, noAdvice
}

func judgeOthers(look verify.VMFacts) advice.Advice {
	if len(look.NoJobs) > 0 {
		deployment, _, _ := vmfacts.Split(look.NoJobs[0])
		return advice.Say("Run ").Command(advice.Bosh(deployment, "deploy", "MANIFEST")).Say(", then verify again.")
	}
	return advice.Say("Choose Linux VMs with --deployment or --instance, or leave out --vms.")
}

func wordAnsweringVMs(look verify.VMFacts, version int64) string {
	detail := fmt.Sprintf("%d of %s checked %s version %d.", look.Judged-len(look.Behind), words.Count(look.Judged, "VM"),
		words.Pick(look.Judged, "has", "have"), version)
	if look.WithoutDatabase { // so no version is known to be the latest
		detail = words.Count(look.Judged, "VM") + " checked, with no critical finding."
	}
	if len(look.Names) > 0 {
		where := "each"
		if look.Resolving < look.Judged {
			where = fmt.Sprint(look.Resolving, " of them")
		}
		detail += " " + words.List(look.Names) + words.Pick(len(look.Names), " resolves", " resolve") + " on " + where + "."
	}
	if n := len(look.AtFault); n > 0 {
		detail += " " + words.Count(n, "VM") + words.Pick(n, " has", " have") + " a warning."
	}
	return detail + wordExcusedVMs(look)
}

// wordExcusedVMs returns sentences that each start with a space.
func wordExcusedVMs(look verify.VMFacts) (text string) {
	if n := len(look.NoJobs); n > 0 {
		text += " " + words.Count(n, "VM") + words.Pick(n, " has no jobs, and was", " have no jobs, and were") + " skipped."
	}
	if n := len(look.Windows); n > 0 {
		text += " " + words.Count(n, "Windows VM") + words.Pick(n, " was", " were") + " skipped."
	}
	return text
}
