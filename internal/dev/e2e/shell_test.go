package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
)

// shell runs commands with no terminal and a bare environment. Every run is searched for secrets, and every JSON
// document is held to the schema.
type shell struct {
	t       testing.TB
	home    string
	flags   []string
	env     []string
	secrets []string
	program string
	// wrapper gets the program and its arguments as its own.
	wrapper []string
}

func newShell(t testing.TB) shell {
	return shell{t: t, home: t.TempDir(), program: binary, secrets: []string{
		standin.AdminPassword, standin.MonitorPassword, standin.MonitorSecret, standin.BlobstorePassword,
		standin.RefreshToken, standin.TokenPrefix, "PRIVATE KEY", "goroutine ",
	}}
}

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

func (s shell) environment() []string {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home}
	if zone, set := os.LookupEnv("TZ"); set {
		env = append(env, "TZ="+zone) // the stand-in logs in local time
	}
	return append(env, s.env...)
}

// process takes its first argument as words, and the rest whole.
func (s shell) process(words string, args ...string) *exec.Cmd {
	line := slices.Concat(s.wrapper, []string{s.program}, s.flags, strings.Fields(words), args)
	command := exec.Command(line[0], line[1:]...)
	command.Env, command.Dir = s.environment(), s.home
	return command
}

// command is a process that the test runs by itself. Its end is not seen here, so sync-dns runs until the test's.
func (s shell) command(words string, args ...string) *exec.Cmd {
	s.t.Cleanup(letDirectorsRun(s.t))
	return s.process(words, args...)
}

type running struct {
	*exec.Cmd
	shell          shell
	stdout, stderr bytes.Buffer
	pauseDirectors func()
}

// start runs the real binary beside the test, which can then signal it.
func (s shell) start(words string, args ...string) *running {
	s.t.Helper()
	r := s.prepare(words, args...)
	must(s.t, r.Start())
	s.t.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

func (s shell) prepare(words string, args ...string) *running {
	r := &running{Cmd: s.process(words, args...), shell: s, pauseDirectors: letDirectorsRun(s.t)}
	r.Stdout, r.Stderr = &r.stdout, &r.stderr
	return r
}

// finish fails the test unless the exit code is one of those given. -1 is death by a signal.
func (r *running) finish(codes ...int) output {
	r.shell.t.Helper()
	_ = r.Wait()
	r.pauseDirectors()
	return r.shell.judge(r.Args[1:], r.ProcessState.ExitCode(), r.stdout.String(), r.stderr.String(), codes)
}

func (s shell) judge(args []string, code int, stdout, stderr string, codes []int) output {
	t := s.t
	t.Helper()
	out := output{t: t, Code: code, Stdout: stdout, Text: stdout + stderr}
	if !slices.Contains(codes, out.Code) {
		t.Fatalf("%v exited %d, want %v:\n%s", args, out.Code, codes, out.Text)
	}
	s.noSecretIn(out.Text)
	if slices.Contains(args, "--json") && out.Code != -1 {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(out.Stdout))
		must(t, err)
		must(t, outputSchema.Validate(document))
		must(t, json.Unmarshal([]byte(stdout), &out))
		equal(t, "exit_code", out.ExitCode, out.Code)
	}
	return out
}

func (s shell) noSecretIn(text string) {
	s.t.Helper()
	for _, secret := range s.secrets {
		if strings.Contains(text, secret) {
			s.t.Fatalf("%q leaked into:\n%s", secret, text)
		}
	}
}

// text runs a command, and demands an exit code.
func (s shell) text(code int, words string, args ...string) string {
	s.t.Helper()
	return s.complete([]int{code}, words, args...).Text
}

// run is text with --json.
func (s shell) run(code int, words string, args ...string) output {
	s.t.Helper()
	return s.complete([]int{code}, "--json "+words, args...)
}

type finding struct {
	Check, Severity, Summary string
	Rows                     []int64
	Instances                []string
}

// output reads the JSON with the tests' own types, as a user's script would.
type output struct {
	t            testing.TB
	Code         int
	Stdout, Text string

	ExitCode               int    `json:"exit_code"`
	SyncDNS                string `json:"sync_dns"`
	JournalID              string `json:"journal_id"`
	Changed, Summary, Next string
	Director               struct {
		Name, UUID, Version, Engine, Schema string
		Standby                             bool
	}
	Findings        []finding
	Skipped         []struct{ Check, Reason string }
	Notes, Warnings []string
	Plan            struct {
		Changes     []struct{ ID int64 }
		Steps       []struct{ Step, Command string }
		NamesAtRisk []string `json:"names_at_risk"`
	}
	Verification struct {
		Verdict  string
		Evidence []struct{ Rule, Status, Detail string }
		Lagging  []struct{ Instance, Why string }
	}
	History []struct {
		ID, State, User, Verdict string
		UndoneBy                 string `json:"undone_by"`
	}
	Trace struct {
		LostAt      string `json:"lost_at"`
		Suggestions []string
		Stages      []struct {
			Stage, Status, Outcome string
			Addresses              []string
		}
	}
}

// found lists the findings as "check:severity".
func (o output) found() string {
	var list []string
	for _, f := range o.Findings {
		list = append(list, f.Check+":"+f.Severity)
	}
	return strings.Join(list, " ")
}

func (o output) finds(want string) output {
	o.t.Helper()
	if o.found() != want {
		o.t.Fatalf("found %q, want %q:\n%s", o.found(), want, o.Text)
	}
	return o
}

func (o output) says(parts ...string) output {
	o.t.Helper()
	contains(o.t, o.Text, parts...)
	return o
}

func (o output) verdict(want string) output {
	o.t.Helper()
	if o.Verification.Verdict != want {
		o.t.Fatalf("the verdict is %q, want %q:\n%s", o.Verification.Verdict, want, o.Text)
	}
	return o
}

func (o output) evidence(rule, status string) output {
	o.t.Helper()
	for _, evidence := range o.Verification.Evidence {
		if evidence.Rule == rule && evidence.Status == status {
			return o
		}
	}
	o.t.Fatalf("rule %s is not %s:\n%s", rule, status, o.Text)
	return o
}

func (o output) skips(check string) bool {
	return slices.ContainsFunc(o.Skipped, func(skip struct{ Check, Reason string }) bool { return skip.Check == check })
}

// needVMs are the checks that only a look at the deployed VMs can make.
func needVMs() string {
	var ids []string
	for _, check := range vmcheck.Checks() {
		ids = append(ids, check.ID)
	}
	return strings.Join(ids, " ")
}

func (o output) skipped() string {
	var list []string
	for _, skip := range o.Skipped {
		list = append(list, skip.Check)
	}
	return strings.Join(list, " ")
}

func (o output) steps() string {
	var list []string
	for _, step := range o.Plan.Steps {
		list = append(list, step.Step)
	}
	return strings.Join(list, " ")
}
