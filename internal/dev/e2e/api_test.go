package e2e

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	socks "github.com/cloudfoundry/go-socks5"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func (l *lab) requested(text string) int {
	return strings.Count(strings.Join(l.Requests(), "\n"), text)
}

func TestOnTheVMTheAPIIsFoundAndUsedAnonymously(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	l.run(0, "repair -n").evidence("api", "passed")
	equal(t, "requests other than /info", len(l.Requests())-l.requested("GET /info"), 0)
}

func TestEveryKindOfLoginPostsAnEvent(t *testing.T) {
	t.Parallel()
	saved := func(l *lab, login string) shell {
		config := fmt.Sprintf("environments:\n- url: %s\n  alias: lab\n  ca_cert: %q\n%s", l.URL, l.Authority.Certificate, login)
		path := tempFile(l.t, "config", config)
		l.t.Cleanup(func() { equal(l.t, "the bosh config", readFile(l.t, path), config) })
		return l.jumpbox("-e", "lab").with("BOSH_CONFIG=" + path)
	}
	variables := func(l *lab) shell {
		return l.jumpbox().with("BOSH_ENVIRONMENT="+l.URL, "BOSH_CA_CERT="+string(l.Authority.Certificate),
			"BOSH_CLIENT="+standin.AdminUser, "BOSH_CLIENT_SECRET="+standin.AdminPassword)
	}
	borrowed := func(l *lab) shell {
		s := l.shell
		s.flags = []string{"--vcap-root", l.Root, "--borrow-login"}
		return s
	}
	for name, login := range map[string]func(*lab) shell{
		"basic variables": variables, "uaa variables": variables, "basic borrowed": borrowed, "uaa borrowed": borrowed,
		"basic saved": func(l *lab) shell { return saved(l, "  username: admin\n  password: "+standin.AdminPassword) },
		"uaa saved": func(l *lab) shell {
			return saved(l, "  access_token_type: bearer\n  access_token: "+standin.TokenPrefix+"expired\n  refresh_token: "+standin.RefreshToken)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := onPostgres(t, fix.V270, fix.Founding, standin.Options{UAA: strings.HasPrefix(name, "uaa")})
			l.TokenUses.Store(1) // so tokens expire all through the run
			from := login(l)
			equal(t, "the version", from.run(10, "check").Director.Version, "270.7.0")
			equal(t, "writes by check", l.requested("POST /events")+l.requested("/tasks")+l.requested("format=full"), 0)

			id := from.run(0, "repair -n").verdict("recovered").says("It lists 3 VMs").evidence("blob", "passed").JournalID
			equal(t, "events", len(l.Events()), 1)
			contains(t, l.Events()[0], `"action":"repair"`, id, "row 5418", "recovered")
			equal(t, "several tokens were fetched", l.requested("/oauth/token") > 3, l.UAA)
		})
	}
}

func TestAnotherDirectorsAPIStopsARepair(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	other := newLab(t, l.DB.Server, fix.V283, fix.Healthy, standin.Options{})
	defer l.unchanged()()
	from := l.jumpbox(other.login()...)
	from.run(11, "repair -n").says("another director's")
	equal(t, "the version", from.run(10, "check").says("another director's").Director.Version, "")
	other.jumpbox(l.login()...).run(14, "verify -n --probe").evidence("api", "failed")
	equal(t, "logins sent to the wrong director", other.LoginsSent.Load()+l.LoginsSent.Load(), 0)

	l.jumpbox(l.login()...).run(10, "check")
	if l.LoginsSent.Load() == 0 {
		t.Error("the right director got no login either, so the count proves nothing")
	}
}

func TestACopyOfTheDatabaseIsNotTakenForTheDirectors(t *testing.T) {
	live := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	copied := newLab(t, live.DB.Server, fix.V283, fix.Healthy, standin.Options{})
	copied.sql("UPDATE director_attributes SET value = ?", live.DB.UUID)
	live.addLateVM("since-the-copy")
	copied.jumpbox(live.login()...).run(14, "verify -n --probe").evidence("api", "failed").says("may be a copy")
}

