package sim

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const lockTimeout = 2 * time.Second

var (
	errReadOnly = fault.Wrap(store.ErrDenied, fault.Failed, "The server is read-only.", "Name the primary.")
	errLocked   = fault.New(fault.Busy, "Another bosh-dns-repair is writing to this database.", "Wait.")
	errConflict = fault.New(fault.Failed, "A constraint refused the write.", "Run the command again.")
)

// transaction is store.Transaction in memory. Its writes are seen by nobody else until it commits.
type transaction struct {
	*database
	server *server
	// connection is the one that it lives and dies with.
	connection int
	wrote      bool
	written    dnsblob.Plan
	tombstone  int64
}

func (d *database) Locked(ctx context.Context, work func(context.Context, store.Transaction) error) error {
	d.comeTo(onLock)
	tx := &transaction{database: d}
	defer tx.unlock()
	if err := tx.lock(ctx); err != nil {
		return err
	}
	if err := work(ctx, tx); err != nil || !tx.wrote {
		return err
	}
	err := tx.statement(ctx, writing, func() error {
		tx.commit()
		return nil
	})
	if err != nil {
		d.unanswered = &tx.written
		return fault.Wrap(err, fault.CommitUnknown, "COMMIT got no clear answer.", "Run the same command again.")
	}
	return nil
}

func (tx *transaction) lock(ctx context.Context) error {
	w := tx.world
	return tx.query(ctx, reading, func() error {
		tx.server = tx.reach(w.serverForWrites())
		tx.connection = tx.connections
		for deadline := w.now() + lockTimeout; tx.server.open != nil; {
			if w.now() > deadline {
				return errLocked
			}
			tx.actor.sleep(20 * time.Millisecond)
		}
		tx.server.open = tx
		return nil
	})
}

func (tx *transaction) unlock() {
	if tx.server != nil && tx.server.open == tx {
		tx.server.open = nil
	}
}

func (tx *transaction) statement(ctx context.Context, kind callKind, run func() error) error {
	return tx.query(ctx, kind, func() error {
		if tx.connections != tx.connection {
			return errCut
		}
		return run()
	})
}

// readInside sees what others have committed, and the transaction's own writes.
func readInside[T any](ctx context.Context, tx *transaction, view func(*server) T) (seen T, err error) {
	err = tx.statement(ctx, reading, func() error {
		own := *tx.server
		own.tables = tx.server.clone()
		tx.applyTo(&own.tables)
		seen = view(&own)
		return nil
	})
	return seen, err
}

func (tx *transaction) Measure(ctx context.Context, plan dnsblob.Plan) (dnsblob.Progress, error) {
	return readInside(ctx, tx, func(s *server) dnsblob.Progress {
		tx.noteSecondLook(s)
		return s.measure(plan)
	})
}

func (tx *transaction) BlobTable(ctx context.Context) (store.BlobTable, error) {
	return readInside(ctx, tx, tx.blobTable)
}

func (tx *transaction) RecordTables(ctx context.Context) (store.RecordTables, error) {
	return readInside(ctx, tx, func(s *server) store.RecordTables {
		tx.recordsReadAt = tx.world.now()
		return store.RecordTables{Moment: tx.moment(s), Instances: s.readInstances(), Records: s.readRecords()}
	})
}

func (tx *transaction) Write(ctx context.Context, plan dnsblob.Plan) error {
	return tx.statement(ctx, writing, func() error {
		t := &tx.server.tables
		if tx.server.standby {
			return errReadOnly
		}
		progress := t.measure(plan)
		if changed := slices.Concat(progress.After, progress.Other); len(changed) > 0 {
			return store.RowsChanged(changed)
		}
		for _, change := range plan.Records {
			if change.After != nil && t.instance(*change.After.InstanceID) == nil {
				return errConflict
			}
		}
		tx.wrote = true
		tx.written = plan
		tx.moveCounters(plan)
		return nil
	})
}

// moveCounters is never rolled back. MySQL moves a counter past any id that is inserted.
func (tx *transaction) moveCounters(plan dnsblob.Plan) {
	t := &tx.server.tables
	if tx.director.Engine == dnsblob.MySQL {
		for _, change := range plan.Blobs {
			t.nextBlob = max(t.nextBlob, change.ID+1)
		}
		for _, change := range plan.Records {
			t.nextRecord = max(t.nextRecord, change.ID+1)
		}
	}
	if len(plan.Records) > 0 {
		tx.tombstone = take(&t.nextRecord)
	}
}

func (tx *transaction) applyTo(t *tables) {
	for _, change := range tx.written.Blobs {
		switch {
		case change.After == nil:
			t.deleteBlob(change.ID)
		case change.Before == nil:
			t.insertBlob(dnsblob.Blob{BlobRow: *change.After})
		default:
			t.blob(change.ID).Version = change.After.Version
			t.blob(change.ID).CreatedAt = change.After.CreatedAt
		}
	}
	for _, change := range tx.written.Records {
		t.records = slices.DeleteFunc(t.records, func(row dnsblob.RecordRow) bool { return row.ID == change.ID })
		if change.After != nil {
			t.insertRecord(*change.After)
		}
	}
	if tx.tombstone != 0 {
		t.insertRecord(tombstone(tx.tombstone))
	}
}

func (tx *transaction) commit() {
	tx.applyTo(&tx.server.tables)
	tx.unlock()
	tx.didChange("committed")
	tx.world.logf("the tables are now: %s", &tx.server.tables)
	tx.checkCommit(tx.written)
}

func (d *database) RaiseCounter(ctx context.Context, above int64) (store.Effect, error) {
	tx := &transaction{database: d}
	defer tx.unlock()
	if err := tx.lock(ctx); err != nil {
		return store.None, err
	}
	if tx.server.nextBlob > above {
		return store.None, nil
	}
	err := tx.statement(ctx, writing, func() error {
		if tx.server.standby {
			return errReadOnly
		}
		tx.server.nextBlob = max(tx.server.nextBlob, above+1)
		d.didChange("raised the counter")
		d.checkRaise()
		return nil
	})
	if err != nil {
		return store.Maybe, err
	}
	return store.Made, nil
}
