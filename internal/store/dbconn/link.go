// Package dbconn connects to the director's database, with its TLS settings and a deadline on everything.
package dbconn

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
)

const connectTimeout = 10 * time.Second

// Link is a pool of connections that can all be cut at once. It serves one caller at a time.
type Link struct {
	*sqlx.DB
	Target director.Database

	secrets *secret.Set
	dial    tunnel.Dialer
	mutex   sync.Mutex
	sockets []net.Conn
	dials   int
}

// Open connects. It tries without TLS only when the mode is "prefer" and the server has no TLS that works.
func Open(ctx context.Context, target director.Database, dial tunnel.Dialer, secrets *secret.Set) (*Link, error) {
	secrets.Add(target.Password)
	link := &Link{Target: target, secrets: secrets, dial: dial}
	var (
		security *tls.Config
		err      error
	)
	if target.TLS != director.TLSDisable && !link.overSocket() {
		security, err = tlsConfig(target)
		if err != nil {
			return nil, err
		}
	}
	err = link.Within(ctx, connectTimeout, "connect to", func(ctx context.Context) error {
		err := link.connect(ctx, security)
		if err != nil && security != nil && target.TLS == director.TLSPrefer && refusesTLS(err) {
			return link.connect(ctx, nil)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return link, nil
}

func (l *Link) overSocket() bool { return strings.HasPrefix(l.Target.Host, "/") }

func (l *Link) connect(ctx context.Context, security *tls.Config) error {
	makeConnector := l.postgresConnector
	if l.Target.Engine == dnsblob.MySQL {
		makeConnector = l.mysqlConnector
	}
	connector, err := makeConnector(security)
	if err != nil {
		return err
	}
	db := sqlx.NewDb(sql.OpenDB(connector), string(l.Target.Engine))
	conn, err := db.Conn(ctx)
	if err != nil {
		_ = db.Close()
		return err
	}
	l.DB = db
	return conn.Close()
}

// postgresConnector bypasses pq.NewConfig, which would let PGHOST, PGSSLMODE and the like change the connection.
func (l *Link) postgresConnector(security *tls.Config) (driver.Connector, error) {
	config := pq.Config{
		Host: l.Target.Host, Port: l.Target.Port, User: l.Target.User, Password: l.Target.Password,
		Database:        l.Target.Name,
		ApplicationName: "bosh-dns-repair", ClientEncoding: "UTF8", Datestyle: "ISO, MDY", SSLMode: pq.SSLModeDisable,
	}
	if security != nil {
		config.SSLMode = pq.SSLMode(fmt.Sprintf("pqgo-%p", l))
		if err := pq.RegisterTLSConfig(string(config.SSLMode), security); err != nil {
			return nil, err
		}
	}
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, err
	}
	connector.Dialer(pqDialer(l.open))
	return connector, nil
}

func (l *Link) mysqlConnector(security *tls.Config) (driver.Connector, error) {
	config := mysql.NewConfig()
	config.Net = "tcp"
	config.Addr = l.Target.Address()
	if l.overSocket() {
		config.Net = "unix"
	}
	config.User = l.Target.User
	config.Passwd = l.Target.Password
	config.DBName = l.Target.Name
	config.TLS = security
	config.AllowFallbackToPlaintext = l.Target.TLS == director.TLSPrefer
	config.DialFunc = l.open
	config.Logger = &mysql.NopLogger{}
	config.ParseTime = true
	config.InterpolateParams = true
	config.ClientFoundRows = true // guarded writes count the rows matched, not those changed
	return mysql.NewConnector(config)
}

func (l *Link) open(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := l.dial(ctx, network, address)
	if err == nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.sockets = append(l.sockets, socket)
		l.dials++
	}
	return socket, err
}

// Connections counts the connections made so far.
func (l *Link) Connections() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.dials
}

// Explain words an error from inside Within, for work that has errors of its own too. It accepts nil.
func (l *Link) Explain(ctx context.Context, action string, err error) error {
	if err == nil {
		return nil
	}
	return l.explain(ctx, action, err)
}

// Within runs work with a deadline, and words its failure as "Cannot <action> database ...".
// When ctx ends it closes the sockets, because lib/pq would otherwise wait for a hung server for ever.
// The server then rolls back and frees every lock.
func (l *Link) Within(ctx context.Context, limit time.Duration, action string, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if ctx.Err() != nil {
		return l.explain(ctx, action, ctx.Err())
	}
	severed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		l.sever()
		close(severed)
	})
	err := work(ctx)
	if !stop() {
		<-severed
	}
	if err != nil {
		return l.explain(ctx, action, err)
	}
	return nil
}

func (l *Link) sever() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, socket := range l.sockets {
		_ = socket.Close()
	}
	l.sockets = nil
}

// pqDialer is the shape that lib/pq wants. It uses DialContext whenever that exists.
type pqDialer tunnel.Dialer

func (d pqDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

func (d pqDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, connectTimeout)
}

func (d pqDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return d(ctx, network, address)
}
