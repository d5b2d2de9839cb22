//go:build linux

package testnet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"
)

// authority is a certificate with its key, which can sign others.
type authority struct {
	certificate, key string // PEM
	parsed           *x509.Certificate
	signer           *ecdsa.PrivateKey
}

func newAuthority() (*authority, error) {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "test CA " + rand.Text()}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign,
	}, nil)
}

// leaf describes a certificate that is good for a server or a client.
func leaf(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
}

// sign makes a certificate sign itself when there is no issuer.
func sign(template *x509.Certificate, issuer *authority) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &authority{parsed: template, signer: key}
	}
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	template.NotAfter = time.Now().AddDate(1, 0, 0)
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer.parsed, key.Public(), issuer.signer)
	if err != nil {
		return nil, err
	}
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParseCertificate(certificate)
	return &authority{
		certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		key:         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes})),
		parsed:      parsed, signer: key,
	}, err
}

// writeCertificate takes a stem such as "health/server". The CA file beside it is always the network's.
func (vm *VM) writeCertificate(stem string, template *x509.Certificate, issuer *authority) error {
	issued, err := sign(template, issuer)
	if err != nil {
		return err
	}
	stem = jobDir + "config/certs/" + stem
	return vm.writeAll(map[string]string{
		stem + ".crt": issued.certificate, stem + ".key": issued.key, stem + "_ca.crt": vm.network.ca.certificate,
	})
}
