package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const publishGrace = 2 * time.Second

// A cleanup that failed longer ago says nothing about today's.
const cleanupMemory = 24 * time.Hour

// Look is a whole snapshot, with where it came from.
type Look struct {
	*dnsblob.Snapshot
	Server store.Server
}

// Snapshot reads the database, then adds what the VM, the API and the blobstore show, and what VMs are known to hold.
func (s *Session) Snapshot(ctx context.Context, held []dnsblob.Held) (*dnsblob.Snapshot, error) {
	look, err := s.Look(ctx, held)
	return look.Snapshot, err
}

// Look is Snapshot for a caller that compares one reading with another.
func (s *Session) Look(ctx context.Context, held []dnsblob.Held) (Look, error) {
	reading, err := s.Store.Read(ctx)
	if err != nil {
		return Look{}, err
	}
	s.standby = s.standby || reading.Server.Standby
	s.lastServer = reading.Server.ID
	snapshot := s.interpret(reading)
	snapshot.Held = append(snapshot.Held, held...)
	if err := s.awaitPublishes(ctx, snapshot); err != nil {
		return Look{}, err
	}
	if s.VM != nil {
		snapshot.SyncDNS = s.VM.SyncDNS(ctx)
	}
	s.addHealth(ctx, snapshot)
	s.addInstanceDetails(ctx, snapshot)
	snapshot.Content = s.content(ctx, snapshot.Blobs)
	if ctx.Err() != nil {
		return Look{}, fault.Interruption()
	}
	return Look{Snapshot: snapshot, Server: reading.Server}, nil
}

// Tables is Snapshot without monit, the logs and the blob, for when only the rows matter. Checks that need more skip.
func (s *Session) Tables(ctx context.Context) (Look, error) {
	reading, err := s.Store.Read(ctx)
	if err != nil {
		return Look{}, err
	}
	return Look{Snapshot: s.interpret(reading), Server: reading.Server}, nil
}

// interpret judges the tables' times by the director's clock, and leaves out what any probe has done to them.
func (s *Session) interpret(reading store.Reading) *dnsblob.Snapshot {
	snapshot := &reading.Tables
	clock := s.Clock(reading.Moment)
	snapshot.Director.Standby = reading.Server.Standby
	snapshot.TakenAt = clock.Now
	snapshot.LiveTasks = clock.LiveTasks(reading.Moment)
	snapshot.Settings = s.Settings()
	snapshot.OneTimeSync = s.OneTimeSyncRunning()
	snapshot.Content.State = dnsblob.ContentUnread
	if clock.Now.Sub(reading.CleanupFailedAt) > cleanupMemory {
		snapshot.FailedCleanup = nil
	}
	// One by one and newest first, since after a cleanup of the latest row a probe may lower what another has lowered.
	for _, marker := range slices.Backward(reading.Markers) {
		store.LoweredBy([]store.Marker{marker}).UndoIn(snapshot)
	}
	return snapshot
}

// OneTimeSyncRunning reports whether a publish outside any task is visible from here.
func (s *Session) OneTimeSyncRunning() bool { return s.VM != nil && s.VM.OneTimeSyncRunning() }

// Settings returns the DNS settings from director.yml, or else from the API.
func (s *Session) Settings() dnsblob.Settings {
	switch {
	case s.Config != nil:
		return s.Config.Settings
	case s.APIMatches():
		return dnsblob.Settings{LocalDNS: s.Contact.LocalDNS, Domain: s.Contact.Domain}
	}
	return dnsblob.Settings{}
}

// awaitPublishes swaps in the rows that a running publish completes within a moment: those were never a fault.
func (s *Session) awaitPublishes(ctx context.Context, snapshot *dnsblob.Snapshot) error {
	underWay := func() bool {
		return snapshot.Busy() && slices.ContainsFunc(snapshot.Blobs, func(row dnsblob.Blob) bool {
			return row.Empty()
		})
	}
	for deadline := time.Now().Add(publishGrace); underWay() && time.Now().Before(deadline); {
		if err := fault.Pause(ctx, publishGrace/20); err != nil {
			return err
		}
		now, err := s.Store.BlobTable(ctx)
		if err != nil {
			return err
		}
		for i, row := range snapshot.Blobs {
			at, found := slices.BinarySearchFunc(now.Blobs, row.ID, func(b dnsblob.Blob, id int64) int {
				return cmp.Compare(b.ID, id)
			})
			if row.Empty() && found && now.Blobs[at].Complete() {
				snapshot.Blobs[i] = now.Blobs[at]
			}
		}
	}
	return nil
}
