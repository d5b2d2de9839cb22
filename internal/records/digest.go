package records

import (
	"bytes"
	"strings"

	"github.com/cloudfoundry/bosh-utils/crypto"
)

// MatchesDigest checks content against blobs.sha1, as an agent does: bare SHA-1 before v269, and "sha256:HEX" since.
// known is false for a value that is no digest, which says nothing about the content.
func MatchesDigest(content []byte, digest string) (matches, known bool) {
	parsed, err := crypto.ParseMultipleDigest(strings.ToLower(strings.TrimSpace(digest)))
	if err != nil {
		return false, false
	}
	want, err := parsed.DigestFor(parsed.Algorithm())
	if err != nil {
		return false, false
	}
	got, err := want.Algorithm().CreateDigest(bytes.NewReader(content))
	if err != nil {
		return false, false
	}
	// The parser takes any word for a SHA-1, so the length tells a digest from a placeholder.
	return got.String() == want.String(), len(got.String()) == len(want.String())
}
