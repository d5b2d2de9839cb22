package dbconn

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// ParseURL reads a --db-url. Its errors quote no part of the URL that could be a password.
func ParseURL(text string) (director.Database, error) {
	at, err := url.Parse(strings.TrimSpace(text))
	// A "#", or an "@" outside the login, means that an unescaped character has split a password.
	if err != nil || at.Opaque != "" || strings.Contains(at.Path, "@") || strings.Contains(text, "#") ||
		at.User == nil && strings.Contains(at.RawQuery, "@") {
		return director.Database{}, badURL("it is not a valid URL")
	}
	db := director.Database{Host: at.Hostname(), User: at.User.Username(), Name: strings.TrimPrefix(at.Path, "/"),
		TLS: director.TLSPrefer}
	db.Password, _ = at.User.Password()
	port := at.Port()
	switch at.Scheme {
	case "postgres", "postgresql":
		db.Engine = dnsblob.Postgres
		port = cmp.Or(port, "5432")
	case "mysql", "mysql2", "mariadb":
		db.Engine = dnsblob.MySQL
		port = cmp.Or(port, "3306")
	default:
		return director.Database{}, badURL("it must start with postgres:// or mysql://")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return director.Database{}, badURL("its port is out of range")
	}
	db.Port = uint16(number)
	if err := applyOptions(&db, at.RawQuery); err != nil {
		return director.Database{}, err
	}
	if db.Host == "" || db.Name == "" || db.User == "" {
		return director.Database{}, badURL("it needs a user, a host and a database name")
	}
	return db, nil
}

func applyOptions(db *director.Database, rawQuery string) error {
	options, err := url.ParseQuery(rawQuery)
	if err != nil {
		return badURL("its options are malformed")
	}
	modeGiven := false
	for _, key := range slices.Sorted(maps.Keys(options)) {
		switch value := options.Get(key); strings.ReplaceAll(key, "-", "_") {
		case "sslmode", "ssl_mode", "tls":
			db.TLS, modeGiven = director.ParseTLSMode(value)
			if !modeGiven {
				return badURL(key + " must be disable, prefer, require, verify-ca or verify-full")
			}
		case "sslrootcert", "sslca", "ssl_ca":
			db.CAFile = value
		case "sslcert", "ssl_cert":
			db.CertFile = value
		case "sslkey", "ssl_key":
			db.KeyFile = value
		case "host", "socket":
			db.Host = value
		case "user":
			db.User = value
		case "password":
			db.Password = value
		case "connect_timeout", "application_name", "parseTime", "charset", "reconnect":
			// Common in URLs copied from elsewhere; the tool sets its own.
		default:
			return badURL("it has an option other than sslmode, sslrootcert, sslcert, sslkey and host")
		}
	}
	if !modeGiven && db.CAFile != "" {
		db.TLS = director.TLSVerifyFull
	} else if !modeGiven && db.CertFile != "" {
		db.TLS = director.TLSRequire
	}
	return nil
}

func badURL(why string) error {
	return fault.New(fault.Failed, fmt.Sprintf("Cannot use the database URL: %s.", why),
		"Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE or mysql://..., and percent-encode the password.")
}
