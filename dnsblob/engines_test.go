package dnsblob

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestLatestAgreesWithRealEngines(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs database servers")
	}
	installations, err := sqlfixtures.Installations()
	if err != nil {
		t.Fatal(err)
	}
	for _, installation := range installations {
		t.Run(installation.Name, func(t *testing.T) {
			t.Parallel()
			server, err := sqlfixtures.Start(installation, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer server.Stop()
			db, err := server.NewDatabase(sqlfixtures.V270)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			run(t, db, "INSERT INTO blobs (id, blobstore_id, sha1, created_at) VALUES (1, 'object', 'digest', ?)", noon)

			random := rand.New(rand.NewPCG(269, 270))
			for range 400 {
				rows := fillAtRandom(t, db, random)
				for release, where := range map[string]string{"270.7.0": "", "270.8.0": "WHERE version IS NOT NULL"} {
					director := Director{Version: release, Engine: Engine(installation.Engine), Schema: SchemaV269}
					compareLatest(t, db, &Snapshot{Director: director, Blobs: rows}, where)
				}
			}
		})
	}
}

func run(t *testing.T, db *sqlfixtures.Database, statement string, args ...any) {
	t.Helper()
	if _, err := db.Run(statement, args...); err != nil {
		t.Fatal(err)
	}
}

// fillAtRandom draws from few versions, so that ties are common, and inserts out of id order.
func fillAtRandom(t *testing.T, db *sqlfixtures.Database, random *rand.Rand) (rows []Blob) {
	versions := []*int64{nil, nil, new(int64(-1)), new(int64(0)), new(int64(9)), new(int64(10)),
		new(int64(math.MaxInt64))}
	var args []any
	for _, id := range random.Perm(random.IntN(7)) {
		row := failed(int64(id + 1))
		row.Version = versions[random.IntN(len(versions))]
		if random.IntN(2) == 0 {
			row.BlobID = new(int64(1))
		}
		rows, args = append(rows, row), append(args, row.ID, row.BlobID, row.Version)
	}
	run(t, db, "DELETE FROM local_dns_blobs")
	if len(rows) > 0 {
		run(t, db, "INSERT INTO local_dns_blobs (id, blob_id, version) VALUES (?, ?, ?)"+
			strings.Repeat(", (?, ?, ?)", len(rows)-1), args...)
	}
	return rows
}

func compareLatest(t *testing.T, db *sqlfixtures.Database, s *Snapshot, where string) {
	t.Helper()
	var picked []struct{ Version *int64 }
	if err := db.Select(&picked,
		"SELECT version FROM local_dns_blobs "+where+" ORDER BY version DESC LIMIT 1"); err != nil {
		t.Fatal(err)
	}
	latest, table := s.Latest(), fmt.Sprint(nameOf(s.Director), s.Blobs)
	if (latest == nil) != (len(picked) == 0) {
		t.Fatalf("%s: Latest is %v, and the engine returns %d rows", table, latest, len(picked))
	}
	if latest == nil {
		return
	}
	// The engine may return any row of a tie, so Latest must share its version and be the worst of them.
	expect(t, table+": version", latest.Version, picked[0].Version)
	expect(t, table+": blobless", hasNoBlob(*latest),
		slices.ContainsFunc(s.Blobs,
			func(row Blob) bool { return hasNoBlob(row) && same(row.Version, picked[0].Version) }))
}
