package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// syncDNS is the process that sends .latest to the VMs that lack it.
type syncDNS struct {
	// loop is dead while the process is stopped or hangs.
	loop     *actor
	interval time.Duration
	monit    dnsblob.MonitState
	pid      int
	starts   int

	// hidesPasses is a log level above info.
	hidesPasses bool
	log         []logLine
	// showsSockets is set when a run on the VM can tell whether the process is connected to NATS.
	showsSockets bool

	connection

	// finished and delivered are when passes ended, and when a pass recorded an acknowledgement.
	finished, delivered []time.Duration
}

// connection is what has become of one process's link to NATS.
type connection struct {
	lostNATSAt *time.Duration
	// unanswered counts its broadcasts since then, and unheard is the last.
	unanswered int
	unheard    dnsblob.Broadcast
}

type logLine struct {
	at    time.Time
	event dnsblob.LogEvent
}

func (w *world) logEvent(event dnsblob.LogEvent) {
	s := &w.syncDNS
	w.logf("sync-dns: %s", strings.Replace(string(event), "tick", "pass", 1))
	if !s.hidesPasses || event == dnsblob.LogCrash {
		s.log = append(s.log, logLine{w.directorTime(), event})
	}
}

func (w *world) startSyncDNS(delay time.Duration) {
	s := &w.syncDNS
	s.loop.kill()
	s.loop = w.spawn(delay, func(a *actor) {
		s.starts++
		s.connection = connection{}
		s.pid = 1000 + s.starts
		s.monit = dnsblob.MonitRunning
		w.logEvent(dnsblob.LogStart)
		a.sleepBetween(0, s.interval)
		for w.pass(a) {
			a.sleep(s.interval)
		}
		w.crashSyncDNS()
	})
}

// pass reports whether the process survived it.
func (w *world) pass(a *actor) bool {
	s := &w.syncDNS
	t := &w.primary.tables
	found := t.latest(w.release)
	if found == nil {
		w.logEvent(dnsblob.LogEmptyTick)
		return true
	}
	latest := *found
	// dns_version < NULL is true of no row.
	stale := slices.DeleteFunc(t.activeAgents(), func(agent string) bool {
		row := t.ack(agent)
		return row != nil && (latest.Version == nil || row.version >= *latest.Version)
	})
	if len(stale) > 0 && !canSend(&latest) {
		return false
	}
	w.send(a, latest, stale)
	a.sleepBetween(0, 30*time.Millisecond)

	// NOT IN is true of no row while the list holds a NULL.
	if !t.hasNullAgent() {
		t.acks = slices.DeleteFunc(t.acks, func(row ack) bool {
			return !slices.ContainsFunc(t.instances, func(i instance) bool { return i.agent == row.agent })
		})
	}
	s.finished = append(s.finished, w.now())
	if latest.Version == nil {
		w.logEvent(dnsblob.LogBlankTick)
	} else {
		w.logEvent(dnsblob.LogTick)
	}
	return true
}

// send is the broadcast of one pass.
func (w *world) send(a *actor, latest dnsblob.Blob, agents []string) {
	s := &w.syncDNS
	sent := dnsblob.Broadcast{Agents: len(agents), Unanswered: len(agents)}
	w.broadcast(a, latest, agents, s.lostNATSAt != nil, func(synced bool) {
		sent.Unanswered--
		if synced {
			s.delivered = append(s.delivered, w.now())
		}
	})
	if s.lostNATSAt != nil && sent.Agents > 0 {
		s.unheard = sent
		s.unanswered++
	}
}

// loseNATS is an outage that outlasts the client's tries. The process carries on, and never delivers again.
func (w *world) loseNATS() {
	s := &w.syncDNS
	if s.loop.alive() && s.monit == dnsblob.MonitRunning && s.lostNATSAt == nil {
		w.logf("sync-dns loses NATS")
		s.lostNATSAt = new(w.now())
	}
}

// crashSyncDNS ends the process, and monit starts another.
func (w *world) crashSyncDNS() {
	s := &w.syncDNS
	if !s.loop.alive() || s.monit != dnsblob.MonitRunning {
		return
	}
	w.logEvent(dnsblob.LogCrash)
	s.monit = pick(w, dnsblob.MonitGone, dnsblob.MonitRunning) // monit's reading may be old
	w.startSyncDNS(w.between(time.Second, 10*time.Second))
}

// hangSyncDNS leaves a live process whose thread has died.
func (w *world) hangSyncDNS() {
	if w.syncDNS.monit == dnsblob.MonitRunning {
		w.syncDNS.loop.kill()
	}
}

func (w *world) stopSyncDNS() {
	s := &w.syncDNS
	if s.pid != 0 {
		w.logEvent(dnsblob.LogStop)
	}
	s.loop.kill()
	s.monit = dnsblob.MonitUnmonitored
	s.pid = 0
}

// status is what monit and the log show.
func (w *world) status() *dnsblob.SyncDNS {
	s := &w.syncDNS
	seen := &dnsblob.SyncDNS{Monit: s.monit, TicksHidden: s.hidesPasses, AllStopped: w.allStopped}
	seen.LostNATS = s.lostNATSAt != nil // an error is logged at any level
	if s.showsSockets {
		seen.NATSConnected = new(s.lostNATSAt == nil)
	}
	if !s.hidesPasses {
		seen.Unanswered = s.unanswered
		seen.Broadcast = s.unheard
	}
	for _, line := range s.log {
		seen.Last = line.event
		seen.Quiet = max(0, w.directorTime().Sub(line.at))
		switch line.event {
		case dnsblob.LogCrash:
			seen.Crashes++
		case dnsblob.LogTick, dnsblob.LogEmptyTick:
			seen.Crashes = 0
		case dnsblob.LogStart, dnsblob.LogStop, dnsblob.LogBlankTick:
		}
	}
	return seen
}
