package report

import (
	"encoding/json"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testkit"
)

const snapshotV1 = "testdata/snapshot-v1.json"

func TestASnapshotOfFormat1OpensWhole(t *testing.T) {
	snapshot, _, err := LoadSnapshot(snapshotV1)
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Snapshot json.RawMessage }
	if err := json.Unmarshal(testkit.Sample(t, snapshotV1), &file); err != nil {
		t.Fatal(err)
	}
	testkit.OpensWhole(t, file.Snapshot, snapshot)
	if findings := dnsblob.Audit(snapshot).Findings; len(findings) == 0 || findings[0].Check != "null-version" {
		t.Errorf("found %+v", findings)
	}
}

func TestADamagedSnapshotIsExplained(t *testing.T) {
	parse := func(text []byte) error {
		_, _, err := LoadSnapshot(testkit.Save(t, "snapshot.json", text))
		return err
	}
	testkit.RejectsDamage(t, testkit.Sample(t, snapshotV1), parse)
	if parse([]byte(`{"kind": "bosh-dns-repair/snapshot", "format_version": 1, "snapshot": {}}`)) == nil {
		t.Error("a hollow snapshot would pass for a healthy director")
	}
}

func FuzzSnapshot(f *testing.F) {
	f.Add(testkit.Sample(f, snapshotV1))
	f.Fuzz(func(t *testing.T, text []byte) {
		snapshot, _, err := LoadSnapshot(testkit.Save(t, "snapshot.json", text))
		if err != nil {
			return
		}
		for _, finding := range dnsblob.Audit(snapshot).Findings {
			if finding.Summary == "" || finding.Next == "" {
				t.Fatalf("a finding says nothing: %+v", finding)
			}
		}
	})
}