func TestATroubledAPINeverBlocksTheFix(t *testing.T) {
	t.Parallel()
	wrongCA, err := standin.NewAuthority()
	must(t, err)
	for _, c := range []struct {
		name, says, verdict string
		flags               func(*lab) []string
	}{
		{"down and found", "connection refused", "recovered", func(l *lab) []string { l.StopAPI(); return nil }},
		{"down and named", "connection refused", "unproven", func(l *lab) []string { l.StopAPI(); return l.login() }},
		{"hung and named", "did not answer in time", "unproven", func(l *lab) []string { l.HangAPI.Store(true); return l.login() }},
		{"wrong CA", "unknown authority", "unproven", func(l *lab) []string { return []string{"-e", l.URL, "--ca-cert", string(wrongCA.Certificate)} }},
		{"login refused", "The login to the API", "recovered", func(l *lab) []string {
			l.secrets = append(l.secrets, "mistyped-secret")
			return []string{"--client", "admin", "--client-secret", "mistyped-secret"}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := onPostgres(t, fix.V270, fix.Founding, standin.Options{UAA: true})
			flags := c.flags(l)
			l.run(10, "check", flags...).finds("null-version:critical").says(c.says)
			l.start("--json repair -n", flags...).finish(map[string]int{"unproven": 14}[c.verdict]).verdict(c.verdict).says(c.says)
			equal(t, "the row", l.blobless(), "5418 5418 NULL")
		})
	}
}

func TestBothProxiesAreUsed(t *testing.T) {
	onEach(t, fix.V270, fix.Middle, func(t *testing.T, l *lab) {
		start := func(only string) (url string, dials *atomic.Int64) {
			dials = new(atomic.Int64)
			server, err := socks.New(&socks.Config{Logger: log.New(io.Discard, "", 0), Dial: func(_ context.Context, network, address string) (net.Conn, error) {
				if dials.Add(1); address != only {
					return nil, fmt.Errorf("%s is not behind this proxy", address)
				}
				return net.Dial(network, address)
			}})
			must(t, err)
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			t.Cleanup(func() { listener.Close() })
			go func() { _ = server.Serve(listener) }()
			return "socks5://" + listener.Addr().String(), dials
		}
		apiProxy, apiDials := start(strings.TrimPrefix(l.URL, "https://"))
		dbProxy, dbDials := start(l.DB.Server.Address())
		l.jumpbox(l.login()...).with("BOSH_ALL_PROXY="+apiProxy).run(0, "repair -n --db-proxy", dbProxy).verdict("recovered").evidence("api", "passed")
		if apiDials.Load() == 0 || dbDials.Load() == 0 {
			t.Errorf("%d dials for the API and %d for the database", apiDials.Load(), dbDials.Load())
		}
	})
}

func TestNoSecretReachesAnyOutputOrFile(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		l := newLab(t, server, fix.V270, fix.Newest, standin.Options{UAA: true, CloudBlobstore: true})
		l.secrets = append(l.secrets, "column-secret", "proxy-secret", "wrong-secret")
		l.sql("UPDATE instances SET spec_json = 'column-secret'")
		l.sql("UPDATE vms SET env_json = 'column-secret'")
		l.sql("UPDATE deployments SET manifest = 'column-secret'")
		l.StopSyncDNS()
		leaks := "password=wrong-secret " + l.DB.URL() + " " + standin.BlobstorePassword
		must(t, l.Write(standin.LogFile, "E, [2020-01-01T00:00:00 #7] [] ERROR -- S: Sync DNS exited unexpectedly: #<Error: "+leaks+`> ["x"]`+"\n"))
		must(t, l.Write("packages/s3cli/bin/s3cli", "#!/bin/sh\necho \"$@\"; cat \"$2\"; env | grep BOSH; exit 1\n"))

		from := l.with("BOSH_DB_URL="+l.DB.URL(), "BOSH_CLIENT=admin", "BOSH_CLIENT_SECRET=wrong-secret", "BOSH_ALL_PROXY=socks5://u:proxy-secret@127.0.0.1:1")
		contains(t, from.text(10, "check --prometheus metrics.prom"), "Last exception", "<redacted>", "s3cli failed")
		l.StartSyncDNS()
		for _, words := range []string{
			"--help", "repair --help", "snapshot", "trace " + webGroup, "repair --out plan.json", "repair -n --borrow-login --state-dir journal",
			"history --json --state-dir journal", "verify -e " + l.URL, "check --db-proxy socks5://u:proxy-secret@127.0.0.1:1",
			"check " + l.DB.URL(), l.DB.URL(), "check --db-ulr " + l.DB.URL(), "check -pwrong-secret", "check --db-url postgres://u:wrong-secret/x@127.0.0.1/b",
			"check --db-url " + l.DB.URLFor(fix.Login{User: l.DB.Owner.User, Password: "wrong-secret"}, server.Address()),
		} {
			from.start(words).finish(0, 1, 10, 14)
		}
		written := 0
		must(t, filepath.WalkDir(l.home, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				l.noSecretIn(readFile(t, path))
				written++
			}
			return err
		}))
		equal(t, "files written (metrics, plan, journal)", written, 3)
	})
}
