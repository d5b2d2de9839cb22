package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const (
	whollyOld = "5418 NULL NULL\n6038 NULL NULL\n6043 NULL NULL"
	whollyNew = "5418 5418 NULL\n6038 0 NULL\n6043 0 NULL"
)

// faultLab runs the binary on the VM with its database behind the proxy. Each repair in it writes row 5418.
type faultLab struct {
	*lab
	proxy  *proxy
	damage func()
	// query gives oldRows after the damage, and newRows after its repair.
	query, oldRows, newRows string
}

// newFaultLab has the "several" scenario.
func newFaultLab(t *testing.T, server *fix.Server) faultLab {
	l := newLab(t, server, fix.V270, fix.Several, standin.Options{Tick: 30 * time.Millisecond})
	return faultLab{
		lab: l, proxy: newProxy(t, l), oldRows: whollyOld, newRows: whollyNew,
		query:  "SELECT id, version, created_at FROM local_dns_blobs WHERE id IN (5418, 6038, 6043) ORDER BY id",
		damage: func() { l.sql("UPDATE local_dns_blobs SET version = NULL WHERE blob_id IS NULL") },
	}
}

func (l faultLab) damageAgain() {
	l.damage()
	must(l.t, os.RemoveAll(l.Path("store/bosh-dns-repair")))
}

func (l faultLab) startRepair(flags string) *running {
	return l.start("--json repair -n "+flags+" --db-url", l.proxy.url())
}

func (l faultLab) damaged() string { return l.dump(l.query) }

// aftermath checks what any fault must leave, then that a second run ends sound. It returns whether the first committed.
func (l faultLab) aftermath(moment, secondFlags string) (committed bool) {
	t := l.t
	t.Helper()
	// Locking the rows waits for the server to finish with a COMMIT that is still on its way.
	l.dump("SELECT id FROM local_dns_blobs WHERE id = 5418 FOR UPDATE")
	rows := l.damaged()
	if rows != l.oldRows && rows != l.newRows {
		t.Fatalf("%s: the table is half changed:\n%s", moment, rows)
	}
	committed = rows == l.newRows
	switch entries := l.run(0, "history").History; {
	case len(entries) == 0 && committed:
		t.Fatalf("%s: rows changed with no journal entry", moment)
	case len(entries) > 0 && entries[0].State != "pending" && (entries[0].State == "applied") != committed:
		t.Fatalf("%s: the journal says %s, and the rows are:\n%s", moment, entries[0].State, rows)
	}

	l.run(0, "repair -n "+secondFlags)
	equal(t, moment+": rows after a second run", l.damaged(), l.newRows)
	entries := l.run(0, "history").History
	for _, entry := range entries {
		if entry.State == "pending" {
			t.Fatalf("%s: an entry is still pending", moment)
		}
	}
	if committed {
		equal(t, moment+": the first entry", entries[0].State, "applied")
	} else if len(entries) > 1 {
		equal(t, moment+": the first entry", entries[0].State, "not-applied")
	}
	return committed
}

func TestTheBinaryIsKilledAtSeededMoments(t *testing.T) {
	kills := 8
	if *sweep {
		kills = 100
	}
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		l := newFaultLab(t, server)
		must(t, l.DB.AddTombstone()) // so that a publish step is killed too
		l.startRepair("").finish(0)
		sent := l.proxy.messages()
		commit := 1 + slices.IndexFunc(sent, func(m string) bool { return strings.Contains(m, "COMMIT") })
		random, outcomes := rand.New(rand.NewPCG(5418, 6042)), map[bool]int{}
		for kill := range kills {
			// Half of the kills fall around the write. The rest fall anywhere up to the probe.
			at, delay := 1+random.IntN(commit+70), time.Duration(random.IntN(4000))*time.Microsecond
			if kill%2 == 0 {
				at = commit - 8 + random.IntN(16)
			}
			if kill < 2 {
				at = commit - 4 + 12*kill // however few kills there are, one falls on each side
			}
			l.damageAgain()
			must(t, l.DB.AddTombstone())
			victim := make(chan *os.Process, 1)
			l.proxy.reset(func(n int, _ string) fate {
				if n == at {
					process := <-victim
					time.AfterFunc(delay, func() { _ = process.Kill() })
				}
				return pass
			})
			repair := l.startRepair("")
			victim <- repair.Process
			repair.finish(-1)
			l.proxy.dropAll()
			outcomes[l.aftermath(fmt.Sprintf("kill %d, at message %d", kill, at), "")]++
			eventually(t, "the owed publish", func() bool {
				return l.number("SELECT MAX(records_version) FROM local_dns_blobs") == l.number("SELECT MAX(id) FROM local_dns_records")
			})
			l.sql("UPDATE local_dns_blobs SET created_at = ? WHERE blob_id IS NOT NULL", l.DB.Ago(time.Minute))
		}
		l.awaitTick()
		l.run(0, "check --ignore needless-publishes") // each round has forced one
		equal(t, "canaries left", l.canaries(), 0)
		if outcomes[true] == 0 || outcomes[false] == 0 {
			t.Fatalf("the kills fell on one side of COMMIT only: %v", outcomes)
		}
		t.Logf("%d kills before COMMIT, %d after", outcomes[false], outcomes[true])
	})
}

func TestASignalRollsBackOrRestoresTheProbe(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
			l := newFaultLab(t, server)
			l.StartDeadSyncDNS()
			acks := l.acks()

			reached, resume := l.proxy.hold("UPDATE local_dns_blobs")
			repair := l.startRepair("")
			<-reached
			must(t, repair.Process.Signal(signal))
			equal(t, "changed", repair.finish(130).Changed, "no")
			resume()
			equal(t, "the rows", l.damaged(), whollyOld)

			repair = l.startRepair("--timeout 1h")
			l.awaitProbe()
			must(t, repair.Process.Signal(signal))
			equal(t, "changed", repair.finish(130).Changed, "yes")
			equal(t, "acknowledgements", l.acks(), acks)

			l.StartSyncDNS()
			l.run(0, "repair -n").verdict("recovered").says("earlier repair was not verified")
			l.run(0, "repair -n").verdict("skipped")
		}
	})
}

func TestAPublishLeftUndoneIsFinishedWithoutTheRecordsFile(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.FailUploads.Store(true)
		l.run(14, "repair -n --min-version 7000 --accept-record-loss").says("507 Insufficient Storage")
		l.FailUploads.Store(false)
		l.sql("DELETE FROM local_dns_records WHERE instance_id IS NULL") // now only the journal knows
		l.run(10, "repair --dry-run").says("left it undone")
		equal(t, "steps", l.run(0, "repair -n").verdict("recovered").steps(), "publish")
		l.agentsHold(`"version":8002`, true)
		equal(t, "changed", l.run(0, "repair -n").Changed, "no")
	})
}
