package verify

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

// listener follows the sync-dns process on the director VM. Elsewhere it hears nothing.
type listener struct {
	vm  session.Machine
	log session.Log
	// heard is what the log has shown since the last read.
	heard ProcessStatus

	askMonit bool
	monitPID int
	askedAt  time.Time
}

func newListener(vm session.Machine) *listener {
	if vm == nil {
		return &listener{}
	}
	return &listener{vm: vm, log: vm.Follow(), askMonit: vm.HasMonit()}
}

func (l *listener) read(ctx context.Context) ProcessStatus {
	if l.vm == nil {
		return ProcessStatus{}
	}
	l.poll()
	status := l.heard
	l.heard = ProcessStatus{}
	status.HasLog = l.log != nil
	status.LogShowsPasses = l.log != nil && l.log.ShowsTicks()
	status.PID = l.pid(ctx)
	return status
}

func (l *listener) poll() {
	if l.log == nil {
		return
	}
	events, troubles := l.log.Poll()
	l.heard.Events = append(l.heard.Events, events...)
	l.heard.Troubles = append(l.heard.Troubles, troubles...)
}

// pid prefers the pid file, since monit's status may be 10 s old. A monit that fails is not asked again.
func (l *listener) pid(ctx context.Context) int {
	if pid := l.vm.PID(); pid != 0 || !l.askMonit {
		return pid
	}
	if time.Since(l.askedAt) >= restAfterPoll {
		process, err := l.vm.Process(ctx)
		l.askMonit = err == nil
		l.monitPID = process.PID
		l.askedAt = time.Now()
	}
	return l.monitPID
}

// rest spares the database between polls. While no pass has been seen, it ends as soon as the log shows one.
func (l *listener) rest(ctx context.Context, length time.Duration, awaitsPass bool) error {
	const naps = 4
	if l.log == nil || !awaitsPass {
		return fault.Pause(ctx, length)
	}
	for range naps {
		if err := fault.Pause(ctx, length/naps); err != nil {
			return err
		}
		l.poll()
		if slices.Contains(l.heard.Events, dnsblob.LogTick) {
			break
		}
	}
	return nil
}
