package cli

import (
	"context"
	"path/filepath"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

// These open what several commands need, and enter it in the document.

func (r *run) connect(ctx context.Context) (*session.Session, error) {
	s, err := session.Open(ctx, r.flags.where)
	if err != nil {
		return nil, err
	}
	r.tidiesUp.Store(true)
	r.doc.Meet(s.Director(), s.Notes...)
	return s, nil
}

func (r *run) loadRecords(paths []string) ([]dnsblob.Held, error) {
	all, err := records.Load(paths)
	if err != nil {
		return nil, err
	}
	r.doc.AddRecordFailures(all.Failed)
	return all.Held, nil
}

// loadHeld returns what --records and --min-version say that VMs hold.
func (r *run) loadHeld() ([]dnsblob.Held, error) {
	held, err := r.loadRecords(r.flags.records.Value())
	if r.flags.minVersion > 0 {
		held = append(held, dnsblob.Held{Holders: []string{}, Version: r.flags.minVersion})
	}
	return held, err
}

func (r *run) takeSnapshot(ctx context.Context) (*dnsblob.Snapshot, error) {
	held, err := r.loadRecords(r.flags.records.Value())
	if err != nil {
		return nil, err
	}
	if r.flags.where.OnlyVMs() {
		return r.lookAtVMs(ctx, held)
	}
	s, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.SnapshotWithVMs(ctx, held)
}

func (r *run) journal() journal.Journal {
	folder, root := r.flags.stateDir, r.flags.where.VcapRoot()
	isOnDirector := root.IsDirector() && (r.flags.ssh.Target == "" || r.console.far != nil)
	if state := r.env.stateFolder(); folder == "" && !isOnDirector && state != "" {
		folder = filepath.Join(state, programName)
	}
	return journal.Find(folder, root)
}
