package dbconn

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// tlsConfig gives each mode the meaning that it has in the director's own client libraries.
func tlsConfig(db director.Database) (*tls.Config, error) {
	// Go's own check cannot verify a chain without the host name, so VerifyConnection does both.
	config := &tls.Config{ServerName: db.Host, MinVersion: tls.VersionTLS12, InsecureSkipVerify: true}
	if db.Engine == dnsblob.MySQL {
		config.CipherSuites = suitesForMySQL()
	}
	if db.CertFile != "" || db.KeyFile != "" {
		pair, err := clientCertificate(db.CertFile, db.KeyFile)
		if err != nil {
			return nil, err
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	// As in libpq, "require" checks the chain too once it is given a CA.
	if db.TLS == director.TLSPrefer || db.TLS == director.TLSRequire && db.CAFile == "" {
		return config, nil
	}
	roots, err := authorities(db.CAFile)
	if err != nil {
		return nil, err
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		leaf := state.PeerCertificates[0]
		if _, err := leaf.Verify(options); err != nil || db.TLS != director.TLSVerifyFull {
			return err
		}
		// Unlike Go, libpq and libmysql accept the common name of a certificate that has no other names.
		if len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 && strings.EqualFold(leaf.Subject.CommonName, db.Host) {
			return nil
		}
		return leaf.VerifyHostname(db.Host)
	}
	return config, nil
}

// suitesForMySQL adds RSA key exchange, the only kind that Go and MySQL 5.7 have in common. Go offers it last.
func suitesForMySQL() (ids []uint16) {
	for _, suite := range tls.CipherSuites() {
		ids = append(ids, suite.ID)
	}
	return append(ids, tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384)
}

// authorities returns nil for the system's own.
func authorities(path string) (roots *x509.CertPool, err error) {
	if path == "" || path == "system" {
		return roots, nil
	}
	text, err := files.ReadPEM(path)
	if err != nil {
		return nil, err
	}
	roots = x509.NewCertPool()
	found := roots.AppendCertsFromPEM(text)
	if !found {
		return nil, fault.New(fault.Failed, fmt.Sprintf("The database's CA file %s contains no certificate.", path),
			"Put the CA there in PEM form.")
	}
	return roots, nil
}

func clientCertificate(certPath, keyPath string) (tls.Certificate, error) {
	const hint = "Mutual TLS needs the client certificate and its own key, both in PEM form."
	if certPath == "" || keyPath == "" {
		return tls.Certificate{}, fault.New(fault.Failed, "Only one of sslcert and sslkey is set.", hint)
	}
	cert, err := files.ReadPEM(certPath)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := files.ReadPEM(keyPath)
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return pair, fault.New(fault.Failed, fmt.Sprintf("Cannot use %s with %s: %v.", certPath, keyPath, err), hint)
	}
	return pair, nil
}
