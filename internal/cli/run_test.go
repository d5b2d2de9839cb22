package cli

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testkit"
)

// These tests run whole commands that need no server. Those that do are in internal/dev/e2e.

const (
	sampleSnapshot = "../report/testdata/snapshot-v1.json"
	samplePlan     = "../repair/testdata/plan-v1.json"
	sampleJournal  = "../journal/testdata/v1"
	sampleEntry    = "20261225-100443-1a7507"
)

// typed runs a command line on a machine that is no director, and demands an exit code. It returns both streams.
func typed(t *testing.T, code int, line string, env ...string) (stdout, stderr string) {
	t.Helper()
	args, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	var out, errors strings.Builder
	home := t.TempDir()
	around := Surroundings{Environment: append([]string{"HOME=" + home}, env...), Stdout: &out, Stderr: &errors}
	if got := Run(t.Context(), "1.2.3", append([]string{"--vcap-root", home}, args...), around); got != code {
		t.Fatalf("%s exited %d, want %d:\n%s%s", line, got, code, &out, &errors)
	}
	return out.String(), errors.String()
}

func says(t *testing.T, code int, line, want string, env ...string) {
	t.Helper()
	stdout, stderr := typed(t, code, line, env...)
	text := strings.Join(strings.Fields(stdout+stderr), " ")
	if !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
		t.Errorf("%s does not say %q, or shows a secret:\n%s%s", line, want, stdout, stderr)
	}
}

func TestHelpNamesEveryFlagAndShowsNoVariablesValue(t *testing.T) {
	const secret = "BOSH_CLIENT_SECRET=hunter2"
	says(t, 0, "--version", "bosh-dns-repair version 1.2.3")
	p := new(run).newProgram()
	for _, f := range p.common {
		says(t, 0, "--help-all", "--"+f.name, secret)
		says(t, 0, "--help-all", f.variable, secret)
	}
	for _, c := range p.commands {
		says(t, 0, "--help", c.summary)
		for _, f := range c.flags[:len(c.flags)-len(p.common)] {
			says(t, 0, c.name+" --help-all", "--"+f.name, secret)
		}
	}
}

func TestEachHelpPageFitsOnAScreen(t *testing.T) {
	says(t, 0, "--help", "--vms")
	says(t, 0, "--help", "14 recovery was not seen")
	for _, name := range append(new(run).newProgram().commandNames(), "") {
		if page, _ := typed(t, 0, name+" --help"); strings.Count(page, "\n") > 36 {
			t.Errorf("the help of %q has %d lines", name, strings.Count(page, "\n"))
		}
	}
}

func TestTwoDirectorsInOneCommandAreRefused(t *testing.T) {
	for _, flags := range []string{
		"--ssh a --ssh=b", "-e a --environment b", "--db-url postgres://a --db-url postgres://b",
		"--director-config a --director-config b", "--vcap-root b",
	} {
		says(t, 1, "check "+flags, "was given more than once")
	}
	says(t, 1, "check -e a -e=a", "There is no director config")
}

func TestFlagsAreDeclaredConsistently(t *testing.T) {
	for _, c := range new(run).newProgram().commands {
		for _, f := range c.flags {
			if f.variable != "" && f.fallBack == nil || f.variableTravels && (f.variable == "" || f.holds != noSecret) {
				t.Errorf("--%s cannot use its variable, or would send a secret in it", f.name)
			}
			if f.holds != noSecret && f.variable == "" && f.standIn == "" {
				t.Errorf("--%s may hold a secret, and has no variable to stand for it", f.name)
			}
			if !f.isSwitch && DescribeFlags(flagSet{f}.parsers(), nil)[0].Value == "" {
				t.Errorf("the help of --%s does not name its value", f.name)
			}
		}
	}
}

