package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// transaction implements Transaction.
type transaction struct {
	store *Store
	tx    *sqlx.Tx
	wrote bool
}

// Locked implements Database.
func (s *Store) Locked(ctx context.Context, work func(context.Context, Transaction) error) error {
	return s.locked(ctx, func(ctx context.Context, t *transaction) error { return work(ctx, t) })
}

// locked runs at READ COMMITTED, which takes no gap locks and lets each read see what others have committed.
// The director never takes the lock, and it ends with the transaction or the connection.
func (s *Store) locked(ctx context.Context, work func(context.Context, *transaction) error) error {
	var workErr error
	committing := false
	err := s.link.Within(ctx, operationTimeout, "write to", func(ctx context.Context) error {
		conn, err := s.connection(ctx)
		if err != nil {
			return err
		}
		defer s.handBack(ctx, conn, s.dialect.unlock)
		tx, err := conn.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		t := &transaction{store: s, tx: tx}
		if err := t.lock(ctx); err != nil {
			return err
		}
		workErr = work(ctx, t)
		if workErr != nil || !t.wrote {
			return nil // it is returned below, where it is not taken for the database's
		}
		committing = true
		return tx.Commit()
	})
	if err != nil && committing {
		// The server may have committed before the connection dropped.
		return fault.Wrap(err, fault.CommitUnknown, "COMMIT got no clear answer. "+err.Error(),
			"Run the same command again: it finds out what happened and finishes the job.")
	}
	return cmp.Or(err, workErr)
}

func (t *transaction) lock(ctx context.Context) error {
	if _, err := t.tx.ExecContext(ctx, t.store.dialect.limits); err != nil {
		return err
	}
	var granted sql.NullInt64
	err := t.explain(ctx, t.tx.GetContext(ctx, &granted, t.store.dialect.lock))
	if fault.Is(err, fault.Busy) || err == nil && granted.Int64 != 1 {
		return fault.Wrap(err, fault.Busy, "Another bosh-dns-repair is writing to this database.",
			"Wait for it to finish, then run the command again.")
	}
	return err
}

func (t *transaction) explain(ctx context.Context, err error) error {
	if _, changed := errors.AsType[RowsChanged](err); changed {
		return err
	}
	return t.store.link.Explain(ctx, "write to", err)
}

func (t *transaction) Measure(ctx context.Context, plan dnsblob.Plan) (dnsblob.Progress, error) {
	progress, err := t.store.measure(ctx, t.tx, plan, "")
	return progress, t.explain(ctx, err)
}

func (t *transaction) BlobTable(ctx context.Context) (BlobTable, error) {
	table, err := t.store.blobTable(ctx, t.tx)
	return table, t.explain(ctx, err)
}

func (t *transaction) RecordTables(ctx context.Context) (RecordTables, error) {
	s := t.store
	tables, err := s.readIn(ctx, t.tx, s.readInstances, s.readRecords)
	if err != nil {
		return RecordTables{}, t.explain(ctx, err)
	}
	// The tasks come last, so that one which has begun to change these tables is seen.
	moment, err := s.moment(ctx, t.tx)
	return RecordTables{Moment: moment, Instances: tables.Instances, Records: tables.Records}, t.explain(ctx, err)
}

func (t *transaction) Write(ctx context.Context, plan dnsblob.Plan) error {
	err := t.store.write(ctx, t.tx, plan)
	t.wrote = err == nil
	return t.explain(ctx, err)
}

func (s *Store) write(ctx context.Context, tx *sqlx.Tx, plan dnsblob.Plan) error {
	if _, err := tx.ExecContext(ctx, s.dialect.hangUpWhenIdle); err != nil {
		return err
	}
	progress, err := s.measure(ctx, tx, plan, " FOR UPDATE")
	if err != nil {
		return err
	}
	if changed := slices.Concat(progress.After, progress.Other); len(changed) > 0 {
		return RowsChanged(changed)
	}
	if err := s.writeBlobs(ctx, tx, plan.Blobs); err != nil {
		return err
	}
	return s.writeRecords(ctx, tx, plan.Records)
}
