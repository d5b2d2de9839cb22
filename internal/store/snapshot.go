package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

const mostRows = 5_000_000

// part reads some of a snapshot.
type part func(context.Context, *sqlx.Tx, *dnsblob.Snapshot) error

// Read reads what the checks need, in a fixed number of statements and without any large column.
func (s *Store) Read(ctx context.Context) (all AllTables, err error) {
	err = s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		all.Moment, err = s.moment(ctx, tx)
		if err != nil {
			return err
		}
		tables, err := s.readIn(ctx, tx, s.checkSizes, s.readCounters, s.readBlobs, s.readInstances, s.readRecords,
			s.readAliases, s.readNextVersion, s.readFailedUploads)
		if err != nil {
			return err
		}
		all.Tables = *tables
		all.Markers, err = readMarkers(ctx, tx)
		if err != nil {
			return err
		}
		return readBacklog(ctx, tx, &all)
	})
	return all, err
}

// BlobTable implements Database.
func (s *Store) BlobTable(ctx context.Context) (table BlobTable, err error) {
	err = s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		table, err = s.blobTable(ctx, tx)
		return err
	})
	return table, err
}

func (s *Store) blobTable(ctx context.Context, tx *sqlx.Tx) (BlobTable, error) {
	moment, err := s.moment(ctx, tx)
	if err != nil {
		return BlobTable{}, err
	}
	tables, err := s.readIn(ctx, tx, s.readCounters, s.readBlobs)
	if err != nil {
		return BlobTable{}, err
	}
	return BlobTable{Moment: moment, Director: s.director, Blobs: tables.Blobs, Counters: tables.Counters}, nil
}

func (s *Store) readIn(ctx context.Context, tx *sqlx.Tx, parts ...part) (*dnsblob.Snapshot, error) {
	snapshot := &dnsblob.Snapshot{
		Director: s.director, Blobs: []dnsblob.Blob{}, Instances: []dnsblob.Instance{}, Records: []dnsblob.Record{},
		Aliases: []dnsblob.Alias{}, LiveTasks: []dnsblob.Task{}, Held: []dnsblob.Held{},
	}
	for _, read := range parts {
		if err := read(ctx, tx, snapshot); err != nil {
			return nil, err
		}
	}
	return snapshot, nil
}

// checkSizes counts a table only when its ids leave room for too many rows.
func (s *Store) checkSizes(ctx context.Context, tx *sqlx.Tx, _ *dnsblob.Snapshot) error {
	tables := []string{"local_dns_blobs", "local_dns_records", "agent_dns_versions", "instances", "vms"}
	if s.director.Schema != dnsblob.SchemaV262 {
		tables = append(tables, "local_dns_aliases")
	}
	selects := make([]string, len(tables))
	for i, table := range tables {
		selects[i] = fmt.Sprintf("SELECT '%s' FROM %[1]s HAVING MAX(id) > %d", table, mostRows)
	}
	var suspects []string
	if err := tx.SelectContext(ctx, &suspects, strings.Join(selects, " UNION ALL ")); err != nil {
		return err
	}
	for _, table := range suspects {
		var excess []int
		if err := tx.SelectContext(ctx, &excess,
			fmt.Sprintf("SELECT 1 FROM %s LIMIT 1 OFFSET %d", table, mostRows)); err != nil {
			return err
		}
		if len(excess) > 0 {
			return s.refuse("has a table over the limit of 5,000,000 rows: "+table,
				"Find out why the director's cleanup does not shrink it, then run the command again.")
		}
	}
	return nil
}

func (s *Store) readCounters(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	counters := &into.Counters
	return tx.QueryRowContext(ctx, `SELECT (SELECT COALESCE(MAX(id), 0) FROM local_dns_records),
		`+s.columns.or("local_dns_aliases.id", "(SELECT COALESCE(MAX(id), 0) FROM local_dns_aliases)", "0")+`,
		(SELECT COALESCE(MAX(dns_version), 0) FROM agent_dns_versions)`,
	).Scan(&counters.HighestRecordID, &counters.HighestAliasID, &counters.HighestAck)
}

func (s *Store) blobColumns() string {
	return "d.id, d.blob_id, d.version, d.created_at, " +
		s.columns.or("local_dns_blobs.records_version", "d.records_version, d.aliases_version", "0, 0")
}

func (s *Store) readBlobs(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) (err error) {
	into.Blobs, err = scanBlobs(ctx, tx, "SELECT "+s.blobColumns()+`, COALESCE(b.blobstore_id, ''), COALESCE(b.sha1, ''), b.created_at
		FROM local_dns_blobs d LEFT JOIN blobs b ON b.id = d.blob_id ORDER BY d.id`)
	return err
}

func scanBlobs(ctx context.Context, tx *sqlx.Tx, query string) ([]dnsblob.Blob, error) {
	blobs := []dnsblob.Blob{}
	err := eachRow(ctx, tx, query, func(rows *sql.Rows) error {
		var row dnsblob.Blob
		var uploaded sql.NullTime
		err := rows.Scan(&row.ID, &row.BlobID, &row.Version, &row.CreatedAt, &row.RecordsVersion, &row.AliasesVersion,
			&row.Object.BlobstoreID, &row.Object.Digest, &uploaded)
		if row.CreatedAt != nil {
			row.CreatedAt = new(row.CreatedAt.UTC())
		}
		row.Object.CreatedAt = uploaded.Time.UTC()
		blobs = append(blobs, row)
		return err
	})
	return blobs, err
}

func readBacklog(ctx context.Context, tx *sqlx.Tx, into *AllTables) error {
	const cleanup = "scheduled_dns_blobs_cleanup"
	var failedTask sql.NullInt64
	var failedAt sql.NullTime
	err := tx.QueryRowContext(ctx, `SELECT tombstones.n, t.id, t.timestamp
		FROM (SELECT COUNT(*) AS n FROM local_dns_records WHERE instance_id IS NULL) tombstones
		LEFT JOIN tasks t ON t.state = 'error'
			AND t.id = (SELECT MAX(id) FROM tasks WHERE type = '`+cleanup+`' AND state IN ('done', 'error'))`,
	).Scan(&into.Tables.Counters.Tombstones, &failedTask, &failedAt)
	if failedTask.Valid {
		into.Tables.FailedCleanup = &dnsblob.Task{ID: failedTask.Int64, Type: cleanup}
		into.CleanupFailedAt = failedAt.Time.UTC()
	}
	return err
}
