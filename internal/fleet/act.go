package fleet

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/monit"
)

//go:embed act.sh
var actScript string

// actPatience is above the limit that act.sh gives each command.
const actPatience = 25 * time.Second

// ErrRefused marks an action whose command ran, and failed.
var ErrRefused = errors.New("the command failed")

// Machine is a VM that we are logged in to, and may act on. It works only during Options.Stay.
type Machine struct {
	sh        *shell
	inspector *inspector
	member    member
	local     bool
	// fresh is the inspection that the login made, until Look has returned it.
	fresh *inspection
}

// Processes is how a VM stands while one of them restarts.
type Processes struct {
	Services []monit.Service
	// Health is what the agent has last written for its peers to see, such as "running". It is empty if unknown.
	Health string
}

// stay hands the VM over, with the functions that can act on it.
func (m *Machine) stay(ctx context.Context, work func(context.Context, *Machine)) error {
	if _, err := io.WriteString(m.sh.input, actScript); err != nil {
		return err
	}
	work(ctx, m)
	return nil
}

// Look looks at this one VM as any run does.
func (m *Machine) Look(ctx context.Context) (result LookResult, err error) {
	m.member.seen, m.fresh = m.fresh, nil
	if m.member.seen == nil {
		m.member.seen, err = m.inspector.inspect(ctx, m.sh)
	}
	if err != nil {
		return result, err
	}
	result = m.inspector.gather([]*member{&m.member})
	result.Look.Local = m.local
	return result, nil
}

// Processes has no Services if monit did not answer, as it may not while it is at work.
func (m *Machine) Processes(context.Context) (now Processes, err error) {
	frames, err := m.sh.run(call("processes"), call("agent_health"))
	if err != nil {
		return now, err
	}
	status, _ := frames.one("monit", "").result()
	now.Services, _ = monit.Parse(status)
	now.Health = parseAgentHealth(frames)
	return now, nil
}

// LogEnd returns the last lines of bosh-dns's log, with no credential in them.
func (m *Machine) LogEnd(context.Context) (lines []string, err error) {
	frames, err := m.sh.run(call("log_end"))
	if err != nil {
		return nil, err
	}
	text, _ := frames.one("log", "").result()
	for line := range strings.Lines(text) {
		lines = append(lines, tidy(quotedURL.ReplaceAllString(line, "URL")))
	}
	return lines, nil
}

// Run acts. After any error but ErrRefused, it is not known whether the command ran.
func (m *Machine) Run(_ context.Context, action cure.Action) error {
	var line string
	switch action {
	case cure.RestartServer, cure.RestartResolvconf:
		line = call("restart_process", action.Process())
	case cure.RunPreStart:
		line = call("run_pre_start")
	}
	if line == "" {
		return fmt.Errorf("%w: %q is no action of ours", ErrRefused, action)
	}
	frames, err := m.sh.exchange(actPatience, mostReplyBytes, []string{line})
	if err != nil {
		return err
	}
	switch said, status := frames.one("acted", "").result(); status {
	case 0:
		return nil
	case timedOut, -1:
		return errors.New("the command did not end in time")
	default:
		return fmt.Errorf("%w with status %d: %s", ErrRefused, status, tidy(said))
	}
}