func TestAMistakeIsNamedBeforeAnythingIsOpened(t *testing.T) {
	for line, want := range map[string]string{
		"repair now":                                 "takes no arguments",
		"undo a b":                                   "takes one ID",
		"show":                                       "FILE|ID is missing",
		"repair --plan=":                             "--plan is empty",
		"repair --dry-run=perhaps":                   "--dry-run takes true or false",
		"repair -n=perhaps":                          "--non-interactive takes true or false",
		"repair --settle 30":                         "--settle takes a duration",
		"verify --allow-lagging few":                 "--allow-lagging takes a whole number",
		"verify --min-version 1e9":                   "--min-version takes a whole number",
		"verify --min-version -1":                    "cannot be negative",
		"verify --allow-lagging -1":                  "cannot be negative",
		"verify --timeout 0s":                        "above zero",
		"undo --publish-timeout 0s":                  "above zero",
		"repair --settle -1s":                        "cannot be negative",
		"repair --plan p --prune":                    "applies just what was saved",
		"repair --probe --no-probe":                  "contradict",
		"repair --publish --no-publish":              "contradict",
		"check --fail-on info":                       "warning or critical",
		"check --require null_version":               "Did you mean null-version?",
		"explain nothing":                            "no check named",
		"check -d shop":                              "needs --vms",
		"check --name web":                           "--name needs --vms",
		"check --vms -d shop --deployment ''":        "is empty",
		"check --vms --name 10.0.0.6":                "not a DNS name",
		"check --vms --snapshot a":                   "checks no VM",
		"check --snapshot a b --records c":           "for one director",
		"watch --ssh me:hunter2@host":                "with no password",
		"diff a":                                     "NEW is missing",
		"diff a b c":                                 "takes one OLD and one NEW",
		"watch --interval 999ms":                     "1s or more",
		"watch --listen nowhere":                     "Cannot listen on nowhere",
		"watch --web-config /no/such":                "Cannot use the web config /no/such",
		"watch --web-config " + samplePlan:           "Cannot use the web config",
		"watch --ignore lagging":                     "no check named",
		"watch --ca-cert /dev/fd/63":                 "must be a file",
		"watch --vms":                                "not a flag of watch",
		"repair --rows-only --prune":                 "deletes nothing",
		"check --ssh-key k":                          "--ssh-key, --ssh-option and --ssh-binary need --ssh",
		"check --ssh d --db-proxy socks5://p":        "no use with --ssh",
		"check --records postgres://me:hunter2@db/b": "--records contains a password",
		"trace postgres://me:hunter2@db/bosh":        "An argument contains a password",
		"check -e https://me:hunter2@a/b@d":          "-e contains a password",
	} {
		says(t, 1, line, want)
	}
	for _, variable := range []string{"BOSH_ENVIRONMENT", "BOSH_CA_CERT", "BOSH_CONFIG", "BOSH_DIRECTOR_SSH_KEY"} {
		says(t, 1, "check", variable+" contains a password", variable+"=postgres://me:hunter2@db/bosh")
	}
}

func TestAFlagBeatsItsVariable(t *testing.T) {
	says(t, 1, "check", "must start with postgres://", "BOSH_DB_URL=redis://db/bosh")
	says(t, 0, "history --ca-cert ca.pem", "", "BOSH_CA_CERT=postgres://me:hunter2@db/bosh")
	for line, want := range map[string]bool{"history": true, "history -n=false": false} {
		r := newRun("", strings.Fields(line+" --state-dir "+t.TempDir()),
			Surroundings{Environment: []string{"BOSH_NON_INTERACTIVE=true"}, Stdout: io.Discard, Stderr: io.Discard})
		if r.execute(t.Context()); r.flags.nonInteractive != want {
			t.Errorf("%s: non-interactive is %t", line, !want)
		}
	}
}

func TestWithNoDirectorEveryCommandFailsAndHasChangedNothing(t *testing.T) {
	for _, command := range []string{"check", "repair -n", "repair --plan " + samplePlan, "undo", "verify --min-version 9", "snapshot"} {
		for route, want := range map[string]string{"": "no director config", " --ssh 'no host'": "not a name or an address"} {
			stdout, _ := typed(t, 1, "--json "+command+route)
			var document struct {
				Changed string
				Error   struct{ Message string }
			}
			err := json.Unmarshal([]byte(stdout), &document)
			if err != nil || document.Changed != "no" || !strings.Contains(document.Error.Message, want) {
				t.Errorf("%s%s: %v\n%s", command, route, err, stdout)
			}
		}
	}
	says(t, 1, "trace web.internal", "--db-url")
	says(t, 1, "repair --records "+t.TempDir()+"/none", "Cannot read")
}

func TestWhatNeedsNoDirectorPassesOverSSH(t *testing.T) {
	const unusable = "BOSH_DIRECTOR_SSH=no host"
	says(t, 0, "explain null-version", "local_dns_blobs", unusable)
	says(t, 0, "show "+samplePlan, "5418", unusable)
	says(t, 0, "show "+sampleJournal+"/"+sampleEntry+".json", sampleEntry, unusable)
	says(t, 10, "check --snapshot "+sampleSnapshot, "null-version", unusable)
	says(t, 1, "show "+sampleEntry, "not a name or an address", unusable)
	says(t, 1, "history", "not a name or an address", unusable)
}

