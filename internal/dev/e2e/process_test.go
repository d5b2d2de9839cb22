package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestAStoppedOrSilentSyncDNSIsRestarted(t *testing.T) {
	onEach(t, fix.V268, fix.Healthy, func(t *testing.T, l *lab) {
		equal(t, "steps for a ticking process", l.run(0, "repair -n --restart").steps(), "")

		l.StopSyncDNS()
		equal(t, "the state", l.run(10, "check").finds("sync-dns-down:critical").SyncDNS, "stopped")
		l.run(10, "repair --dry-run")
		l.run(14, "repair -n").says("--restart")
		l.jumpbox().run(14, "repair -n --restart").says("monit restart director_sync_dns")

		l.StartDeadSyncDNS()
		equal(t, "the state", l.run(0, "check").SyncDNS, "restarting")
		must(t, l.Write(standin.LogFile, "I, ["+time.Now().Add(-time.Hour).Format("2006-01-02T15:04:05")+
			" #7] []  INFO -- Director: Starting BOSH Director: 268.7.0\n"))
		equal(t, "the state", l.run(10, "check").finds("sync-dns-down:critical").SyncDNS, "silent")

		late := l.addLateVM("errand")
		l.run(0, "repair -n --restart").verdict("recovered")
		_, version := l.Records(late.AgentID)
		equal(t, "the new VM's version", version, 6042)
	})
}

// The process crashes for as long as the file "poison" exists, and ends when the test's folder is gone.
const loopingProcess = `#!/bin/sh
cd %s || exit
say() { echo "$1, [$(date +%%FT%%T.%%6N) #7] [] $2 -- Director: $3" >>sys/log/director/sync_dns.stdout.log; }
if [ "$1" = start ]; then "$0" >/dev/null 2>&1 & echo $! >sys/run/bpm/director/sync_dns.pid; exit; fi
if [ "$1" = stop ]; then kill "$(cat sys/run/bpm/director/sync_dns.pid)"; rm sys/run/bpm/director/sync_dns.pid; exit; fi
trap 'say E ERROR "Shutting down bosh-director-sync-dns: TERM"; exit' TERM
say I INFO "Starting BOSH Director: 283.1.6"
while sleep 0.5 && [ -e "$0" ]; do
	if [ -e poison ]; then say E ERROR "Shutting down bosh-director-sync-dns: Thread terminated"; rm sys/run/bpm/director/sync_dns.pid; exit; fi
	[ -e silence ] && continue
	say I INFO "Detected 0 instances with outdated dns versions. Current dns version is 6042"
	say I INFO "Finished updating instances with latest dns versions."
done
`

func TestARealMonitWatchesACrashLoop(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.StopSyncDNS()
	must(t, os.Remove(l.Path(standin.PIDFile)))
	// A socket's path must be short.
	sockets, err := os.MkdirTemp("/tmp", "monit-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(sockets) })
	must(t, l.Write("process", fmt.Sprintf(loopingProcess, l.Root)))
	must(t, l.Write("poison", ""))
	must(t, l.Write(standin.MonitFile, "#!/bin/sh\nexec monit -c "+l.Path("monitrc")+" \"$@\"\n"))
	must(t, os.WriteFile(l.Path("monitrc"), []byte(strings.NewReplacer("ROOT", l.Root, "SOCKETS", sockets).Replace(`set daemon 1
set pidfile ROOT/monit.pid
set statefile ROOT/monit.state
set idfile ROOT/monit.id
set httpd unixsocket SOCKETS/monit allow operator:local
check process director_sync_dns with pidfile ROOT/sys/run/bpm/director/sync_dns.pid
  start program "ROOT/process start"
  stop program "ROOT/process stop"
`)), 0o600))
	daemon := exec.Command(l.Path(standin.MonitFile), "-I")
	must(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
		_ = exec.Command(l.Path("process"), "stop").Run()
		time.Sleep(time.Second) // it logs its end into the folder that is about to be removed
	})

	eventually(t, "monit to restart it",
		func() bool { return strings.Count(readFile(t, l.Path(standin.LogFile)), "283.1.6\n") >= 2 })
	equal(t, "the state", l.run(10, "check").finds("sync-dns-down:critical").SyncDNS, "crashing")
	l.run(14, "verify --timeout 6s").verdict("failed").evidence("process", "failed")

	must(t, l.Write("silence", ""))
	must(t, os.Remove(l.Path("poison")))
	eventually(t, "monit to see the silent process", func() bool {
		time.Sleep(time.Second)
		pid, _ := os.ReadFile(l.Path(standin.PIDFile))
		status, _ := exec.Command(l.Path(standin.MonitFile), "-B", "status").Output()
		return len(pid) > 0 && strings.Contains(string(status), " "+string(pid))
	})
	repair := l.start("--json repair -n --restart --no-probe")
	eventually(t, "the restart",
		func() bool { return strings.Count(readFile(t, l.Path(standin.LogFile)), "TERM") >= 2 })
	must(t, os.Remove(l.Path("silence")))
	repair.finish(0).verdict("recovered").says("monit shows a new sync-dns process")
	equal(t, "the state", l.run(0, "check").SyncDNS, "ticking")
}
