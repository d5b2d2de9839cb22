package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Rows are written in batches to keep the locks short. A CASE costs the square of its size, so batches are small.
const batchSize = 50

type blobChanges = dnsblob.Changes[dnsblob.BlobRow]

// writeBlobs spells its values into the SQL. They are only ever numbers and times.
func (s *Store) writeBlobs(ctx context.Context, tx *sqlx.Tx, changes blobChanges) error {
	var inserts, updates, deletes blobChanges
	for _, change := range changes {
		switch {
		case change.Before == nil:
			inserts = append(inserts, change)
		case change.After == nil:
			deletes = append(deletes, change)
		default:
			updates = append(updates, change)
		}
	}
	for _, kind := range []struct {
		changes   blobChanges
		statement func(blobChanges) string
	}{{deletes, s.deleteBlobs}, {updates, s.updateBlobs}, {inserts, s.insertBlobs}} {
		for batch := range slices.Chunk(kind.changes, batchSize) {
			if err := execExactly(ctx, tx, kind.statement(batch), batch.IDs()); err != nil {
				return err
			}
		}
	}
	return nil
}

func execExactly(ctx context.Context, tx *sqlx.Tx, statement string, ids []int64) error {
	result, err := tx.ExecContext(ctx, statement)
	if err != nil {
		return err
	}
	if rows, err := result.RowsAffected(); err != nil || rows == int64(len(ids)) {
		return err
	}
	return RowsChanged(ids)
}

func (s *Store) deleteBlobs(batch blobChanges) string {
	return s.deleteFrom(dnsblob.BlobsTable) + " WHERE blob_id IS NULL AND " + s.unchanged(batch)
}

// deleteFrom uses MySQL's multi-table form, the only one that takes an index hint.
func (s *Store) deleteFrom(table string) string {
	if s.dialect.byKey != "" {
		return "DELETE " + table + " FROM " + table + s.dialect.byKey
	}
	return "DELETE FROM " + table
}

func (s *Store) updateBlobs(batch blobChanges) string {
	var versions, dates strings.Builder
	for _, change := range batch {
		fmt.Fprintf(&versions, " WHEN %d THEN %s", change.ID, number(change.After.Version))
		fmt.Fprintf(&dates, " WHEN %d THEN %s", change.ID, s.date(change.After.CreatedAt))
	}
	return fmt.Sprintf("UPDATE local_dns_blobs%s SET version = CASE id%s ELSE version END, created_at = CASE id%s ELSE created_at END WHERE %s",
		s.dialect.byKey, &versions, &dates, s.unchanged(batch))
}

func (s *Store) insertBlobs(batch blobChanges) string {
	values := make([]string, len(batch))
	for i, change := range batch {
		row := change.After
		values[i] = fmt.Sprintf("(%d, %s, %s, %d, %d)", row.ID, number(row.Version), s.date(row.CreatedAt),
			row.RecordsVersion, row.AliasesVersion)
	}
	return "INSERT INTO local_dns_blobs (id, version, created_at, records_version, aliases_version) VALUES " +
		"" + strings.Join(values, ", ")
}

// unchanged matches each row only while it is as the plan saw it. The rows are locked and compared already; this
// keeps each write safe on its own.
func (s *Store) unchanged(batch blobChanges) string {
	// Rows that look the same share one guard, which the server plans far faster.
	alike := map[string][]int64{}
	for _, change := range batch {
		row := change.Before
		state := equals("blob_id", number(row.BlobID)) + " AND " + equals("version",
			number(row.Version)) + " AND " + equals("created_at", s.date(row.CreatedAt))
		alike[state] = append(alike[state], row.ID)
	}
	var guards []string
	for _, state := range slices.Sorted(maps.Keys(alike)) {
		guards = append(guards, idIn("id", alike[state])+" AND "+state)
	}
	return idIn("id", batch.IDs()) + " AND (" + strings.Join(guards, " OR ") + ")"
}

const null = "NULL"

func equals(column, literal string) string {
	if literal == null {
		return column + " IS NULL"
	}
	return column + " = " + literal
}

func number(value *int64) string {
	if value == nil {
		return null
	}
	return strconv.FormatInt(*value, 10)
}

func (s *Store) date(value *time.Time) string {
	if value == nil {
		return null
	}
	return s.timeLiteral(*value)
}

func (s *Store) timeLiteral(at time.Time) string {
	return s.dialect.timePrefix + at.UTC().Format("'2006-01-02 15:04:05.999999'")
}
