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
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const unchanged = " Nothing was changed."

var (
	runAgain       = advice.Say("Run the command again in a moment.")
	planAgain      = advice.Say("To make a new plan, run ").Command("bosh-dns-repair repair").Say(".")
	whenIdle       = advice.Say("Run the command again when ").Command("bosh tasks --all").Say(" lists none.")
	seeHistory     = advice.Say("Run ").Command("bosh-dns-repair history").Say(" to list the repairs.")
	seeHowItStands = advice.Say("Run ").Command("bosh-dns-repair check").Say(" to see the current state.")
)

// closingLines are the last lines of a repair or an undo.
type closingLines struct {
	summary string
	next    advice.Advice
	// isError is not set for a run that went as far as it could, whatever its exit code.
	isError bool
}

func asResult(summary string, next advice.Advice) closingLines {
	return closingLines{summary, next, false}
}
func asError(summary string, next advice.Advice) closingLines {
	return closingLines{summary, next, true}
}

func asStale(why string) closingLines { return asError("The plan is stale: "+why+".", planAgain) }

func asNoUndo(why string) closingLines {
	return asError("The repair cannot be undone: "+why+".", seeHowItStands)
}

// wordEnding is one switch with no default, so that a Reason with no words fails the lint.
func (d *Document) wordEnding(outcome repair.Outcome, setting Setting) closingLines {
	end := outcome.Ending
	switch end.Reason {
	case repair.Recovered:
		return withWarning(wordRecovery(outcome, "Repaired, and sync-dns delivers."), end.Finding)
	case repair.StillHealthy:
		return withWarning(wordRecovery(outcome, "The plan is applied, and sync-dns delivers."), end.Finding)
	case repair.NotVerified:
		prove := advice.Run(withScope("bosh-dns-repair verify --probe", outcome.Unasked))
		if outcome.WithoutDatabase {
			prove = seeHowItStands
		}
		return d.orStepLeft(outcome, "The plan is applied. Recovery was not verified.", prove)
	case repair.NothingToDo:
		if setting.Out != "" {
			return wordIdle("There is nothing to repair, so the plan in "+setting.Out+" is empty.", outcome)
		}
		return wordIdle("There is nothing to repair.", outcome)
	case repair.AlreadyApplied:
		return wordIdle("The plan is already applied.", outcome)
	case repair.Undone:
		return asResult("Repair "+end.Name+" is undone.", d.orStepLeft(outcome, "", advice.Run("bosh-dns-repair check")).next)
	case repair.AlreadyUndone:
		return asResult("Repair "+end.Name+" is already undone."+unchanged, noAdvice)

	case repair.DryRun:
		return asResult("This was a dry run."+unchanged,
			d.lossAdvice(end.Loss).Or(advice.Say("Run the same command without --dry-run.")))
	case repair.PlanSaved:
		return asResult("The plan is saved in "+end.Name+"."+unchanged,
			d.lossAdvice(end.Loss).Or(applyAdvice(end.Name, *d.Plan, nil)))
	case repair.CriticalRemains:
		return asResult("This command has nothing to change, but a critical finding is not fixed.", firstStep(outcome.Audit.Findings))

	case repair.FindingRemains, repair.VMsNotSeen:
		finding := quickest(outcome.Audit.Findings, *end.Finding)
		return asResult("Not fixed ("+finding.Check+"): "+finding.Summary+unchanged, check.Next(finding))
	case repair.VMNotFixed, repair.FixRefused:
		return wordVMNotFixed(outcome)
	case repair.VMStepsPending, repair.VMStepsLeft:
		flags := shellquote.Join(append(outcome.Unasked.Flags(), "--fix-vms")...)
		return asResult("The plan's steps on VMs were not run."+unchanged, advice.Say("Run the command again with "+flags+"."))
	case repair.DirectorStopped:
		return asResult("The director is stopped: monit shows none of its jobs running."+unchanged,
			advice.Say("If that is not on purpose, as for a backup, run ").
				Command("sudo /var/vcap/bosh/bin/monit start all").Say(" on the director VM."))
	case repair.LeftToOperator:
		return asResult("The "+string(end.Step.Kind)+" step is left to you."+unchanged, d.stepAdvice(end.Step, outcome.Unasked))
	case repair.NotShown:
		return d.orStepLeft(outcome, "The plan is applied, but recovery was not seen.", d.Verification.Next)
	case repair.AskedTooLittle:
		return asResult("sync-dns delivers, but recovery was not seen. "+wordUnasked(outcome.Unasked),
			askAgain(outcome.Unasked, outcome.Asked))
	case repair.PublishWithheld:
		return asResult(wordWithheld(end.Loss), d.lossAdvice(end.Loss))
	case repair.WatchFailed:
		return asError("Recovery could not be verified. "+end.Cause.Error(), fault.Of(end.Cause).Advice())
	case repair.NoNewBlob:
		return asError("The publish left no new blob: "+cmp.Or(end.Detail, "the script gave no reason")+".",
			advice.Say("Fix the blobstore (is its disk full?), then run ").Command("bosh-dns-repair repair").Say(" again."))
	case repair.ScriptDidNotRun:
		return asError("The publish script did not get as far as the database: "+cmp.Or(end.Detail, "it gave no reason")+".",
			advice.Say("It needs root. To see why it fails, run ").Command(director.PublishCommand(d.Director.Version)).
				Say(" on the director VM.").Then(d.orDeploy()))
	case repair.RestartFailed:
		return asError("The restart failed: "+end.Cause.Error()+".",
			advice.Say("On the director VM, run ").Command("sudo /var/vcap/bosh/bin/monit summary").Say("."))
	case repair.JobsWereStopped:
		return asError("The director has been stopped since the preview, so nothing is started or published.",
			advice.Say("Run the command again once its jobs are running."))

	case repair.ForeignAPI:
		return asError(end.Detail, sameDirector)
	case repair.Standby:
		return asError("This database is a standby, or is read-only, so it is not the one that the director uses.", usePrimary)
	case repair.NoSafeRepair:
		return asError("No safe repair exists: "+end.Cause.Error()+".",
			advice.Say("Check any --min-version or --records, or send the output of ").
				Command("bosh-dns-repair snapshot").Say(" to support."))
	case repair.NamesWouldBeLost:
		return asError(wordLoss(end.Loss), d.lossAdvice(end.Loss))
	case repair.ForeignPlan:
		return asError(fmt.Sprintf("The plan is for another director: its UUID is %s, and this "+
			"one's is %s.", end.Name, d.Director.UUID),
			advice.Say("Apply it to the director that it was made for, or make a new one here."))
	case repair.PlanNotAllowed:
		return asError("The plan is stale or was edited: "+end.Cause.Error()+".", planAgain)
	case repair.CounterBehind:
		return asStale("the version counter has fallen behind since it was made")
	case repair.RowsChanged:
		return asStale(words.Numbered("row", end.Rows) + " changed after it was made")
	case repair.RecordInUse:
		return asStale(words.Numbered("record", end.Rows) + " is no longer stale")
	case repair.InvariantBroken:
		return asStale(end.Cause.Error())

	case repair.NoSuchRepair:
		return asError(fmt.Sprintf("The journal in %s has no repair with that id.", setting.Journal), seeHistory)
	case repair.NoRepairToUndo:
		return asError(fmt.Sprintf("The journal in %s has no repair of this director to undo.", setting.Journal), seeHistory)
	case repair.ForeignRepair:
		return asError("Repair "+end.Name+" was made on another director.", seeHistory)
	case repair.IsAnUndo:
		return asError("Entry "+end.Name+" is itself an undo.",
			advice.Say("To make that repair again, run ").Command("bosh-dns-repair repair").Say(".").Then(seeHistory))
	case repair.ChangedNoRow:
		return asError("Repair "+end.Name+" changed no row, so there is nothing to undo.", seeHistory)
	case repair.LastChangedNoRow:
		return asError("The last repair, "+end.Name+", has nothing to undo: it left no row changed, and its steps "+
			"cannot be taken back. An older repair is undone only by its id.", seeHistory)
	case repair.RowsMovedOn:
		return asNoUndo(words.Numbered("row", end.Rows) + " changed after that repair")
	case repair.OlderThanRow:
		return asNoUndo("the database is older than " + words.Numbered("row", end.Rows) + ", so it has been restored since")
	case repair.OlderThanRecord:
		return asNoUndo("the database is older than " + words.Numbered("record", end.Rows) + ", so it has been restored since")
	case repair.InstanceGone:
		return asNoUndo("the instance of " + words.Numbered("record", end.Rows) + " is gone")
	case repair.InstanceHasVM:
		return asNoUndo(end.Name + " has a VM")
	case repair.InstanceNamed:
		return asNoUndo(end.Name + " has a record again")

	case repair.RowsKeepChanging:
		return asError("The rows changed again after each preview.", runAgain)
	case repair.TaskMayPublish:
		return asError("The plan's publish has not been made, and a running task may be about to make it.", whenIdle)
	case repair.RowMayBeInUse:
		return wordRowInUse(end, setting)
	case repair.TaskIsLive:
		return asError("Records are changed only while no task is running, and "+words.Numbered("task", end.Tasks)+" is.", whenIdle)
	case repair.OtherServer:
		return asError("The database's address has led to another server since the preview.",
			advice.Say("After a failover or a restart, run the command again. Behind a proxy that splits reads from "+
				"writes, give --db-url the primary's own address."))

	case repair.RolledBack:
		return asError("COMMIT failed, and a second reading shows that the transaction was rolled back.",
			advice.Say("Check the database and the connection to it, then run the command again."))
	case repair.Failure:
		cause := fault.Of(end.Cause)
		return asError(cause.Message, cause.Advice())
	}
	return asError("The run ended: "+string(end.Reason)+".", seeHowItStands)
}

