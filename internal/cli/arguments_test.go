package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

func TestArgumentsAreArrangedOrRefusedByName(t *testing.T) {
	for typed, want := range map[string]string{
		"check":                           "check --",
		"--json check -n":                 "check --json -n --",
		"-e prod check --fail-on warning": "check -e=prod --fail-on=warning --",
		"undo 123 --dry-run":              "undo --dry-run -- 123",
		"trace -- --odd":                  "trace -- --odd",
		"repair --out -x.json":            "repair --out=-x.json --",
		"check --records -":               "check --records=- --",
		"help repair":                     "help repair",
		"repair -h":                       "help repair",
		"--help":                          "help",
		"version":                         "--version",
		"-v":                              "--version",

		"":                             "No command was given. Start with `bosh-dns-repair check`.",
		"repiar":                       "That is not a command. Did you mean repair?",
		"hunter2":                      "That is not a command.",
		"repair --dryrun":              "There is no flag --dryrun. Did you mean --dry-run?",
		"check -phunter2":              "There is no flag -p.",
		"check --client-secrethunter2": "There is no flag --client-secret....",
		"check --prune":                "--prune is not a flag of check.",
		"repair --out --dry-run":       "--out needs a value.",
		"repair --plan a --plan b":     "--plan was given more than once, with different values. One run applies one plan.",
		"repair --plan":                "--plan needs a value.",
	} {
		line, err := arrange(new(run).newProgram(), strings.Fields(typed))
		got := fmt.Sprint(err)
		switch {
		case line.asksVersion:
			got = "--version"
		case line.asksHelp:
			got = strings.TrimSpace("help " + line.command.name)
		case err == nil:
			got = strings.Join(line.args[1:], " ")
		}
		if got != want || err != nil && !fault.Is(err, fault.Usage) {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestJSONIsFoundEvenAfterAMistake(t *testing.T) {
	for typed, want := range map[string]bool{
		"--nonsense check --json": true, "check --json=false": false, "check --json --json=false": false, "check -- --json": false,
	} {
		if line, _ := arrange(new(run).newProgram(), strings.Fields(typed)); line.json != want {
			t.Errorf("%q: json is %t", typed, line.json)
		}
	}
}

func TestAdviceKeepsTheFlagsThatItDependsOn(t *testing.T) {
	for _, c := range []struct{ typed, advised, want string }{
		{"check --json --fail-on critical", "repair", "repair"},
		{"check --records 'a b' --records=c -e prod", "repair", "repair --records 'a b' --records c -e prod"},
		{"check --records a", "repair --records FILE", "repair --records a"},
		{"repair --reason INC-1", "repair --restart", "repair --restart --reason INC-1"},
		{"repair --reason INC-1", "verify", "verify"},
		{"check", "repair --records FILE", "repair --records FILE"},
		{"check --records -", "repair", "repair --records FILE"},
		{"check --ca-cert /dev/fd/63 --records /dev/stdin", "repair", "repair --ca-cert FILE --records FILE"},
		{"check --ssh d --ssh-key /proc/self/fd/11", "repair", "repair --ssh d --ssh-key FILE"},
		{"repair --out /dev/stdout", "repair --plan /dev/stdout", "repair --plan FILE"},
		{"repair --records a --ssh d --out p", "repair --plan p", "repair --plan p --ssh d"},
		{"repair --records a --borrow-login", "verify --probe", "verify --probe --borrow-login"},
		{"repair --min-version 9 --state-dir s -e prod", "history", "history --state-dir s"},
		{"verify --allow-lagging 2 --timeout 5s", "verify --probe", "verify --probe --allow-lagging 2"},
		{"trace x --records a --resolver 127.0.0.1", "check", "check --records a"},
		{"snapshot --ssh d", "check --snapshot FILE", "check --snapshot FILE"},
		{"check --snapshot a --require backlog b", "check --snapshot a", "check --snapshot a --require backlog"},
		{"check --snapshot a", "repair", "repair --ssh USER@DIRECTOR"},
		{"verify --db-url postgres://me@db/bosh -e prod", "repair --restart --ssh U@D", "repair --restart --ssh U@D -e prod"},
		{"check --db-url postgres://me@db/bosh?sslpassword=hunter2", "repair", `repair --db-url "${BOSH_DB_URL:?}"`},
		{"check --db-url postgres://me@db/bosh", "repair", "repair --db-url postgres://me@db/bosh"},
		{"check --db-url postgres://me:hunter2@db/bosh", "repair", `repair --db-url "${BOSH_DB_URL:?}"`},
		{"check --db-url postgres://me@db/bosh?password=hunter2", "repair", `repair --db-url "${BOSH_DB_URL:?}"`},
		{"check --db-proxy socks5://me:hunter2@b/c@proxy", "repair", `repair --db-proxy "${DB_PROXY:?}"`},
		{"check --client me --client-secret hunter2", "repair", `repair --client me --client-secret "${BOSH_CLIENT_SECRET:?}"`},
		{"check --ssh d --ssh-key '-----BEGIN OPENSSH PRIVATE KEY----- hunter2'", "repair", `repair --ssh d --ssh-key "${BOSH_DIRECTOR_SSH_KEY:?}"`},
	} {
		args, err := shellquote.Split(c.typed)
		if err != nil {
			t.Fatal(err)
		}
		app := new(run).newProgram()
		line, _ := arrange(app, args)
		if got := newAdvice(app, line, "").Complete(strings.Fields(c.advised)); got != "bosh-dns-repair "+c.want {
			t.Errorf("%s after %s:\n got %s\nwant %s", c.advised, c.typed, got, c.want)
		}
	}
}

func TestAdviceRepeatsAnSSHOptionOnlyIfItIsPlain(t *testing.T) {
	advise := func(options ...string) string {
		args := []string{"check"}
		for _, option := range options {
			args = append(args, "--ssh-option", option)
		}
		return newRun("", args, Surroundings{}).advise().Complete([]string{"repair"})
	}
	for _, plain := range []string{
		"ProxyJump=ubuntu@opsman", "ProxyJump=me@one:2222,ssh://you@[fd00::1]:22", "StrictHostKeyChecking=accept-new",
		"UserKnownHostsFile=~/.ssh/%h.hosts", "HostKeyAlias=[127.0.0.1]:2222", "Port 2222", "HostKeyAlgorithms=+ssh-rsa",
	} {
		if got := advise(plain); !strings.HasSuffix(got, shellquote.Join(plain)) {
			t.Errorf("%s is not repeated: %s", plain, got)
		}
	}
	const hidden = `bosh-dns-repair repair --ssh-option "${SSH_OPTION:?}"`
	for _, free := range []string{
		"ProxyCommand=sshpass -p hunter2 ssh -W %h:%p jump", "proxycommand sshpass -phunter2 ssh jump",
		"ProxyCommand=ncat --proxy p:3128 --proxy-auth me:hunter2 %h %p", "ProxyCommand=corkscrew\tp\thunter2",
		"ProxyCommand=socat - PROXY:p:%h:%p,proxyauth=me:hunter2", "ProxyCommand=hop${IFS}hunter2",
		"SetEnv=TOKEN=hunter2", "SetEnv TOKEN=hunter2", "ProxyJump=me:hunter2@jump", "ProxyJump=me:12345@jump",
		"LocalCommand=login hunter2", "KnownHostsCommand=curl -u me:hunter2 https://keys",
	} {
		if got := advise(free); got != hidden {
			t.Errorf("%s is advised as %s", free, got)
		}
	}
	if got := advise("SetEnv=A=b", "Port=22", "SetEnv=C=d"); got != hidden+` --ssh-option Port=22 --ssh-option "${SSH_OPTION_2:?}"` {
		t.Errorf("two hidden options are advised as %s", got)
	}
}

func TestAdviceKnowsTheCommandThatWasJustRun(t *testing.T) {
	for _, c := range []struct {
		typed, advised string
		same           bool
	}{
		{"repair -n --json --ssh d --vms", "repair --vms", true},
		{"verify --probe -n", "verify --probe", true},
		{"trace a --vms", "trace a --vms", true},
		{"trace a --vms", "trace b --vms", false},
		{"repair --dry-run", "repair", false},
		{"repair", "repair --restart", false},
		{"check", "repair", false},
	} {
		app := new(run).newProgram()
		line, _ := arrange(app, strings.Fields(c.typed))
		if got := newAdvice(app, line, "").WasRun(strings.Fields(c.advised)); got != c.same {
			t.Errorf("%s after %s: got %v", c.advised, c.typed, got)
		}
	}
}

func TestTheOutlineForSudoHasFlagsAndNoValue(t *testing.T) {
	line, _ := arrange(new(run).newProgram(), strings.Fields("-n repair --dry-run --publish --dry-run=false --client-secret hunter2"))
	if got := strings.Join(line.outline(), " "); got != "repair --non-interactive --publish --client-secret" {
		t.Errorf("got %s", got)
	}
}
