package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func foundingOverSSH(t *testing.T) *sshLab {
	return overSSH(onPostgres(t, fix.V270, fix.Founding, standin.Options{}))
}

func TestSSHRepairsTheFoundingCaseBySavedPlan(t *testing.T) {
	s := foundingOverSSH(t)
	onTheVM := s.run(10, "check")
	equal(t, "sync-dns", s.operator.run(10, "check").finds(onTheVM.found()).SyncDNS, onTheVM.SyncDNS)
	equal(t, "logins", s.server.Logins(), 1)

	const plan = `my "plan" $(touch hacked) 'x'.json`
	s.operator.run(10, "repair --out", plan).says(`my \"plan\" $(touch hacked)`)
	contains(t, readFile(t, filepath.Join(s.home, plan)), "bosh-dns-repair/plan")
	const reason = "INC-7: it's $(broken)"
	id := s.operator.run(0, "repair -n --plan", plan, "--reason", reason).verdict("recovered").JournalID
	s.operator.run(0, "show", id).says(reason)
	logins := s.server.Logins()
	s.operator.run(0, "show", plan).says("5418")
	s.operator.run(0, "explain null-version")
	equal(t, "logins for what is local", s.server.Logins(), logins)
	equal(t, "the row", s.blobless(), "5418 5418 NULL")

	machine, err := os.Hostname()
	must(t, err)
	entry := s.run(0, "history").History[0]
	equal(t, "the entry in the director's journal", entry.ID, id)
	contains(t, entry.User, s.server.User+"@"+machine)
	s.operator.run(0, "undo -n", id)
	equal(t, "the row", s.blobless(), "5418 NULL NULL")
	s.awaitNothingLeft()
	equal(t, "the operator's files", sh(t, s.home, "ls -A"), plan)
}

func TestSSHPrintsWhatTheVMWould(t *testing.T) {
	s := foundingOverSSH(t)
	must(t, os.WriteFile(s.server.Home+"/.bashrc", []byte("printf 'Welcome'; echo noise >&2\n"), 0o600))
	// Advice gains the --ssh flags, and so wraps elsewhere.
	plain := func(text string) string {
		flags := regexp.MustCompile(` --ssh(-key)?[ =][^ ` + "`" + `]+`)
		return flags.ReplaceAllString(strings.Join(strings.Fields(text), " "), "")
	}
	for words, code := range map[string]int{
		"check": 10, "repair --dry-run": 10, "repair": 11, "history": 0, "trace " + webGroup: 10,
		"undo -n nonsense":            11,
		"check --records absent.json": 1, "repair --out absent/plan.json": 1, "check --fail-on never": 1,
	} {
		there, here := s.operator.start(words).finish(code), s.start(words).finish(code)
		equal(t, words+": standard output", plain(there.Stdout), plain(here.Stdout))
		equal(t, words, plain(there.Text), plain(here.Text))
	}
}

func TestSSHAdviceWorksWhenPasted(t *testing.T) {
	s := foundingOverSSH(t)
	const option = `SetEnv=TOKEN="hunter2"`
	journal := t.TempDir() + "/it's $HOME"
	s.bare.secrets = append(s.bare.secrets, "hunter2")
	next := s.via(s.target(), "--ssh-option", option, "--state-dir", journal).run(10, "check").Next
	command := regexp.MustCompile("`(bosh-dns-repair repair[^`]*)`").FindStringSubmatch(next)
	if command == nil {
		t.Fatalf("there is no command in %q", next)
	}
	paste := s.bare.with("BOSH_NON_INTERACTIVE=true", "SSH_OPTION="+option)
	paste.wrapper = []string{"sh", "-c", command[1]}
	contains(t, paste.text(0, ""), "recovered")
	equal(t, "entries in that journal", len(s.run(0, "history --state-dir", journal).History), 1)
	equal(t, "logins", s.server.Logins(), 2)
	equal(t, "the row", s.blobless(), "5418 5418 NULL")
}

func TestSSHPublishesAndRestarts(t *testing.T) {
	s := overSSH(onPostgres(t, fix.V283, fix.Healthy, standin.Options{}))
	from := s.bare.with("BOSH_DIRECTOR_SSH="+s.target(), "BOSH_DIRECTOR_SSH_KEY="+s.server.KeyFile,
		"BOSH_DB_URL=postgres://left:over@127.0.0.1:1/bosh")
	must(t, s.DB.AddTombstone())
	equal(t, "steps", from.run(0, "repair -n").verdict("recovered").steps(), "publish")
	equal(t, "steps", from.run(0, "repair -n --publish").verdict("recovered").steps(), "publish")

	s.StopSyncDNS()
	equal(t, "sync-dns", from.run(10, "check").finds("sync-dns-down:critical").SyncDNS, "stopped")
	equal(t, "steps", from.run(0, "repair -n --restart").verdict("recovered").steps(), "restart")

	must(t, os.WriteFile(s.home+"/case.json", []byte(from.start("snapshot").finish(0).Stdout), 0o600))
	logins := s.server.Logins()
	from.run(0, "check --snapshot case.json")
	from.run(1, "check --ssh=").says("--ssh is empty")
	equal(t, "logins for what is local", s.server.Logins(), logins)
}

