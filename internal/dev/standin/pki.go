package standin

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

const year = 365 * 24 * time.Hour

// Identity is a certificate and its key, as PEM.
type Identity struct{ Certificate, Key []byte }

// Authority is a throw-away CA.
type Authority struct {
	Identity
	parsed *x509.Certificate
	key    *ecdsa.PrivateKey
}

// NewAuthority makes one.
func NewAuthority() (*Authority, error) { return NewAuthorityUntil(time.Now().Add(year)) }

// NewAuthorityUntil makes one that expires at a given time, as does all that it issues.
func NewAuthorityUntil(expires time.Time) (*Authority, error) {
	template := &x509.Certificate{
		NotAfter: expires,
		Subject:  pkix.Name{CommonName: "stand-in CA " + rand.Text()}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign,
	}
	return sign(template, nil)
}

// Issue makes a certificate for a host name or address, good for a server or a client.
func (a *Authority) Issue(host string) (Identity, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, KeyUsage: x509.KeyUsageDigitalSignature, DNSNames: []string{host},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.DNSNames = nil
		template.IPAddresses = []net.IP{ip}
	}
	issued, err := sign(template, a)
	if err != nil {
		return Identity{}, err
	}
	return issued.Identity, nil
}

func sign(template *x509.Certificate, issuer *Authority) (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &Authority{parsed: template, key: key}
	}
	template.NotAfter = issuer.parsed.NotAfter
	template.NotBefore = template.NotAfter.Add(-2 * year)
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer.parsed, key.Public(), issuer.key)
	if err != nil {
		return nil, err
	}
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	signed := &Authority{key: key, Identity: Identity{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}),
	}}
	signed.parsed, err = x509.ParseCertificate(certificate)
	return signed, err
}
