package verify

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

type reasonsByAgent map[string]string

// pulse is the evidence that the sync-dns process lives. A crash or a new process wipes it.
type pulse struct {
	// tick says how a finished tick was seen. It is empty when none has been, since the last crash.
	tick     string
	crashes  int
	restarts int
	// breaks counts everything that wipes the tick.
	breaks   int
	troubles reasonsByAgent

	vm       *director.VM
	log      *director.LogFollower
	pid      int
	askMonit bool
}

func newPulse(ctx context.Context, s *session.Session) *pulse {
	p := &pulse{vm: s.VM, troubles: reasonsByAgent{}}
	if p.vm != nil {
		p.log, p.askMonit = p.vm.FollowLog(), p.vm.HasMonit()
		p.pid = p.currentPID(ctx)
	}
	return p
}

func (p *pulse) listen(ctx context.Context) {
	if p.readLog(); p.vm == nil {
		return
	}
	if pid := p.currentPID(ctx); pid != p.pid {
		if p.pid != 0 {
			p.restarts++
		}
		p.tick, p.pid, p.breaks = "", pid, p.breaks+1
	}
}

func (p *pulse) readLog() {
	events, troubles := p.log.Poll()
	for _, trouble := range troubles {
		p.troubles[trouble.AgentID] = trouble.Why
	}
	for _, event := range events {
		switch event {
		case dnsblob.LogTick:
			if p.tick == "" {
				p.tick = "The log shows a new finished tick with a version number."
			}
		case dnsblob.LogCrash:
			p.tick, p.breaks, p.crashes = "", p.breaks+1, p.crashes+1
		case dnsblob.LogStart, dnsblob.LogStop:
			p.tick, p.breaks = "", p.breaks+1
		case dnsblob.LogBlankTick, dnsblob.LogEmptyTick:
		}
	}
}

// currentPID prefers the pid file, since monit's reading may be 10 s old. A monit that fails is not asked again.
func (p *pulse) currentPID(ctx context.Context) int {
	if pid := p.vm.PID(); pid != 0 || !p.askMonit {
		return pid
	}
	process, err := p.vm.Process(ctx)
	p.askMonit = err == nil
	return process.PID
}
