package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Writer holds the database's one repair lock. The director never takes that lock, and it dies with the connection.
type Writer struct {
	store *Store
	conn  *sqlx.Conn
}

// Lock waits briefly for the repair lock. Once it is held, any earlier repair's transaction has ended.
func (s *Store) Lock(ctx context.Context) (*Writer, error) {
	w := &Writer{store: s}
	var granted sql.NullInt64
	err := s.link.Within(ctx, operationTimeout, "lock", func(ctx context.Context) (err error) {
		if w.conn, err = s.connection(ctx); err != nil {
			return err
		}
		return w.conn.GetContext(ctx, &granted, s.dialect.lock)
	})
	if err == nil && granted.Int64 == 1 {
		return w, nil
	}
	w.Release()
	if err == nil || fault.Is(err, fault.Busy) {
		return nil, fault.New(fault.Busy, "Another bosh-dns-repair is writing to this database.", "Wait for it to finish, then run the command again.")
	}
	return nil, err
}

// Release frees the lock by closing its connection. It may be called twice.
func (w *Writer) Release() {
	if w.conn != nil {
		_ = w.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}

// Guards judge the database from inside the transaction. An error from one rolls it back.
type Guards struct {
	// Records sees the instances, records and live tasks, before any record is written.
	Records func(*dnsblob.Snapshot) error
	// Result sees local_dns_blobs after every write, just before COMMIT.
	Result func(*dnsblob.Snapshot) error
}

// Stale is the refusal of a plan that no longer fits the rows.
func Stale(why string) error {
	return fault.New(fault.Refused, "The plan is stale: "+why+".", "Run `bosh-dns-repair repair` to plan again.")
}

// RowsChanged is Stale for rows that are not as the plan saw them.
func RowsChanged(ids []int64) error {
	return Stale(words.Numbered("row", ids) + " changed after it was made")
}

// Apply makes all of the plan's changes or none. An error with fault.CommitUnknown means that it may be either.
func (w *Writer) Apply(ctx context.Context, plan dnsblob.Plan, guards Guards) error {
	s, committing := w.store, false
	err := w.writing(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, s.dialect.impatient); err != nil {
			return err
		}
		if len(plan.Records) > 0 {
			if err := s.judge(ctx, tx, guards.Records, s.readCounters, s.readLiveTasks, s.readInstances, s.readRecords); err != nil {
				return err
			}
		}
		progress, err := s.measure(ctx, tx, plan, " FOR UPDATE")
		if err != nil {
			return err
		}
		if changed := append(progress.After, progress.Other...); len(changed) > 0 {
			return RowsChanged(changed)
		}
		if err := s.writeBlobs(ctx, tx, plan.Blobs); err != nil {
			return err
		}
		if err := s.writeRecords(ctx, tx, plan.Records); err != nil {
			return err
		}
		if err := s.judge(ctx, tx, guards.Result, s.readBlobs); err != nil || s.dialect.patient == "" {
			return err
		}
		_, err = tx.ExecContext(ctx, s.dialect.patient)
		return err
	}, func(tx *sqlx.Tx) error {
		committing = true
		return tx.Commit()
	})
	if err != nil && committing {
		return fault.New(fault.CommitUnknown, "COMMIT got no clear answer. "+err.Error(),
			"Run the same command again: it finds out what happened and finishes the job.")
	}
	return err
}

func (s *Store) judge(ctx context.Context, tx *sqlx.Tx, guard func(*dnsblob.Snapshot) error, parts ...part) error {
	if guard == nil {
		return nil
	}
	now, err := s.readIn(ctx, tx, parts...)
	if err != nil {
		return err
	}
	return guard(now)
}

// Measure says which of the plan's rows are as before it, as after it, or neither.
func (s *Store) Measure(ctx context.Context, plan dnsblob.Plan) (progress dnsblob.Progress, err error) {
	err = s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		progress, err = s.measure(ctx, tx, plan, "")
		return err
	})
	return progress, err
}

// measure reads by primary key and in order: a wider lock would stall the publisher.
func (s *Store) measure(ctx context.Context, tx *sqlx.Tx, plan dnsblob.Plan, locking string) (progress dnsblob.Progress, err error) {
	var blobs []dnsblob.Blob
	if len(plan.Blobs) > 0 {
		blobs, err = scanBlobs(ctx, tx, fmt.Sprintf("SELECT %s, '', '', NULL FROM local_dns_blobs d%s WHERE %s ORDER BY d.id%s",
			s.blobColumns(), s.dialect.byKey, idIn("d.id", plan.Blobs.IDs()), locking))
		if err != nil {
			return progress, err
		}
	}
	records, err := s.recordRows(ctx, tx, plan.Records.IDs(), locking)
	return plan.Measure(blobs, records), err
}

func insertTombstone(ctx context.Context, tx *sqlx.Tx) error {
	_, err := tx.ExecContext(ctx, tx.Rebind("INSERT INTO local_dns_records (ip) VALUES (?)"), uuid.NewString()+"-tombstone")
	return err
}
