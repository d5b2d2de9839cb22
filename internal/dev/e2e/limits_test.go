package e2e

import (
	"os"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// capped runs the binary with 256 MiB of memory and 10 s of processor time.
func (s shell) capped() shell {
	s.wrapper = []string{"sh", "-c", `ulimit -d 262144 && ulimit -t 10 && exec "$0" "$@"`}
	return s
}

func TestAFileOverItsLimitIsRefusedByName(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	sized := func(mebibytes int64) string {
		path := tempFile(t, "large", "")
		must(t, os.Truncate(path, mebibytes<<20+1))
		return path
	}
	l.capped().run(1, "check --director-config", sized(1)).says("config file", "limit of 1 MiB")
	l.capped().run(1, "check --director-config /dev/zero").says("limit of 1 MiB")
	for flag, kind := range map[string]string{"repair --plan": "The plan", "check --snapshot": "The snapshot", "check --records": "The records file"} {
		l.capped().run(1, flag, sized(512)).says(kind, "limit of 512 MiB")
	}
	l.capped().run(1, "check --ca-cert", sized(16)).says("The certificate", "limit of 16 MiB")
	l.capped().run(1, "trace web.internal --aliases", sized(1)).says("The aliases file", "limit of 1 MiB")
	journal := t.TempDir()
	must(t, os.Rename(sized(512), journal+"/20260301-091500-5f3a9c.json"))
	l.capped().run(1, "history --state-dir", journal).says("The journal entry", "limit of 512 MiB")

	must(t, os.Truncate(l.Path(l.latestObject()), 512<<20+1))
	must(t, os.Truncate(l.Path(standin.LogFile), 8<<30))
	l.awaitTick()
	out := l.capped().run(0, "check").says("The blob", "limit of 512 MiB")
	equal(t, "the state, from the tail of an 8 GiB log", out.SyncDNS, "ticking")
}

// This runs before the parallel tests, whose load could push a scan of the table past the statement deadline.
func TestATableOverItsLimitIsRefusedByName(t *testing.T) {
	for _, server := range servers {
		t.Run(server.Name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, server, fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
			l.sql("INSERT INTO local_dns_records (id, ip) VALUES (9000000, 'a high id is not a large table')")
			l.jumpbox().capped().run(0, "check")
			l.sql("INSERT INTO local_dns_records (ip) SELECT 't' FROM " + series(5000) + ", " + series(1000) + "2")
			l.jumpbox().capped().run(1, "check").says("limit of 5,000,000 rows: local_dns_records")
		})
	}
}
