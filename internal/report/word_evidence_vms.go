package report

import (
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

func wordVMs(reason verify.Reason, facts verify.Facts) (detail string, next advice.Advice) {
	look := facts.Look
	next = advice.Run("bosh-dns-repair check --vms")
	if look.Advice != nil {
		next = check.Next(*look.Advice)
	}
	some := func(instances []string) string { return words.Count(len(instances), "VM") }
	switch reason {
	case verify.VMsNotSeen:
		return "The VMs' own files were not seen. --vms looks at them.", noAdvice
	case verify.VMsNotSeenAgain:
		return "The files that were given predate the repair, and the VMs were not seen again.", noAdvice
	case verify.OnlyFilesSeen:
		return "The files that were given were judged with the tables. The VMs themselves were not asked.", noAdvice
	case verify.VMsNotAsked:
		return "The VMs were not asked, since the director's side is at fault.", next
	case verify.VMsHaveFinding:
		return look.Finding.Check + ": " + look.Finding.Summary, check.Next(*look.Finding)
	case verify.VMsUnjudged:
		return look.Unjudged.Check + " was skipped. " + look.Unjudged.Reason, advice.Say("Verify again when no deploy is running.")
	case verify.ResolversSilent:
		return "bosh-dns does not answer on " + some(look.Silent) + ": " + words.List(look.Silent) + ".", next
	case verify.VMsBehind:
		return fmt.Sprintf("Version %d is not on %s: %s.", facts.Version, some(look.Behind), words.List(look.Behind)), next
	case verify.VMsUnreached:
		return some(look.Unreached) + " could not be asked: " + words.List(look.Unreached) + ".", next
	case verify.NoVMSeen:
		return "No VM could be asked.", advice.Say("Choose Linux VMs with --deployment or --instance, or leave out --vms.")
	default:
		return wordHealthyVMs(look, facts.Version), noAdvice
	}
}

func wordHealthyVMs(look verify.VMFacts, version int64) string {
	detail := fmt.Sprintf("%d of %s asked %s version %d.", look.Seen-len(look.Behind), words.Count(look.Seen, "VM"),
		words.Pick(look.Seen, "holds", "hold"), version)
	if len(look.Names) > 0 {
		detail += " " + words.List(look.Names) + words.Pick(len(look.Names), " resolves", " resolve") + " on each."
	}
	return detail
}
