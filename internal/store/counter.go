package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// counterTable is the table whose id becomes a blob's version.
func (s *Store) counterTable() string {
	if s.director.Schema == dnsblob.SchemaV262 {
		return dnsblob.RecordsTable
	}
	return dnsblob.BlobsTable
}

// sequence returns the counter's quoted name, which differs between old and new databases, or "" if it is off limits.
func (s *Store) sequence(ctx context.Context, tx *sqlx.Tx) (name string, err error) {
	err = tx.GetContext(ctx, &name, fmt.Sprintf(
		"SELECT name FROM pg_get_serial_sequence('%s', 'id') name WHERE has_sequence_privilege(name, 'SELECT')",
		s.counterTable()))
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return name, err
}

// readNextVersion comes last. A counter ignores transactions, so it is then at least as new as every row read.
func (s *Store) readNextVersion(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	if s.director.Engine == dnsblob.MySQL {
		return tx.GetContext(ctx, &into.Counters.NextVersion, `SELECT COALESCE(auto_increment, 1) FROM information_schema.tables
			WHERE table_schema = DATABASE() AND table_name = '`+s.counterTable()+"'")
	}
	sequence, err := s.sequence(ctx, tx)
	if err != nil || sequence == "" {
		return err
	}
	return tx.GetContext(ctx, &into.Counters.NextVersion,
		"SELECT last_value + CASE WHEN is_called THEN 1 ELSE 0 END FROM "+sequence)
}

// RaiseCounter implements Database. It takes the lock, since two repairs could otherwise set each other back.
func (s *Store) RaiseCounter(ctx context.Context, above int64) (Effect, error) {
	if limit := s.director.Schema.HighestVersion(); above > limit {
		return None, fault.New(fault.Refused,
			fmt.Sprintf("Version %d is past %d, the highest that the columns allow.", above, limit), "Check the version.")
	}
	raise := s.raisePostgresCounter
	if s.director.Engine == dnsblob.MySQL {
		raise = s.raiseMySQLCounter
	}
	effect := None
	err := s.locked(ctx, func(ctx context.Context, t *transaction) error {
		now, err := s.readIn(ctx, t.tx, s.readNextVersion)
		if err != nil {
			return t.explain(ctx, err)
		}
		next := now.Counters.NextVersion
		if next == nil {
			return s.refuse("does not let this user read its id sequence",
				"Grant it SELECT and UPDATE on all sequences.")
		}
		if *next > above {
			return nil
		}
		effect = Maybe
		if err := raise(ctx, t.tx, *next, above); err != nil {
			return t.explain(ctx, err)
		}
		effect = Made
		// PostgreSQL flushes the new value to disk at COMMIT. MySQL's row must not stay.
		t.wrote = s.director.Engine == dnsblob.Postgres
		return nil
	})
	return effect, err
}

// raisePostgresCounter counts up over a short gap, where a publisher could overtake a setval and be set back by it.
func (s *Store) raisePostgresCounter(ctx context.Context, tx *sqlx.Tx, next, above int64) error {
	const shortGap = 10_000
	sequence := fmt.Sprintf("pg_get_serial_sequence('%s', 'id')", s.counterTable())
	statement := fmt.Sprintf("SELECT setval(%s, %d)", sequence, above)
	if gap := above - next + 1; gap <= shortGap {
		statement = fmt.Sprintf("SELECT MAX(nextval(%s)) FROM generate_series(1, %d)", sequence, gap)
	}
	_, err := tx.ExecContext(ctx, statement)
	return err
}

// raiseMySQLCounter inserts a row that is then rolled back. ALTER TABLE would stall the director behind any open reader.
func (s *Store) raiseMySQLCounter(ctx context.Context, tx *sqlx.Tx, _, above int64) error {
	statement := "INSERT INTO local_dns_blobs (id) VALUES (?)"
	if s.director.Schema == dnsblob.SchemaV262 {
		statement = "INSERT INTO local_dns_records (id, ip) VALUES (?, 'counter-tombstone')"
	}
	_, err := tx.ExecContext(ctx, statement, above)
	return err
}
