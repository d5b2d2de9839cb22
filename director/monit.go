package director

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

const (
	syncService    = "director_sync_dns"
	monitTimeout   = 5 * time.Second
	restartTimeout = 90 * time.Second
)

// RestartCommand restarts sync-dns on the director VM.
const RestartCommand = "sudo /var/vcap/bosh/bin/monit restart " + syncService

// Process is monit's last reading of sync-dns, which may be 10 s old.
type Process struct {
	State dnsblob.MonitState
	PID   int
}

// monit is reached through its binary, because stemcells firewall its HTTP port even from root.
func (v *VM) monitPath() string { return v.root.Path("bosh/bin/monit") }

// HasMonit reports whether monit is installed here.
func (v *VM) HasMonit() bool { return exists(v.monitPath()) }

func (v *VM) runMonit(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, monitTimeout)
	defer cancel()
	monit := newChild(ctx, v.monitPath(), args...)
	if err := monit.Run(); err != nil {
		return "", v.failure(ctx, monit, err)
	}
	return monit.output.String(), nil
}

// service is one of the processes that monit watches.
type service struct {
	name string
	Process
}

// Process asks monit about sync-dns.
func (v *VM) Process(ctx context.Context) (Process, error) {
	services, err := v.services(ctx)
	if err != nil {
		return Process{}, err
	}
	return syncDNSAmong(services), nil
}

func (v *VM) services(ctx context.Context) ([]service, error) {
	status, err := v.runMonit(ctx, "status")
	if err != nil {
		return nil, err
	}
	return parseMonitStatus(status)
}

func syncDNSAmong(services []service) Process {
	at := slices.IndexFunc(services, func(s service) bool { return s.name == syncService })
	if at < 0 {
		return Process{State: dnsblob.MonitUnlisted}
	}
	return services[at].Process
}

func processesOf(services []service) []dnsblob.MonitProcess {
	processes := make([]dnsblob.MonitProcess, len(services))
	for i, service := range services {
		processes[i] = dnsblob.MonitProcess{Name: service.name, State: service.State}
	}
	return processes
}

// parseMonitStatus reads `monit status` of 5.2.5 and 5.33: an unindented title for each service, then indented rows.
func parseMonitStatus(status string) ([]service, error) {
	var services []service
	var listsAnything, inProcess bool
	for line := range strings.Lines(regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(status, "")) {
		fields := strings.Fields(strings.ToLower(line))
		switch {
		case len(fields) < 2:
		case line[0] != ' ' && line[0] != '\t':
			isTitle := strings.HasPrefix(fields[len(fields)-1], "'") && len(fields) <= 3
			listsAnything = listsAnything || isTitle
			inProcess = isTitle && fields[0] == "process"
			if inProcess {
				services = append(services, service{name: strings.Trim(fields[1], "'")})
			}
		case inProcess && fields[0] == "status":
			services[len(services)-1].State = monitState(strings.Join(fields[1:], " "))
		case inProcess && fields[0] == "pid":
			services[len(services)-1].PID, _ = strconv.Atoi(fields[1])
		}
	}
	syncDNS := syncDNSAmong(services)
	missedSyncDNS := syncDNS.State == "" ||
		syncDNS.State == dnsblob.MonitUnlisted && strings.Contains(status, syncService)
	switch {
	case strings.Contains(status, "daemon is not running"): // 5.2.5 says so and exits 0
		return nil, errors.New("the monit daemon is not running")
	case !listsAnything, missedSyncDNS:
		return nil, errors.New("monit's status was not understood")
	}
	return services, nil
}

func monitState(status string) dnsblob.MonitState {
	switch {
	case containsAny(status, " pending", "initializing"):
		return dnsblob.MonitChanging
	case containsAny(status, "not monitored"):
		return dnsblob.MonitUnmonitored
	case containsAny(status, "does not exist", "execution failed"):
		return dnsblob.MonitGone
	}
	return dnsblob.MonitRunning // or running with a complaint, such as "PID changed"
}

// PID returns the pid that sync-dns last started with, which is fresher than monit's, or 0 if no file has it.
func (v *VM) PID() int {
	for _, path := range []string{"sys/run/bpm/director/sync_dns.pid", "sys/run/director/sync_dns.pid"} {
		if text, err := os.ReadFile(v.root.Path(path)); err == nil {
			pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
			return pid
		}
	}
	return 0
}

// Restart restarts sync-dns and waits for the new process, so that a pass of the old one is not taken for its.
func (v *VM) Restart(ctx context.Context) error {
	before, err := v.Process(ctx)
	if err != nil {
		return err
	}
	if _, err := v.runMonit(ctx, "restart", syncService); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, restartTimeout)
	defer cancel()
	for {
		now, err := v.Process(ctx)
		if err == nil && now.State == dnsblob.MonitRunning && now.PID != before.PID {
			return nil
		}
		if err := fault.Pause(ctx, 250*time.Millisecond); err != nil {
			return fault.New(fault.NotRecovered, "monit has not shown a new "+syncService+" process", "")
		}
	}
}
