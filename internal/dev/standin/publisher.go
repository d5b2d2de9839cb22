package standin

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// ErrRowGone is how a deploy fails when someone has deleted the row of its publish.
var ErrRowGone = errors.New("Sequel::NoExistingObject")

const selectReceivers = `SELECT v.agent_id FROM vms v JOIN instances i ON i.id = v.instance_id
	LEFT JOIN agent_dns_versions a ON a.agent_id = v.agent_id
	WHERE v.active AND NOT i.compilation AND v.agent_id IS NOT NULL`

// Midway sets what each ForcePublish does once its empty row is in the table.
func (d *Director) Midway(hook func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.midway = hook
}

// ForcePublish is trigger-one-time-sync-dns: a tombstone, then a publish.
func (d *Director) ForcePublish() error {
	if err := d.DB.AddTombstone(); err != nil {
		return err
	}
	d.mutex.Lock()
	hook := d.midway
	d.mutex.Unlock()
	return d.Publish(func() error {
		if hook != nil {
			hook()
		}
		return nil
	})
}

// Publish makes the director's four separate commits, then broadcasts. midway runs after the first, and an error
// from it fails the upload. It may be nil.
func (d *Director) Publish(midway func() error) error {
	content, at, err := d.render()
	if err != nil {
		return err
	}
	version := at.records
	numbered := d.DB.Release.Major() >= 269
	if numbered {
		version, err = d.DB.Insert("INSERT INTO local_dns_blobs (records_version) VALUES (0)")
		if err == nil && midway != nil {
			err = midway()
		}
		if err != nil {
			return err
		}
	}
	stored, err := d.upload(content, version)
	if err != nil {
		return err
	}
	now := d.DB.Ago(0)
	blobID, err := d.DB.Insert("INSERT INTO blobs (blobstore_id, sha1, created_at) VALUES (?, ?, ?)",
		stored.BlobstoreID, stored.Digest, now)
	if err != nil {
		return err
	}
	var rows int64
	if numbered {
		rows, err = d.DB.Run(`UPDATE local_dns_blobs
			SET blob_id = ?, version = ?, created_at = ?, records_version = ?, aliases_version = ? WHERE id = ?`,
			blobID, version, now, at.records, at.aliases, version)
	} else {
		rows, err = d.DB.Run("INSERT INTO local_dns_blobs (blob_id, version, created_at) VALUES (?, ?, ?)", blobID,
			version, now)
	}
	if err == nil && rows == 0 {
		err = ErrRowGone
	}
	var agents []string
	err = errors.Join(err, d.DB.Select(&agents, selectReceivers))
	if err == nil {
		d.broadcast(agents, len(agents), stored, func(string, string) {})
	}
	return err
}

// InTask runs work as a task worker does, with a live row in tasks.
func (d *Director) InTask(kind, deployment string, work func() error) error {
	id, err := d.DB.AddTask(kind, "processing", deployment, 0)
	if err != nil {
		return err
	}
	started := d.DB.Ago(0)
	state := "done"
	result := ""
	err = work()
	if err != nil {
		state = "error"
		result = err.Error()
	}
	_, endErr := d.DB.Run("UPDATE tasks SET state = ?, result = ?, started_at = ?, timestamp = ? WHERE id = ?",
		state, result, started, d.DB.Ago(0), id)
	return errors.Join(err, endErr)
}

// Deploy adds one VM and publishes its record.
func (d *Director) Deploy(deployment, group string) (vm sqlfixtures.VM, err error) {
	err = d.InTask("update_deployment", deployment, func() (err error) {
		vm, err = d.DB.AddVM(deployment, group, 0)
		if err != nil {
			return err
		}
		return errors.Join(d.DB.AddRecord(vm), d.Publish(nil))
	})
	return vm, err
}

// Cleanup deletes dated rows older than age while more than keep remain. Like the director's, it picks them in no
// order.
func (d *Director) Cleanup(age time.Duration, keep int) error {
	return d.InTask("scheduled_dns_blobs_cleanup", "", func() error {
		var dated int
		var old []blob
		err := errors.Join(d.DB.Get(&dated, "SELECT COUNT(created_at) FROM local_dns_blobs"),
			d.DB.Select(&old, d.DB.Translate(selectBlobs+" WHERE d.created_at < ?"), d.DB.Ago(age)))
		if err != nil {
			return err
		}
		for _, row := range old[:max(0, min(len(old), dated-keep))] {
			if !row.BlobID.Valid {
				return fmt.Errorf("row %d: undefined method `blobstore_id' for nil:NilClass", row.ID)
			}
			_ = os.Remove(d.Path(d.ObjectPath(row.BlobstoreID.String))) // a missing object is no error to the director
			_, rowErr := d.DB.Run("DELETE FROM local_dns_blobs WHERE id = ?", row.ID)
			_, blobErr := d.DB.Run("DELETE FROM blobs WHERE id = ?", row.BlobID)
			if err := errors.Join(rowErr, blobErr); err != nil {
				return err
			}
		}
		return nil
	})
}
