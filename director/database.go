package director

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// TLSMode says how much a database connection demands of TLS, in PostgreSQL's words.
type TLSMode string

// The modes, weakest first.
const (
	TLSDisable    TLSMode = "disable"
	TLSPrefer     TLSMode = "prefer"
	TLSRequire    TLSMode = "require"
	TLSVerifyCA   TLSMode = "verify-ca"
	TLSVerifyFull TLSMode = "verify-full"
)

// ParseTLSMode understands the spellings of PostgreSQL, of MySQL and of Go's MySQL driver.
func ParseTLSMode(word string) (mode TLSMode, known bool) {
	switch strings.ReplaceAll(strings.ToLower(word), "_", "-") {
	case "disable", "disabled", "false":
		return TLSDisable, true
	case "allow", "prefer", "preferred":
		return TLSPrefer, true
	case "require", "required", "skip-verify":
		return TLSRequire, true
	case "verify-ca":
		return TLSVerifyCA, true
	case "verify-full", "verify-identity", "true":
		return TLSVerifyFull, true
	}
	return "", false
}

// Database says how to reach the director's database. A Host that starts with "/" is a Unix socket, or on
// PostgreSQL its folder.
type Database struct {
	Engine                    dnsblob.Engine
	Host                      string
	Port                      uint16
	User, Password, Name      string
	TLS                       TLSMode
	CAFile, CertFile, KeyFile string
}

// Address returns host:port, or the socket.
func (d Database) Address() string {
	if strings.HasPrefix(d.Host, "/") {
		return d.Host
	}
	return net.JoinHostPort(d.Host, strconv.Itoa(int(d.Port)))
}

// String names the database without its login.
func (d Database) String() string { return fmt.Sprintf("database %s at %s", d.Name, d.Address()) }

// SameAs reports whether both name one database, whatever the login.
func (d Database) SameAs(other Database) bool {
	sameHost := strings.EqualFold(d.Host, other.Host) || isLoopback(d.Host) && isLoopback(other.Host)
	return d.Engine == other.Engine && sameHost && d.Port == other.Port && d.Name == other.Name
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Database derives the connection as the director does: the db section, then the options that tls implies, then
// connection_options over both.
func (c *Config) Database() (Database, error) {
	section := c.doc.at("db")
	options := map[string]node{}
	for key, value := range section.fields {
		if value.text != "" {
			options[key] = value
		}
	}
	overrides := section.at("connection_options")
	maps.Copy(options, overrides.fields)
	maps.Copy(options, overrides.at("driver_options").fields)

	db := Database{
		Host:     cmp.Or(options["socket"].text, options["host"].text, "127.0.0.1"),
		User:     cmp.Or(overrides.at("username").text, options["user"].text, options["username"].text, "bosh"),
		Password: options["password"].text,
		Name:     cmp.Or(options["dbname"].text, options["database"].text, "bosh"),
	}
	db.Host = c.root.resolve(db.Host)
	defaultPort := "5432"
	switch adapter := options["adapter"].symbol(); adapter {
	case "postgres", "postgresql", "":
		db.Engine = dnsblob.Postgres
	case "mysql2", "mysql":
		db.Engine = dnsblob.MySQL
		defaultPort = "3306"
	default:
		why := fmt.Sprintf("db.adapter is %q, and only postgres and mysql2 are supported", adapter)
		return Database{}, c.invalid(why)
	}
	port, err := strconv.ParseUint(strings.TrimSpace(cmp.Or(options["port"].text, defaultPort)), 10, 16)
	if err != nil || port == 0 {
		return Database{}, c.invalid("db.port is not a port number")
	}
	db.Port = uint16(port)
	return db, c.addTLS(&db, section.at("tls"), options)
}

func (c *Config) addTLS(db *Database, tls node, options map[string]node) error {
	db.TLS = TLSPrefer
	// The three paths are always present, and the files are blank unless these switches say otherwise.
	if tls.at("enabled").truth() {
		db.TLS = TLSVerifyFull
		if tls.at("skip_host_verify").truth() {
			db.TLS = TLSVerifyCA
		}
		if tls.at("bosh_internal", "ca_provided").truth() {
			db.CAFile = tls.at("cert", "ca").text
		}
		if tls.at("bosh_internal", "mutual_tls_enabled").truth() {
			db.CertFile = tls.at("cert", "certificate").text
			db.KeyFile = tls.at("cert", "private_key").text
		}
	}
	modeKey := "sslmode"
	caKey := "sslrootcert"
	if db.Engine == dnsblob.MySQL {
		modeKey = "ssl_mode"
		caKey = "sslca"
	}
	db.CAFile = c.root.resolve(cmp.Or(options[caKey].text, db.CAFile))
	db.CertFile = c.root.resolve(cmp.Or(options["sslcert"].text, db.CertFile))
	db.KeyFile = c.root.resolve(cmp.Or(options["sslkey"].text, db.KeyFile))

	if word := options[modeKey].symbol(); word != "" {
		var known bool
		db.TLS, known = ParseTLSMode(word)
		if !known {
			return c.invalid(fmt.Sprintf("db.connection_options.%s has the unknown value %q", modeKey, word))
		}
	} else if db.Engine == dnsblob.MySQL && db.TLS == TLSPrefer && db.CAFile+db.CertFile != "" {
		db.TLS = TLSRequire
	}
	if db.Engine == dnsblob.MySQL && options["sslverify"].truth() {
		db.TLS = TLSVerifyFull
	}
	for _, key := range []string{"sslcrl", "sslcapath"} {
		if options[key].text != "" {
			return c.invalid("db.connection_options." + key +
				" is not supported, and ignoring it would change whom TLS trusts")
		}
	}
	return nil
}
