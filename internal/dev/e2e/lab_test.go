package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// lab is one stand-in director, and an operator's shell beside it.
type lab struct {
	*standin.Director
	shell
}

// onEachServer runs test on PostgreSQL, and with -every-engine on each server.
func onEachServer(t *testing.T, test func(*testing.T, *fix.Server)) {
	if *everyEngine {
		onServers(t, servers, test)
	} else {
		onServers(t, []*fix.Server{postgres(t)}, test)
	}
}

// onBothEngines is for what differs by engine, and so is never left to the sweep.
func onBothEngines(t *testing.T, test func(*testing.T, *fix.Server)) { onServers(t, servers, test) }

func onServers(t *testing.T, chosen []*fix.Server, test func(*testing.T, *fix.Server)) {
	t.Parallel()
	for _, server := range chosen {
		t.Run(server.Name, func(t *testing.T) {
			t.Parallel()
			test(t, server)
		})
	}
}

// onEach is onEachServer with a lab.
func onEach(t *testing.T, release fix.Release, scenario fix.Scenario, test func(*testing.T, *lab)) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		test(t, newLab(t, server, release, scenario, standin.Options{}))
	})
}

// onPostgres is for what does not depend on the engine, or needs the founding bug.
func onPostgres(t *testing.T, release fix.Release, scenario fix.Scenario, options standin.Options) *lab {
	t.Parallel()
	return newLab(t, postgres(t), release, scenario, options)
}

func postgres(t testing.TB) *fix.Server {
	for _, server := range servers {
		if server.Engine == fix.Postgres {
			return server
		}
	}
	t.Fatal("these tests need a PostgreSQL among the servers")
	return nil
}

func newLab(t testing.TB, server *fix.Server, release fix.Release, scenario fix.Scenario, options standin.Options) *lab {
	t.Helper()
	db, err := server.NewDatabase(release)
	must(t, err)
	t.Cleanup(func() { _ = db.Drop() })
	options.Stepped = options.Tick < time.Minute
	director, err := standin.New(db, t.TempDir(), options)
	must(t, err)
	t.Cleanup(director.Close)
	must(t, director.Plant(scenario))
	l := &lab{Director: director, shell: newShell(t)}
	l.flags = []string{"--vcap-root", director.Root}
	l.secrets = append(l.secrets, db.Owner.Password)
	l.StartSyncDNS()
	if options.Stepped {
		enlist(t, director)
		l.awaitTick()
	}
	return l
}

// jumpbox returns a shell that has only the database's URL.
func (l *lab) jumpbox(flags ...string) shell {
	away := l.shell
	away.flags = append([]string{"--db-url", l.DB.URL()}, flags...)
	return away
}

// login returns the flags for the API, as its admin.
func (l *lab) login() []string {
	return []string{"-e", l.URL, "--ca-cert", l.Path(standin.CAFile), "--client", standin.AdminUser, "--client-secret", standin.AdminPassword}
}

// awaitTick has sync-dns make two passes, or crash twice: one to act on what has changed, and one to show the result.
func (l *lab) awaitTick() {
	l.Step()
	l.Step()
}

func (l *lab) sql(statement string, args ...any) {
	l.t.Helper()
	_, err := l.DB.Run(statement, args...)
	must(l.t, err)
}

func (l *lab) number(query string) (n int64) {
	l.t.Helper()
	must(l.t, l.DB.Get(&n, query))
	return n
}

// dump prints a query's rows, a line each, with SQL that owes nothing to the product.
func (l *lab) dump(query string) string {
	l.t.Helper()
	rows, err := l.DB.Query(query)
	must(l.t, err)
	defer rows.Close()
	columns, _ := rows.Columns()
	var lines []string
	for rows.Next() {
		cells, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range cells {
			into[i] = &cells[i]
		}
		must(l.t, rows.Scan(into...))
		texts := make([]string, len(cells))
		for i, cell := range cells {
			if texts[i] = cell.String; !cell.Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, " "))
	}
	must(l.t, rows.Err())
	return strings.Join(lines, "\n")
}

func (l *lab) blobs() string { return l.dump("SELECT * FROM local_dns_blobs ORDER BY id") }

func (l *lab) acks() string { return l.dump("SELECT * FROM agent_dns_versions ORDER BY id") }

func (l *lab) blobless() string {
	return l.dump("SELECT id, version, created_at FROM local_dns_blobs WHERE blob_id IS NULL ORDER BY id")
}

// everything is each table that the tool may write.
func (l *lab) everything() string {
	return l.blobs() + "\n" + l.acks() + "\n" + l.dump("SELECT * FROM local_dns_records ORDER BY id")
}

// unchanged fails the test if the tables differ when the returned function is called.
func (l *lab) unchanged() func() {
	before := l.everything()
	return func() {
		l.t.Helper()
		equal(l.t, "the tables", l.everything(), before)
	}
}

// addLateVM adds a VM that missed its broadcast, and so depends on sync-dns.
func (l *lab) addLateVM(group string) fix.VM {
	l.t.Helper()
	vm, err := l.DB.AddVM("shop", group, time.Hour)
	must(l.t, err)
	return vm
}

func (l *lab) addLiveTask(kind string) {
	l.t.Helper()
	_, err := l.DB.AddTask(kind, "processing", "shop", 0)
	must(l.t, err)
}

func (l *lab) latestObject() string {
	return l.ObjectPath(l.dump(`SELECT b.blobstore_id FROM local_dns_blobs d JOIN blobs b ON b.id = d.blob_id ORDER BY d.id DESC LIMIT 1`))
}

// agentsHold checks the records of the planted VMs, other than those in except.
func (l *lab) agentsHold(text string, want bool, except ...fix.VM) {
	l.t.Helper()
	for _, vm := range l.VMs {
		if len(except) > 0 && except[0] == vm {
			continue
		}
		if records, version := l.Records(vm.AgentID); strings.Contains(records, text) != want || version == 0 {
			l.t.Errorf("%s holds %q: %t, want %t (version %d)", vm.Name(), text, !want, want, version)
		}
	}
}

func (l *lab) editConfig(old, replacement string) {
	l.t.Helper()
	text := readFile(l.t, l.Path(standin.ConfigFile))
	contains(l.t, text, old)
	must(l.t, l.Write(standin.ConfigFile, strings.Replace(text, old, replacement, 1)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// contains ignores how text is wrapped.
func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(flat, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	defer letDirectorsRun(t)()
	for began := time.Now(); !happened(); time.Sleep(min(5*time.Millisecond+time.Since(began)/8, 200*time.Millisecond)) {
		if time.Since(began) > 2*time.Minute {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func tempFile(t testing.TB, name string, content any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, fmt.Appendf(nil, "%s", content), 0o600))
	return path
}
