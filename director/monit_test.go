package director

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// monitStatus puts sync-dns between two services, whose rows must not be taken for its own.
func monitStatus(header, status string, pid int) string {
	block := func(title, status string, pid int) string {
		text := fmt.Sprintf("%s\n  status                 %s\n  monitoring status      monitored\n", title, status)
		if pid > 0 {
			text += fmt.Sprintf("  pid                    %d\n  parent pid             1\n  uptime                 "+
				"3m\n", pid)
		}
		return text + "\n"
	}
	return header + "\n\n" + block("Process 'director'", "running", 100) +
		block("Process 'director_sync_dns'", status, pid) +
		block("Process 'worker_1'", "Execution failed", 300)
}

const oldMonit, newMonit = "The monit daemon 5.2.5 uptime: 4m ", "Monit 5.33.0 uptime: 4m"

func TestProcess(t *testing.T) {
	for _, test := range []struct {
		header, status string
		want           Process
	}{
		{oldMonit, "running", Process{dnsblob.MonitRunning, 200}},
		{oldMonit, "PID changed", Process{dnsblob.MonitRunning, 200}},
		{oldMonit, "Does not exist", Process{dnsblob.MonitGone, 0}},
		{oldMonit, "Execution failed", Process{dnsblob.MonitGone, 0}},
		{oldMonit, "not monitored", Process{dnsblob.MonitUnmonitored, 0}},
		{oldMonit, "initializing", Process{dnsblob.MonitChanging, 0}},
		{oldMonit, "running - restart pending", Process{dnsblob.MonitChanging, 200}},
		{oldMonit, "running - stop pending", Process{dnsblob.MonitChanging, 200}},
		{oldMonit, "not monitored - start pending", Process{dnsblob.MonitChanging, 0}},
		{oldMonit, "not monitored - monitor pending", Process{dnsblob.MonitChanging, 0}},
		{newMonit, "OK", Process{dnsblob.MonitRunning, 200}},
		{newMonit, "Initializing", Process{dnsblob.MonitChanging, 0}},
		{newMonit, "Not monitored", Process{dnsblob.MonitUnmonitored, 0}},
		{newMonit, "\x1b[0;91mDoes not exist\x1b[0m", Process{dnsblob.MonitGone, 0}},
	} {
		vm := newVM(t, "")
		putScript(t, vm.root, "bosh/bin/monit", `[ "$*" = status ] && cat "$0.out"`)
		put(t, vm.root, "bosh/bin/monit.out", monitStatus(test.header, test.status, test.want.PID))
		if got, err := vm.Process(t.Context()); err != nil || got != test.want {
			t.Errorf("%q: got %v, %v, want %v", test.status, got, err, test.want)
		}
	}
}

func TestProcessThatMonitDoesNotList(t *testing.T) {
	services, err := parseMonitStatus(strings.ReplaceAll(monitStatus(oldMonit, "running", 200), syncService, "nats"))
	if got := syncDNSAmong(services); err != nil || got != (Process{State: dnsblob.MonitUnlisted}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMonitThatCannotTellIsAnError(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'monit: no status available -- the monit daemon is not running' >&2": "the monit daemon is not running",
		"echo 'Monit: the monit daemon is not running' >&2; exit 1":                "the monit daemon is not running",
		"echo 'login " + dbPassword +
			" refused'; exit 1": "exit status 1 login <redacted> refused",
		`echo "Process 'director_sync_dns'"`: "not understood",
		"true":                               "not understood",
	} {
		vm := newVM(t, "")
		putScript(t, vm.root, "bosh/bin/monit", script)
		_, err := vm.Process(t.Context())
		wantError(t, err, want)
		if state, why := vm.SyncDNS(t.Context()).Judge(); state != dnsblob.SyncUnknown || !strings.Contains(why, want) {
			t.Errorf("%s: judged %s: %s", script, state, why)
		}
	}
}

func TestHungMonitEndsWithTheContext(t *testing.T) {
	vm := newVM(t, "")
	putScript(t, vm.root, "bosh/bin/monit", "sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := vm.Process(ctx)
	wantError(t, err, "did not answer in time")
}

func TestRestartWaitsForANewProcess(t *testing.T) {
	vm := newVM(t, "")
	putScript(t, vm.root, "bosh/bin/monit", `echo "$*" >>"$0.calls"; cat "$0.$(grep -c . "$0.calls")"`)
	for call, output := range []string{
		monitStatus(oldMonit, "running", 200), "", monitStatus(oldMonit, "running", 200),
		monitStatus(oldMonit, "Does not exist", 0), monitStatus(oldMonit, "running", 201),
	} {
		put(t, vm.root, fmt.Sprint("bosh/bin/monit.", call+1), output)
	}
	err := vm.Restart(t.Context())
	calls := string(must(os.ReadFile(vm.root.Path("bosh/bin/monit.calls"))))
	if err != nil || calls != "status\nrestart director_sync_dns\nstatus\nstatus\nstatus\n" {
		t.Errorf("got %v after calls %q", err, calls)
	}
}

func TestPIDPrefersTheFileOfBPM(t *testing.T) {
	vm := newVM(t, "")
	none := vm.PID()
	put(t, vm.root, "sys/run/director/sync_dns.pid", "41\n")
	old := vm.PID()
	put(t, vm.root, "sys/run/bpm/director/sync_dns.pid", "42")
	if got := [3]int{none, old, vm.PID()}; got != [3]int{0, 41, 42} {
		t.Errorf("got %v", got)
	}
}
