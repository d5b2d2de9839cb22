package e2e

import (
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestAReplicaIsNotTheDirector(t *testing.T) {
	onEachServer(t, func(t *testing.T, shared *fix.Server) {
		l := newLab(t, ownServer(t, shared.Installation), fix.V270, fix.Healthy, standin.Options{})
		l.StartDeadSyncDNS()
		standby, promoted := replicaOf(t, l.DB.Server, true), replicaOf(t, l.DB.Server, false)

		t.Run("a stalled standby is named and refused", func(t *testing.T) {
			from := l.shell
			from.t, from.flags = t, []string{"--db-url", l.DB.URLFor(l.DB.Owner, standby.Address())}
			contains(t, from.text(0, "check"), "standby)", "No findings on this standby")
			for words, code := range map[string]int{
				"check": 0, "snapshot": 0, "trace " + webGroup: 0, "verify": 14, "verify -n --probe": 14,
				"repair -n": 11, "repair --dry-run": 11, "undo -n": 11,
			} {
				out := from.run(code, words).says("standby")
				equal(t, words+": standby", out.Director.Standby, true)
				equal(t, words+": changed", out.Changed, "no")
			}
		})

		for name, replica := range map[string]*fix.Server{"failover to a standby": standby, "failover to a promoted replica": promoted} {
			t.Run(name, func(t *testing.T) {
				l.sql("DELETE FROM agent_dns_versions WHERE dns_version = 0")
				l.sql("UPDATE agent_dns_versions SET dns_version = 6042")
				proxy := newProxy(t, l)
				from := proxy.shell()
				from.t = t
				watch := from.start("--json verify -n --probe --timeout 5s")
				l.awaitProbe()
				proxy.movedTo.Store(replica)
				proxy.dropAll()
				equal(t, "changed", watch.finish(14).says("may not have been put back").Changed, "unknown")
				equal(t, "markers on the old primary", l.canaries(), 1)
			})
		}
	})
}

func TestAMarkerThatReadsNeverShowIsNoPass(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.StartDeadSyncDNS()
	// Read-only transactions miss the marker, as they do behind a proxy that sends them to a lagging copy.
	l.sql("ALTER TABLE agent_dns_versions ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
	l.sql("CREATE POLICY lag ON agent_dns_versions USING (dns_version > 0 OR current_setting('transaction_read_only') = 'off')")
	defer l.unchanged()()
	out := l.jumpbox().run(14, "verify -n --probe --timeout 2s").verdict("unproven").says("could not be read back")
	equal(t, "changed", out.Changed, "no")
}

func TestNothingStaysOnAPoolersBackend(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	url := l.pooler(t)
	next, err := sqlx.Open("postgres", url)
	must(t, err)
	defer next.Close()
	leftOnBackend := func() (state string) {
		must(t, next.Get(&state, `SELECT concat_ws(' ', pg_backend_pid(),
			(SELECT string_agg(name, ' ') FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'DateStyle', 'client_encoding')),
			(SELECT string_agg(locktype, ' ') FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'))`))
		return state
	}
	clean := leftOnBackend()
	for _, words := range []string{"repair -n", "undo -n", "repair -n --prune --settle 0s --min-version 7000 --accept-record-loss"} {
		l.run(0, words+" --db-url", url)
		equal(t, "the backend after "+words, leftOnBackend(), clean)
	}
}
