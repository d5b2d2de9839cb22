package cli

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

var (
	terminal   = remote.Screen{Stdin: true, Stdout: true, Stderr: true, Columns: 11}
	lostAnswer = fault.New(fault.CommitUnknown, "The answer was lost.", "Run the command again.")
)

func TestOnlyAYesTypedOnATerminalAgrees(t *testing.T) {
	confirm := func(ctx context.Context, screen remote.Screen, readLine func() string) error {
		r := newRun("", []string{"repair"}, Surroundings{Stderr: io.Discard, Screen: screen, ReadLine: readLine})
		return r.console.ask(ctx, "Apply it?")
	}
	for answer, agrees := range map[string]bool{"y\n": true, " YES\n": true, "\n": false, "": false, "n\n": false, "yep\n": false} {
		err := confirm(t.Context(), terminal, func() string { return answer })
		if agrees && err != nil || !agrees && !fault.Is(err, fault.Refused) {
			t.Errorf("%q: %v", answer, err)
		}
	}
	if err := confirm(t.Context(), remote.Screen{}, func() string { return "y\n" }); !fault.Is(err, fault.Refused) {
		t.Errorf("a yes from a pipe: %v", err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	err := confirm(ctx, terminal, func() string {
		interrupt()
		<-t.Context().Done()
		return "y\n"
	})
	if !fault.Is(err, fault.Interrupted) {
		t.Errorf("Ctrl-C at the question: %v", err)
	}
}

func TestProgressIsOneLineOnATerminalAndOneForEachTopicElsewhere(t *testing.T) {
	show := func(screen remote.Screen, env ...string) string {
		var stderr strings.Builder
		c := newConsole(commandLine{}, Surroundings{Environment: env, Stderr: &stderr, Screen: screen})
		for _, detail := range []string{" 9s left", " 9s left", " 8s left"} {
			c.progress(report.Progress{Topic: "Waiting", Detail: detail})
		}
		c.clearProgress()
		return stderr.String()
	}
	if got := show(terminal); got != "\r\x1b[KWaiting 9s\r\x1b[KWaiting 8s\r\x1b[K" {
		t.Errorf("on a terminal: %q", got)
	}
	for _, got := range []string{show(remote.Screen{}), show(terminal, "TERM=dumb")} {
		if strings.Count(got, "Waiting") != 1 || strings.Contains(got, "\x1b") {
			t.Errorf("in a log: %q", got)
		}
	}
}

func TestColourIsForATerminalThatWantsIt(t *testing.T) {
	for _, c := range []struct {
		flag, variable string
		screen         remote.Screen
		want           bool
	}{
		{"", "", terminal, true}, {"", "", remote.Screen{}, false}, {"--no-color", "", terminal, false},
		{"", "NO_COLOR=1", terminal, false}, {"--no-color=false", "NO_COLOR=1", terminal, true}, {"", "TERM=dumb", terminal, false},
	} {
		var out strings.Builder
		Run(t.Context(), "", strings.Fields("check --snapshot "+sampleSnapshot+" "+c.flag),
			Surroundings{Environment: []string{c.variable}, Stdout: &out, Stderr: io.Discard, Screen: c.screen})
		if got := strings.Contains(out.String(), "\x1b["); got != c.want {
			t.Errorf("%+v: colour is %t", c, got)
		}
	}
}
