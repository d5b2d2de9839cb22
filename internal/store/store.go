// Package store is every SQL statement that the tool sends. All of them run on PostgreSQL 9.4 and MySQL 5.7.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
)

// operationTimeout bounds a whole transaction. The server's own limits, in each dialect, are shorter.
const operationTimeout = time.Minute

// Store is one director's database, on a real server.
type Store struct {
	director dnsblob.Director
	link     *dbconn.Link
	dialect  dialect
	columns  columns
}

// Open makes sure that the database is a director's, of a release that is understood.
func Open(ctx context.Context, link *dbconn.Link) (*Store, error) {
	s := &Store{link: link, dialect: postgres, director: dnsblob.Director{Engine: link.Target.Engine}}
	if link.Target.Engine == dnsblob.MySQL {
		s.dialect = mysql
	}
	if err := s.reading(ctx, s.identify); err != nil {
		return nil, err
	}
	return s, nil
}

// Director implements Database.
func (s *Store) Director() dnsblob.Director { return s.director }

// SetRelease implements Database.
func (s *Store) SetRelease(name, version string) {
	s.director.Name = name
	s.director.Version = version
}

// connection takes one out of the pool. That may hold a dead one, which a ping replaces and Connx does not.
func (s *Store) connection(ctx context.Context) (*sqlx.Conn, error) {
	if err := s.link.PingContext(ctx); err != nil {
		return nil, err
	}
	return s.link.Connx(ctx)
}

// handBack returns a connection to the pool as it was found. One that cannot be reset is closed instead.
func (s *Store) handBack(ctx context.Context, conn *sqlx.Conn, alsoRun ...string) {
	for _, statement := range append(alsoRun, s.dialect.reset) {
		if statement == "" {
			continue
		}
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
			return
		}
	}
	_ = conn.Close()
}

// reading sees every table at one moment, and cannot write.
func (s *Store) reading(ctx context.Context, work func(context.Context, *sqlx.Tx) error) error {
	return s.link.Within(ctx, operationTimeout, "read", func(ctx context.Context) error {
		tx, err := s.link.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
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
		if s.dialect.reset != "" {
			if _, err := tx.ExecContext(ctx, s.dialect.reset); err != nil {
				return err
			}
		}
		return tx.Rollback()
	})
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
