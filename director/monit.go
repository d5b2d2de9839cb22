package director

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/monit"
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
	command := newChild(ctx, v.monitPath(), args...)
	if err := command.Run(); err != nil {
		return "", v.failure(ctx, command, err)
	}
	return command.output.String(), nil
}

// Process asks monit about sync-dns.
func (v *VM) Process(ctx context.Context) (Process, error) {
	services, err := v.services(ctx)
	if err != nil {
		return Process{}, err
	}
	return syncDNSAmong(services), nil
}

func (v *VM) services(ctx context.Context) ([]monit.Service, error) {
	status, err := v.runMonit(ctx, "status")
	if err != nil {
		return nil, err
	}
	return parseMonitStatus(status)
}

// parseMonitStatus never calls sync-dns unlisted while monit speaks of it.
func parseMonitStatus(status string) ([]monit.Service, error) {
	services, err := monit.Parse(status)
	if err == nil && syncDNSAmong(services).State == dnsblob.MonitUnlisted && strings.Contains(status, syncService) {
		return nil, monit.ErrNotUnderstood
	}
	return services, err
}

func syncDNSAmong(services []monit.Service) Process {
	for _, service := range services {
		if service.Name == syncService {
			return Process{State: dnsblob.MonitState(service.State), PID: service.PID}
		}
	}
	return Process{State: dnsblob.MonitUnlisted}
}

func processesOf(services []monit.Service) []dnsblob.MonitProcess {
	processes := make([]dnsblob.MonitProcess, len(services))
	for i, service := range services {
		processes[i] = dnsblob.MonitProcess{Name: service.Name, State: dnsblob.MonitState(service.State)}
	}
	return processes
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