// wordFailure words what stopped one part of a run.
func (d *Document) wordFailure(end repair.Ending) string {
	return d.wordEnding(repair.Outcome{Ending: end}, Setting{}).summary
}

// withWarning names the warning that is left, if there is one.
func withWarning(summary string, warning *dnsblob.Finding) closingLines {
	if warning == nil {
		return asResult(summary, noAdvice)
	}
	return asResult(summary+" A "+wordFindingKind(warning)+" remains: "+warning.Check+".", check.Next(*warning))
}

func wordFindingKind(finding *dnsblob.Finding) string {
	if finding.Severity == dnsblob.Critical {
		return "critical finding"
	}
	return "warning"
}

// applyAdvice takes the scope that the plan was saved with, unless this run's own flags say it.
func applyAdvice(path string, plan dnsblob.Plan, scope *journal.Scope) advice.Advice {
	command := withScope("bosh-dns-repair repair --plan "+shellquote.Join(path), scope)
	if len(plan.OnVMs) > 0 {
		command += " --fix-vms"
	}
	if plan.RisksNames() {
		return advice.Say("If those names may be removed, run ").Command(command + " --accept-record-loss").Say(".")
	}
	return advice.Run(command)
}

func (d *Document) orStepLeft(outcome repair.Outcome, summary string, next advice.Advice) closingLines {
	left := outcome.Ending.Step
	if left.By != dnsblob.ByOperator {
		return asResult(summary, next)
	}
	return asResult("The "+string(left.Kind)+" step is left to you, so recovery has not been seen yet.",
		d.stepAdvice(left, outcome.Unasked))
}

func wordIdle(lead string, outcome repair.Outcome) closingLines {
	lines := withWarning(lead+unchanged, outcome.Ending.Finding)
	last := outcome.Ending.Entry
	if last == nil {
		return lines
	}
	prove := probeAdvice
	if !outcome.Asked.Covers(last.VMs) {
		prove = askAgain(last.VMs, outcome.Asked)
	}
	if last.Verdict == journal.StepLeft {
		return asResult(lines.summary+" The last repair left a step to you, and this run did not verify.", prove)
	}
	return asResult(lines.summary+" The last repair's verdict was "+string(last.Verdict)+", and this run did not verify.", prove)
}

func wordRowInUse(end repair.Ending, setting Setting) closingLines {
	publisher := "trigger-one-time-sync-dns"
	if len(end.Tasks) > 0 {
		publisher = words.Numbered("task", end.Tasks)
	}
	next := advice.Say("Run the command again when that has ended.")
	if setting.Prune {
		next = next.Say(" Without --prune, a repair need not wait.")
	}
	return asError(fmt.Sprintf("Deleting %s could break a publish by %s, still running.", words.Numbered("row", end.Rows),
		publisher), next)
}
