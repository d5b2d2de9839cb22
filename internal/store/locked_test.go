package store

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const repairedRows = "SELECT COUNT(*) FROM local_dns_blobs WHERE id = 5418 AND version = 5418"

// mend gives row 5418 a version, and deletes the first record.
func (f fixture) mend() dnsblob.Plan {
	records, err := f.RecordRows(f.t.Context(), []int64{1})
	must(f.t, err)
	return dnsblob.Plan{
		Blobs: blobChanges{{
			ID: 5418, Before: &dnsblob.BlobRow{ID: 5418}, After: &dnsblob.BlobRow{ID: 5418, Version: new(int64(5418))},
		}},
		Records: dnsblob.Changes[dnsblob.RecordRow]{{ID: 1, Before: &records[0]}},
	}
}

func (f fixture) apply(plan dnsblob.Plan) error {
	return f.Locked(f.t.Context(), func(ctx context.Context, tx Transaction) error { return tx.Write(ctx, plan) })
}

func (f fixture) nothingWasWritten() {
	f.t.Helper()
	equal(f.t, "repaired rows", f.number(repairedRows), 0)
	equal(f.t, "the sum of the records' ids", f.number("SELECT SUM(id) FROM local_dns_records"), 1+2+3)
}

func changedRows(err error) string {
	rows, _ := errors.AsType[RowsChanged](err)
	return fmt.Sprint([]int64(rows))
}

func TestAPlanIsWrittenWholeAndItsInversePutsEveryColumnBack(t *testing.T) {
	onEachServer(t, fix.V270, fix.Founding, func(t *testing.T, f fixture) {
		f.sql("UPDATE local_dns_records SET links_json = ?, az = NULL WHERE id = 1", `[{"name":"café \\ '"}]`)
		plan := f.mend()
		for id := range int64(2*batchSize + 1) {
			row := &dnsblob.BlobRow{ID: id + 1, CreatedAt: new(f.db.Ago(0)), RecordsVersion: id}
			f.sql("INSERT INTO local_dns_blobs (id, created_at, records_version) VALUES (?, ?, ?)", row.ID, row.CreatedAt, id)
			plan.Blobs = append(plan.Blobs, dnsblob.Change[dnsblob.BlobRow]{ID: row.ID, Before: row})
		}
		must(t, f.apply(plan))
		equal(t, "repaired rows", f.number(repairedRows), 1)
		equal(t, "rows", f.number("SELECT COUNT(*) FROM local_dns_blobs"), 11)
		equal(t, "tombstones", f.number("SELECT COUNT(*) FROM local_dns_records WHERE instance_id IS NULL"), 1)

		must(t, f.apply(plan.Inverse(f.tables())))
		progress, err := f.Measure(t.Context(), plan)
		must(t, err)
		equal(t, "rows that are as before", len(progress.Before), len(plan.Blobs)+1)
		equal(t, "records that are back", f.number("SELECT COUNT(links_json) FROM local_dns_records WHERE az IS NULL"), 1)
	})
}

func TestRowsAreComparedUnderTheLock(t *testing.T) {
	onEachServer(t, fix.V270, fix.Founding, func(t *testing.T, f fixture) {
		// No statement's own WHERE names these columns.
		plan := f.mend()
		f.sql("UPDATE local_dns_records SET ip = '10.0.0.9' WHERE id = 1")
		equal(t, "the rows that changed", changedRows(f.apply(plan)), "[1]")
		plan = f.mend()
		f.sql("UPDATE local_dns_blobs SET records_version = 99 WHERE id = 5418")
		equal(t, "the rows that changed", changedRows(f.apply(plan)), "[5418]")
		f.nothingWasWritten()
	})
}

func TestRowsStayLockedFromTheComparisonToTheWrite(t *testing.T) {
	onEachServer(t, fix.V270, fix.Founding, func(t *testing.T, f fixture) {
		var rivalErr error
		rival := f.connectAs(f.db.Owner)
		f.wire.before(func() {
			rivalErr = rival.link.Within(t.Context(), operationTimeout, "write to", func(ctx context.Context) error {
				tx, err := rival.link.BeginTxx(ctx, nil)
				must(t, err)
				defer tx.Rollback() //nolint:errcheck // it is there only to be refused
				_, err = tx.ExecContext(ctx, rival.dialect.limits)
				must(t, err)
				_, err = tx.ExecContext(ctx, "UPDATE local_dns_records SET ip = '10.0.0.9' WHERE id = 1")
				return err
			})
		}, "UPDATE local_dns_blobs")
		must(t, f.apply(f.mend()))
		equal(t, "another writer had to wait", fault.Is(rivalErr, fault.Busy), true)
	})
}

func TestEachStatementIsSafeWithoutTheComparison(t *testing.T) {
	onEachServer(t, fix.V270, fix.Founding, func(t *testing.T, f fixture) {
		complete := f.tables().Blobs[1].BlobRow
		empty := dnsblob.BlobRow{ID: complete.ID}
		for what, change := range map[string]dnsblob.Change[dnsblob.BlobRow]{
			"an update of a row that was completed": {ID: complete.ID, Before: &empty, After: &empty},
			"a delete of a row that was completed":  {ID: complete.ID, Before: &empty},
			"a delete of a row with a blob":         {ID: complete.ID, Before: &complete},
		} {
			err := f.locked(t.Context(), func(ctx context.Context, tx *transaction) error {
				return f.writeBlobs(ctx, tx.tx, blobChanges{change})
			})
			equal(t, what, changedRows(err), "[6033]")
		}
	})
}

func TestOnlyOneRepairHoldsTheLock(t *testing.T) {
	onEachServer(t, fix.V270, fix.Founding, func(t *testing.T, f fixture) {
		rival := f.connectAs(f.db.Owner)
		plan := f.mend()
		must(t, f.Locked(t.Context(), func(context.Context, Transaction) error {
			equal(t, "a second repair is busy", fault.Is(rival.apply(plan), fault.Busy), true)
			_, err := rival.RaiseCounter(t.Context(), 7000)
			equal(t, "a raise of the counter is busy", fault.Is(err, fault.Busy), true)
			equal(t, "the director's next version", f.publish(), 6043)
			return nil
		}))
		f.nothingWasWritten()
		must(t, rival.apply(plan))
	})
}

func TestNothingIsCommittedUnlessTheWorkAgrees(t *testing.T) {
	onEachServer(t, fix.V270, fix.Founding, func(t *testing.T, f fixture) {
		plan, changedMind := f.mend(), errors.New("changed its mind")
		err := f.Locked(t.Context(), func(ctx context.Context, tx Transaction) error {
			must(t, tx.Write(ctx, plan))
			return changedMind
		})
		equal(t, "the error", err, changedMind)
		f.nothingWasWritten()
	})
}

func TestOnlyACutAtCommitLeavesTheOutcomeUnknown(t *testing.T) {
	onEachServer(t, fix.V270, fix.Founding, func(t *testing.T, f fixture) {
		plan := f.mend()
		for message, unknown := range map[string]bool{"UPDATE local_dns_blobs": false, "COMMIT": true} {
			fresh := f.connectAs(f.db.Owner)
			err := fresh.Locked(t.Context(), func(ctx context.Context, tx Transaction) error {
				fresh.wire.before(fresh.wire.cut, message)
				return tx.Write(ctx, plan)
			})
			equal(t, "it failed", err != nil, true)
			equal(t, "unknown after a cut at "+message, fault.Is(err, fault.CommitUnknown), unknown)
			f.nothingWasWritten()
		}
	})
}
