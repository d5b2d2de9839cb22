package store

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Measure says which of the plan's rows are as before it, as after it, or neither.
func (s *Store) Measure(ctx context.Context, plan dnsblob.Plan) (progress dnsblob.Progress, err error) {
	err = s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		progress, err = s.measure(ctx, tx, plan, "")
		return err
	})
	return progress, err
}

// measure reads by primary key and in order: a wider lock would stall the publisher.
func (s *Store) measure(ctx context.Context, tx *sqlx.Tx, plan dnsblob.Plan, locking string) (dnsblob.Progress, error) {
	var blobs []dnsblob.Blob
	if len(plan.Blobs) > 0 {
		var err error
		blobs, err = scanBlobs(ctx, tx, fmt.Sprintf("SELECT %s, '', '', NULL FROM local_dns_blobs d%s WHERE %s ORDER BY d.id%s",
			s.blobColumns(), s.dialect.byKey, idIn("d.id", plan.Blobs.IDs()), locking))
		if err != nil {
			return dnsblob.Progress{}, err
		}
	}
	records, err := s.recordRows(ctx, tx, plan.Records.IDs(), locking)
	return plan.Measure(blobs, records), err
}
