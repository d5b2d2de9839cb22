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

// SourcedSnapshot is a whole snapshot, with where it came from.
type SourcedSnapshot struct {
	*dnsblob.Snapshot
	Server store.Server
}

// Snapshot reads the database, then adds what the VM, the API and the blobstore show, and what VMs are known to hold.
func (s *Session) Snapshot(ctx context.Context, held []dnsblob.Held) (*dnsblob.Snapshot, error) {
	sourced, err := s.SnapshotWithSource(ctx, held)
	return sourced.Snapshot, err
}

// SnapshotWithSource is Snapshot for a caller that compares one with another.
func (s *Session) SnapshotWithSource(ctx context.Context, held []dnsblob.Held) (SourcedSnapshot, error) {
	tables, err := s.Store.Read(ctx)
	if err != nil {
		return SourcedSnapshot{}, err
	}
	s.standby = s.standby || tables.Server.Standby
	s.lastServer = tables.Server.ID
	snapshot := s.interpret(tables)
	snapshot.Held = append(snapshot.Held, held...)
	if err := s.awaitPublishes(ctx, snapshot); err != nil {
		return SourcedSnapshot{}, err
	}
	if s.VM != nil {
		snapshot.SyncDNS = s.VM.SyncDNS(ctx)
	}
	s.addHealth(ctx, snapshot)
	s.addInstanceDetails(ctx, snapshot)
	snapshot.Content = s.content(ctx, snapshot.Blobs)
	if ctx.Err() != nil {
		return SourcedSnapshot{}, fault.Interruption()
	}
	return SourcedSnapshot{Snapshot: snapshot, Server: tables.Server}, nil
}

// TablesSnapshot is Snapshot without monit, the logs and the blob, for when only the rows matter. Checks that need more skip.
func (s *Session) TablesSnapshot(ctx context.Context) (SourcedSnapshot, error) {
	tables, err := s.Store.Read(ctx)
	if err != nil {
		return SourcedSnapshot{}, err
	}
	return SourcedSnapshot{Snapshot: s.interpret(tables), Server: tables.Server}, nil
}

// interpret judges the tables' times by the director's clock, and leaves out what any probe has done to them.
func (s *Session) interpret(tables store.AllTables) *dnsblob.Snapshot {
	snapshot := &tables.Tables
	clock := s.Clock(tables.Moment)
	snapshot.Director.Standby = tables.Server.Standby
	snapshot.TakenAt = clock.Now
	snapshot.LiveTasks = clock.LiveTasks(tables.Moment)
	snapshot.Settings = s.Settings()
	snapshot.OneTimeSync = s.OneTimeSyncRunning()
	snapshot.Content.State = dnsblob.ContentUnread
	if clock.Now.Sub(tables.CleanupFailedAt) > cleanupMemory {
		snapshot.FailedCleanup = nil
	}
	// One by one and newest first, since after a cleanup of the latest row a probe may lower what another has lowered.
	for _, marker := range slices.Backward(tables.Markers) {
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
