package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// watcher is a running watch.
type watcher struct {
	*running
	t       testing.TB
	logFile string
	address string
}

func (s shell) watch(words string, args ...string) *watcher {
	w := &watcher{running: s.prepare("watch --interval 1s --listen 127.0.0.1:0 "+words, args...), t: s.t}
	log, err := os.Create(filepath.Join(s.t.TempDir(), "watch.log"))
	must(s.t, err)
	defer log.Close()
	w.logFile, w.Stderr = log.Name(), log
	must(s.t, w.Start())
	s.t.Cleanup(w.stop)
	w.address = awaitAddress(s.t, w.logFile)
	return w
}

func awaitAddress(t testing.TB, logFile string) (address string) {
	eventually(t, "the port", func() bool {
		log, _ := os.ReadFile(logFile)
		for _, found := range regexp.MustCompile(`at (\S+)/metrics`).FindAllSubmatch(log, -1) {
			address = string(found[1])
		}
		return address != ""
	})
	return address
}

func (w *watcher) stop() {
	if w.ProcessState == nil {
		_ = w.Process.Signal(syscall.SIGTERM)
		w.finish(0)
		w.shell.noSecretIn(readFile(w.t, w.logFile))
	}
}

// fetch returns "" if nothing answers.
func fetch(client *http.Client, url string) string {
	response, err := client.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

func (w *watcher) scrape() map[string]float64 {
	return parseMetrics(w.t, fetch(http.DefaultClient, "http://"+w.address+"/metrics"))
}

func (w *watcher) await(series string, want float64) {
	w.t.Helper()
	eventually(w.t, series, func() bool {
		got, found := w.scrape()[series]
		return found && got == want
	})
}

func (w *watcher) awaitLog(text string) {
	w.t.Helper()
	eventually(w.t, text, func() bool { return strings.Contains(readFile(w.t, w.logFile), text) })
}

func TestWatchOutlastsTheDatabaseAndChangesNothing(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	defer l.unchanged()()
	config := readFile(t, l.Path(standin.ConfigFile))
	l.editConfig(`"host":"127.0.0.1","port":`, `"host":"127.0.0.1","port":1,"was":`)
	w := l.watch("")
	w.await("up{}", 0)
	must(t, l.Write(standin.ConfigFile, config))
	w.await("findings{null-version,critical}", 1)

	file := filepath.Join(t.TempDir(), "dns.prom")
	l.run(10, "check --prometheus", file)
	equal(t, "the number of series", len(w.scrape()), len(readMetrics(t, file)))
	contains(t, l.text(1, "watch --listen", w.address), "Cannot listen on "+w.address, "address already in use")

	var saved []string
	eventually(t, "a snapshot", func() bool {
		saved, _ = filepath.Glob(l.Path("store/bosh-dns-repair/snapshots/watch-*.json"))
		return len(saved) > 0
	})
	l.run(10, "check --snapshot", saved[0]).says("null-version")

	l.sql("ALTER TABLE local_dns_blobs RENAME TO being_restored")
	w.await("up{}", 0)
	equal(t, "series, none of them a finding", len(w.scrape()), 3)
	l.sql("ALTER TABLE being_restored RENAME TO local_dns_blobs")
	w.await("up{}", 1)
	w.stop()
	log := readFile(t, w.logFile)
	contains(t, log, "Cannot check the director", "can be checked again")
	equal(t, "lines about the finding in\n"+log, strings.Count(log, "critical null-version"), 1)
}

func TestWatchRepairsRowsAndPublishesNothing(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Newest, standin.Options{})
	w := l.watch("--repair")
	w.awaitLog("Gone: critical null-version")
	w.await("findings{publish-owed,warning}", 1)
	w.await("repairs{}", 1)
	w.stop()
	equal(t, "rows", l.number("SELECT count(*) FROM local_dns_blobs"), 11)
	entry := l.run(0, "history").says(`"reason": "watch"`).History[0]
	equal(t, "the verdict", entry.Verdict, "skipped")
	contains(t, readFile(t, w.logFile), "Changed broken rows: see `bosh-dns-repair show "+entry.ID)
	l.run(0, "undo -n")
}

func TestSSHWatchServesOnTheJumpboxUnderItsTarget(t *testing.T) {
	s := foundingOverSSH(t)
	w := s.operator.watch("")
	w.await("findings{null-version,"+s.target()+",critical}", 1)
	eventually(t, "a snapshot on the jumpbox", func() bool {
		saved, _ := filepath.Glob(s.operator.home + "/.local/state/bosh-dns-repair/snapshots/" + s.target() + "/watch-*")
		return len(saved) > 0
	})
	w.stop()
	s.awaitNothingLeft()
}

func TestDiffIsAGateAroundARotation(t *testing.T) {
	l := withVMs(t)
	save := func() string {
		return tempFile(t, "snapshot.json", l.run(0, "snapshot --vms --name "+masterName).Stdout)
	}
	before := save()
	contains(t, l.text(0, "diff", before, before), "No name changed", "No change on the 4 VMs", "No new warning")

	added := l.deploy("k8s", "master")
	l.sql("UPDATE local_dns_records SET ip = '127.9.9.9' WHERE instance_id = 1")
	must(t, l.ForcePublish())
	next, err := standin.NewAuthority()
	must(t, err)
	const caFile = standin.VMCertificates + "health/client_ca.crt"
	for _, machine := range l.machines {
		must(t, machine.Write(caFile, machine.Read(caFile)+string(next.Certificate)))
	}
	rotated := save()
	contains(t, l.text(0, "diff --ignore wrong-address", before, rotated), "1 name added", "1 name moved", "now 127.9.9.9",
		"Every VM with bosh-dns (5) trusts the new CA", "Checked only in the new snapshot - "+added.Name(), masterName+": was")

	l.odd.HangDNS.Store(true)
	broken := save()
	l.run(10, "diff", rotated, broken).says("1 VM lost bosh-dns", "--fix-vms")
	l.run(11, "diff", broken, rotated).says("older snapshot first")
	l.odd.HangDNS.Store(false)
	contains(t, l.text(0, "diff --ignore wrong-address", broken, save()), "Findings that are gone")
	l.run(1, "diff", before, tempFile(t, "cut.json", readFile(t, before)[:900])).says("cut.json is not a usable snapshot")
	l.run(11, "diff", before, tempFile(t, "other.json", strings.ReplaceAll(readFile(t, before), l.DB.UUID, "other")))
}
