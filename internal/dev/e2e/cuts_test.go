package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestTheConnectionIsCutAtEveryStatement(t *testing.T) {
	onEachCut(t, func(t *testing.T, server *fix.Server, cut fate) {
		// The watch polls for as long as it likes, so the cuts end at the first look after the probe.
		newFaultLab(t, server).cutEverywhere(cut, "", func(at int, sent []string) (enough bool) {
			probe := slices.IndexFunc(sent, func(m string) bool {
				return strings.Contains(m, "agent_dns_versions SET") || strings.Contains(m, "SET dns_version")
			})
			return probe >= 0 && at > probe+25
		})
	})
}

func TestTheConnectionIsCutWhileRowsAreRemovedAndPublished(t *testing.T) {
	onEachCut(t, func(t *testing.T, server *fix.Server, cut fate) {
		l := newLab(t, server, fix.V283, fix.Healthy, standin.Options{Tick: 30 * time.Millisecond})
		gone := l.VMs[2]
		l.sql("DELETE FROM vms WHERE agent_id = ?", gone.AgentID)
		l.sql("DELETE FROM local_dns_records WHERE instance_id = ?", gone.InstanceID)
		faultLab{
			lab: l, proxy: newProxy(t, l), oldRows: "1 1 0", newRows: "0 0 1",
			// The row, the record, and whether there is a tombstone besides that of the forced publish.
			query: fmt.Sprintf(`SELECT (SELECT COUNT(*) FROM local_dns_blobs WHERE id = 5418),
				(SELECT COUNT(*) FROM local_dns_records WHERE instance_id = %d),
				(SELECT LEAST(COUNT(*) - 1, 1) FROM local_dns_records WHERE instance_id IS NULL)`, gone.InstanceID),
			damage: func() {
				l.sql("INSERT INTO local_dns_blobs (id) VALUES (5418)")
				must(t, l.DB.AddRecord(gone))
				l.sql("DELETE FROM local_dns_records WHERE instance_id IS NULL")
				must(t, l.ForcePublish())
				l.agentsHold(gone.UUID, true, gone)
			},
		}.cutEverywhere(cut, "--prune --settle 1ms --remove-stale-records --no-verify", func(int, []string) (enough bool) {
			l.agentsHold(gone.UUID, false, gone)
			return false
		})
	})
}

func onEachCut(t *testing.T, test func(*testing.T, *fix.Server, fate)) {
	onBothEngines(t, func(t *testing.T, server *fix.Server) {
		for name, cut := range map[string]fate{"request lost": loseRequest, "reply lost": loseReply, "server lost": loseServer} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, server, cut)
			})
		}
	})
}

// afterACut are the exit codes that a cut may lead to.
var afterACut = []int{0, 1, 13, 14}

var writes = regexp.MustCompile(`(?i)INSERT |UPDATE |DELETE |ALTER |COMMIT|setval|_LOCK`)

// isDue cuts COMMIT in all three ways. The ways take turns at the other writes and at every tenth read. With -sweep
// each cuts every write, and they take turns at every read.
func isDue(n int, message string, cut fate) bool {
	hasTurn := n%3 == int(cut-loseRequest)
	if *sweep {
		return *everyCut || hasTurn || writes.MatchString(message)
	}
	return strings.Contains(message, "COMMIT") || hasTurn && (writes.MatchString(message) || n%10 == 0)
}

// cutAfter has the proxy cut the next message that is due after the one given, and returns its number once it has.
// The numbers shift between runs, so a COMMIT that is still owed its cut gets it wherever it comes.
func (p *proxy) cutAfter(last int, cut fate, commitIsOwed bool) (at *atomic.Int64) {
	at = new(atomic.Int64)
	p.reset(func(n int, message string) fate {
		due := n > last && isDue(n, message, cut) || commitIsOwed && strings.Contains(message, "COMMIT")
		if due && at.CompareAndSwap(0, int64(n)) {
			return cut
		}
		return pass
	})
	return at
}

