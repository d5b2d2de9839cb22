package dnsblob

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	// A pass is 10 s of sleep and up to 10 s of waiting for agents.
	longestPass = 20 * time.Second
	// The rest is slack for start-up and large fleets.
	longestSilence = 90 * time.Second
	// sync-dns logs nothing while it calls the agents one by one, and may run a program to sign a URL for each.
	longestCall = 200 * time.Millisecond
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
	LogBlankTick LogEvent = "blank-tick" // finished, but the latest row had no version
	LogStop      LogEvent = "stop"       // asked to stop by a signal
	LogCrash     LogEvent = "crash"
)

// SyncDNS is what monit and the logs say about the sync-dns process.
type SyncDNS struct {
	Monit       MonitState    `json:"monit"`
	Last        LogEvent      `json:"last_event"`  // empty when the log shows none
	Quiet       time.Duration `json:"quiet_nanos"` // since the process last logged progress
	Crashes     int           `json:"crashes"`     // since the last good pass
	Exception   string        `json:"exception"`
	TicksHidden bool          `json:"ticks_hidden"` // the log level is above info
	Unseen      string        `json:"unseen"`       // why monit or the log could not be read

	// LastPass is when it last finished a pass in good order. Zero means unknown.
	LastPass time.Time `json:"last_pass,omitzero"`

	AllStopped bool `json:"all_stopped"` // monit shows every job of the director stopped
	// Broadcast is that of the last finished pass. It is zero if no VM was out of date.
	Broadcast Broadcast `json:"broadcast"`
	// Sending is the number of agents in a broadcast that has begun and not ended.
	Sending int `json:"sending"`
	// Unanswered counts this process's broadcasts since any agent last answered it. Those that only went again to
	// agents which were silent while others answered do not count.
	Unanswered int  `json:"unanswered"`
	LostNATS   bool `json:"lost_nats"` // it has logged an error from NATS since then
	// NATSConnected says whether the process has a connection to NATS open. Nil means unknown.
	NATSConnected *bool `json:"nats_connected,omitempty"`
}

// Broadcast is one attempt to send the latest blob to the agents that lack it.
type Broadcast struct {
	Agents     int `json:"agents"`
	Unanswered int `json:"unanswered"`
}

// TooLarge reports whether time ran out on a large broadcast while agents were answering.
func (b Broadcast) TooLarge() bool {
	return b.Agents >= largeFleet && b.Unanswered < b.Agents && b.Unanswered > b.Agents/10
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
		return SyncUnknown, trait.NoSyncDNSLog
	}
	recent := p.Last != "" && p.Quiet < longestSilence+time.Duration(p.Sending)*longestCall
	quiet := p.Quiet.Round(time.Second)
	switch {
	case p.AllStopped:
		return SyncStopped, directorIsStopped
	case p.Monit == MonitUnmonitored || p.Monit == MonitUnlisted:
		return SyncStopped, fmt.Sprintf("sync-dns is stopped: director_sync_dns is %s in monit.", p.Monit)
	case p.Crashes > 0 && (recent || !p.TicksHidden):
		crashes := words.Count(p.Crashes, "time")
		return SyncCrashing, fmt.Sprintf("sync-dns has crashed %s, and has not completed a sync cycle since.", crashes)
	case recent && (p.Last == LogStart || p.Last == LogStop), p.Monit == MonitChanging:
		return SyncRestarting, "sync-dns is starting or restarting, and has not completed a sync cycle yet."
	// monit looks every 10 s, so only a pass newer than that can overrule it.
	case p.Monit == MonitGone && (!recent || p.Quiet > 10*time.Second):
		return SyncStopped, "sync-dns is stopped: monit finds no director_sync_dns process."
	case p.TicksHidden && p.mayLackNATS():
		return SyncUnknown, noDeliverySinceNATSError
	case p.TicksHidden:
		return SyncUnknown, "The director's log level hides what sync-dns does, and a running process proves nothing."
	case p.Last == "":
		return SyncUnknown, "No log shows a sync cycle, and a running process proves nothing. " + p.Unseen
	case !recent && p.Last == LogStop && p.Monit != MonitRunning:
		return SyncStopped, fmt.Sprintf("sync-dns was stopped %s ago and has not started since.", quiet)
	case !recent:
		return SyncSilent, fmt.Sprintf("sync-dns is silent: it has logged no progress for %s.", quiet)
	case p.Last == LogBlankTick:
		return SyncBlank, "sync-dns is running but not updating VMs: " +
			"the row that it treats as the latest has no version."
	case p.mayLackNATS():
		return SyncUnknown, noDeliverySinceNATSError
	case p.Sending > 0:
		return SyncTicking, fmt.Sprintf("sync-dns is sending records to %s.", words.Count(p.Sending, "VM"))
	}
	return SyncTicking, "sync-dns is running, and completes its sync cycles."
}

const noDeliverySinceNATSError = "sync-dns has logged an error from NATS, and no VM is known to have got records from it since."

// mayLackNATS holds from an error until a delivery, unless the process has connected again and nothing has gone
// unanswered. A log level that hides deliveries leaves only the connection to go by.
func (p *SyncDNS) mayLackNATS() bool {
	switch {
	case p == nil || !p.LostNATS:
		return false
	case p.NATSConnected == nil:
		return !p.TicksHidden
	}
	return !*p.NATSConnected || p.Unanswered > 0
}
