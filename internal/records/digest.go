package records

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// MatchesDigest checks content against blobs.sha1: bare SHA-1 before v269, and "sha256:HEX" since.
// known is false for any other form, which says nothing about the content.
func MatchesDigest(content []byte, digest string) (matches, known bool) {
	digest = strings.ToLower(strings.TrimSpace(digest))
	if want, found := strings.CutPrefix(digest, "sha256:"); found {
		sum := sha256.Sum256(content)
		return hex.EncodeToString(sum[:]) == want, isHex(want, sha256.Size)
	}
	want, sum := strings.TrimPrefix(digest, "sha1:"), sha1.Sum(content)
	return hex.EncodeToString(sum[:]) == want, isHex(want, sha1.Size)
}

func isHex(text string, size int) bool {
	raw, err := hex.DecodeString(text)
	return err == nil && len(raw) == size
}