func TestSSHAsksOnARealTerminal(t *testing.T) {
	s := foundingOverSSH(t)
	contains(t, s.operator.onTerminal(10, "check", ""), "\x1b[31mcritical\x1b[0m")
	equal(t, "escape codes", strings.Count(s.operator.with("NO_COLOR=1").onTerminal(10, "check", ""), "\x1b"), 0)
	untouched := s.unchanged()
	for answer, code := range map[string]int{"no\n": 11, "\x04": 11, "\x03": 130} {
		contains(t, s.operator.onTerminal(code, "repair", answer), "Nothing was changed")
	}
	untouched()
	contains(t, s.operator.onTerminal(0, "repair", "y\n"), "\x1b[KVerifying", "\x1b[32mrecovered")
	s.awaitNothingLeft()
}

func TestSSHUsesFilesWhereTheOperatorIs(t *testing.T) {
	s := overSSH(onPostgres(t, fix.V283, fix.Healthy, standin.Options{}))
	records, _ := s.Records(s.VMs[0].AgentID)
	must(t, os.Mkdir(s.home+"/vms", 0o700))
	for name, content := range map[string]string{
		"vms/web 0.json": records, "aliases.json": `{"shop.internal":["` + webGroup + `"]}`, "notes.txt": "not JSON",
	} {
		must(t, os.WriteFile(filepath.Join(s.home, name), []byte(content), 0o600))
	}
	s.operator.run(0, "trace shop.internal --aliases aliases.json --records", "vms/web 0.json")
	s.operator.run(1, "check --records ./notes.txt").says("./notes.txt is not a usable records file")
	sh(t, s.home, `sed -i 's/"version":6042/"version":7000/' vms/*`)
	piped := s.operator
	piped.wrapper = []string{"sh", "-c", `cat vms/* | "$@"`, "sh"}
	for _, source := range []string{"vms", "-", "/dev/stdin"} {
		piped.run(10, "check --records", source).says("7000")
	}

	s.operator.run(0, "check --prometheus dns.prom")
	contains(t, readFile(t, s.home+"/dns.prom"), `_up{director="`+s.target()+`"} 1`)
	s.via(closedPort).run(1, "check --prometheus dns.prom")
	contains(t, readFile(t, s.home+"/dns.prom"), `_up{director="`+closedPort+`"} 0`)

	must(t, s.DB.AddTombstone())
	s.operator.run(1, "repair --out notes.txt").says("notes.txt exists and is not a plan")
	equal(t, "notes.txt", readFile(t, s.home+"/notes.txt"), "not JSON")
	full := s.operator
	full.wrapper = []string{"sh", "-c", `"$@" >/dev/full`, "sh"}
	contains(t, full.text(1, "snapshot"), "Cannot write the output")
	s.awaitNothingLeft()
}

func TestSSHTakesTheLoginAlongUnseen(t *testing.T) {
	t.Parallel()
	for name, login := range map[string]func(*sshLab) shell{
		"variables": func(s *sshLab) shell {
			must(s.t, os.WriteFile(s.home+"/ca.pem", s.Authority.Certificate, 0o600))
			return s.operator.with("BOSH_ENVIRONMENT="+s.URL, "BOSH_CA_CERT=ca.pem",
				"BOSH_CLIENT="+standin.AdminUser, "BOSH_CLIENT_SECRET="+standin.AdminPassword)
		},
		"saved": func(s *sshLab) shell {
			config := fmt.Sprintf("environments:\n- url: %s\n  alias: lab\n  ca_cert: %q\n  refresh_token: %s\n",
				s.URL, s.Authority.Certificate, standin.RefreshToken)
			must(s.t, os.Mkdir(s.home+"/.bosh", 0o700))
			must(s.t, os.WriteFile(s.home+"/.bosh/config", []byte(config), 0o600))
			return s.operator.with("BOSH_ENVIRONMENT=lab")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := overSSH(onPostgres(t, fix.V270, fix.Founding, standin.Options{UAA: true}))
			s.StartDeadSyncDNS()
			repair := login(s).start("--json repair -n --timeout 1h")
			s.awaitProbe()
			contains(t, strings.Join(s.processes(), "\n"), "ssh-far-side")
			s.noSecretIn(strings.Join(s.processes(), "\n"))
			equal(t, "files on the director", strings.Join(s.homeFiles(), " "), "")
			s.StartSyncDNS()
			repair.finish(0).verdict("recovered")
			equal(t, "events", len(s.Events()), 1)
			s.noSecretIn(sh(t, s.Root, "cat store/bosh-dns-repair/*"))
		})
	}
}

func TestSSHArgumentsStayText(t *testing.T) {
	s := foundingOverSSH(t)
	odd := filepath.Join(t.TempDir(), "it's \"a\" $(touch hacked) `touch hacked`;\n%h *")
	must(t, os.Symlink(s.Root, odd))
	must(t, os.Symlink(s.server.KeyFile, odd+".key"))
	from := s.bare
	from.flags = []string{"--vcap-root", odd, "--ssh", s.target(), "--ssh-key", odd + ".key"}
	from.run(0, "repair -n --state-dir", odd+".journal").verdict("recovered")
	equal(t, "entries", len(s.run(0, "history --state-dir", odd+".journal").History), 1)
	s.awaitNothingLeft()
	equal(t, "the operator's files", sh(t, s.home, "ls -A"), "")
}
