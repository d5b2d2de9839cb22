package session

import (
	"context"
	"errors"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
)

// cachedBlob spares a repair a second download, or a second wait for a blobstore that hangs.
type cachedBlob struct {
	object  dnsblob.Object
	content dnsblob.Content
}

type blobSource struct {
	name string
	read func(context.Context, string) ([]byte, error)
}

func (s *Session) blobSources() (sources []blobSource) {
	if s.VM != nil {
		sources = append(sources, blobSource{"this VM's disk", func(_ context.Context, id string) ([]byte, error) { return s.VM.BlobFromDisk(id) }})
	}
	if s.LoggedIn() {
		sources = append(sources, blobSource{"the API", s.API.Blob})
	}
	if s.VM != nil {
		sources = append(sources, blobSource{"the blobstore CLI", s.VM.BlobFromCLI})
	}
	return sources
}

func (s *Session) content(ctx context.Context, newest *dnsblob.Blob) dnsblob.Content {
	if newest == nil {
		return dnsblob.Content{State: dnsblob.ContentUnread, Detail: "Nothing has been published."}
	}
	if s.lastBlob.object != newest.Object || s.lastBlob.content.State == "" {
		s.lastBlob = cachedBlob{newest.Object, s.readBlob(ctx, newest.Object)}
	}
	return s.lastBlob.content
}

func (s *Session) readBlob(ctx context.Context, object dnsblob.Object) dnsblob.Content {
	var failures []string
	for _, source := range s.blobSources() {
		raw, err := source.read(ctx, object.BlobstoreID)
		switch {
		case err == nil:
			return judgeBlob(raw, object.Digest, source.name)
		case errors.Is(err, director.ErrBlobMissing):
			return dnsblob.Content{State: dnsblob.ContentMissing, Detail: "It is missing, according to " + source.name + "."}
		}
		failures = append(failures, "Tried "+source.name+": "+strings.TrimSuffix(err.Error(), ".")+".")
	}
	if len(failures) == 0 {
		failures = []string{"That needs the director VM, or an admin login to the API."}
	}
	return dnsblob.Content{State: dnsblob.ContentUnread, Detail: strings.Join(failures, " ")}
}

func judgeBlob(raw []byte, digest, source string) dnsblob.Content {
	if matches, known := records.MatchesDigest(raw, digest); known && !matches {
		return dnsblob.Content{State: dnsblob.ContentCorrupt, Detail: "It fails its digest, as read from " + source + "."}
	}
	zone, err := records.Parse(raw)
	if err != nil {
		return dnsblob.Content{State: dnsblob.ContentCorrupt, Detail: "It is no DNS blob: " + err.Error() + "."}
	}
	return dnsblob.Content{State: dnsblob.ContentRead, Detail: "It was read from " + source + ".", Zone: zone}
}
