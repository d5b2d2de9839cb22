package store

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// CanaryPrefix starts the id of every made-up agent.
const CanaryPrefix = "bosh-dns-repair-canary-"

// Sighting is one look at what changes while sync-dns works. Its snapshot has no records or aliases.
type Sighting struct {
	*dnsblob.Snapshot
	Canaries []string // the made-up agents
	// CanaryBlind is set while some vms.agent_id is NULL, when sync-dns's NOT IN deletes nothing.
	CanaryBlind bool
	Tasks       TaskMark
}

// TaskMark moves whenever a task is created or started, so it shows one that ran wholly between two looks.
type TaskMark struct{ HighestID, Queued int64 }

// Sight takes one look.
func (s *Store) Sight(ctx context.Context) (seen Sighting, err error) {
	seen.Snapshot, err = s.read(ctx, s.readCounters, s.readBlobs, s.readInstances, s.readLiveTasks,
		func(ctx context.Context, tx *sqlx.Tx, _ *dnsblob.Snapshot) error {
			err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM vms WHERE agent_id IS NULL),
				(SELECT COALESCE(MAX(id), 0) FROM tasks), (SELECT COUNT(*) FROM tasks WHERE state = 'queued')`,
			).Scan(&seen.CanaryBlind, &seen.Tasks.HighestID, &seen.Tasks.Queued)
			if err != nil {
				return err
			}
			return tx.SelectContext(ctx, &seen.Canaries, "SELECT agent_id FROM agent_dns_versions WHERE agent_id LIKE '"+CanaryPrefix+"%'")
		})
	return seen, err
}

// Each write of the probe is of one row, found by primary key. Holding two rows, or an index entry and
// a row, could deadlock with sync-dns's own DELETE.

// AddCanary acknowledges version 0 for a made-up agent.
func (s *Store) AddCanary(ctx context.Context, agentID string) error {
	_, err := s.writeAck(ctx, "INSERT INTO agent_dns_versions (agent_id, dns_version) VALUES (:agent, 0)", ackWrite{Agent: agentID})
	return err
}

// RemoveCanary deletes one, if it is still there.
func (s *Store) RemoveCanary(ctx context.Context, agentID string) error {
	var ids []int64
	err := s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		return tx.SelectContext(ctx, &ids, tx.Rebind("SELECT id FROM agent_dns_versions WHERE agent_id = ?"), agentID)
	})
	if err == nil && len(ids) > 0 {
		_, err = s.writeAck(ctx, s.deleteFrom("agent_dns_versions")+" WHERE id = :id AND agent_id = :agent", ackWrite{ID: ids[0], Agent: agentID})
	}
	return err
}

// MoveAck changes a VM's acknowledgement only if it stands at from, and reports whether it did.
func (s *Store) MoveAck(ctx context.Context, vm dnsblob.VM, from, to int64) (bool, error) {
	return s.writeAck(ctx, "UPDATE agent_dns_versions"+s.dialect.byKey+" SET dns_version = :to WHERE id = :id AND agent_id = :agent AND dns_version = :from",
		ackWrite{ID: vm.AckID, Agent: vm.AgentID, From: from, To: to})
}

type ackWrite struct {
	ID, From, To int64
	Agent        string
}

// writeAck sends one statement that commits by itself, so that a client which freezes holds no lock.
func (s *Store) writeAck(ctx context.Context, statement string, values ackWrite) (matched bool, err error) {
	statement, args, err := s.link.BindNamed(statement, values)
	if err != nil {
		return false, err
	}
	err = s.link.Within(ctx, operationTimeout, "write to", func(ctx context.Context) error {
		conn, err := s.connection(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		if _, err := conn.ExecContext(ctx, s.dialect.sessionLimits); err != nil {
			return err
		}
		result, err := conn.ExecContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		rows, err := result.RowsAffected()
		matched = rows == 1
		return err
	})
	return matched, err
}
