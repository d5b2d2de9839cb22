package report

import (
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

var ifItStillFails = lookOnTheVM("If the name still fails on a VM, ")

func lookOnTheVM(lead string) advice.Advice {
	return advice.Say(lead + "look at ").Command("monit summary").Say(" for bosh-dns, /var/vcap/sys/log/bosh-dns, " +
		"/etc/resolv.conf, and the version in /var/vcap/instance/dns/records.json.")
}

// traceAdvice has a repair on the VMs prove the name that was traced.
func traceAdvice(result trace.Result) advice.Advice {
	return adviceWithCritical(result).Rewrite(func(command string) string {
		reachesVMs := len(result.VMs) > 0 && !result.Facts.Here // --vms is then carried into the advice
		if reachesVMs && isOwn(command, "repair") && !slices.Contains(ownWords(command), "--name") {
			return command + " --name " + result.Name
		}
		return command
	})
}

// adviceWithCritical adds that of a critical finding which the trace did not lead to.
func adviceWithCritical(result trace.Result) advice.Advice {
	next := adviceOnEnding(result)
	critical := result.Critical
	switch {
	case critical == nil:
		return next
	case result.Ending == trace.Unjudged:
		return adviceOf(critical)
	case result.LostAt != trace.StageRecords && isSameFault(result.Blamed.Finding, critical), hasCommands(next, critical.Commands):
		return next
	}
	return next.Then(advice.Say("There is also a critical finding, " + critical.Check + ".")).Then(adviceOf(critical))
}

func isSameFault(blamed, other *trace.Finding) bool {
	return blamed != nil && (blamed.Check == other.Check || blamed.Cause != "" && blamed.Cause == other.Cause)
}

func hasCommands(next advice.Advice, commands []string) bool {
	isNew := func(command string) bool { return !slices.Contains(next.Commands, command) }
	return len(commands) > 0 && !slices.ContainsFunc(commands, isNew)
}

func adviceOnEnding(result trace.Result) advice.Advice {
	runCheck := advice.Say("Run ").Command("bosh-dns-repair check --vms")
	if result.Facts.Here {
		runCheck = advice.Say("Run ").Command("bosh-dns-repair check")
	}
	switch result.Ending {
	case trace.Lost:
		_, next := wordStage(result.Blamed, result)
		return next
	case trace.NoVMAsked, trace.OnNoVM:
		return runCheck.Say(" to see why.")
	case trace.Unjudged:
		return traceOnVMs(result.Name).Say(" Or give that job's /var/vcap/jobs/JOB/dns/aliases.json with --aliases.")
	case trace.RightOnJudgedVMs:
		return runCheck.Say(" to see why the others were not.")
	case trace.RightOnVMs:
		return advice.Advice{}
	case trace.PassedOn:
		return adviceOnExternalName(result)
	case trace.NoFault:
	}
	return ifItStillFails
}

// adviceOf is the finding's own, unless that is to trace the name.
func adviceOf(finding *trace.Finding) advice.Advice {
	switch {
	case finding == nil:
		return advice.Advice{}
	case finding.Cause == trait.NoSuchName && vmfacts.Hop(finding.Hop) == vmfacts.HopBoshDNS:
		return advice.Say("Compare the name with ").Command("bosh instances").Say(".")
	}
	return check.Next(finding.Finding)
}

func adviceOnNoFile(ofFinding advice.Advice) advice.Advice {
	onDirector := advice.Say("On the director VM, run ").Command("sudo bosh-dns-repair repair --vms").Say(".")
	return advice.Say("The director has not delivered a usable one.").Then(ofFinding.Or(onDirector))
}

func adviceOnCopy(stage trace.Stage, result trace.Result) advice.Advice {
	facts := result.Facts
	switch {
	case stage.Stage == trace.StageBlob && facts.TaskIsRunning:
		return advice.Say("A running task may be about to publish it. Trace again when that has ended.")
	case stage.Stage == trace.StageBlob:
		return advice.Run("bosh-dns-repair repair")
	case !facts.HasDatabase && len(facts.Expected.Addresses) == 0:
		detail, next := wordAbsence(result)
		return advice.Say(detail).Then(next).Say(" If the name is right, trace it on the director VM.")
	case !facts.HasDatabase:
		return adviceOf(stage.Finding).Or(advice.Say("Trace the name on the director VM, with the same --vms or --records."))
	case stage.Copy.Version >= facts.NewestVersion:
		return advice.Say("The VM discards any version up to its own, as after a database restore.").
			Then(advice.Run("bosh-dns-repair check"))
	}
	fetchAgain := advice.Say("Fetch it again; if it is still behind, run ").Command("bosh-dns-repair verify --probe").Say(".")
	return advice.Say("That file is older than the latest blob.").Then(adviceOf(stage.Finding).Or(fetchAgain))
}

func adviceOnExternalName(result trace.Result) advice.Advice {
	switch {
	case !result.Facts.JobsKnown:
		return traceOnVMs(result.Name)
	case result.Kind == trace.OutsideName && !result.Facts.Public:
		return advice.Say("If it should be an alias, check that the job or link which defines it is deployed, " +
			"and trace it on the director VM.")
	}
	return ifItStillFails
}

func traceOnVMs(name string) advice.Advice {
	return advice.Say("Run ").Command("bosh-dns-repair trace " + shellquote.Join(name) + " --vms").
		Say(", or trace it on a VM where it fails.")
}
