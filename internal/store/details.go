package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/ipaddr"
)

// What is read here only sharpens a finding, so its table may be absent, locked or closed to this user.

// tryToRead keeps a failure of read from ending the transaction. It reports whether read worked.
func tryToRead(ctx context.Context, tx *sqlx.Tx, read func() error) (bool, error) {
	if _, err := tx.ExecContext(ctx, "SAVEPOINT detail"); err != nil {
		return false, err
	}
	readErr := read()
	if readErr == nil {
		return true, nil
	}
	_, err := tx.ExecContext(ctx, "ROLLBACK TO SAVEPOINT detail")
	return false, err
}

// readAddresses gives the reserved addresses to the few instances whose records do not vouch for them.
func (s *Store) readAddresses(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	if !s.columns.has("ip_addresses.instance_id") {
		return nil
	}
	instances := into.Unconfirmed()
	if len(instances) == 0 {
		return nil
	}
	query := "SELECT instance_id, COALESCE(network_name, ''), " +
		s.columns.or("ip_addresses.address_str", "address_str", "address") +
		" FROM ip_addresses WHERE instance_id IS NOT NULL" +
		s.columns.or("ip_addresses.vm_id", " AND (vm_id IS NULL OR vm_id IN (SELECT id FROM vms WHERE active))", "") +
		" ORDER BY id"
	reserved := make(map[int64][]dnsblob.Address, len(instances))
	for _, instance := range instances {
		reserved[instance.ID] = nil
	}
	worked, err := tryToRead(ctx, tx, func() error {
		return eachRow(ctx, tx, query, func(rows *sql.Rows) error {
			var id int64
			var network, ip string
			err := rows.Scan(&id, &network, &ip)
			if addresses, wanted := reserved[id]; wanted {
				reserved[id] = append(addresses, dnsblob.Address{Network: network, IP: ipaddr.Canonical(ip)})
			}
			return err
		})
	})
	if worked {
		for _, instance := range instances {
			instance.Addresses = reserved[instance.ID]
		}
	}
	return err
}

// readFailedUploads finds the tasks that may have left an empty row. Their error text stays on the server, since it
// can quote a credential.
func (s *Store) readFailedUploads(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	if !slices.ContainsFunc(into.Blobs, func(row dnsblob.Blob) bool { return row.Empty() }) {
		return nil
	}
	var tasks []dnsblob.FailedUpload
	worked, err := tryToRead(ctx, tx, func() error {
		return eachRow(ctx, tx, `SELECT id, COALESCE(started_at, t.timestamp), t.timestamp FROM tasks t
			WHERE state = 'error' AND deployment_name IS NOT NULL
			AND (LOWER(result) LIKE '%failed to create%object%' OR LOWER(result) LIKE '%failed to upload blob%')
			ORDER BY id DESC LIMIT 1000`,
			func(rows *sql.Rows) error {
				var task dnsblob.FailedUpload
				err := rows.Scan(&task.TaskID, &task.Started, &task.Ended)
				task.Started = task.Started.UTC()
				task.Ended = task.Ended.UTC()
				tasks = append(tasks, task)
				return err
			})
	})
	if worked {
		into.FailedUploads = tasks
	}
	return err
}
