package sqlfixtures

import (
	"errors"
	"fmt"
	"time"
)

// Row describes a row of local_dns_blobs. Its zero value, with an ID, is what a failed publish leaves.
type Row struct {
	ID      int64
	Blob    bool
	Version *int64
	Dated   bool
}

// Scenario is a named state of a director's tables.
type Scenario struct {
	Name string
	VMs  int
	Rows []Row
	// Owed adds a change to the records that no blob has.
	Owed bool
}

// The scenarios. Only Healthy and Empty can exist before v269.
var (
	Healthy = Scenario{Name: "healthy", VMs: 3, Rows: history()}
	Empty   = Scenario{Name: "empty"}
	// Founding has a failed publish that is older than every complete row.
	Founding = Scenario{Name: "founding", VMs: 3, Rows: history(Row{ID: 5418})}
	Middle   = Scenario{Name: "middle", VMs: 3, Rows: history(Row{ID: 6038})}
	Newest   = Scenario{Name: "newest", VMs: 3, Rows: history(Row{ID: 6043}), Owed: true}
	Alone    = Scenario{Name: "alone", VMs: 3, Rows: []Row{{ID: 6043}}}
	Several  = Scenario{Name: "several", VMs: 3, Rows: history(Row{ID: 5418}, Row{ID: 6038}, Row{ID: 6043})}
	// EditedNewest has had the console fix on the newest row, which crashes every release.
	EditedNewest = Scenario{Name: "edited-newest", VMs: 3, Rows: history(Row{ID: 6043, Version: new(int64(6043))})}
	// EditedWithDate has had the console fix and a date too, which breaks cleanup.
	EditedWithDate = Scenario{Name: "edited-with-date", VMs: 3,
		Rows: history(Row{ID: 5418, Version: new(int64(5418)), Dated: true})}
	// EditedMiddle has had the console fix on a row that cleanup could leave on top.
	EditedMiddle = Scenario{Name: "edited-middle", VMs: 3,
		Rows: history(Row{ID: 6038, Version: new(int64(6038))})}
	BlobWithoutVersion = Scenario{Name: "blob-without-version", VMs: 3,
		Rows: history(Row{ID: 6042, Blob: true, Dated: true})}
	BlobWithoutDate = Scenario{Name: "blob-without-date", VMs: 3,
		Rows: history(Row{ID: 6040, Blob: true, Version: new(int64(6040))})}
)

// Scenarios lists them all.
func Scenarios() []Scenario {
	return []Scenario{
		Healthy, Empty, Founding, Middle, Newest, Alone, Several,
		EditedNewest, EditedWithDate, EditedMiddle, BlobWithoutVersion, BlobWithoutDate,
	}
}

// history returns the damaged rows, and good publishes for the rest of 6033 to 6042.
func history(damaged ...Row) []Row {
	taken := map[int64]bool{}
	for _, row := range damaged {
		taken[row.ID] = true
	}
	for id := int64(6033); id <= 6042; id++ {
		if !taken[id] {
			damaged = append(damaged, Row{ID: id, Blob: true, Version: &id, Dated: true})
		}
	}
	return damaged
}

// Uploader stores the current records as that version, and says where.
type Uploader func(version int64) (blobstoreID, digest string, err error)

// Plant fills a new database. Its VMs have acknowledged the newest complete row. upload may be nil.
func (d *Database) Plant(scenario Scenario, upload Uploader) (vms []VM, err error) {
	for range scenario.VMs {
		vm, err := d.AddVM("shop", "web", time.Hour)
		err = errors.Join(err, d.AddRecord(vm))
		if err != nil {
			return nil, err
		}
		vms = append(vms, vm)
	}
	var highestID, delivered int64
	for _, row := range scenario.Rows {
		if err := d.AddRow(row, upload); err != nil {
			return nil, err
		}
		highestID = max(highestID, row.ID)
		if row.Blob {
			delivered = max(delivered, row.ID)
		}
	}
	err = d.SetNextID("local_dns_blobs", highestID+1)
	if delivered > 0 {
		_, ackErr := d.Run(fmt.Sprintf("INSERT INTO agent_dns_versions (agent_id, dns_version) SELECT agent_id, %d "+
			"FROM vms ORDER BY id", delivered))
		err = errors.Join(err, ackErr)
	}
	if d.Release.Major() < 269 && delivered > 0 {
		// The version was the highest record id.
		err = errors.Join(err, d.SetNextID("local_dns_records", delivered), d.AddTombstone())
	}
	if scenario.Owed {
		err = errors.Join(err, d.AddTombstone())
	}
	return vms, err
}

// AddRow inserts one row, published ten minutes ago from the current records. It leaves the counter to the caller.
func (d *Database) AddRow(row Row, upload Uploader) (err error) {
	var (
		published      = d.Ago(10 * time.Minute)
		createdAt      *time.Time
		blobID         *int64
		recordsVersion int64
	)
	if row.Dated {
		createdAt = &published
	}
	if row.Blob {
		blobstoreID := fmt.Sprint("object-", row.ID)
		digest := "sha256:unread"
		if upload != nil {
			blobstoreID, digest, err = upload(row.ID)
			if err != nil {
				return err
			}
		}
		id, err := d.Insert("INSERT INTO blobs (blobstore_id, sha1, created_at) VALUES (?, ?, ?)", blobstoreID, digest,
			published)
		err = errors.Join(err, d.Get(&recordsVersion, "SELECT COALESCE(MAX(id), 0) FROM local_dns_records"))
		if err != nil {
			return err
		}
		blobID = &id
	}
	if d.Release.Major() < 269 {
		_, err = d.Run("INSERT INTO local_dns_blobs (id, blob_id, version, created_at) VALUES (?, ?, ?, ?)", row.ID,
			blobID, row.Version, createdAt)
		return err
	}
	_, err = d.Run("INSERT INTO local_dns_blobs (id, blob_id, version, created_at, records_version) VALUES (?, ?, ?, "+
		"?, ?)",
		row.ID, blobID, row.Version, createdAt, recordsVersion)
	return err
}
