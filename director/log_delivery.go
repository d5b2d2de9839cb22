package director

import (
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// delivery follows, through the log, whether agents answer one sync-dns process.
type delivery struct {
	version  string // that the process is sending
	outdated bool   // the pass under way, or else the last one, found a VM to send it to
	sending  int
	last     dnsblob.Broadcast
	// knownSilent is how many agents kept silent about this version while others answered: the fault is theirs.
	knownSilent int
	unanswered  int
}

func (d *delivery) hear(message string) {
	if counted, version, found := strings.Cut(message, " Current dns version is"); found {
		d.outdated = !strings.HasPrefix(counted, "Detected 0 ")
		if version != d.version {
			d.version = version
			d.knownSilent = 0
		}
	} else if agents, found := strings.CutPrefix(message, sendingLine); found {
		_, _ = fmt.Sscan(agents, &d.sending) // an odd line leaves no broadcast open
	} else if strings.HasPrefix(message, attemptedLine) {
		d.finish(message)
	}
}

// parseBroadcast reads an attemptedLine. An agent that failed has answered all the same.
func parseBroadcast(message string) (broadcast dnsblob.Broadcast, ok bool) {
	var milliseconds, successful, failed int
	_, err := fmt.Sscanf(message, attemptedLine+"%d agents in %dms (%d successful, %d failed, %d unresponsive)",
		&broadcast.Agents, &milliseconds, &successful, &failed, &broadcast.Unanswered)
	return broadcast, err == nil
}

func (d *delivery) finish(message string) {
	d.sending = 0
	broadcast, ok := parseBroadcast(message)
	if !ok {
		return
	}
	d.last = broadcast
	switch {
	case broadcast.Unanswered < broadcast.Agents:
		d.knownSilent = broadcast.Unanswered
		d.unanswered = 0
	case broadcast.Unanswered > d.knownSilent:
		d.unanswered++
	}
}

func (d *delivery) note(event dnsblob.LogEvent) {
	switch event {
	case dnsblob.LogTick, dnsblob.LogBlankTick:
		d.sending = 0
		if !d.outdated {
			d.last = dnsblob.Broadcast{}
		}
	case dnsblob.LogEmptyTick, dnsblob.LogStart, dnsblob.LogStop, dnsblob.LogCrash:
		*d = delivery{}
	}
}

func (d *delivery) describe(process *dnsblob.SyncDNS) {
	process.Broadcast = d.last
	process.Sending = d.sending
	process.Unanswered = d.unanswered
}
