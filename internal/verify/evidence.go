package verify

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const restartAdvice = "On the director VM, run `bosh-dns-repair repair --restart`."

func (w *watch) evidence() []Evidence {
	if w.fleet == nil {
		return []Evidence{w.tablesEvidence(), w.api, {RuleTick, Unseen, "sync-dns was not watched.", "Run `bosh-dns-repair verify --probe`."}}
	}
	return []Evidence{w.tablesEvidence(), w.api, w.agentsEvidence(), w.probeEvidence(), w.tickEvidence(), w.processEvidence(), w.blobEvidence()}
}

func (w *watch) agentsEvidence() Evidence {
	lagging := len(w.fleet.stragglers)
	seen := Evidence{Rule: RuleAgents, Status: Held, Detail: fmt.Sprintf("%d of %s acknowledged version %d.",
		w.fleet.present-lagging, words.Count(w.fleet.present, "VM"), w.fleet.version)}
	switch {
	case lagging > w.AllowLagging && w.pulse.tick == "":
		seen.Status, seen.next = Broken, restartAdvice
	case lagging > w.AllowLagging:
		seen.Status, seen.next = Broken, "Mend the lagging VMs, with `bosh cloud-check` if their agents do not answer, then verify again."
	case lagging > 0:
		seen.Detail += " --allow-lagging lets the rest pass."
	}
	return seen
}

func (w *watch) probeEvidence() Evidence {
	switch p := w.probe; {
	case p == nil:
		return Evidence{Rule: RuleProbe, Status: NotUsed, Detail: "No probe was made."}
	case p.returned && !p.resent:
		return Evidence{Rule: RuleProbe, Status: Held, Detail: "An acknowledgement that was lowered by one came back, with a newer publish."}
	case p.returned:
		return Evidence{Rule: RuleProbe, Status: Held, Detail: "An acknowledgement that was lowered by one came back."}
	case len(p.lowered) == 0 && !p.made:
		return Evidence{RuleProbe, Unseen, "The watch ended before the probe could be made.", "Verify again with a longer --timeout."}
	case len(p.lowered) == 0:
		return Evidence{Rule: RuleProbe, Status: NotUsed, Detail: "No agent stood at the latest version, so none was lowered."}
	case w.pulse.tick != "":
		return Evidence{RuleProbe, Broken, "sync-dns ticks, but no agent that was lowered by one came back.", "Check with `bosh vms` that agents answer."}
	}
	return Evidence{RuleProbe, Broken, "No acknowledgement that was lowered by one came back.", restartAdvice}
}

func (w *watch) tickEvidence() Evidence {
	next := restartAdvice
	if w.Timeout < 25*time.Second {
		next = "Ticks come 10 to 20 s apart, so try a longer --timeout. " + next
	}
	switch {
	case w.pulse.tick != "":
		return Evidence{Rule: RuleTick, Status: Held, Detail: w.pulse.tick}
	case w.hopeless():
		return Evidence{RuleTick, Unseen, "The watch ended before a tick was seen.", next}
	case w.probe != nil && w.probe.planted && !w.seen.CanaryBlind:
		return Evidence{RuleTick, Broken, "The canary is still there, so sync-dns finished no tick.", next}
	case w.probe != nil && w.seen.CanaryBlind:
		return Evidence{RuleTick, Unseen, "No tick was seen. A VM with no agent id keeps sync-dns from removing the canary.",
			"Verify again on the director VM, or when no task is running."}
	case w.probe != nil || w.pulse.log.ShowsTicks():
		return Evidence{RuleTick, Unseen, "No finished tick was seen.", next}
	}
	return Evidence{RuleTick, Unseen, "Nothing here shows a tick: no log does, and no VM caught up while the director was idle.",
		"Run `bosh-dns-repair verify --probe`."}
}

func (w *watch) processEvidence() Evidence {
	const readLogs = "Read the sync_dns logs in /var/vcap/sys/log/director."
	p := w.pulse
	switch {
	case p.log == nil && p.pid == 0 && p.restarts == 0:
		return Evidence{Rule: RuleProcess, Status: NotUsed, Detail: "The log and the pid of sync-dns cannot be read from here."}
	case p.tick == "" && p.crashes > 0:
		return Evidence{RuleProcess, Broken, "sync-dns crashed " + words.Count(p.crashes, "time") + " during the watch.", readLogs}
	case p.tick == "" && p.restarts > 1:
		return Evidence{RuleProcess, Broken, "sync-dns got a new pid " + words.Count(p.restarts, "time") + " during the watch.", readLogs}
	case p.tick == "":
		return Evidence{RuleProcess, Unseen, "With no tick, a running process proves nothing.", restartAdvice}
	case p.log == nil:
		return Evidence{Rule: RuleProcess, Status: Held, Detail: "No new pid since that tick. The log could not be read."}
	case p.pid == 0:
		return Evidence{Rule: RuleProcess, Status: Held, Detail: "No crash in the log since that tick. The pid could not be read."}
	}
	return Evidence{Rule: RuleProcess, Status: Held, Detail: "No crash in the log and no new pid since that tick."}
}

// blobEvidence adds no demand: a bad blob is a critical finding. It says how far the proof reaches.
func (w *watch) blobEvidence() Evidence {
	snapshot := w.tables.snapshot
	switch content := snapshot.Content; {
	case content.Zone != nil && content.Zone.Version == snapshot.NewestVersion():
		return Evidence{Rule: RuleBlob, Status: Held, Detail: content.Detail}
	case content.State != dnsblob.ContentUnread:
		return Evidence{Rule: RuleBlob, Status: NotUsed, Detail: "The blob is not usable. " + content.Detail}
	case w.fleet.downloaded:
		return Evidence{Rule: RuleBlob, Status: Held, Detail: "It could not be read from here, but a VM that lacked it has taken it."}
	}
	return Evidence{Rule: RuleBlob, Status: NotUsed, Detail: "It could not be read, and no VM was seen to download it, so it may be missing."}
}

func (w *watch) waitingFor() string {
	left := time.Until(w.deadline).Round(time.Second)
	if w.fleet == nil {
		return fmt.Sprintf("Waiting for a publish to finish (%s left)", left)
	}
	tick := "waiting for a tick"
	if w.pulse.tick != "" {
		tick = "sync-dns has ticked"
	}
	return fmt.Sprintf("Verifying: %d of %d VMs hold version %d; %s (%s left)",
		w.fleet.present-len(w.fleet.stragglers), w.fleet.present, w.fleet.version, tick, left)
}
