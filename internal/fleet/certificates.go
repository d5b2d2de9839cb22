package fleet

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"slices"
	"strings"
	"sync"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// keyring parses each distinct file once, and works out across all VMs which CA signed which leaf.
type keyring struct {
	mutex sync.Mutex
	files map[string]*certificateFile // by text
}

type certificateFile struct {
	chain  []*x509.Certificate
	signer string
}

// heldCertificate is one such file on one VM.
type heldCertificate struct {
	name string
	*certificateFile
}

func (k *keyring) add(frames []frame) (held []heldCertificate) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.files == nil {
		k.files = map[string]*certificateFile{}
	}
	for _, f := range frames {
		if k.files[f.body] == nil {
			k.files[f.body] = &certificateFile{chain: parseChain([]byte(f.body))}
		}
		if len(k.files[f.body].chain) > 0 { // a job with health off has empty files
			held = append(held, heldCertificate{tidy(f.label), k.files[f.body]})
		}
	}
	return held
}

func parseChain(text []byte) (chain []*x509.Certificate) {
	const most = 32
	for len(chain) < most {
		block, rest := pem.Decode(text)
		if block == nil {
			break
		}
		text = rest
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			chain = append(chain, certificate)
		}
	}
	return chain
}

// findSigners is called when every VM has been seen.
func (k *keyring) findSigners() {
	var authorities []*x509.Certificate
	for _, file := range k.files {
		for _, certificate := range file.chain {
			if certificate.IsCA && !slices.ContainsFunc(authorities, certificate.Equal) {
				authorities = append(authorities, certificate)
			}
		}
	}
	for _, file := range k.files {
		for _, authority := range authorities {
			// A leaf may come with intermediates, of which the last leads to the root.
			if len(file.chain) > 0 && file.chain[len(file.chain)-1].CheckSignatureFrom(authority) == nil {
				file.signer = keyName(authority)
				break
			}
		}
	}
}

func keyName(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return hex.EncodeToString(sum[:8])
}

func (h heldCertificate) facts() vmfacts.Certificate {
	facts := vmfacts.Certificate{File: h.name, NotAfter: h.chain[0].NotAfter, NotBefore: h.chain[0].NotBefore}
	if !strings.HasSuffix(h.name, "_ca.crt") {
		facts.Signer = h.signer
		facts.CommonName = tidy(h.chain[0].Subject.CommonName)
		for _, name := range h.chain[0].DNSNames {
			facts.Names = append(facts.Names, tidy(name))
		}
		return facts
	}
	for _, authority := range h.chain {
		facts.Keys = append(facts.Keys, keyName(authority))
		if authority.NotAfter.After(facts.NotAfter) {
			facts.NotAfter = authority.NotAfter
		}
	}
	return facts
}
