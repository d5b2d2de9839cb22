package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// unworded stands for a reason that has no words yet, so that it cannot borrow those of a healthy one.
const unworded = "No description."

var (
	noAdvice     = advice.Advice{}
	probeAdvice  = advice.Run("bosh-dns-repair verify --probe")
	sameDirector = advice.Say("Point --environment and the database at the same director.")
	enableDNS    = advice.Say("Set director.local_dns.enabled and redeploy the director.")
	usePrimary   = advice.Say("Point --db-url at the server that the director writes to, or use --ssh.")
)

func restartAdvice(facts verify.Facts) advice.Advice {
	if facts.SeesProcess {
		return advice.Run("bosh-dns-repair repair --restart")
	}
	return advice.Run("bosh-dns-repair repair --restart --ssh USER@DIRECTOR")
}

func hearAgain(facts verify.Facts) advice.Advice {
	return advice.Say("Check that ").Command("bosh vms").Say(" shows the VMs running.").Then(restartAdvice(facts))
}

// wordEvidence returns what was seen, and what to do if that stands against a recovery.
func wordEvidence(evidence verify.Evidence, facts verify.Facts) (detail string, next advice.Advice) {
	switch evidence.Rule {
	case verify.RuleTables:
		return wordTables(evidence.Reason.(verify.TablesReason), facts)
	case verify.RuleAPI:
		return wordAPI(evidence.Reason.(verify.APIReason), facts.API)
	case verify.RuleAgents:
		return wordAgents(evidence.Reason.(verify.AgentsReason), facts)
	case verify.RuleProbe:
		return wordProbe(evidence.Reason.(verify.ProbeReason), facts)
	case verify.RulePass:
		return wordPass(evidence.Reason.(verify.PassReason), facts)
	case verify.RuleProcess:
		return wordProcess(evidence.Reason.(verify.ProcessReason), facts)
	case verify.RuleVMs:
		return wordVMs(evidence.Reason.(verify.VMsReason), facts)
	case verify.RuleBlob:
		return wordBlob(evidence.Reason.(verify.BlobReason), facts.Content), noAdvice
	}
	return unworded, noAdvice
}

func wordTables(reason verify.TablesReason, facts verify.Facts) (detail string, next advice.Advice) {
	afterTheTask := advice.Say("Run ").Command("bosh-dns-repair repair").Say(" again when the task has ended.")
	switch reason {
	case verify.StepIsLeft:
		return fmt.Sprintf("The %s step has not been run yet.", facts.StepLeft),
			advice.Say("Finish that step, then run ").Command("bosh-dns-repair repair").Say(" again to verify the recovery.")
	case verify.OnStandby:
		return "A standby answered, and a standby cannot show what the director does.", usePrimary
	case verify.LocalDNSOff:
		return "Local DNS is off, so no sync-dns runs.", enableDNS
	case verify.FindingRemains:
		return facts.Finding.Check + ": " + facts.Finding.Summary, check.Next(*facts.Finding)
	case verify.NothingPublished:
		return "Nothing has been published, so sync-dns has nothing to deliver.", advice.Say("Verify again after the first deploy.")
	case verify.BlobBeingCleaned:
		return "The latest blob is missing, and a running cleanup may be deleting it.", afterTheTask
	case verify.PublishAwaited:
		return "The current records are not published yet, and a task is still running.", afterTheTask
	case verify.TablesSound:
		return fmt.Sprintf("The newest records (version %d) are published, and nothing is waiting.",
			facts.NewestVersion), noAdvice
	}
	return unworded, noAdvice
}

func wordAPI(reason verify.APIReason, api verify.APIAnswer) (detail string, next advice.Advice) {
	switch reason {
	case verify.NoAPI:
		return "No API was named or found.", noAdvice
	case verify.NamedAPIDown, verify.FoundAPIDown:
		return api.Trouble, advice.Say("Check the address and --ca-cert, then run ").Command("bosh-dns-repair verify --probe").Say(".")
	case verify.APIForeign:
		return api.Trouble, sameDirector
	case verify.APISaysOff:
		return "The API says that local DNS is off.", enableDNS
	case verify.APIListsOthers:
		return fmt.Sprintf("The API lists %s that the database lacks (%s), so the database may be a copy.",
			words.Count(len(api.Unknown), "VM"), words.List(api.Unknown)), sameDirector
	case verify.APIAgrees:
		return wordAgreeingAPI(api), noAdvice
	}
	return unworded, noAdvice
}

func wordAgreeingAPI(api verify.APIAnswer) string {
	detail := "It answers with the database's UUID, and has local DNS on."
	if api.Contact.LocalDNS == nil {
		detail = "It answers with the database's UUID. This release does not say whether local DNS is on."
	}
	switch {
	case api.Listed != nil:
		return detail + fmt.Sprintf(" It lists %s, and the database has each one.", words.Count(*api.Listed, "VM"))
	case api.ListFailure != nil:
		return detail + " Its VMs could not be listed: " + api.ListFailure.Error() + "."
	}
	return strings.TrimSpace(detail + " " + api.Trouble)
}

