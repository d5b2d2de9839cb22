package cli

import (
	"net/url"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
)

// target is the director as the operator named it, with no secret. It needs no answer from the director, so it is the
// same when that is down. It is empty on the director VM itself.
func (f *flags) target() string {
	switch where := f.where; {
	case f.ssh.Target != "":
		return f.ssh.Name()
	case where.DBURL != "":
		return databaseTarget(where.DBURL)
	case where.VcapRoot().IsDirector():
		return ""
	case where.ConfigPath != "":
		return where.ConfigPath
	}
	address := f.where.API.Environment
	return address[strings.LastIndex(address, "@")+1:]
}

func databaseTarget(text string) string {
	database, err := dbconn.ParseURL(text)
	typed, parseErr := url.Parse(strings.TrimSpace(text))
	if err != nil || parseErr != nil {
		return "--db-url" // in a bad URL there is no telling which part is the secret
	}
	host := typed.Host
	if typed.Hostname() != database.Host { // it is in the options
		host = database.Host
	}
	return typed.Scheme + "://" + host + typed.Path
}
