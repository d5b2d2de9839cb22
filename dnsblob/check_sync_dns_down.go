package dnsblob

import (
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// SyncDNSDown is the id of the one finding that sync-dns clears by itself, with a good pass or a delivery.
const SyncDNSDown = "sync-dns-down"

const runRestart = "bosh-dns-repair repair --restart"

var syncDNSDown = Check{
	ID: SyncDNSDown,
	Finds: "A sync-dns process that is stopped, crashing, alive and silent for 90 s, or no longer gets an answer from any agent. " +
		"Also one that has logged an error from NATS and delivered nothing since, unless it is seen to be connected " +
		"again. It reads monit and the logs. A crash counts as over after a full sync cycle, and a broadcast to many VMs " +
		"is given time to finish. Needs the director VM.",
	Severity: "critical; warning after an error from NATS, until VMs go unanswered",
	Remedy: "`repair` if a row is the cause; otherwise `repair --restart`. When the whole director is stopped, " +
		"starting it is left to you.",
	Traits: trait.Traits{
		About: trait.Delivery,
		Causes: []trait.Cause{
			{ID: "director-stopped", Meaning: "All of the director's jobs are stopped"},
			{ID: "stopped", Meaning: "sync-dns is not running"},
			{ID: "bad-row", Meaning: "It crashes on a row of `local_dns_blobs`"},
			{ID: "crashing", Meaning: "It crashes, and no row explains that"},
			{ID: "silent", Meaning: "It runs, and has logged no progress"},
			{ID: "no-answer", Meaning: "No agent answers it"},
			{ID: "lost-nats", Meaning: "It logged an error from NATS, and has delivered nothing since"},
		},
	},
	lacks: func(s *Snapshot) string {
		if off := lacksLocalDNS(s); off != "" {
			return off
		}
		if state, why := s.SyncDNS.Judge(); state == SyncUnknown && !s.SyncDNS.mayLackNATS() {
			return strings.TrimSpace(why)
		}
		return ""
	},
	find: findSyncDNSDown,
}

func findSyncDNSDown(s *Snapshot) []Finding {
	process := s.SyncDNS
	state, summary := process.Judge()
	if process.Exception != "" && (process.Crashes > 0 || state == SyncSilent) {
		summary += " Last exception: " + process.Exception
	}
	cause := string(state)
	next := advice.Run(runRestart)
	switch latest := s.Latest(); {
	case process.AllStopped:
		cause = "director-stopped"
		next = whenStopped
	case state == SyncCrashing && latest != nil && !latest.Deliverable():
		cause = "bad-row"
		next = runRepair
	case state == SyncCrashing:
		next = advice.Say("No row explains this. If it lasts, read the sync_dns logs in /var/vcap/sys/log/director.")
	case state == SyncStopped, state == SyncSilent:
	case (state == SyncTicking || state == SyncUnknown) && s.syncDNSHearsNoAgent():
		summary = fmt.Sprintf("sync-dns is running, but no agent answers it: its last %s, most recently to %s, got no answer. "+
			"A NATS outage can leave it so.",
			words.Count(process.Unanswered, "broadcast"), words.Count(process.Broadcast.Agents, "VM"))
		cause = "no-answer"
		next = advice.Say("If ").Command("bosh vms").Say(" shows the VMs running, run ").Command(runRestart).
			Say(". If not, fix NATS or the VMs first.")
	case (state == SyncUnknown || state == SyncBlank) && process.mayLackNATS():
		return []Finding{lostNATS(process)}
	default:
		return nil
	}
	return []Finding{Finding{
		Severity: Critical,
		Cause:    cause,
		Summary:  summary,
		Impact:   "New and changed records do not reach every VM, and the others keep their old ones.",
	}.advise(next)}
}

func lostNATS(process *SyncDNS) Finding {
	summary := noDeliverySinceNATSError
	if process.NATSConnected != nil && !*process.NATSConnected {
		summary += " It has no connection to NATS."
	}
	return Finding{
		Severity: Warning,
		Cause:    "lost-nats",
		Summary:  summary,
		Impact:   "After a NATS outage it can go on running and reach no agent. A VM that misses a publish then stays behind.",
	}.advise(advice.Say("Once NATS is running, run ").Command(runRestart).Say("."))
}

// syncDNSHearsNoAgent tells a lost NATS connection from a few dead VMs, which leave the same lines in the log.
// One unanswered broadcast is not enough: after a large one, agents may all still be downloading.
func (s *Snapshot) syncDNSHearsNoAgent() bool {
	process := s.SyncDNS
	unheard := process.Broadcast.Unanswered
	if process.Unanswered < 2 || unheard == 0 {
		return false
	}
	return process.LostNATS || unheard > 1 && 2*unheard > s.countReceivers()
}
