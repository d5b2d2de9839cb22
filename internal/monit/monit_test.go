package monit

import (
	"errors"
	"slices"
	"testing"
)

const (
	oldBanner = "The monit daemon 5.2.5 uptime: 4m \n\n"
	newBanner = "Monit 5.33.0 uptime: 4m\n\n"
	system    = "System 'system_vm'\n  status   running\n  pid   9\n"
)

func TestEachStatus(t *testing.T) {
	for status, want := range map[string]State{
		"running": Running, "OK": Running, "PID changed": Running,
		"Does not exist": Gone, "Execution failed": Gone, "\x1b[0;91mDoes not exist\x1b[0m": Gone,
		"not monitored": Unmonitored, "Not monitored": Unmonitored,
		"initializing": Changing, "running - restart pending": Changing, "not monitored - start pending": Changing,
	} {
		got, err := Parse(oldBanner + "Process 'Web'\r\n  status  " + status +
			"\r\n  monitoring status  monitored\n  pid  200\n  parent pid  1\n\n" + system)
		if err != nil || !slices.Equal(got, []Service{{"Web", want, 200}}) {
			t.Errorf("%q: got %v, %v", status, got, err)
		}
	}
}

func TestNoProcessIsToldFromNoAnswer(t *testing.T) {
	for text, want := range map[string]error{
		oldBanner + system: nil,
		newBanner:          nil,
		"monit: no status available -- the monit daemon is not running\n": ErrDaemonDown,
		"Monit: the monit daemon is not running\n":                        ErrDaemonDown,
		"": ErrNotUnderstood,
		"timeout: failed to run command 'monit'\n":      ErrNotUnderstood,
		oldBanner + "Process 'web'\n":                   ErrNotUnderstood,
		oldBanner + "Process 'web'     running\n":       ErrNotUnderstood,
		newBanner + "Process web\n  status   running\n": ErrNotUnderstood,
	} {
		if got, err := Parse(text); len(got) > 0 || !errors.Is(err, want) {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
}
