package verify

import (
	"maps"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// ProcessStatus is what the director VM shows of sync-dns since the last one. Elsewhere it is zero.
type ProcessStatus struct {
	HasLog, LogShowsPasses bool
	Events                 []dnsblob.LogEvent
	Troubles               []director.Trouble
	PID                    int // 0 if it could not be read
}

// process is the evidence that the sync-dns process lives.
type process struct {
	hasLog, logShowsPasses bool
	pid                    int
	crashes, newPIDs       int
	brokeSinceReading      bool
	// troubles holds the last word on each agent, by its id.
	troubles map[string]string
}

func startProcess(first ProcessStatus) process {
	return process{hasLog: first.HasLog, logShowsPasses: first.LogShowsPasses, pid: first.PID}
}

func (p process) inSight() bool { return p.hasLog || p.pid != 0 || p.newPIDs > 0 }

// listened takes in the log and the pid. A crash or a new process wipes out the pass seen before it.
func (s State) listened(status ProcessStatus) State {
	for _, event := range status.Events {
		switch event {
		case dnsblob.LogTick:
			if s.pass == noPass && s.mayInferPass() {
				s.pass = passInLog
			}
		case dnsblob.LogCrash:
			s.process.crashes++
			s = s.broke()
		case dnsblob.LogStart, dnsblob.LogStop:
			s = s.broke()
		case dnsblob.LogEmptyTick, dnsblob.LogBlankTick: // neither can deliver
		}
	}
	if status.PID != s.process.pid {
		if s.process.pid != 0 {
			s.process.newPIDs++
		}
		s.process.pid = status.PID
		s = s.broke()
	}
	if len(status.Troubles) > 0 {
		troubles := make(map[string]string, len(s.process.troubles))
		maps.Copy(troubles, s.process.troubles)
		for _, trouble := range status.Troubles {
			troubles[trouble.AgentID] = trouble.Why
		}
		s.process.troubles = troubles
	}
	return s
}

func (s State) broke() State {
	s.pass = noPass
	s.process.brokeSinceReading = true
	return s
}
