package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// RecordRows returns exact images of rows of local_dns_records.
func (s *Store) RecordRows(ctx context.Context, ids []int64) (rows []dnsblob.RecordRow, err error) {
	err = s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		rows, err = s.recordRows(ctx, tx, ids, "")
		return err
	})
	return rows, err
}

func (s *Store) recordColumns() string {
	return "id, ip, az, instance_group, network, deployment, instance_id, agent_id, domain" +
		s.columns.or("local_dns_records.links_json", ", links_json", "")
}

func (s *Store) recordRows(ctx context.Context, tx *sqlx.Tx, ids []int64, locking string) (rows []dnsblob.RecordRow, err error) {
	if len(ids) > 0 {
		err = tx.SelectContext(ctx, &rows, fmt.Sprintf("SELECT %s FROM local_dns_records%s WHERE %s ORDER BY id%s",
			s.recordColumns(), s.dialect.byKey, idIn("id", ids), locking))
	}
	return rows, err
}

// writeRecords adds a tombstone, since the director publishes only when the highest id has risen.
func (s *Store) writeRecords(ctx context.Context, tx *sqlx.Tx, changes dnsblob.Changes[dnsblob.RecordRow]) error {
	if len(changes) == 0 {
		return nil
	}
	if ids := changes.Deleted().IDs(); len(ids) > 0 {
		if err := execExactly(ctx, tx, s.deleteFrom(dnsblob.RecordsTable)+" WHERE "+idIn("id", ids), ids); err != nil {
			return err
		}
	}
	names := s.recordColumns()
	insert := "INSERT INTO local_dns_records (" + names + ") VALUES (:" + strings.ReplaceAll(names, ", ", ", :") + ")"
	for _, change := range changes {
		if change.After == nil {
			continue
		}
		if _, err := tx.NamedExecContext(ctx, insert, change.After); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, tx.Rebind("INSERT INTO local_dns_records (ip) VALUES (?)"),
		uuid.NewString()+"-tombstone")
	return err
}
