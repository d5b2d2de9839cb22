package standin

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"time"
)

// certificateSet is bosh-dns's CA, with the two leaves that it signs.
type certificateSet struct {
	ca          *Authority
	api, health Identity
}

func newCertificateSet() (set certificateSet, err error) {
	set.ca, err = NewAuthority()
	if err != nil {
		return set, err
	}
	set.api, err = set.ca.Issue("api.bosh-dns")
	if err != nil {
		return set, err
	}
	set.health, err = set.ca.Issue("health.bosh-dns")
	return set, err
}

// listenForAPI demands a client certificate, as bosh-dns does.
func (s certificateSet) listenForAPI() (net.Listener, error) {
	pair, err := tls.X509KeyPair(s.api.Certificate, s.api.Key)
	if err != nil {
		return nil, err
	}
	clients := x509.NewCertPool()
	clients.AddCert(s.ca.parsed)
	return tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12,
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients,
	})
}

func (m *Machine) writeCertificates(use string, ca *Authority, leaf Identity) (err error) {
	for _, side := range []string{"client", "server"} {
		stem := VMCertificates + use + "/" + side
		err = errors.Join(err,
			m.Write(stem+".crt", string(leaf.Certificate)),
			m.Write(stem+".key", string(leaf.Key)),
			m.Write(stem+"_ca.crt", string(ca.Certificate)))
	}
	return err
}

// ExpireHealthAt gives the machine health certificates that end then. The running bosh-dns is not affected.
func (m *Machine) ExpireHealthAt(until time.Time) error {
	// A leaf gets its issuer's date, so this one is issued by a copy with another.
	dated := *m.fleet.certificates.ca.parsed
	dated.NotAfter = until
	issuer := Authority{parsed: &dated, key: m.fleet.certificates.ca.key}
	leaf, err := issuer.Issue("health.bosh-dns")
	if err != nil {
		return err
	}
	return m.writeCertificates("health", m.fleet.certificates.ca, leaf)
}

func (m *Machine) hasExpiredCertificate() bool {
	block, _ := pem.Decode([]byte(m.Read(VMCertificates + "health/client.crt")))
	if block == nil {
		return true
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	return err != nil || certificate.NotAfter.Before(time.Now())
}
