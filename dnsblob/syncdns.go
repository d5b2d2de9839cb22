package dnsblob

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	// A tick is 10 s of sleep and up to 10 s of waiting for agents.
	longestTick = 20 * time.Second
	// The rest is slack for start-up and large fleets.
	longestSilence = 90 * time.Second
)

// MonitState is monit's word on the sync-dns process. It is empty when monit could not be asked.
type MonitState string

// The states that matter here.
const (
	MonitRunning     MonitState = "running"
	MonitChanging    MonitState = "changing" // initializing, or an action is pending
	MonitGone        MonitState = "not running"
	MonitUnmonitored MonitState = "not monitored"
	MonitUnlisted    MonitState = "not listed"
)

// LogEvent is something that the sync-dns log shows.
type LogEvent string

// The events in the life of the process.
const (
	LogStart     LogEvent = "start"
	LogTick      LogEvent = "tick"       // finished, with a version number
	LogEmptyTick LogEvent = "empty-tick" // nothing has been published
	LogBlankTick LogEvent = "blank-tick" // finished, but .latest had no version
	LogStop      LogEvent = "stop"       // asked to stop by a signal
	LogCrash     LogEvent = "crash"
)

// SyncDNS is what monit and the logs say about the sync-dns process.
type SyncDNS struct {
	Monit       MonitState    `json:"monit"`
	Last        LogEvent      `json:"last_event"`  // empty when the log shows none
	Quiet       time.Duration `json:"quiet_nanos"` // since the process last logged progress
	Crashes     int           `json:"crashes"`     // since the last good tick
	Exception   string        `json:"exception"`
	TicksHidden bool          `json:"ticks_hidden"` // the log level is above info
	Unseen      string        `json:"unseen"`       // why monit or the log could not be read

	AllStopped bool `json:"all_stopped"` // monit shows every job of the director stopped
}

// SyncState is the judgement on the process.
type SyncState string

// The states that are told apart.
const (
	SyncUnknown    SyncState = "unknown"
	SyncTicking    SyncState = "ticking"
	SyncBlank      SyncState = "blank-version"
	SyncRestarting SyncState = "restarting"
	SyncStopped    SyncState = "stopped"
	SyncCrashing   SyncState = "crashing"
	SyncSilent     SyncState = "silent"
)

// Judge returns the state of the process and a sentence about it. It accepts nil.
func (p *SyncDNS) Judge() (SyncState, string) {
	if p == nil {
		return SyncUnknown, "monit and the sync-dns logs can be read only on the director VM."
	}
	recent := p.Last != "" && p.Quiet < longestSilence
	switch {
	case p.Monit == MonitUnmonitored || p.Monit == MonitUnlisted:
		return SyncStopped, fmt.Sprintf("sync-dns is stopped: director_sync_dns is %s in monit.", p.Monit)
	case p.Crashes > 0 && (recent || !p.TicksHidden):
		return SyncCrashing, fmt.Sprintf("sync-dns has crashed %s, with no good tick since.", words.Count(p.Crashes, "time"))
	case recent && (p.Last == LogStart || p.Last == LogStop), p.Monit == MonitChanging:
		return SyncRestarting, "sync-dns is starting or restarting, and has not ticked yet."
	// monit looks every 10 s, so only a tick newer than that can overrule it.
	case p.Monit == MonitGone && (!recent || p.Quiet > 10*time.Second):
		return SyncStopped, "sync-dns is stopped: monit finds no director_sync_dns process."
	case p.TicksHidden:
		return SyncUnknown, "The director's log level hides ticks, and a running process proves nothing."
	case p.Last == "":
		return SyncUnknown, "No log shows a tick, and a running process proves nothing. " + p.Unseen
	case !recent && p.Last == LogStop && p.Monit != MonitRunning:
		return SyncStopped, fmt.Sprintf("sync-dns was stopped %s ago and has not started since.", p.Quiet.Round(time.Second))
	case !recent:
		return SyncSilent, fmt.Sprintf("sync-dns is silent: it has logged no tick for %s.", p.Quiet.Round(time.Second))
	case p.Last == LogBlankTick:
		return SyncBlank, "sync-dns ticks with a blank version, so it skips every stale VM and logs success."
	}
	return SyncTicking, "sync-dns is ticking."
}
