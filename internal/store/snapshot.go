package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

const mostRows = 5_000_000

// part reads some of a snapshot.
type part func(context.Context, *sqlx.Tx, *dnsblob.Snapshot) error

// Snapshot reads what the checks need, in a fixed number of statements and without any large column.
func (s *Store) Snapshot(ctx context.Context) (*dnsblob.Snapshot, error) {
	return s.read(ctx, s.checkSizes, s.readCounters, s.readBlobs, s.readInstances, s.readRecords, s.readAliases,
		s.readLiveTasks, s.readBacklog, s.readNextVersion)
}

// Blobs reads only the counters, local_dns_blobs and the live tasks.
func (s *Store) Blobs(ctx context.Context) (*dnsblob.Snapshot, error) {
	return s.read(ctx, s.readCounters, s.readBlobs, s.readLiveTasks)
}

func (s *Store) read(ctx context.Context, parts ...part) (snapshot *dnsblob.Snapshot, err error) {
	err = s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		snapshot, err = s.readIn(ctx, tx, parts...)
		return err
	})
	return snapshot, err
}

func (s *Store) readIn(ctx context.Context, tx *sqlx.Tx, parts ...part) (*dnsblob.Snapshot, error) {
	snapshot := &dnsblob.Snapshot{
		Director: s.Director, Blobs: []dnsblob.Blob{}, Instances: []dnsblob.Instance{}, Records: []dnsblob.Record{},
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
	if s.Director.Schema != dnsblob.SchemaV262 {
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
		if err := tx.SelectContext(ctx, &excess, fmt.Sprintf("SELECT 1 FROM %s LIMIT 1 OFFSET %d", table, mostRows)); err != nil {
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
	err := tx.QueryRowContext(ctx, "SELECT "+s.dialect.now+`,
		(SELECT COALESCE(MAX(id), 0) FROM local_dns_records),
		`+s.columns.or("local_dns_aliases.id", "(SELECT COALESCE(MAX(id), 0) FROM local_dns_aliases)", "0")+`,
		(SELECT COALESCE(MAX(dns_version), 0) FROM agent_dns_versions)`,
	).Scan(&into.TakenAt, &counters.HighestRecordID, &counters.HighestAliasID, &counters.HighestAck)
	into.TakenAt = into.TakenAt.UTC()
	return err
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

// readLiveTasks leaves out the task of a dead worker, which stays "processing" for ever.
func (s *Store) readLiveTasks(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	return tx.SelectContext(ctx, &into.LiveTasks, `SELECT id, type, COALESCE(deployment_name, '') AS deployment FROM tasks t
		WHERE state IN ('processing', 'cancelling') AND COALESCE(checkpoint_time, t.timestamp) > `+
		s.timeLiteral(into.TakenAt.Add(-180*time.Second))+" ORDER BY id")
}

func (s *Store) readBacklog(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	const cleanup = "scheduled_dns_blobs_cleanup"
	var failedTask sql.NullInt64
	err := tx.QueryRowContext(ctx, `SELECT (SELECT COUNT(*) FROM local_dns_records WHERE instance_id IS NULL),
		(SELECT CASE WHEN state = 'error' THEN id END FROM tasks t WHERE type = '`+cleanup+`' AND state IN ('done', 'error')
		AND t.timestamp > `+s.timeLiteral(into.TakenAt.Add(-24*time.Hour))+" ORDER BY id DESC LIMIT 1)",
	).Scan(&into.Counters.Tombstones, &failedTask)
	if failedTask.Valid {
		into.FailedCleanup = &dnsblob.Task{ID: failedTask.Int64, Type: cleanup}
	}
	return err
}

func (s *Store) timeLiteral(at time.Time) string {
	return s.dialect.timePrefix + at.UTC().Format("'2006-01-02 15:04:05.999999'")
}
