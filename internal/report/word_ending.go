package report

import (
	"cmp"
	"fmt"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/release"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const unchanged = " Nothing was changed."

var (
	planAgain      = advice.Say("Run ").Command("bosh-dns-repair repair").Say(" to plan again.")
	whenIdle       = advice.Say("Run the command again when ").Command("bosh tasks --all").Say(" lists none.")
	seeHistory     = advice.Say("Run ").Command("bosh-dns-repair history").Say(" to list the repairs.")
	seeHowItStands = advice.Say("Run ").Command("bosh-dns-repair check").Say(" to see how things stand now.")
)

// wordResult words the endings of a run that went as far as it could. Any other is an error.
func (d *Document) wordResult(end repair.Ending) (summary string, next advice.Advice, isResult bool) {
	switch end.Reason {
	case repair.Recovered:
		summary, next = orWarning(end, "Repaired: sync-dns delivers again.")
	case repair.StillHealthy:
		d.Verification.healthy = true
		summary, next = orWarning(end, "The plan is applied, and sync-dns delivers.")
	case repair.NotVerified:
		summary, next = d.orStepLeft(end.Step, "The plan is applied. Recovery was not verified.", probeAdvice)
	case repair.NotShown:
		summary, next = d.orStepLeft(end.Step, "The plan is applied, but recovery was not shown.", d.Verification.Next)
	case repair.NothingToDo:
		summary, next = wordIdle("There is nothing to repair.", end)
	case repair.AlreadyApplied:
		summary, next = wordIdle("The plan is already applied.", end)
	case repair.Undone:
		summary = "Repair " + end.Name + " is undone."
		_, next = d.orStepLeft(end.Step, "", advice.Run("bosh-dns-repair check"))
	case repair.AlreadyUndone:
		summary = "Repair " + end.Name + " is already undone." + unchanged
	case repair.DryRun:
		summary = "This was a dry run." + unchanged
		next = lossAdvice(end.Loss).Or(advice.Say("Run the same command without --dry-run."))
	case repair.PlanSaved:
		summary = "The plan is saved in " + end.Name + "." + unchanged
		next = lossAdvice(end.Loss).Or(applyAdvice(end.Name, *d.Plan))
	case repair.CriticalRemains:
		summary = "This repair has nothing to do, but a critical finding remains."
		next = check.Next(*end.Finding)
	case repair.FindingRemains:
		summary = "This repair has nothing to do, but " + end.Finding.Check + " remains." + unchanged
		next = check.Next(*end.Finding)
	case repair.DirectorStopped:
		summary = "The director is stopped: monit shows none of its jobs running." + unchanged
		next = advice.Say("If that is not on purpose, as for a backup, run ").Command("sudo /var/vcap/bosh/bin/monit start all").Say(" on the director VM.")
	case repair.LeftToOperator:
		summary = "The " + string(end.Step.Kind) + " step is left to you." + unchanged
		next = d.stepAdvice(end.Step)
	case repair.PublishWithheld:
		summary = "The rows are changed, but nothing was published. " + wordLoss(end.Loss)
		next = lossAdvice(end.Loss)
	default:
		return "", noAdvice, false
	}
	return summary, next, true
}

// orWarning names what the repair has left behind.
func orWarning(end repair.Ending, summary string) (string, advice.Advice) {
	if end.Finding == nil {
		return summary, noAdvice
	}
	return summary + " A warning remains: " + end.Finding.Check + ".", check.Next(*end.Finding)
}

func applyAdvice(path string, plan dnsblob.Plan) advice.Advice {
	command := "bosh-dns-repair repair --plan " + shellquote.Join(path)
	if plan.RisksNames() {
		return advice.Say("If those names may go, run ").Command(command + " --accept-record-loss").Say(".")
	}
	return advice.Run(command)
}

func (d *Document) orStepLeft(left dnsblob.Step, summary string, next advice.Advice) (string, advice.Advice) {
	if left.By != dnsblob.ByOperator {
		return summary, next
	}
	return "The " + string(left.Kind) + " step is left to you, so recovery is not shown yet.", d.stepAdvice(left)
}

func (d *Document) stepAdvice(step dnsblob.Step) advice.Advice {
	proof := "bosh-dns-repair verify --probe"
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

func wordIdle(lead string, end repair.Ending) (summary string, next advice.Advice) {
	summary = lead + unchanged
	switch {
	case end.Entry != nil && end.Entry.Verdict == journal.StepLeft:
		return summary + " The last repair left a step to you, and this run did not verify.", probeAdvice
	case end.Entry != nil:
		return summary + " The last repair's verdict was " + string(end.Entry.Verdict) + ", and this run did not " +
			"verify.", probeAdvice
	case end.Finding != nil:
		return summary, check.Next(*end.Finding)
	}
	return summary, noAdvice
}

func wordLoss(loss repair.Loss) string {
	names := words.Count(len(loss.Names), "name")
	switch {
	case !loss.Restored:
		return "A publish would leave running VMs without " + names + ", for which the tables have no record: " +
			words.List(loss.Names) + "."
	case len(loss.Names) == 0:
		return "Publishing the restored tables would take away every name made since the backup, and those names " +
			"are not known."
	}
	return "Publishing the restored tables would take away or readdress " + names + " that VMs hold."
}

func lossAdvice(loss repair.Loss) advice.Advice {
	const orAccept = ", or add --accept-record-loss."
	switch {
	case len(loss.Names) == 0 && !loss.Unknown:
		return noAdvice
	case len(loss.Forgotten) > 0:
		return advice.Say("First deal, in your IaaS, with what the director has forgotten: " + words.List(loss.Forgotten) +
			". Then run ").Command("bosh deploy").Say(orAccept)
	case loss.Restored:
		return advice.Say("First bring the tables up to date with ").Command("bosh cloud-check", "bosh deploy").Say(orAccept)
	}
	return advice.Say("First run ").Command("bosh deploy").
		Say(" for those VMs' deployments, which writes their records again" + orAccept).Then(unignoreAdvice(loss.Ignored))
}

func unignoreAdvice(ignored []*dnsblob.Instance) advice.Advice {
	if len(ignored) == 0 {
		return noAdvice
	}
	var commands []string
	for _, instance := range ignored {
		commands = append(commands, advice.Bosh(instance.Deployment, "unignore", instance.Group+"/"+instance.UUID))
	}
	return advice.Say("A deploy skips an ignored instance, so before it run ").Command(commands...).Say(".")
}

func (d *Document) wordError(end repair.Ending, setting Setting) (message string, hint advice.Advice) {
	if why := whyStale(end); why != "" {
		return "The plan is stale: " + why + ".", planAgain
	}
	if why := whyNoUndo(end); why != "" {
		return "The repair cannot be undone: " + why + ".", seeHowItStands
	}
	if message := whyNoSuchRepair(end, setting); message != "" {
		return message, seeHistory
	}
	if message, hint := whyBusy(end, setting); message != "" {
		return message, hint
	}
	switch end.Reason {
	case repair.ForeignAPI:
		return end.Detail, sameDirector
	case repair.Standby:
		return "This database is a standby, or is read-only, so it is not the one that the director uses.", usePrimary
	case repair.OtherServer:
		return "The database's address has led to another server since the preview.",
			advice.Say("After a failover or a restart, run the command again. Behind a proxy that splits reads from writes, give --db-url the primary's own address.")
	case repair.NoSafeRepair:
		return "No safe repair exists: " + end.Cause.Error() + ".",
			advice.Say("Check any --min-version or --records, or send the output of ").Command("bosh-dns-repair snapshot").Say(" to support.")
	case repair.NamesWouldBeLost:
		return wordLoss(end.Loss), lossAdvice(end.Loss)
	case repair.ForeignPlan:
		return fmt.Sprintf("The plan is for another director: its UUID is %s, and this one's is %s.", end.Name,
				d.Director.UUID),
			advice.Say("Apply it to the director that it was made for, or make a new one here.")
	case repair.PlanNotAllowed:
		return "The plan is stale or was edited: " + end.Cause.Error() + ".", planAgain
	case repair.RolledBack:
		return "COMMIT failed, and a second look shows that the transaction was rolled back.",
			advice.Say("Check the database and the connection to it, then run the command again.")
	case repair.WatchFailed:
		return "Recovery could not be watched. " + end.Cause.Error(), fault.Of(end.Cause).Advice()
	case repair.NoNewBlob:
		return "The publish left no new blob: " + cmp.Or(end.Detail, "the script gave no reason") + ".",
			advice.Say("Fix the blobstore (is its disk full?), then run ").Command("bosh-dns-repair repair").Say(" again.")
	case repair.ScriptDidNotRun:
		return "The publish script did not get as far as the database: " + cmp.Or(end.Detail,
				"it gave no reason") + ".",
			advice.Say("It needs root. To see why it fails, run ").Command(director.PublishCommand(d.Director.Version)).
				Say(" on the director VM.").Then(d.orDeploy())
	case repair.JobsWereStopped:
		return "The director has been stopped since the preview, so nothing is started or published.",
			advice.Say("Run the command again once its jobs are running.")
	case repair.RestartFailed:
		return "The restart failed: " + end.Cause.Error() + ".",
			advice.Say("On the director VM, run ").Command("sudo /var/vcap/bosh/bin/monit summary").Say(".")
	default:
		cause := fault.Of(end.Cause)
		return cause.Message, cause.Advice()
	}
}

func whyStale(end repair.Ending) string {
	switch end.Reason {
	case repair.RowsChanged:
		return words.Numbered("row", end.Rows) + " changed after it was made"
	case repair.RecordInUse:
		return words.Numbered("record", end.Rows) + " is no longer stale"
	case repair.InvariantBroken:
		return end.Cause.Error()
	case repair.CounterBehind:
		return "the version counter has fallen behind since it was made"
	default:
		return ""
	}
}

func whyNoUndo(end repair.Ending) string {
	switch end.Reason {
	case repair.RowsMovedOn:
		return words.Numbered("row", end.Rows) + " changed after that repair"
	case repair.OlderThanRow:
		return "the database is older than " + words.Numbered("row", end.Rows) + ", so it has been restored since"
	case repair.OlderThanRecord:
		return "the database is older than " + words.Numbered("record", end.Rows) + ", so it has been restored since"
	case repair.InstanceGone:
		return "the instance of " + words.Numbered("record", end.Rows) + " is gone"
	case repair.InstanceHasVM:
		return end.Name + " has a VM"
	case repair.InstanceNamed:
		return end.Name + " has a record again"
	default:
		return ""
	}
}

func whyNoSuchRepair(end repair.Ending, setting Setting) string {
	switch end.Reason {
	case repair.ForeignRepair:
		return "Repair " + end.Name + " was made on another director."
	case repair.NoSuchRepair:
		return fmt.Sprintf("The journal in %s has no repair with that id.", setting.Journal)
	case repair.NoRepairToUndo:
		return fmt.Sprintf("The journal in %s has no repair of this director to undo.", setting.Journal)
	case repair.IsAnUndo:
		return "Entry " + end.Name + " is itself an undo. To make that repair again, run `bosh-dns-repair repair`."
	case repair.ChangedNoRow:
		return "Repair " + end.Name + " changed no row, so there is nothing to undo."
	case repair.LastChangedNoRow:
		return "The last repair, " + end.Name + ", has nothing to undo: it left no row changed, and its steps " +
			"cannot be taken back. An older repair is undone only by its id."
	default:
		return ""
	}
}

func whyBusy(end repair.Ending, setting Setting) (message string, hint advice.Advice) {
	switch end.Reason {
	case repair.RowsKeepChanging:
		return "The rows keep changing under the plan.", advice.Say("Run the command again in a moment.")
	case repair.TaskMayPublish:
		return "The plan's publish has not been made, and a running task may be about to make it.", whenIdle
	case repair.TaskIsLive:
		return "Records are changed only while no task is live, and " + words.Numbered("task", end.Tasks) + " is.",
			whenIdle
	case repair.RowMayBeInUse:
		publisher := "trigger-one-time-sync-dns"
		if len(end.Tasks) > 0 {
			publisher = words.Numbered("task", end.Tasks)
		}
		hint = advice.Say("Run the command again when that has ended.")
		if setting.Prune {
			hint = hint.Say(" Without --prune, a repair need not wait.")
		}
		return fmt.Sprintf("Deleting %s could break a publish by %s, still running.", words.Numbered("row", end.Rows),
			publisher), hint
	default:
		return "", noAdvice
	}
}