// cutEverywhere cuts a message later each time, until the repair has no more or afterEach has had enough.
func (l faultLab) cutEverywhere(cut fate, flags string, afterEach func(at int, sent []string) (enough bool)) {
	t := l.t
	var atCommit []int
	cuts := 0
	for at, enough := 0, false; !enough; {
		l.damageAgain()
		next := l.proxy.cutAfter(at, cut, len(atCommit) == 0)
		out := l.complete(afterACut, "--json repair -n "+flags+" --db-url", l.proxy.url())
		sent := l.proxy.messages()
		if at = int(next.Load()); at == 0 {
			break
		}
		cuts++
		committed := l.aftermath(fmt.Sprintf("message %d (%.60q)", at, sent[at-1]), flags+" --no-verify")
		if out.Changed != "unknown" && (out.Changed == "yes") != committed || out.Code == 1 && committed || out.Code == 0 && !committed {
			t.Fatalf("message %d: committed is %t, but it reported:\n%s", at, committed, out.Text)
		}
		if at == 1+slices.IndexFunc(sent, func(m string) bool { return strings.Contains(m, "COMMIT") }) {
			atCommit = append(atCommit, out.Code)
		}
		enough = afterEach(at, sent)
	}
	equal(t, "the exit code when COMMIT is cut", fmt.Sprint(slices.Compact(atCommit)), map[fate]string{loseRequest: "[1]", loseReply: "[0]", loseServer: "[13]"}[cut])
	l.awaitTick()
	l.run(0, "check --ignore needless-publishes") // each round may have forced one
	equal(t, "canaries left", l.canaries(), 0)
	t.Logf("%d cuts", cuts)
}

// cutEachMessage runs the command once for each message that it sends, cutting the connection at that one.
func (l *lab) cutEachMessage(cut fate, setUp func(), words string, judge func(moment string, out output)) {
	proxy := newProxy(l.t, l)
	for at := 0; ; {
		setUp()
		next := proxy.cutAfter(at, cut, false)
		out := l.complete(afterACut, "--json "+words+" --db-url", proxy.url())
		sent := proxy.messages()
		if next.Load() == 0 {
			equal(l.t, "any message was cut", at > 0, true)
			return
		}
		at = int(next.Load())
		judge(fmt.Sprintf("message %d (%.60q)", at, sent[at-1]), out)
	}
}

func changedIsTrue(t *testing.T, moment string, out output, changed bool) {
	t.Helper()
	if out.Changed != "unknown" && (out.Changed == "yes") != changed || out.Code == 1 && changed || out.Code == 0 && !changed {
		t.Fatalf("%s: changed is %t, but it reported:\n%s", moment, changed, out.Text)
	}
}

func TestTheConnectionIsCutWhileTheCounterIsRaised(t *testing.T) {
	onEachCut(t, func(t *testing.T, server *fix.Server, cut fate) {
		l := newLab(t, server, fix.V283, fix.Healthy, standin.Options{Tick: time.Hour})
		// Taking an id is the one way to see the counter that works alike on every engine.
		nextID := func() int64 {
			id, err := l.DB.Insert("INSERT INTO local_dns_blobs (records_version) VALUES (0)")
			must(t, err)
			l.sql("DELETE FROM local_dns_blobs WHERE id = ?", id)
			return id
		}
		const words = "repair -n --min-version 7000 --accept-record-loss --no-publish --no-verify"
		untouched := l.unchanged()
		l.cutEachMessage(cut, func() {
			must(t, os.RemoveAll(l.Path("store/bosh-dns-repair")))
			must(t, l.DB.SetNextID("local_dns_blobs", 6043))
		}, words, func(moment string, out output) {
			// A second run gets the lock only when the first one's transaction has ended.
			second := l.complete([]int{0, 14}, "--json "+words)
			changedIsTrue(t, moment, out, second.Changed == "no")
			equal(t, moment+": the counter is past the margin", nextID() > 8000, true)
			untouched()
		})
	})
}

func TestTheConnectionIsCutDuringAnUndo(t *testing.T) {
	onEachCut(t, func(t *testing.T, server *fix.Server, cut fate) {
		l := newLab(t, server, fix.V270, fix.Several, standin.Options{Tick: time.Hour})
		entry := "store/bosh-dns-repair/" + l.run(0, "repair -n --no-verify").JournalID + ".json"
		repair := readFile(t, l.Path(entry))
		l.cutEachMessage(cut, func() {
			must(t, os.RemoveAll(l.Path("store/bosh-dns-repair")))
			must(t, l.Write(entry, repair))
			l.sql("UPDATE local_dns_blobs SET version = CASE id WHEN 5418 THEN 5418 ELSE 0 END WHERE blob_id IS NULL")
		}, "undo -n", func(moment string, out output) {
			l.dump("SELECT id FROM local_dns_blobs WHERE id = 5418 FOR UPDATE") // waits for a COMMIT that is on its way
			rows := l.blobless()
			if rows != whollyOld && rows != whollyNew {
				t.Fatalf("%s: the table is half changed:\n%s", moment, rows)
			}
			changedIsTrue(t, moment, out, rows == whollyOld)
			l.run(0, "undo -n")
			equal(t, moment+": rows after a second run", l.blobless(), whollyOld)
		})
	})
}
