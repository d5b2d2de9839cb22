package dbconn

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/lib/pq"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// ErrDenied lies behind a failure in which the server itself turned a statement down, so that it changed nothing.
var ErrDenied = errors.New("the server refused the statement")

// serverCode returns PostgreSQL's SQLSTATE or MySQL's error number, or "" if the server did not say.
func serverCode(err error) string {
	if known, ok := errors.AsType[*pq.Error](err); ok {
		return string(known.Code)
	}
	if known, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return strconv.Itoa(int(known.Number))
	}
	return ""
}

func isTLSProblem(err error) bool {
	return errors.Is(err, pq.ErrSSLNotSupported) || errors.Is(err, mysql.ErrNoTLS) ||
		strings.Contains(err.Error(), "tls: ") || strings.Contains(err.Error(), "x509: ")
}

// signOfOldTLS words the ways in which a server shows that it lacks TLS 1.2. It returns "" for any other error.
func signOfOldTLS(err error, engine dnsblob.Engine) string {
	_, answeredInTheClear := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case strings.Contains(err.Error(), "tls: server selected unsupported protocol version"),
		strings.Contains(err.Error(), "tls: protocol version not supported"):
		return "the server offers only versions of TLS older than 1.2"
	case answeredInTheClear && engine == dnsblob.MySQL:
		return "the server broke off the handshake, as MySQL does when it has only versions of TLS older than 1.2"
	}
	return ""
}

// refusesTLS reports whether the same server might accept the same login in the clear.
func refusesTLS(err error) bool {
	_, fromNetwork := errors.AsType[*net.OpError](err)
	_, fromProxy := errors.AsType[*fault.Error](err)
	code := serverCode(err)
	return isTLSProblem(err) || code == "28000" || code == "" && !fromNetwork && !fromProxy
}

func (l *Link) explain(ctx context.Context, action string, err error) error {
	if worded, ok := errors.AsType[*fault.Error](err); ok {
		return worded
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return fault.Interruption()
	}
	code := fault.Failed
	cause := words.Clip(l.secrets.Redact(err.Error()))
	hint := "Check that the database is up and can be reached from here; from a jumpbox, use --db-proxy. Then run " +
		"the command again."
	switch serverCode(err) {
	case "55P03", "40P01", "1205", "1213":
		code = fault.Busy
		cause = "another session has a lock"
		hint = "Run the command again in a moment."
		err = errors.Join(err, ErrDenied)
	case "28P01", "28000", "1045", "1698", "3159":
		hint = "Check the user, password and TLS settings in --db-url or director.yml."
	case "3D000", "1049", "1044":
		hint = "Check the database name in --db-url or director.yml. It is usually bosh."
	case "42501", "1142", "1143":
		hint = "Use the director's own database user, or grant what docs/security.md lists."
		err = errors.Join(err, ErrDenied)
	case "25006", "1290", "1792":
		hint = "The server is read-only. Connect to the primary."
		err = errors.Join(err, ErrDenied)
	case "53100", "1114", "1021":
		hint = "Free some space on the database's disk, then run the command again."
		err = errors.Join(err, ErrDenied)
	case "":
		if ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded) {
			cause = "it did not answer in time"
		} else if sign := signOfOldTLS(err, l.Target.Engine); sign != "" {
			cause = sign
			hint = "Turn on TLS 1.2 on the server. MySQL 5.7 has it from 5.7.28 on, or when built with OpenSSL. " +
				"This tool does not fall back to a weaker connection."
		} else if isTLSProblem(err) {
			hint = "Check the CA, the client certificate and the host name. This tool does not fall back to a weaker connection."
		}
	}
	return fault.Wrap(err, code, fmt.Sprintf("Cannot %s %s: %s.", action, l.Target, strings.TrimSuffix(cause, ".")),
		hint)
}
