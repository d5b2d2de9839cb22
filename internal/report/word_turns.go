package report

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

func describeCure(step cure.Step) string {
	where := words.Count(len(step.Instances), "VM") + words.Pick(len(step.Instances), ".", ", one at a time.")
	switch step.Kind {
	case cure.RestartBoshDNS:
		return "Restart bosh-dns on " + where
	case cure.RenewResolver:
		return "Point the system's resolver at bosh-dns again on " + where
	}
	return "An unknown step, " + string(step.Kind) + ", on " + where
}

// costOf gives the gap that docs/performance.md has measured.
func costOf(action cure.Action) string {
	switch action {
	case cure.RestartServer:
		return "Lookups on the VM fail for 1 s or less, or for up to 20 s under bpm. Its cache is lost, and other VMs may " +
			"leave it out of their answers for up to a minute."
	case cure.RestartResolvconf, cure.RunPreStart:
	}
	return "bosh-dns keeps running. Other VMs may leave this one out of their answers for up to a minute."
}

// wordRolloutTime is empty for one VM.
func wordRolloutTime(steps []cure.Step) string {
	const quickTurn, peerWait = 15 * time.Second, time.Minute
	var least, most time.Duration
	turns := 0
	groups := map[[2]string]bool{}
	for _, step := range steps {
		for _, instance := range step.Instances {
			turns++
			least += quickTurn
			most += quickTurn
			deployment, group, _ := vmfacts.Split(instance)
			if groups[[2]string{deployment, group}] {
				most += peerWait
			}
			groups[[2]string{deployment, group}] = true
		}
	}
	minutes := func(length time.Duration) int { return int((length + time.Minute - 1) / time.Minute) }
	switch {
	case turns < 2:
		return ""
	case least == most:
		return "Expect about " + words.Count(minutes(most), "minute") + ". The first failure stops the rest."
	}
	return fmt.Sprintf("Expect %d to %d minutes, since each VM must be healthy again before the next of its group. "+
		"The first failure stops the rest.", minutes(least), minutes(most))
}

// wordTurn is a sentence about one VM.
func wordTurn(turn journal.Turn) string {
	vm, step := turn.Instance, string(turn.Kind)
	leftAlone := vm + " was not changed: "
	because := ""
	if turn.Detail != "" {
		because = " " + sentence(turn.Detail)
	}
	switch turn.Result {
	case journal.Healed:
		return leftAlone + "the fault had gone."
	case journal.Unsafe:
		return leftAlone + step + " is not safe there."
	case journal.OtherFault:
		return leftAlone + "its state has changed since the preview." + because
	case journal.CameBack:
		return leftAlone + "it had " + step + " within the hour, and is at fault again. The cause is elsewhere."
	case journal.MayHaveRun:
		return leftAlone + "an earlier run began " + step + " there, and did not see the result. It is never done twice."
	case journal.SiblingDown:
		return leftAlone + "another run has acted on " + turn.Detail + " of the same group, which has not been seen healthy since."
	case journal.TasksUnknown:
		return leftAlone + "the director's running tasks could not be read, so a deploy may be running."
	case journal.NotSeen:
		return leftAlone + "it could not be checked again." + because
	case journal.Ordered:
		return step + " was started on " + vm + ", and the result was not seen. DNS may be down there." + because
	case journal.Cured:
		return step + " on " + vm + ": " + wordCure(turn)
	case journal.CommandFailed:
		return step + " failed on " + vm + "." + because
	case journal.NoNewProcess:
		return "monit accepted the command on " + vm + ", but shows no new process. DNS may be down there."
	case journal.StillFailing:
		return step + " did not fix " + vm + "." + because
	case journal.NotHealthy:
		return vm + " answers again, but was not seen to become healthy, so the next VM of its group must wait." + because
	}
	return vm + ": " + string(turn.Result) + "."
}

func wordCure(turn journal.Turn) string {
	result := "lookups work."
	if turn.Detail != "" {
		result = "that fault is gone, but another remains. " + turn.Detail
	}
	if turn.Action.Process() == "" || turn.After == nil {
		return result
	}
	return fmt.Sprintf("%s has the new pid %d, and %s", turn.Action.Process(), turn.After.PID, result)
}

func wordTurnAction(turn repair.Turn) Action {
	worded := Action{Kind: string(turn.Kind), Instance: turn.Instance, Status: Done, Detail: wordTurn(turn.Turn)}
	switch {
	case turn.Result == journal.Cured:
	case turn.WasOrdered():
		worded.Status = Failed
	case turn.Result == journal.Healed:
		worded.Status = NotNeeded
	default:
		worded.Status = Refused
	}
	return worded
}

// wordVMNotFixed names the VM that ended the run, and counts those whose turn never came.
func wordVMNotFixed(outcome repair.Outcome) closingLines {
	turn := outcome.Ending.Turn
	summary := wordTurn(turn.Turn)
	waiting := -len(outcome.Turns())
	for _, step := range outcome.Plan.OnVMs {
		waiting += len(step.Instances)
	}
	if waiting > 0 {
		summary += " The remaining " + words.Count(waiting, "VM") + words.Pick(waiting, " was", " were") + " not touched."
	}
	onItsVM := func(command string) string {
		if outcome.OnThisVM {
			return command
		}
		deployment, group, id := vmfacts.Split(turn.Instance)
		return advice.Bosh(deployment, "ssh", group+"/"+id, "-c", command)
	}
	next := advice.Say("To see why, run ").Command(onItsVM(`sudo sh -c "tail -n 50 /var/vcap/sys/log/bosh-dns/*"`)).Say(".")
	switch turn.Result {
	case journal.Unsafe:
		next = turn.Instead
	case journal.MayHaveRun:
		next = advice.Say("If no other repair is running, run ").Command(onItsVM("sudo " + string(turn.Action))).Say(".")
	case journal.SiblingDown:
		next = advice.Say("First fix that VM. Then run the command again, and do not leave that VM out.")
	case journal.OtherFault, journal.TasksUnknown, journal.NotSeen, journal.Ordered, journal.NotHealthy:
		next = seeHowItStands
	case journal.Healed, journal.Cured, journal.CameBack, journal.CommandFailed, journal.NoNewProcess, journal.StillFailing:
	}
	return asResult(summary, next)
}

// wordRecovery says what was seen to work.
func wordRecovery(outcome repair.Outcome, ofDirector string) string {
	cured := map[string]bool{}
	for _, turn := range outcome.Turns() {
		if turn.Result == journal.Cured {
			cured[turn.Instance] = true
		}
	}
	switch {
	case len(cured) > 0 && outcome.WithoutDatabase:
		return "Repaired: lookups work again on " + words.Count(len(cured), "VM") + "."
	case len(cured) > 0:
		return "Repaired: lookups work again on " + words.Count(len(cured), "VM") + ", and sync-dns delivers."
	case outcome.WithoutDatabase:
		return "Lookups work, and no VM needed a fix."
	}
	return ofDirector
}
