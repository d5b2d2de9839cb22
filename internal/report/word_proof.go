package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/release"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// WordProof words the evidence of a repair that was watched, with a line for what the run did not ask.
func WordProof(outcome repair.Outcome) []journal.Evidence {
	evidence := WordEvidence(*outcome.Verification)
	if outcome.Unasked == nil || len(evidence) == 0 {
		return evidence
	}
	return append(evidence, journal.Evidence{Rule: "scope", Status: proof.Unseen, Detail: wordUnasked(outcome.Unasked)})
}

func wordUnasked(unasked *journal.Scope) string {
	return "The repair was started with " + shellquote.Join(unasked.Flags()...) + ", and this run checked less."
}

// withScope gives one of our commands the flags of a scope, which may be nil.
func withScope(command string, scope *journal.Scope) string {
	return strings.TrimSpace(command + " " + shellquote.Join(scope.Flags()...))
}

// askAgain advises the run that can prove a repair of that scope. Every command that we advise gets this run's
// --deployment and --instance, so none is given where those would narrow it again.
func askAgain(scope, asked *journal.Scope) advice.Advice {
	narrows := func(own, wanted []string) bool { return len(own) > 0 && len(wanted) == 0 }
	if asked != nil && (narrows(asked.Deployments, scope.Deployments) || narrows(asked.Instances, scope.Instances)) {
		return advice.Say("Run the command again with " + shellquote.Join(scope.Flags()...) +
			", and with no other --deployment or --instance.")
	}
	return advice.Run(withScope("bosh-dns-repair repair", scope))
}

// stepAdvice takes the scope that the proof needs beyond this run's own flags, if any.
func (d *Document) stepAdvice(step dnsblob.Step, unasked *journal.Scope) advice.Advice {
	proof := withScope("bosh-dns-repair verify --probe", unasked)
	// After a restore the tables look healthy without the publish, so the proof has to be told what the VMs hold.
	if sent := d.Plan.LatestAfter; step.Kind == dnsblob.Publish && sent != nil && sent.Version != nil && step.Above > *sent.Version {
		proof += fmt.Sprint(" --min-version ", step.Above)
	}
	thenProve := advice.Say("Then run ").Command(proof).Say(".")
	if step.Command == director.DeployCommand {
		return advice.Say("On this release only a deploy publishes. Run ").Command(step.Command).
			Say(" for any deployment, and if that publishes nothing, `bosh recreate` one instance.").Then(thenProve)
	}
	next := advice.Say("On the director VM, run ").Command(step.Command).Say(".")
	if step.Kind == dnsblob.Publish {
		next = next.Then(d.orDeploy())
	}
	return next.Then(thenProve)
}

// orDeploy is for tables that an unknown release shares with those whose script is missing, or publishes nothing.
func (d *Document) orDeploy() advice.Advice {
	if d.Director.Schema != dnsblob.SchemaV262 || release.Parse(d.Director.Version).Known() {
		return noAdvice
	}
	return advice.Say("On the oldest releases that publishes nothing, and only a deploy does: ").
		Command(director.DeployCommand).Say(".")
}

// leftByDeploys is the work of a failed task, which no repair finishes.
func leftByDeploys(failedTask int64, vms []vmcheck.Verdict) (next advice.Advice) {
	if failedTask != 0 {
		next = advice.Say(fmt.Sprintf("Task %d failed, and must be run again once DNS works, if nobody has yet. ", failedTask)).
			Command(fmt.Sprint("bosh task ", failedTask)).Say(" shows what it was.")
	}
	var deploys []string
	for _, vm := range vms {
		if vm.Reason == vmcheck.NoJobs {
			deployment, _, _ := vmfacts.Split(vm.Instance)
			deploys = append(deploys, advice.Bosh(deployment, "deploy", "MANIFEST"))
		}
	}
	count := len(deploys)
	if count == 0 {
		return next
	}
	slices.Sort(deploys)
	return next.Then(advice.Say(words.Count(count, "VM") + words.Pick(count, " has", " have") + " no jobs yet, so deploy again: ").
		Command(slices.Compact(deploys)...).Say("."))
}
