package director

import (
	"crypto/x509"
	"encoding/pem"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// certificateFile is a file that a job renders. Any of them may be absent or blank.
type certificateFile struct {
	path     string // as on the director VM
	isBundle bool   // of CAs, rather than one certificate followed by its chain
}

// Certificates returns the dates of the certificates that the director's side of the delivery depends on. It returns
// nothing off the director VM.
func (v *VM) Certificates() (certificates []dnsblob.Certificate) {
	if !v.root.IsDirector() {
		return nil
	}
	add := func(name string, text []byte, isBundle bool) {
		if expires := expiryOf(text, isBundle); !expires.IsZero() {
			certificates = append(certificates, dnsblob.Certificate{File: name, Expires: expires})
		}
	}
	for _, file := range v.certificateFiles() {
		text, _ := files.ReadPEM(v.root.resolve(file.path))
		add(file.path, text, file.isBundle)
	}
	if v.blobstoreHasTLS() {
		text := v.config.doc.at("blobstore", "options", "tls", "cert", "ca").text
		add("the blobstore's CA in "+DefaultRoot.ConfigPath(), files.CleanPEM([]byte(text)), true)
	}
	return certificates
}

func (v *VM) certificateFiles() []certificateFile {
	job := func(relative string) string { return DefaultRoot.Path("jobs/" + relative) }
	list := []certificateFile{
		{path: job("director/config/ssl/director.pem")},
		{path: job("director/config/nats_client_certificate.pem")},
		{path: job("director/config/nats_server_ca.pem"), isBundle: true},
		{path: job("director/config/nats_client_ca_certificate.pem"), isBundle: true},
		{path: job("nats/config/nats_server_certificate.pem")},
		{path: job("nats/config/nats_client_ca.pem"), isBundle: true},
	}
	if v.blobstoreHasTLS() {
		list = append(list, certificateFile{path: job("blobstore/config/server_tls_cert.pem")})
	}
	db, err := v.config.Database()
	if err != nil || db.TLS == TLSDisable || db.TLS == TLSPrefer {
		return list
	}
	return append(list,
		certificateFile{path: v.root.unresolve(db.CertFile)},
		certificateFile{path: v.root.unresolve(db.CAFile), isBundle: true})
}

func (v *VM) blobstoreHasTLS() bool {
	return v.usesDAV() && strings.HasPrefix(v.config.doc.at("blobstore", "options", "endpoint").text, "https:")
}

// expiryOf returns the zero time for text with no certificate. During a rotation a bundle holds the old CA beside
// the new, and is good for as long as either is.
func expiryOf(text []byte, isBundle bool) (expires time.Time) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		switch {
		case err != nil:
		case !isBundle:
			return certificate.NotAfter
		case certificate.NotAfter.After(expires):
			expires = certificate.NotAfter
		}
	}
	return expires
}
