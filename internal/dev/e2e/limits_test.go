package e2e

import (
	"os"
	"strconv"
	"strings"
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
	l.capped().run(1, "repair --plan", sized(64)).says("The plan", "limit of 64 MiB", "GOMEMLIMIT")
	l.capped().run(1, "check --snapshot", sized(128)).says("The snapshot", "limit of 128 MiB")
	l.capped().run(1, "check --records", sized(24)).says("The records.json", "limit of 24 MiB")
	l.capped().run(1, "check --records", sized(512)).says("The records file", "limit of 512 MiB")
	l.capped().run(1, "check --ca-cert", sized(16)).says("The certificate", "limit of 16 MiB")
	l.capped().run(1, "trace web.internal --aliases", sized(1)).says("The aliases file", "limit of 1 MiB")
	journal := t.TempDir()
	must(t, os.Rename(sized(64), journal+"/20260301-091500-5f3a9c.json"))
	l.capped().run(1, "history --state-dir", journal).says("The journal entry", "limit of 64 MiB")

	must(t, os.Truncate(l.Path(l.latestObject()), 24<<20+1))
	must(t, os.Truncate(l.Path(standin.LogFile), 8<<30))
	l.awaitTick()
	out := l.capped().run(0, "check").says("The blob", "limit of 24 MiB")
	equal(t, "the state, from the tail of an 8 GiB log", out.SyncDNS, "ticking")
}

// filled grows the list under that key, with numbered copies of item, until the text is just under that size.
func filled(t testing.TB, text, key, item string, size int) string {
	before, after, found := strings.Cut(text, `"`+key+`": [`)
	equal(t, "the text has "+key, found, true)
	var grown strings.Builder
	grown.Grow(size)
	grown.WriteString(before + `"` + key + `": [`)
	for i := 1_000_000; grown.Len()+len(after)+2*len(item) < size; i++ {
		grown.WriteString(strings.ReplaceAll(item, "#", strconv.Itoa(i)) + ",")
	}
	return grown.String() + after
}

// These are laid out as the tool and the director write them.
const (
	oneChange = `
      {
        "table": "local_dns_records",
        "id": #,
        "before": {
          "id": #,
          "ip": "127.1.0.1",
          "az": "z1",
          "instance_group": "web",
          "network": "default",
          "deployment": "shop",
          "instance_id": #,
          "agent_id": "22222222-0000-4000-8000-00000#",
          "domain": "bosh",
          "links_json": null
        },
        "after": null,
        "why": "Its instance has no VM, or is a compilation instance."
      }`
	oneEntry = `
          {
            "uuid": "11111111-0000-4000-8000-00000#",
            "group": "web",
            "network": "default",
            "deployment": "shop",
            "domain": "bosh",
            "ip": "127.1.0.1",
            "agent_id": "22222222-0000-4000-8000-00000#",
            "index": "#",
            "instance_id": "#",
            "az_id": "1",
            "network_id": "1"
          }`
	oneHost = `["127.1.0.1","11111111-0000-4000-8000-00000#.web.default.shop.bosh"]`
	oneInfo = `["11111111-0000-4000-8000-00000#","#","web",["1"],"z1","1","default","1","shop","127.1.0.1","bosh",` +
		`"22222222-0000-4000-8000-00000#",#]`
	noRecords = `{"records": [["",""]],"version":6042,"record_keys":["id","num_id","instance_group","group_ids","az","az_id",` +
		`"network","network_id","deployment","ip","domain","agent_id","instance_index"],"record_infos": [[]]}`
)

func TestASnapshotAtItsLimitFitsTheCap(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	// Four files of VMs, each about as large as one may be.
	held := filled(t, `{"holders": [], "version": 6042, "zone": {"entries": [{}]}}`, "entries", oneEntry, 32<<20-10_000)
	snapshot := strings.Replace(l.run(0, "snapshot").Stdout, `"held": []`, `"held": [`+strings.Repeat(held+",", 3)+held+"]", 1)
	equal(t, "the snapshot's MiB", len(snapshot)>>20, 127)
	newShell(t).capped().complete([]int{0, 10}, "check --snapshot", tempFile(t, "snapshot.json", snapshot)).
		says("This is a snapshot")
}

// BenchmarkPlanAtItsLimit shows a plan and a journal entry of nothing but changes in 256 MiB. That is too slow for a test.
func BenchmarkPlanAtItsLimit(b *testing.B) {
	l := newLab(b, postgres(b), fix.V283, fix.Healthy, standin.Options{})
	l.sql("DELETE FROM vms WHERE agent_id = ?", l.VMs[0].AgentID)
	plan := tempFile(b, "plan.json", "")
	l.complete([]int{0, 10}, "repair --remove-stale-records --no-publish --out", plan)
	journal := b.TempDir()
	id := l.run(0, "repair -n --remove-stale-records --no-publish --no-verify --state-dir", journal).JournalID

	away := newShell(b)
	away.wrapper = []string{"sh", "-c", `ulimit -d 262144 && exec "$0" "$@"`}
	for _, path := range []string{plan, journal + "/" + id + ".json"} {
		large := tempFile(b, "large.json", filled(b, readFile(b, path), "changes", oneChange, 64<<20))
		contains(b, away.text(0, "show", large), "1000000")
	}
}

func TestRecordsAtTheirLimitFitTheCap(t *testing.T) {
	t.Parallel()
	records := filled(t, filled(t, noRecords, "records", oneHost, 8<<20), "record_infos", oneInfo, 24<<20)
	const name = "11111111-0000-4000-8000-000001000000.web.default.shop.bosh"
	row := sshRow{Instance: "web/0", Stdout: records, ExitCode: "0"}
	for _, file := range []string{tempFile(t, "records.json", records), sshResults(t, row)} {
		newShell(t).capped().run(0, "trace", name, "--records", file).says("127.1.0.1")
	}

	f := newImitatedFleet(t, 1)
	f.machines[0].Imitate(f.machines[0], func() []byte { return []byte(records) })
	must(t, os.WriteFile(f.Path(f.latestObject()), []byte(records), 0o600))
	f.sql("UPDATE blobs SET sha1 = 'unknown'")
	out := f.capped().run(10, "check --vms")
	equal(t, "the VM's version", out.fleet().VMs[0].RecordsVersion, 6042)
	equal(t, "the blob was passed over", out.skips("blob-outdated"), false)
	f.noUserIsLeft()
}

// This runs before the parallel tests, whose load could push a scan of the table past the statement deadline.
func TestATableOverItsLimitIsRefusedByName(t *testing.T) {
	for _, server := range servers {
		t.Run(server.Name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, server, fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
			l.sql("INSERT INTO local_dns_records (id, ip) VALUES (9000000, 'a high id is not a large table')")
			l.jumpbox().capped().run(0, "check")
			// A copy with no index, no key and no log fills several times as fast.
			create := map[fix.Engine]string{fix.Postgres: "CREATE UNLOGGED TABLE filled", fix.MySQL: "CREATE TABLE filled ENGINE=MyISAM"}
			l.sql(create[server.Engine] + " AS SELECT r.* FROM local_dns_records r, " + series(5001) + ", " + series(1000) + "2")
			l.sql("DROP TABLE local_dns_records")
			l.sql("ALTER TABLE filled RENAME TO local_dns_records")
			l.jumpbox().capped().run(1, "check").says("limit of 5,000,000 rows: local_dns_records")
		})
	}
}
