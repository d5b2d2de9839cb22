package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

const publishGrace = 2 * time.Second

// Snapshot reads the database, then adds what the VM, the API and the blobstore show, and what VMs are known to hold.
func (s *Session) Snapshot(ctx context.Context, held []dnsblob.Held) (*dnsblob.Snapshot, error) {
	snapshot, err := s.Store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	snapshot.Held, snapshot.Settings = append(snapshot.Held, held...), s.Settings()
	snapshot.OneTimeSync = s.OneTimeSyncRunning()
	if err := s.awaitPublishes(ctx, snapshot); err != nil {
		return nil, err
	}
	if s.VM != nil {
		snapshot.SyncDNS = s.VM.SyncDNS(ctx)
	}
	snapshot.Content = s.content(ctx, snapshot.Newest())
	if ctx.Err() != nil {
		return nil, fault.Interruption()
	}
	return snapshot, nil
}

// OneTimeSyncRunning reports whether a publish outside any task is visible from here.
func (s *Session) OneTimeSyncRunning() bool { return s.VM != nil && s.VM.OneTimeSyncRunning() }

// Settings returns the DNS settings from director.yml, or else from the API.
func (s *Session) Settings() dnsblob.Settings {
	switch {
	case s.config != nil:
		return s.config.Settings()
	case s.APIMatches():
		return dnsblob.Settings{LocalDNS: s.Contact.LocalDNS, Domain: s.Contact.Domain}
	}
	return dnsblob.Settings{}
}

// awaitPublishes swaps in the rows that a running publish completes within a moment: those were never a fault.
func (s *Session) awaitPublishes(ctx context.Context, snapshot *dnsblob.Snapshot) error {
	underWay := func() bool {
		return snapshot.Busy() && slices.ContainsFunc(snapshot.Blobs, func(row dnsblob.Blob) bool { return row.Empty() })
	}
	for deadline := time.Now().Add(publishGrace); underWay() && time.Now().Before(deadline); {
		if err := fault.Pause(ctx, publishGrace/20); err != nil {
			return err
		}
		now, err := s.Store.Blobs(ctx)
		if err != nil {
			return err
		}
		for i, row := range snapshot.Blobs {
			at, found := slices.BinarySearchFunc(now.Blobs, row.ID, func(b dnsblob.Blob, id int64) int { return cmp.Compare(b.ID, id) })
			if row.Empty() && found && now.Blobs[at].Complete() {
				snapshot.Blobs[i] = now.Blobs[at]
			}
		}
	}
	return nil
}
