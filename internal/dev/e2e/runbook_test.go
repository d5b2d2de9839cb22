package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// foundingOutage has a new VM of k8s that missed its broadcast, and on which sync-dns now crashes.
func foundingOutage(t *testing.T) *vmLab {
	t.Parallel()
	l := startFleet(t, newLab(t, postgres(t), fix.V270, fix.Founding, standin.Options{}))
	vm, err := l.DB.AddVM("k8s", "master", time.Hour)
	must(t, err)
	machine, err := l.StartVM(vm)
	must(t, err)
	l.SetUnresponsive(vm.AgentID, true)
	must(t, l.DB.AddRecord(vm))
	must(t, l.Publish(nil))
	l.SetUnresponsive(vm.AgentID, false)
	l.adopt(machine)
	eventually(t, "the crash", func() bool { return l.Crashes.Load() > 0 })
	return l
}

// jumpboxShell runs lines as an operator who is logged in to bosh types them. DIRECTOR and bbr.pem are the lab's own.
func (l *vmLab) jumpboxShell() func(code int, line string) string {
	s := overSSH(l.lab)
	must(l.t, os.Symlink(s.server.KeyFile, filepath.Join(l.home, "bbr.pem")))
	must(l.t, os.WriteFile(filepath.Join(l.home, "directors.txt"), []byte(s.target()+"\nlocalhost\n"), 0o600))
	host, port, _ := net.SplitHostPort(s.server.Address())
	s.configure(fmt.Sprintf("Host localhost\nHostName %s\nPort %s\nUser %s\n", host, port, s.server.User))
	sh := s.bare.with("BOSH_ENVIRONMENT="+l.URL, "BOSH_CA_CERT="+l.Path(standin.CAFile),
		"BOSH_CLIENT="+standin.AdminUser, "BOSH_CLIENT_SECRET="+standin.AdminPassword, "BOSH_NON_INTERACTIVE=true")
	return func(code int, line string) string {
		l.t.Helper()
		line = strings.ReplaceAll(line, "bbr@DIRECTOR", s.target())
		sh.wrapper = []string{"sh", "-c", strings.ReplaceAll(line, "bosh-dns-repair ", "bosh-dns-repair --vcap-root "+l.Root+" ")}
		return sh.text(code, "")
	}
}

func (l *vmLab) watchAsTyped(words string) {
	s := overSSH(l.lab)
	w := s.via(s.target()).watch(strings.NewReplacer("bbr@DIRECTOR", s.target(), ":9853", ":0").Replace(words))
	w.await("up{"+s.target()+"}", 1)
	w.stop()
}

func TestSSHTheRunbooksSnippetsRunAndExitAsTheySay(t *testing.T) {
	l := foundingOutage(t)
	run := l.jumpboxShell()
	setUps := map[string]func(){
		"One VM cannot resolve a name":                   l.makeOddOld,
		"bosh-dns is hung, stopped, or serves old names": func() { l.serveOldRecords(l.odd) },
		"It fails now and then":                          l.logTimeouts,
		"The database was restored": func() {
			must(t, l.odd.Write(standin.VMLog, ""))
			l.deploy("shop", "since-backup")
			l.StopSyncDNS()
			for _, statement := range []string{
				"DELETE FROM local_dns_blobs WHERE id > 6043", "DELETE FROM local_dns_records WHERE instance_id > 4",
				"DELETE FROM vms WHERE instance_id > 4", "DELETE FROM instances WHERE id > 4",
				"UPDATE agent_dns_versions SET dns_version = 6043",
			} {
				l.sql(statement)
			}
			must(t, l.DB.SetNextID("local_dns_blobs", 6044))
			l.StartSyncDNS()
		},
		"A change that must be reviewed":                  func() { l.sql("UPDATE local_dns_blobs SET created_at = NULL WHERE id = 6040") },
		"sync-dns is stopped, silent, or gets no answers": l.StopSyncDNS,
		"A name points at the wrong VM":                   func() { l.sql("DELETE FROM vms WHERE instance_id = 3") },
	}
	exports := ""
	for _, section := range regexp.MustCompile(`(?m)^#+ `).Split(readFile(t, repoRoot+"/docs/runbook.md"), -1) {
		title, _, _ := strings.Cut(section, "\n")
		if title == "It fails only in a container" { // nete2e runs it, on a host that has containers
			continue
		}
		if setUp := setUps[title]; setUp != nil {
			setUp()
			delete(setUps, title)
		}
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
			if strings.Count(block[1], "\n") > 3 {
				t.Errorf("%s takes over three commands", title)
			}
			for line := range strings.Lines(block[1]) {
				if strings.HasPrefix(line, "export ") {
					exports += line
					continue
				}
				if words, isWatch := strings.CutPrefix(line, "bosh-dns-repair watch "); isWatch { // it runs until it is stopped
					l.watchAsTyped(words)
					continue
				}
				_, said, _ := strings.Cut(line, "# exits ")
				code, err := strconv.Atoi(strings.TrimSpace(said))
				must(t, err)
				text := run(code, exports+line)
				if strings.Contains(line, "repair repair") && code == 0 {
					contains(t, text, "Verdict:")
				}
			}
		}
	}
	equal(t, "sections that were not found", len(setUps), 0)
	l.noUserIsLeft()
}

func TestSSHTheReadmeShowsRealOutput(t *testing.T) {
	_, shown, _ := strings.Cut(readFile(t, repoRoot+"/README.md"), "```console\n$ ")
	shown, _, _ = strings.Cut(shown, "```")
	command, shown, _ := strings.Cut(shown, "\n")
	text := foundingOutage(t).jumpboxShell()(0, command)
	t.Log(text)
	contains(t, shown, "Verdict: recovered")
	for excerpt := range strings.SplitSeq(shown, "...\n") {
		contains(t, text, strings.Join(strings.Fields(excerpt), " "))
	}
}