func TestTheJournalIsFoundByFlagOrInTheUsersStateFolder(t *testing.T) {
	says(t, 0, "history --state-dir "+sampleJournal, sampleEntry)
	says(t, 0, "show --state-dir "+sampleJournal+" "+sampleEntry, "5418")
	says(t, 0, "show last --state-dir "+sampleJournal, "journal entry 20261225-100444-c3bd25")
	says(t, 1, "show last", "has no repair yet")
	home := t.TempDir()
	if err := os.CopyFS(filepath.Join(home, ".local/state/bosh-dns-repair"), os.DirFS(sampleJournal)); err != nil {
		t.Fatal(err)
	}
	says(t, 0, "history", sampleEntry, "HOME="+home)
	says(t, 0, "history", sampleEntry, "XDG_STATE_HOME="+home+"/.local/state")
	says(t, 0, "history", sampleEntry, "HOME="+home, "XDG_STATE_HOME=relative")
}

func TestSnapshotsAreJudgedAndAdviseTheWayToTheDirector(t *testing.T) {
	says(t, 10, "check --snapshot "+sampleSnapshot, "--ssh USER@DIRECTOR")
	says(t, 10, "check --snapshot "+sampleSnapshot+" "+sampleSnapshot, "critical")
	says(t, 1, "check --snapshot "+samplePlan, "plan")
}

func TestMetricsShowAFailureToLook(t *testing.T) {
	file := filepath.Join(t.TempDir(), "dns.prom")
	for _, c := range []struct {
		flags, metric string
		code          int
	}{
		{"--snapshot " + sampleSnapshot, `_up{director="stand-in"} 1`, 10},
		{"", "_up 0", 1},
		{"--snapshot " + sampleSnapshot, `_up{director="stand-in"} 1`, 10},
		{"--ssh me:hunter2@host", `_up{director="--ssh"} 0`, 1},
		{"--db-url 'postgres://me:hunter2@127.0.0.1:1/bosh?password=hunter2'", `_up{director="postgres://127.0.0.1:1/bosh"} 0`, 1},
		{"--db-url postgres://me:hun/ter2@127.0.0.1/bosh", `_up{director="--db-url"} 0`, 1},
		{"--snapshot 'a \"b\"\\.json'", `_up{director="a \"b\"\\.json"} 0`, 1},
	} {
		typed(t, c.code, "check --prometheus "+file+" "+c.flags)
		if metrics := string(testkit.Sample(t, file)); !strings.Contains(metrics, c.metric) {
			t.Errorf("%q: no %q in\n%s", c.flags, c.metric, metrics)
		}
	}
}

func TestAdviceBeginsAsTheCommandDid(t *testing.T) {
	for want, env := range map[string][]string{
		"bosh-dns-repair repair":         {"BOSH_CLIENT=me"},
		"sudo bosh-dns-repair repair":    {"SUDO_USER=alice"},
		"sudo -E bosh-dns-repair repair": {"SUDO_USER=alice", "BOSH_CLIENT=me"},
	} {
		if got := newRun("", []string{"check"}, Surroundings{Environment: env}).advise().Complete([]string{"repair"}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestALostLinkLeavesTheChangeUnknownOnlyIfTheCommandWrites(t *testing.T) {
	for line, want := range map[string]string{
		"repair": "unknown", "undo": "unknown", "verify --probe": "unknown",
		"repair --dry-run": "no", "repair --out plan": "no", "undo --dry-run": "no", "verify": "no", "check": "no",
	} {
		r := newRun("", append(strings.Fields(line), "--ssh", "no host"), Surroundings{Stdout: io.Discard, Stderr: io.Discard})
		r.execute(t.Context())
		r.enterLinkFailure(r.line.command, lostAnswer)
		if got := string(r.doc.Changed); got != want {
			t.Errorf("%s: changed is %s, want %s", line, got, want)
		}
	}
}

type brokenOutput struct{ err error }

func (b brokenOutput) Write([]byte) (int, error) { return 0, b.err }

func TestLostOutputIsAFailureUnlessTheReaderLeft(t *testing.T) {
	for cause, want := range map[error]int{syscall.ENOSPC: 1, syscall.EPIPE: 0} {
		for _, args := range [][]string{{"explain"}, {"--help"}} {
			var stderr strings.Builder
			code := Run(t.Context(), "", args, Surroundings{Stdout: brokenOutput{cause}, Stderr: &stderr})
			if code != want || strings.Contains(stderr.String(), "Cannot write the output") != (want == 1) {
				t.Errorf("%v on %v exited %d: %s", args, cause, code, &stderr)
			}
		}
	}
}
