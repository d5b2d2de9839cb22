package store

import (
	"bytes"
	"context"
	"net"
	"os"
	"sync"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// started holds a *fix.Server for each one that a test has needed.
var started sync.Map

func TestMain(m *testing.M) {
	code := m.Run()
	for server := range started.Range {
		server.(*fix.Server).Stop()
	}
	os.Exit(code)
}

var servers = sync.OnceValues(func() (starters map[string]func() (*fix.Server, error), err error) {
	installations, err := fix.Installations()
	starters = map[string]func() (*fix.Server, error){}
	for _, installation := range installations {
		starters[installation.Name] = sync.OnceValues(func() (*fix.Server, error) {
			server, err := fix.Start(installation, nil)
			if err == nil {
				started.Store(server, true)
			}
			return server, err
		})
	}
	return starters, err
})

// fixture is a director's database, and a store on it. db is the test's own way in.
type fixture struct {
	*Store
	t    *testing.T
	db   *fix.Database
	wire *wire
}

func onEachServer(t *testing.T, release fix.Release, scenario fix.Scenario, test func(*testing.T, fixture)) {
	if testing.Short() {
		t.Skip("it needs database servers")
	}
	t.Parallel()
	starters, err := servers()
	must(t, err)
	for name, start := range starters {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, err := start()
			must(t, err)
			db, err := server.NewDatabase(release)
			must(t, err)
			t.Cleanup(func() { _ = db.Drop() })
			_, err = db.Plant(scenario, nil)
			must(t, err)
			test(t, fixture{t: t, db: db}.connectAs(db.Owner))
		})
	}
}

// connectAs opens another store on the same database.
func (f fixture) connectAs(login fix.Login) fixture {
	f.t.Helper()
	target, err := dbconn.ParseURL(f.db.URLFor(login, f.db.Server.Address()) + "?sslmode=disable")
	must(f.t, err)
	f.wire = &wire{}
	link, err := dbconn.Open(f.t.Context(), target, f.wire.dial, &secret.Set{})
	must(f.t, err)
	f.t.Cleanup(func() { _ = link.Close() })
	f.Store, err = Open(f.t.Context(), link)
	must(f.t, err)
	return f
}

func (f fixture) sql(statement string, args ...any) {
	f.t.Helper()
	_, err := f.db.Run(statement, args...)
	must(f.t, err)
}

func (f fixture) number(query string) (n int64) {
	f.t.Helper()
	must(f.t, f.db.Get(&n, query))
	return n
}

func (f fixture) tables() *dnsblob.Snapshot {
	f.t.Helper()
	reading, err := f.Read(f.t.Context())
	must(f.t, err)
	return &reading.Tables
}

// wire is a store's real connections, on which a test can step in.
type wire struct {
	mutex   sync.Mutex
	sockets []net.Conn
	awaited []string
	step    func()
}

// before runs step once, just before the next message that has one of the texts is sent.
func (w *wire) before(step func(), texts ...string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.awaited, w.step = texts, step
}

func (w *wire) stepFor(message []byte) func() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, text := range w.awaited {
		if bytes.Contains(message, []byte(text)) {
			w.awaited = nil
			return w.step
		}
	}
	return func() {}
}

func (w *wire) cut() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, socket := range w.sockets {
		_ = socket.Close()
	}
}

func (w *wire) dial(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.sockets = append(w.sockets, socket)
	return tapped{socket, w}, nil
}

type tapped struct {
	net.Conn
	wire *wire
}

func (c tapped) Write(message []byte) (int, error) {
	c.wire.stepFor(message)()
	return c.Conn.Write(message)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}
