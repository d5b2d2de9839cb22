// Package store is every SQL statement that the tool sends. All of them run on PostgreSQL 9.4 and MySQL 5.7.
package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
)

// operationTimeout bounds a whole transaction. The server's own limits, in each dialect, are shorter.
const operationTimeout = time.Minute

// Store is one director's database.
type Store struct {
	// Director has what the database knows of it: its UUID, engine and schema.
	Director dnsblob.Director

	link    *dbconn.Link
	dialect dialect
	columns columns
}

// Open makes sure that the database is a director's, of a release that is understood.
func Open(ctx context.Context, link *dbconn.Link) (*Store, error) {
	s := &Store{link: link, dialect: postgres, Director: dnsblob.Director{Engine: link.Target.Engine}}
	if link.Target.Engine == dnsblob.MySQL {
		s.dialect = mysql
	}
	if err := s.reading(ctx, s.identify); err != nil {
		return nil, err
	}
	return s, nil
}

type transaction func(context.Context, *sqlx.Tx) error

type beginner interface {
	BeginTxx(context.Context, *sql.TxOptions) (*sqlx.Tx, error)
}

// connection takes one out of the pool. That may hold a dead one, which a ping replaces and Connx does not.
func (s *Store) connection(ctx context.Context) (*sqlx.Conn, error) {
	if err := s.link.PingContext(ctx); err != nil {
		return nil, err
	}
	return s.link.Connx(ctx)
}

// reading sees every table at one moment, and cannot write.
func (s *Store) reading(ctx context.Context, work transaction) error {
	return s.link.Within(ctx, operationTimeout, "read", func(ctx context.Context) error {
		return s.transact(ctx, s.link, sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, work, (*sqlx.Tx).Rollback)
	})
}

// writing runs at READ COMMITTED, which takes no gap locks and lets a second look see what others have committed.
func (w *Writer) writing(ctx context.Context, work transaction, finish func(*sqlx.Tx) error) error {
	return w.store.link.Within(ctx, operationTimeout, "write to", func(ctx context.Context) error {
		return w.store.transact(ctx, w.conn, sql.TxOptions{Isolation: sql.LevelReadCommitted}, work, finish)
	})
}

func (s *Store) transact(ctx context.Context, on beginner, options sql.TxOptions, work transaction, finish func(*sqlx.Tx) error) error {
	tx, err := on.BeginTxx(ctx, &options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, s.dialect.limits); err != nil {
		return err
	}
	if err := work(ctx, tx); err != nil {
		return err
	}
	return finish(tx)
}

// eachRow streams a result, so that a large table is held only in its final form.
func eachRow(ctx context.Context, tx *sqlx.Tx, query string, scan func(*sql.Rows) error) error {
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func idIn(column string, ids []int64) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = strconv.FormatInt(id, 10)
	}
	return column + " IN (" + strings.Join(list, ",") + ")"
}
