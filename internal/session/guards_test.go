package session

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

func TestABlobThatFailsItsDigestIsCorrupt(t *testing.T) {
	const blob = `{"version":%d,"record_keys":[],"record_infos":[]}`
	published := fmt.Appendf(nil, blob, 7)
	cache := cachedBlob{object: dnsblob.Object{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(published))}}
	if content := cache.judge(published, "the API", nil); content.State != dnsblob.ContentRead {
		t.Errorf("the published blob is %s: %s", content.State, content.Detail)
	}
	if content := cache.judge(fmt.Appendf(nil, blob, 8), "the API", nil); content.State != dnsblob.ContentCorrupt {
		t.Errorf("a blob that agents would refuse is %s", content.State)
	}
}
