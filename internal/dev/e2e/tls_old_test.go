package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// startMariaDBWith starts the system's MariaDB with an RSA certificate and these options, as MySQL 5.7 has them built
// in. It returns the URL of a healthy director's database there, with TLS required.
func startMariaDBWith(t *testing.T, options string) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	keyText := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})

	installation, err := fix.System(fix.MySQL)
	must(t, err)
	prefix, err := os.MkdirTemp("/tmp", "mariadb-") // the server's user must be able to reach it
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(prefix) })
	must(t, os.Chmod(prefix, 0o755))
	must(t, os.Mkdir(prefix+"/bin", 0o755))
	wrap := func(name, program, extra string) string {
		path := filepath.Join(prefix, "bin", name)
		must(t, os.WriteFile(path, []byte("#!/bin/sh\nexec "+program+` "$@" `+extra+"\n"), 0o755))
		return path
	}
	wrap("mariadb-install-db", filepath.Join(filepath.Dir(installation.Program), "../bin/mariadb-install-db"), "")
	installation.Program = wrap("mariadbd", installation.Program, options)

	server, err := fix.Start(installation, &fix.TLS{CA: certificate, Certificate: certificate, Key: keyText})
	must(t, err)
	t.Cleanup(server.Stop)
	db, err := server.NewDatabase(fix.V283)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.Plant(fix.Healthy, nil)
	must(t, err)
	return db.URL() + "?sslmode=require"
}

func TestAMySQLWithOnlyRSAKeyExchange(t *testing.T) {
	t.Parallel()
	url := startMariaDBWith(t, "--tls-version=TLSv1.2 --ssl-cipher=AES256-GCM-SHA384:DHE-RSA-AES128-GCM-SHA256")
	newShell(t).run(0, "check --db-url", url).finds("")
}

func TestAMySQLWithOnlyOldTLSIsNamed(t *testing.T) {
	t.Parallel()
	url := startMariaDBWith(t, "--tls-version=TLSv1.1 --ssl-cipher=DEFAULT:@SECLEVEL=0")
	newShell(t).run(1, "check --db-url", url).says("only versions of TLS older than 1.2", "Turn on TLS 1.2")
}
