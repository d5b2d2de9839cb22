package sim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

// machine is session.Machine: the director VM, as one run sees it.
type machine struct{ *run }

// follower is session.Log.
type follower struct {
	syncDNS *syncDNS
	read    int
}

func (f *follower) ShowsTicks() bool { return !f.syncDNS.hidesPasses }

func (f *follower) Poll() (events []dnsblob.LogEvent, _ []director.Trouble) {
	for _, line := range f.syncDNS.log[f.read:] {
		events = append(events, line.event)
	}
	f.read = len(f.syncDNS.log)
	return events, nil
}

func (m machine) Follow() session.Log { return &follower{&m.world.syncDNS, len(m.world.syncDNS.log)} }

func (m machine) SyncDNS(context.Context) *dnsblob.SyncDNS { return m.world.status() }

func (m machine) PID() int { return m.world.syncDNS.pid }

func (m machine) HasMonit() bool { return true }

func (m machine) Process(ctx context.Context) (process director.Process, err error) {
	err = m.call(ctx, reading, func() error {
		process = director.Process{State: m.world.syncDNS.monit, PID: m.world.syncDNS.pid}
		return nil
	})
	return process, err
}

func (m machine) Restart(ctx context.Context) error {
	w := m.world
	err := m.call(ctx, writing, func() error {
		m.checkRestart()
		m.didChange("restarted sync-dns")
		w.stopSyncDNS()
		w.syncDNS.monit = dnsblob.MonitChanging
		w.startSyncDNS(w.between(0, 2*time.Second))
		return nil
	})
	for deadline := w.now() + 5*time.Second; err == nil && w.syncDNS.pid == 0; {
		if ctx.Err() != nil || w.now() > deadline {
			m.restartUnseen = true
			return fault.New(fault.NotRecovered, "monit has not shown a new process", "")
		}
		m.actor.sleep(250 * time.Millisecond)
	}
	return err
}

func (m machine) CanPublish() bool { return true }

// Publish starts a script that outlives a tool which is killed. An interrupt leaves it 5 s.
func (m machine) Publish(ctx context.Context, timeout time.Duration) (complaint string) {
	w := m.world
	var script *actor
	p := w.newPublication(true)
	p.by = m.run
	_ = m.call(ctx, writing, func() error { // a lost request is a script that cannot be run
		m.checkScript()
		script = w.runScript(p)
		return nil
	})
	if script == nil {
		m.failedScript = true
		return "it could not be started"
	}
	for deadline := w.now() + timeout; script.alive(); m.actor.sleep(200 * time.Millisecond) {
		if ctx.Err() != nil {
			deadline = min(deadline, w.now()+5*time.Second)
		}
		if w.now() > deadline {
			script.kill()
			return "it was stopped before it finished"
		}
	}
	return p.complaint
}

func (m machine) OneTimeSyncRunning() bool {
	return slices.ContainsFunc(m.world.scripts, (*actor).alive)
}

func (m machine) BlobFromDisk(id string) ([]byte, error) { return m.world.download(id) }

func (m machine) BlobFromCLI(_ context.Context, id string) ([]byte, error) {
	return m.world.download(id)
}

func (w *world) download(id string) ([]byte, error) {
	blob := w.objects[id]
	switch {
	case blob.missing:
		return nil, director.ErrBlobMissing
	case blob.corrupt:
		return blob.text[:len(blob.text)/2], nil
	}
	return blob.text, nil
}

// api is session.API.
type api struct{ *run }

var errAPIDown = errors.New("the API does not answer")

func (a api) ask(ctx context.Context, kind callKind, answer func() error) error {
	return a.call(ctx, kind, func() error {
		if a.world.allStopped {
			return errAPIDown
		}
		return answer()
	})
}

func (a api) Contact(ctx context.Context, _ string) (contact director.Contact) {
	w := a.world
	answer := func() error {
		contact = director.Contact{
			Name: "sim", UUID: cmp.Or(a.foreignAPI, directorUUID), Version: w.release.version, LocalDNS: new(true),
			Time: w.directorTime().Truncate(time.Second),
		}
		if a.place != jumpboxWithAPI {
			contact.User = "admin"
		}
		return nil
	}
	if w.needsAPIForTime() {
		_ = answer()
		return contact
	}
	if err := a.ask(ctx, reading, answer); err != nil {
		return director.Contact{Problem: err.Error()}
	}
	return contact
}

func (a api) AgentIDs(ctx context.Context) (agents []string, err error) {
	err = a.ask(ctx, reading, func() error {
		agents = a.world.primary.activeAgents()
		return nil
	})
	return agents, err
}

func (a api) Unresponsive(ctx context.Context, _ string) (silent []director.Trouble, err error) {
	err = a.ask(ctx, reading, func() error {
		for _, name := range a.world.primary.activeAgents() {
			if a.world.agents[name].silent {
				silent = append(silent, director.Trouble{AgentID: name, Why: "Its agent is unresponsive."})
			}
		}
		return nil
	})
	return silent, err
}

func (a api) Blob(ctx context.Context, id string) (text []byte, err error) {
	var failure error
	err = a.ask(ctx, reading, func() error {
		text, failure = a.world.download(id)
		return nil
	})
	if err != nil {
		a.missedBlob = true
		return nil, err
	}
	return text, failure
}

func (a api) PostEvent(ctx context.Context, _ director.Event) error {
	return a.ask(ctx, writing, func() error {
		a.checkEvent()
		return nil
	})
}
