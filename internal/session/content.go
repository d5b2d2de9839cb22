package session

import (
	"context"
	"crypto/sha256"
	"errors"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
)

// Trying again after a wait this long would slow every look of a repair, and most likely fail again.
const slowFailure = 2 * time.Second

// cachedBlob spares a run a second parse, or a second wait for a blobstore that hangs. It never spares the read
// itself: a blob can be deleted or put back at any moment.
type cachedBlob struct {
	object  dnsblob.Object
	sum     [sha256.Size]byte
	zone    *dnsblob.Zone
	repeats int
	hung    *dnsblob.Content
}

type blobSource struct {
	name string
	read func(context.Context, string) ([]byte, error)
}

func (s *Session) blobSources() (sources []blobSource) {
	if s.VM != nil {
		sources = append(sources, blobSource{"the director's blobstore", func(_ context.Context, id string) ([]byte, error) {
			return s.VM.BlobFromDisk(id)
		}})
	}
	if s.LoggedIn() {
		sources = append(sources, blobSource{"the API", s.API.Blob})
	}
	if s.VM != nil {
		sources = append(sources, blobSource{"the blobstore CLI", s.VM.BlobFromCLI})
	}
	return sources
}

func (s *Session) content(ctx context.Context, rows []dnsblob.Blob) dnsblob.Content {
	newest := dnsblob.Newest(rows)
	if newest == nil {
		return dnsblob.Content{State: dnsblob.ContentUnread, Detail: "Nothing has been published."}
	}
	if s.lastBlob.object != newest.Object {
		s.lastBlob = cachedBlob{object: newest.Object}
	}
	if s.lastBlob.hung != nil {
		return *s.lastBlob.hung
	}
	began := time.Now()
	content := s.readBlob(ctx, newest.Object, rows)
	if content.State == dnsblob.ContentUnread && time.Since(began) > slowFailure {
		s.lastBlob.hung = &content
	}
	return content
}

func (s *Session) readBlob(ctx context.Context, object dnsblob.Object, rows []dnsblob.Blob) dnsblob.Content {
	var failures []string
	for _, source := range s.blobSources() {
		raw, err := source.read(ctx, object.BlobstoreID)
		switch {
		case err == nil:
			return s.lastBlob.judge(raw, source.name, rows)
		case errors.Is(err, director.ErrBlobMissing):
			return dnsblob.Content{State: dnsblob.ContentMissing,
				Detail: "It is missing, according to " + source.name + "."}
		}
		failures = append(failures, "Tried "+source.name+": "+strings.TrimSuffix(err.Error(), ".")+".")
	}
	if len(failures) == 0 {
		failures = []string{"That needs the director VM, or an admin login to the API."}
	}
	return dnsblob.Content{State: dnsblob.ContentUnread, Detail: strings.Join(failures, " ")}
}

func (c *cachedBlob) judge(raw []byte, source string, rows []dnsblob.Blob) dnsblob.Content {
	sum := sha256.Sum256(raw)
	if c.zone == nil || c.sum != sum {
		if matches, known := records.MatchesDigest(raw, c.object.Digest); known && !matches {
			return dnsblob.Content{State: dnsblob.ContentCorrupt,
				Detail: "Its checksum is wrong, as read from " + source + "."}
		}
		zone, err := records.Parse(raw)
		if err != nil {
			return dnsblob.Content{State: dnsblob.ContentCorrupt, Detail: "It is not a DNS blob: " + err.Error() + "."}
		}
		c.sum, c.zone = sum, zone
		c.repeats = countRepeats(raw, zone.Version, rows)
	}
	return dnsblob.Content{State: dnsblob.ContentRead, Detail: "It was read from " + source + ".", Zone: c.zone,
		Repeats: c.repeats}
}
