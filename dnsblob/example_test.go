package dnsblob_test

import (
	"fmt"
	"log"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// A publish failed and left row 11 without a version. On PostgreSQL, this director takes that row for its latest blob.
func Example() {
	published := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	snapshot := &dnsblob.Snapshot{
		TakenAt:  published.Add(time.Hour),
		Director: dnsblob.Director{Version: "270.7.0", Engine: dnsblob.Postgres, Schema: dnsblob.SchemaV269},
		Blobs: []dnsblob.Blob{
			{BlobRow: dnsblob.BlobRow{ID: 10, BlobID: new(int64(1)), Version: new(int64(10)), CreatedAt: &published}},
			{BlobRow: dnsblob.BlobRow{ID: 11}},
		},
	}

	worst := dnsblob.Audit(snapshot).Findings[0]
	fmt.Println(worst.Severity, worst.Check, worst.Rows)

	plan, err := dnsblob.NewPlan(snapshot, dnsblob.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("latest now:", snapshot.Latest().ID)
	fmt.Println("latest after the repair:", plan.Preview(snapshot).Latest().ID)
	// Output:
	// critical null-version [11]
	// latest now: 11
	// latest after the repair: 10
}
