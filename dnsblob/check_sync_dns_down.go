package dnsblob

import "strings"

// SyncDNSDown is the id of the one critical finding that clears by itself, at the next good tick.
const SyncDNSDown = "sync-dns-down"

var syncDNSDown = Check{
	ID: SyncDNSDown,
	Finds: "A sync-dns process that is stopped, crashing, or alive and silent for 90 s, by monit and the logs. " +
		"A crash followed by a good tick is over. Needs the director VM.",
	Severity: "critical",
	Remedy:   "`repair` if a row is the cause; otherwise `repair --restart`.",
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
	state, summary := s.SyncDNS.Judge()
	if state != SyncStopped && state != SyncCrashing && state != SyncSilent {
		return nil
	}
	if s.SyncDNS.Exception != "" && (s.SyncDNS.Crashes > 0 || state == SyncSilent) {
		summary += " Last exception: " + s.SyncDNS.Exception
	}
	next := "Run `bosh-dns-repair repair --restart`."
	if state == SyncCrashing {
		next = "No row explains this. If it lasts, read the sync_dns logs in /var/vcap/sys/log/director."
		if latest := s.Latest(); latest != nil && !latest.Deliverable() {
			next = runRepair
		}
	}
	return []Finding{{
		Severity: Critical,
		Summary:  summary,
		Impact:   "A VM that misses a broadcast keeps its old records.",
		Next:     next,
	}}
}
