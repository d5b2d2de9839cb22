package e2e

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/creack/pty"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// onTerminal runs the binary on a real 80-column terminal, and types the answer when it is asked.
func (s shell) onTerminal(code int, words, answer string) string {
	s.t.Helper()
	command := s.command(words)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Cols: 80, Rows: 24})
	must(s.t, err)
	defer terminal.Close()
	var screen []byte
	for buffer := make([]byte, 4096); ; {
		n, err := terminal.Read(buffer)
		if screen = append(screen, buffer[:n]...); err != nil {
			break
		}
		if strings.HasSuffix(string(screen), "[yN]: ") {
			_, _ = io.WriteString(terminal, answer)
		}
	}
	_ = command.Wait()
	equal(s.t, "the exit code after:\n"+string(screen), command.ProcessState.ExitCode(), code)
	return string(screen)
}

func TestOnATerminalItAsksColoursAndShowsProgress(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	contains(t, l.onTerminal(10, "check", ""), "\x1b[31mcritical\x1b[0m")
	for _, plain := range []string{l.onTerminal(10, "check --no-color", ""), l.with("NO_COLOR=1").onTerminal(10, "check", "")} {
		equal(t, "escape codes", strings.Count(plain, "\x1b"), 0)
	}
	untouched := l.unchanged()
	for answer, code := range map[string]int{"\n": 11, "no\n": 11, "\x04": 11, "\x03": 130} {
		contains(t, l.onTerminal(code, "repair", answer), "Nothing was changed")
	}
	contains(t, l.onTerminal(11, "repair --json", "n\n"), "Changes to local_dns_blobs", `"exit_code": 11`)
	untouched()
	contains(t, l.onTerminal(0, "repair", "y\n"), "Continue on director stand-in? [yN]:", "\x1b[KVerifying: ", " of 3 VMs have", "Verdict: \x1b[32mrecovered")
}

// shortRoot gives the stand-in's root a name that is the same on every run, since advice repeats it.
func (l *lab) shortRoot() string {
	must(l.t, os.Symlink(l.Root, filepath.Join(l.home, "vcap")))
	return "vcap"
}

// signJournal makes the entries the same whoever runs the tests.
func (l *lab) signJournal(user string) {
	entries, _ := filepath.Glob(l.home + "/journal/*.json")
	for _, path := range entries {
		signed := regexp.MustCompile(`"user": ".*"`).ReplaceAllString(readFile(l.t, path), `"user": "`+user+`"`)
		must(l.t, os.WriteFile(path, []byte(signed), 0o600))
	}
}

// privateWords are those that only our source explains.
var privateWords = regexp.MustCompile(`(?i)\b(canar(y|ies)|tick(s|ed|ing)?|complete rows?|owed|mend(s|ed)?|cure[sd]?|stragglers?|blank version|holds?|judged?|markers?|full pass|outside names?|stand down)\b|\.latest\b`)

func golden(t *testing.T, name, text string) {
	t.Helper()
	for pattern, fixed := range map[string]string{
		`(UUID +)\S+`: "${1}00000000-0000-0000-0000-000000000000", `\d{8}-\d{6}-[0-9a-f]{6}`: "20260301-091500-5f3a9c",
		`\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+`:      "2026-03-01 09:15:00",
		`\d{4}-\d\d-\d\d(\s+)\d\d:\d\d(\s+UTC)`: "2026-03-01${1}09:05${2}",
	} {
		text = regexp.MustCompile(pattern).ReplaceAllString(text, fixed)
	}
	for line := range strings.Lines(text) {
		if word := privateWords.FindString(line); word != "" {
			t.Errorf("%s says %q: %s", name, word, line)
		}
		// A command is never wrapped.
		if utf8.RuneCountInString(line) > 81 && !strings.Contains(line, "`bosh") {
			t.Errorf("%s has a line over 80 columns: %s", name, line)
		}
	}
	path := "testdata/" + name + ".txt"
	if *update {
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	equal(t, path+" (rewrite it with -update)", text, readFile(t, path))
}

func TestTextMatchesTheGoldenFiles(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	l.flags = []string{"--state-dir", "journal", "--vcap-root", l.shortRoot()}
	show := func(name string, from shell, code int, words string) {
		t.Helper()
		golden(t, name, from.start(words).finish(code).Stdout)
	}
	show("help", l.shell, 0, "--help")
	for _, command := range []string{"check", "repair", "verify", "undo", "history", "show", "explain", "trace", "snapshot", "diff", "watch"} {
		show("help-"+command, l.shell, 0, command+" --help")
	}
	show("check", l.shell, 10, "check")
	show("check-jumpbox", l.jumpbox(), 10, "check")
	show("trace-lost", l.shell, 10, "trace q-s0.wep.default.shop.bosh")
	show("repair", l.shell, 0, "repair -n --no-probe --reason INC-4711")
	show("trace", l.shell, 0, "trace "+webGroup)
	show("check-repaired", l.shell, 0, "check")
	show("verify", l.shell, 0, "verify")
	show("explain", l.shell, 0, "explain null-version")
	l.signJournal("root")
	show("show", l.shell, 0, "show "+l.run(0, "history").History[0].ID)
	show("undo", l.shell, 0, "undo -n")
	l.signJournal("root")
	show("history", l.shell, 0, "history")
	golden(t, "error", l.text(11, "undo -n nonsense"))

	busy := newLab(t, l.DB.Server, fix.V283, fix.EditedWithDate, standin.Options{})
	busy.flags = []string{"--vcap-root", busy.shortRoot()}
	busy.sql("DELETE FROM vms WHERE instance_id = 3")
	show("preview-steps", busy.shell, 10, "repair --dry-run --prune --remove-stale-records --min-version 7000 --no-publish")

	large := newLab(t, l.DB.Server, fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
	large.fill(500)
	large.sql("UPDATE agent_dns_versions SET dns_version = 6000")
	show("check-500-lagging", large.jumpbox(), 10, "check")
	show("verify-500-lagging", large.jumpbox(), 14, "verify --timeout 1ms")
	equal(t, "instances in JSON", len(large.jumpbox().run(10, "check").Findings[0].Instances), 500)
}
