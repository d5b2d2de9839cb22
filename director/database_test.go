package director

import (
	"fmt"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// database reads a db section. Nothing is under the root, so a test fails if a certificate file is opened.
func database(section string) (Database, error) {
	return must(parseConfig([]byte("db: {"+section+"}"), "director.yml", "/vm")).Database()
}

func TestDatabaseAddressAndLogin(t *testing.T) {
	for section, want := range map[string]string{
		``:                                   "postgres bosh: database bosh at 127.0.0.1:5432",
		`host: "", user: null, database: ""`: "postgres bosh: database bosh at 127.0.0.1:5432",
		`adapter: mysql2`:                    "mysql bosh: database bosh at 127.0.0.1:3306",
		`adapter: mysql2, port: 5432`:        "mysql bosh: database bosh at 127.0.0.1:5432",
		`port: " 6432", host: "::1"`:         "postgres bosh: database bosh at [::1]:6432",
		`host: /var/vcap/sys/run/postgres`:   "postgres bosh: database bosh at /vm/sys/run/postgres",
		`adapter: mysql2, connection_options: {socket: /run/my.sock}`:         "mysql bosh: database bosh at /run/my.sock",
		`user: u, password: p, connection_options: {max_connections: 32}`:     "postgres u:p database bosh at 127.0.0.1:5432",
		`host: a, port: 1, connection_options: {host: b, port: 2, dbname: c}`: "postgres bosh: database c at b:2",
		`user: u, password: p, connection_options: {user: v, password: q}`:    "postgres v:q database bosh at 127.0.0.1:5432",
		`user: u, connection_options: {username: v}`:                          "postgres v: database bosh at 127.0.0.1:5432",
	} {
		db, err := database(section)
		if got := fmt.Sprintf("%s %s:%s %v", db.Engine, db.User, db.Password, db); err != nil || got != want {
			t.Errorf("%s: got %q, %v, want %q", section, got, err, want)
		}
	}
}

func TestDatabaseTLS(t *testing.T) {
	const both, postgres, mysql = "", "postgres", "mysql2"
	for _, test := range []struct {
		adapter, tls, options string
		mode                  TLSMode
		ca, cert, key         string
	}{
		{both, "enabled: false", "", TLSPrefer, "", "", ""},
		{both, "enabled: false, bosh_internal: {ca_provided: true, mutual_tls_enabled: true}", "", TLSPrefer, "", "",
			""},
		{both, "enabled: true, bosh_internal: {ca_provided: false, mutual_tls_enabled: false}", "", TLSVerifyFull, "",
			"", ""},
		{both, "enabled: true, bosh_internal: {ca_provided: true}", "", TLSVerifyFull, "/vm/ca", "", ""},
		{both, "enabled: true, skip_host_verify: true, bosh_internal: {ca_provided: true}", "", TLSVerifyCA, "/vm/ca",
			"", ""},
		{both, "enabled: true, bosh_internal: {mutual_tls_enabled: true}", "", TLSVerifyFull, "", "/vm/crt", "/vm/key"},
		{postgres, "enabled: true", "sslmode: disable", TLSDisable, "", "", ""},
		{postgres, "enabled: true", "sslmode: allow", TLSPrefer, "", "", ""},
		{postgres, "enabled: true", "sslmode: prefer", TLSPrefer, "", "", ""},
		{postgres, "enabled: true", "ssl_mode: disabled", TLSVerifyFull, "", "", ""},
		{postgres, "", "sslmode: require", TLSRequire, "", "", ""},
		{postgres, "", "sslmode: verify-ca, sslrootcert: /var/vcap/own", TLSVerifyCA, "/vm/own", "", ""},
		{postgres, "", "sslmode: verify-full, driver_options: {sslcert: /c, sslkey: /k}", TLSVerifyFull, "", "/c",
			"/k"},
		{postgres, "enabled: true, bosh_internal: {ca_provided: true}", "sslrootcert: /own", TLSVerifyFull, "/own", "",
			""},
		{mysql, "enabled: true", "ssl_mode: disabled", TLSDisable, "", "", ""},
		{mysql, "enabled: true", "ssl_mode: preferred", TLSPrefer, "", "", ""},
		{mysql, "enabled: true", "sslmode: disable", TLSVerifyFull, "", "", ""},
		{mysql, "", "ssl_mode: REQUIRED", TLSRequire, "", "", ""},
		{mysql, "", "ssl_mode: ':verify_ca', sslca: /own", TLSVerifyCA, "/own", "", ""},
		{mysql, "", "ssl_mode: verify_identity, sslcert: /c, sslkey: /k", TLSVerifyFull, "", "/c", "/k"},
		{mysql, "", "sslca: /own", TLSRequire, "/own", "", ""},
		{mysql, "", "sslca: /own, sslverify: true", TLSVerifyFull, "/own", "", ""},
	} {
		adapters := []string{test.adapter}
		if test.adapter == both {
			adapters = []string{postgres, mysql}
		}
		for _, adapter := range adapters {
			section := fmt.Sprintf("adapter: %s, connection_options: {%s}, tls: {cert: {%s}, %s}", adapter,
				test.options,
				"ca: /var/vcap/ca, certificate: /var/vcap/crt, private_key: /var/vcap/key", test.tls)
			db, err := database(section)
			if err != nil || db.TLS != test.mode || db.CAFile != test.ca || db.CertFile != test.cert ||
				db.KeyFile != test.key {
				t.Errorf("%+v on %s: got %#v, %v", test, adapter, db, err)
			}
		}
	}
}

func TestDatabaseRefusals(t *testing.T) {
	for section, want := range map[string]string{
		"adapter: sqlite":                       `db.adapter is "sqlite"`,
		"port: 0":                               "db.port is not a port number",
		"port: 65536":                           "db.port is not a port number",
		"port: " + dbPassword:                   "db.port is not a port number",
		"connection_options: {sslmode: strict}": `sslmode has the unknown value "strict"`,
		"connection_options: {sslcrl: /crl}":    "sslcrl is not supported",
		"connection_options: {sslcapath: /cas}": "sslcapath is not supported",
	} {
		_, err := database(section + ", password: " + dbPassword)
		wantError(t, err, want)
	}
}

func TestSameAsIgnoresOnlyTheLoginAndSpelling(t *testing.T) {
	stock := Database{Engine: dnsblob.Postgres, Host: "localhost", Port: 5432, Name: "bosh"}
	for section, want := range map[string]bool{
		"user: reader": true, "host: LocalHost": true, "host: '::1'": true,
		"host: db.test": false, "port: 5433": false, "database: uaa": false, "adapter: mysql2, port: 5432": false,
	} {
		if got := must(database(section)).SameAs(stock); got != want {
			t.Errorf("%s: got %v", section, got)
		}
	}
}
