package dnsblob

import (
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// SyncDNSDown is the id of the one critical finding that clears by itself, at the next good pass of sync-dns.
const SyncDNSDown = "sync-dns-down"

const runRestart = "`bosh-dns-repair repair --restart`"

var syncDNSDown = Check{
	ID: SyncDNSDown,
	Finds: "A sync-dns process that is stopped, crashing, alive and silent for 90 s, or no longer hears any agent, " +
		"as after a NATS outage. It goes by monit and the logs. A crash followed by a full pass is over, and a " +
		"broadcast to many VMs is given time to finish. Needs the director VM.",
	Severity: "critical",
	Remedy: "`repair` if a row is the cause; otherwise `repair --restart`. When the whole director is stopped, " +
		"starting it is left to you.",
	lacks: func(s *Snapshot) string {
		if off := lacksLocalDNS(s); off != "" {
			return off
		}
		if state, why := s.SyncDNS.Judge(); state == SyncUnknown {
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
	next := "Run " + runRestart + "."
	switch latest := s.Latest(); {
	case process.AllStopped:
		next = whenStopped
	case state == SyncCrashing && latest != nil && !latest.Deliverable():
		next = runRepair
	case state == SyncCrashing:
		next = "No row explains this. If it lasts, read the sync_dns logs in /var/vcap/sys/log/director."
	case state == SyncStopped, state == SyncSilent:
	case state == SyncTicking && s.syncDNSHearsNoAgent():
		summary = fmt.Sprintf("sync-dns runs but hears no agent: its last %s, most recently to %s, got no answer. "+
			"A NATS outage can leave it so.",
			words.Count(process.Unanswered, "broadcast"), words.Count(process.Broadcast.Agents, "VM"))
		next = "If `bosh vms` shows the VMs running, run " + runRestart + ". If not, fix NATS or the VMs first."
	default:
		return nil
	}
	return []Finding{{
		Severity: Critical,
		Summary:  summary,
		Impact:   "New and changed records do not reach every VM, and the others keep their old ones.",
		Next:     next,
	}}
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
