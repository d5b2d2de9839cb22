package store

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Each write of the probe is of one row, found by primary key. Holding two rows, or an index entry and
// a row, could deadlock with the DELETE of sync-dns.

const acksTable = "agent_dns_versions"

// Deliveries implements Database.
func (s *Store) Deliveries(ctx context.Context) (seen Deliveries, err error) {
	err = s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		seen.BlobTable, err = s.blobTable(ctx, tx)
		if err != nil {
			return err
		}
		tables, err := s.readIn(ctx, tx, s.readInstances)
		if err != nil {
			return err
		}
		seen.Instances = tables.Instances
		seen.Markers, err = readMarkers(ctx, tx)
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM vms WHERE agent_id IS NULL),
			(SELECT COALESCE(MAX(id), 0) FROM tasks), (SELECT COUNT(*) FROM tasks WHERE state = 'queued')`,
		).Scan(&seen.MarkersStay, &seen.TaskMark.HighestID, &seen.TaskMark.Queued)
	})
	return seen, err
}

func readMarkers(ctx context.Context, tx *sqlx.Tx) (markers []Marker, err error) {
	err = tx.SelectContext(ctx, &markers,
		"SELECT id, agent_id FROM agent_dns_versions WHERE agent_id LIKE '"+markerPrefix+"%' ORDER BY id")
	return markers, err
}

// AddMarker implements Database.
func (s *Store) AddMarker(ctx context.Context, marker Marker) (rowID int64, err error) {
	insert := s.dialect.alone + "INSERT INTO agent_dns_versions (agent_id, dns_version) VALUES (" +
		s.dialect.text(marker.Name) + ", 0)"
	err = s.writingAlone(ctx, func(ctx context.Context, conn *sqlx.Conn) error {
		if s.director.Engine == dnsblob.Postgres {
			return conn.GetContext(ctx, &rowID, insert+" RETURNING id")
		}
		result, err := conn.ExecContext(ctx, insert)
		if err != nil {
			return err
		}
		rowID, err = result.LastInsertId()
		return err
	})
	return rowID, err
}

// RemoveMarker implements Database.
func (s *Store) RemoveMarker(ctx context.Context, marker Marker) (bool, error) {
	named := "agent_id = " + s.dialect.text(marker.Name)
	if marker.RowID == 0 {
		// A proxy may send a read-only transaction to a copy that has not got the marker yet.
		err := s.writingAlone(ctx, func(ctx context.Context, conn *sqlx.Conn) error {
			tx, err := conn.BeginTxx(ctx, nil)
			if err != nil {
				return err
			}
			defer func() { _ = tx.Rollback() }()
			if _, err := tx.ExecContext(ctx, s.dialect.limits); err != nil {
				return err
			}
			return tx.GetContext(ctx, &marker.RowID, "SELECT COALESCE(MAX(id), 0) FROM agent_dns_versions WHERE "+named)
		})
		if err != nil || marker.RowID == 0 {
			return false, err
		}
	}
	return s.writeOneAck(ctx, fmt.Sprintf("%s WHERE id = %d AND %s", s.deleteFrom(acksTable), marker.RowID, named))
}

// MoveAck implements Database.
func (s *Store) MoveAck(ctx context.Context, vm dnsblob.VM, from, to int64) (bool, error) {
	return s.writeOneAck(ctx, s.moveStatement(vm, from, to))
}

// LowerAck implements Database.
func (s *Store) LowerAck(ctx context.Context, vm dnsblob.VM, readOn Server) (matched bool, err error) {
	err = s.writingAlone(ctx, func(ctx context.Context, conn *sqlx.Conn) error {
		if s.link.Connections() == readOn.Connection {
			matched, err = s.matchesOneRow(ctx, conn, s.moveStatement(vm, vm.Acked, vm.Acked-1))
		}
		return err
	})
	return matched, err
}

func (s *Store) moveStatement(vm dnsblob.VM, from, to int64) string {
	return fmt.Sprintf("UPDATE %s%s SET dns_version = %d WHERE id = %d AND agent_id = %s AND dns_version = %d",
		acksTable, s.dialect.byKey, to, vm.AckID, s.dialect.text(vm.AgentID), from)
}

func (s *Store) writeOneAck(ctx context.Context, statement string) (matched bool, err error) {
	err = s.writingAlone(ctx, func(ctx context.Context, conn *sqlx.Conn) error {
		matched, err = s.matchesOneRow(ctx, conn, statement)
		return err
	})
	return matched, err
}

func (s *Store) matchesOneRow(ctx context.Context, conn *sqlx.Conn, statement string) (bool, error) {
	result, err := conn.ExecContext(ctx, s.dialect.alone+statement)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}

// writingAlone is for one message that commits by itself, so that a client which freezes holds no lock.
func (s *Store) writingAlone(ctx context.Context, write func(context.Context, *sqlx.Conn) error) error {
	return s.link.Within(ctx, operationTimeout, "write to", func(ctx context.Context) error {
		conn, err := s.connection(ctx)
		if err != nil {
			return err
		}
		defer s.handBack(ctx, conn)
		if s.dialect.reset != "" {
			if _, err := conn.ExecContext(ctx, s.dialect.limits); err != nil {
				return err
			}
		}
		return write(ctx, conn)
	})
}
