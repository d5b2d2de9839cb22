// Package monit reads what `monit status` prints, on the director and on deployed VMs alike. It does no I/O.
package monit

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// State is monit's word on a process.
type State string

// The states that are told apart.
const (
	Running     State = "running"  // perhaps with a complaint, such as "PID changed"
	Changing    State = "changing" // initializing, or an action is pending
	Gone        State = "not running"
	Unmonitored State = "not monitored"
)

// Service is a process that monit watches, as of its last check, which may be 10 s old.
type Service struct {
	Name  string
	State State
	PID   int // 0 while the process is down
}

// The reasons for which Parse has no list.
var (
	ErrDaemonDown    = errors.New("the monit daemon is not running")
	ErrNotUnderstood = errors.New("monit's status was not understood")
)

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;]*m")
	banner = regexp.MustCompile(`(?i)^(the monit daemon|monit) \S+ uptime:`)
	title  = regexp.MustCompile(`^(\w+(?: \w+)?) +'([^']+)'\s*$`)
)

// Parse reads the output of monit 5.2.5 and 5.33: a banner, then for each service an unindented title and indented
// rows. No service and no error means that monit answered, and watches no process.
func Parse(text string) (services []Service, err error) {
	if strings.Contains(text, "daemon is not running") { // 5.2.5 says so and exits 0
		return nil, ErrDaemonDown
	}
	var answered, inProcess bool
	for line := range strings.Lines(colour.ReplaceAllString(text, "")) {
		fields := strings.Fields(strings.ToLower(line))
		heading := title.FindStringSubmatch(line)
		switch {
		case heading != nil:
			answered = true
			inProcess = fields[0] == "process"
			if inProcess {
				services = append(services, Service{Name: heading[2]})
			}
		case banner.MatchString(line):
			answered = true
		case len(fields) < 2:
		case fields[0] == "process":
			return nil, ErrNotUnderstood // to pass over it would be to call that process unlisted
		case line[0] != ' ' && line[0] != '\t':
			inProcess = false
		case inProcess && fields[0] == "status":
			services[len(services)-1].State = stateOf(strings.Join(fields[1:], " "))
		case inProcess && fields[0] == "pid":
			services[len(services)-1].PID, _ = strconv.Atoi(fields[1])
		}
	}
	if !answered || slices.ContainsFunc(services, func(s Service) bool { return s.State == "" }) {
		return nil, ErrNotUnderstood
	}
	return services, nil
}

func stateOf(status string) State {
	says := func(phrase string) bool { return strings.Contains(status, phrase) }
	switch {
	case says(" pending"), says("initializing"):
		return Changing
	case says("not monitored"):
		return Unmonitored
	case says("does not exist"), says("execution failed"):
		return Gone
	}
	return Running
}
