package session

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
)

// Each repeat costs a digest of the whole blob.
const mostRepeats = 30

// countRepeats counts the rows just before that version whose blob is the same but for its number. It downloads
// none: with an earlier number put in, the same content has that row's digest.
func countRepeats(content []byte, version int64, rows []dnsblob.Blob) (repeats int) {
	field := func(version int64) []byte { return fmt.Appendf(nil, `"version":%d,`, version) }
	for _, row := range slices.Backward(rows) {
		if !row.Deliverable() || *row.Version >= version {
			continue
		}
		renumbered := bytes.Replace(content, field(version), field(*row.Version), 1)
		if same, _ := records.MatchesDigest(renumbered, row.Object.Digest); !same || repeats == mostRepeats {
			break
		}
		repeats++
	}
	return repeats
}