func wordAgents(reason verify.AgentsReason, facts verify.Facts) (detail string, next advice.Advice) {
	detail = fmt.Sprintf("%d of %s acknowledged version %d.", facts.VMs-facts.Lagging, words.Count(facts.VMs, "VM"),
		facts.Version)
	switch reason {
	case verify.LagAllowed:
		return detail + " --allow-lagging accepts the rest.", noAdvice
	case verify.LagWithoutPass:
		return detail, restartAdvice(facts)
	case verify.LagUnheard:
		return detail + " sync-dns is running, but no agent answers it.", hearAgain(facts)
	case verify.LagDespitePass:
		return detail, advice.Say("Fix the lagging VMs, with ").Command("bosh cloud-check").Say(" if their agents do not answer, then verify again.")
	case verify.AllAcknowledged:
		return detail, noAdvice
	}
	return unworded, noAdvice
}

func wordProbe(reason verify.ProbeReason, facts verify.Facts) (detail string, next advice.Advice) {
	switch reason {
	case verify.ProbeResent:
		return "The probe marked a VM as out of date, and sync-dns updated it.", noAdvice
	case verify.ProbeOvertaken:
		return "The probe marked a VM as out of date, and a newer publish updated it.", noAdvice
	case verify.ProbeNotMade:
		return "The time ran out before the probe could start.", advice.Say("Verify again with a longer --timeout.")
	case verify.NoneToLower:
		return "No VM had the newest version, so none was marked out of date.", noAdvice
	case verify.NoneSafeToLower:
		return "The probe marked no VM as out of date, since that could remove a name. The latest blob lacks a running " +
				"VM, and no VM's records.json was seen to be the latest.",
			advice.Say("Verify again with --vms, so that it includes a VM which can be reached and is up to date.")
	case verify.ProbeIgnored:
		return "sync-dns is running, but no agent answers it: none of the VMs that the probe marked as out of date was updated.",
			hearAgain(facts)
	case verify.ProbeUnanswered:
		return "The probe marked VMs as out of date, and sync-dns updated none of them.", restartAdvice(facts)
	case verify.NoProbe:
		return "No probe was run.", noAdvice
	}
	return unworded, noAdvice
}

func wordPass(reason verify.PassReason, facts verify.Facts) (detail string, next advice.Advice) {
	next = restartAdvice(facts)
	if facts.Timeout < 25*time.Second {
		next = advice.Say("sync-dns runs every 10 to 20 s, so try a longer --timeout.").Then(next)
	}
	switch reason {
	case verify.PassRemovedMarker:
		return "sync-dns completed a full sync cycle.", noAdvice
	case verify.PassInLog:
		return "The log shows that sync-dns completed a full sync cycle.", noAdvice
	case verify.PassByCatchUp:
		return "A VM caught up while no task or publish ran, which only sync-dns does.", noAdvice
	case verify.PassWithoutNATS:
		return "sync-dns completed a sync cycle, but has delivered nothing since it logged an error from NATS.",
			advice.Say("Make sure that NATS is running.").Then(restartAdvice(facts))
	case verify.NotWatched:
		return "sync-dns was not checked.", probeAdvice
	case verify.EndedEarly:
		return "The time ran out before sync-dns completed a sync cycle.", next
	case verify.MarkerRemains:
		return "sync-dns completed no sync cycle: it would have removed the probe's test row.", next
	case verify.MarkerCannotGo:
		return "No sync cycle was seen. A VM with no agent id keeps sync-dns from removing the probe's test row.",
			advice.Say("Verify again on the director VM, or when no task is running.")
	case verify.MarkerUnread:
		return "The probe's test row was written, but could not be read back, so reads may come from a copy that lags.",
			usePrimary
	case verify.NoPassSeen:
		return "sync-dns was not seen to complete a sync cycle.", next
	case verify.PassOutOfSight:
		return "Nothing here shows that sync-dns runs: no log does, and no VM caught up while the director was idle.",
			probeAdvice
	}
	return unworded, noAdvice
}

func wordProcess(reason verify.ProcessReason, facts verify.Facts) (detail string, next advice.Advice) {
	readLogs := advice.Say("Read the sync_dns logs in /var/vcap/sys/log/director.")
	switch reason {
	case verify.ProcessOutOfSight:
		return "The log and the pid of sync-dns cannot be read from here.", noAdvice
	case verify.Crashed:
		return "sync-dns crashed " + words.Count(facts.Crashes, "time") + " during the verification.", readLogs
	case verify.PIDChanged:
		return "sync-dns got a new pid " + words.Count(facts.NewPIDs, "time") + " during the verification.", readLogs
	case verify.RunsWithoutPass:
		return "With no sync cycle, a running process proves nothing.", restartAdvice(facts)
	case verify.SamePID:
		return "No new pid since that sync cycle. The log could not be read.", noAdvice
	case verify.CleanLog:
		return "No crash in the log since that sync cycle. The pid could not be read.", noAdvice
	case verify.CleanLogSamePID:
		return "No crash in the log and no new pid since that sync cycle.", noAdvice
	}
	return unworded, noAdvice
}

func wordBlob(reason verify.BlobReason, content dnsblob.Content) string {
	switch reason {
	case verify.BlobRead:
		return content.Detail
	case verify.BlobUnusable:
		return "The blob is not usable. " + content.Detail
	case verify.BlobTaken:
		return "It could not be read from here, but a VM has downloaded it."
	case verify.BlobUnseen:
		return "It could not be read, and no VM was seen to download it, so it may be missing."
	}
	return unworded
}
