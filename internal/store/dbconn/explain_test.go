package dbconn

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// MySQL 5.7.20, built with yaSSL, answers a TLS 1.2 hello with an error packet of its own.
func TestAMySQLThatBreaksOffTheHandshake(t *testing.T) {
	err := tls.RecordHeaderError{Msg: "first record does not look like a TLS handshake"}
	if sign := signOfOldTLS(err, dnsblob.MySQL); !strings.Contains(sign, "older than 1.2") {
		t.Errorf("MySQL: %q", sign)
	}
	if sign := signOfOldTLS(err, dnsblob.Postgres); sign != "" {
		t.Errorf("PostgreSQL: %q", sign)
	}
}

func TestAProxysRefusalIsNotTriedAgainWithoutTLS(t *testing.T) {
	refusal := fmt.Errorf("dialing: %w", fault.New(fault.Failed, "The jumpbox refused the login.", "Check the key."))
	if refusesTLS(refusal) || !refusesTLS(errors.New("tls: handshake failure")) {
		t.Error("only a failure of TLS calls for a second attempt")
	}
}
