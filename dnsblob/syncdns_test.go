package dnsblob

import (
	"testing"
	"time"
)

func TestJudge(t *testing.T) {
	const second = time.Second
	for _, tc := range []struct {
		name    string
		process *SyncDNS
		want    SyncState
	}{
		{"no evidence", nil, SyncUnknown},
		{"running, no log", &SyncDNS{Monit: MonitRunning}, SyncUnknown},
		{"ticking", &SyncDNS{Monit: MonitRunning, Last: LogTick, Quiet: 89 * second}, SyncTicking},
		{"ticking, monit not asked", &SyncDNS{Last: LogTick}, SyncTicking},
		{"nothing to send", &SyncDNS{Monit: MonitRunning, Last: LogEmptyTick}, SyncTicking},
		{"blank version", &SyncDNS{Monit: MonitRunning, Last: LogBlankTick}, SyncBlank},
		{"alive and silent", &SyncDNS{Monit: MonitRunning, Last: LogTick, Quiet: 90 * second}, SyncSilent},
		{"an open broadcast to thousands", &SyncDNS{Last: LogTick, Quiet: 10 * time.Minute, Sending: 5000},
			SyncTicking},
		{"hung in a large broadcast", &SyncDNS{Last: LogTick, Quiet: time.Hour, Sending: 5000}, SyncSilent},
		{"hung in a small broadcast", &SyncDNS{Last: LogTick, Quiet: 100 * second, Sending: 3}, SyncSilent},
		{"all jobs stopped", &SyncDNS{Monit: MonitUnmonitored, AllStopped: true}, SyncStopped},
		{"hung since its start", &SyncDNS{Monit: MonitRunning, Last: LogStart, Quiet: time.Hour}, SyncSilent},
		{"hung in its stop", &SyncDNS{Monit: MonitRunning, Last: LogStop, Quiet: time.Hour}, SyncSilent},
		{"unmonitored beats a tick", &SyncDNS{Monit: MonitUnmonitored, Last: LogTick}, SyncStopped},
		{"unlisted", &SyncDNS{Monit: MonitUnlisted}, SyncStopped},
		{"gone, no log", &SyncDNS{Monit: MonitGone}, SyncStopped},
		{"gone since its last tick", &SyncDNS{Monit: MonitGone, Last: LogTick, Quiet: 11 * second}, SyncStopped},
		{"a tick newer than monit's look", &SyncDNS{Monit: MonitGone, Last: LogTick, Quiet: 9 * second}, SyncTicking},
		{"stopped long ago", &SyncDNS{Last: LogStop, Quiet: time.Hour}, SyncStopped},
		{"just stopped", &SyncDNS{Monit: MonitGone, Last: LogStop, Quiet: 20 * second}, SyncRestarting},
		{"just started", &SyncDNS{Monit: MonitRunning, Last: LogStart}, SyncRestarting},
		{"monit is acting", &SyncDNS{Monit: MonitChanging, Last: LogTick, Quiet: time.Hour}, SyncRestarting},
		{"running between crashes", &SyncDNS{Monit: MonitRunning, Last: LogStart, Crashes: 1}, SyncCrashing},
		{"a blank tick ends no crash", &SyncDNS{Monit: MonitRunning, Last: LogBlankTick, Crashes: 1}, SyncCrashing},
		{"crashed long ago", &SyncDNS{Monit: MonitRunning, Last: LogCrash, Crashes: 1, Quiet: time.Hour}, SyncCrashing},
		{"ticks hidden, fresh crash", &SyncDNS{Monit: MonitRunning, Last: LogCrash, Crashes: 1, TicksHidden: true},
			SyncCrashing},
		{"ticks hidden, old crash", &SyncDNS{Monit: MonitRunning, Last: LogCrash, Crashes: 1, Quiet: time.Hour,
			TicksHidden: true}, SyncUnknown},
		{"ticks hidden, gone", &SyncDNS{Monit: MonitGone, TicksHidden: true}, SyncStopped},
	} {
		t.Run(tc.name, func(t *testing.T) {
			state, why := tc.process.Judge()
			expectPlainWords(t, why)
			if state != tc.want || why == "" {
				t.Errorf("got %s (%q), want %s", state, why, tc.want)
			}
		})
	}
}
