package session

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

func TestRepeatsEndAtTheLastChange(t *testing.T) {
	var rows []dnsblob.Blob
	var newest []byte
	for version, name := range []string{"a", "b", "a", "a", "", "a"} {
		row := dnsblob.Blob{}
		if name != "" { // that one's upload failed
			newest = fmt.Appendf(nil, `{"records":[[%q]],"version":%d,"aliases":{}}`, name, version)
			row.BlobID = new(int64(1))
			row.Version = new(int64(version))
			row.Object.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(newest))
		}
		rows = append(rows, row)
	}
	if got := countRepeats(newest, 5, rows); got != 2 {
		t.Errorf("got %d", got)
	}
}
