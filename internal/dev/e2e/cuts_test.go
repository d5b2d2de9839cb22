package e2e

import (
	"fmt"
	"slices"
	"strings"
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
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		for name, cut := range map[string]fate{"request lost": loseRequest, "reply lost": loseReply, "server lost": loseServer} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, server, cut)
			})
		}
	})
}

// cutEverywhere cuts one message later each time, until the repair has no more or afterEach has had enough.
func (l faultLab) cutEverywhere(cut fate, flags string, afterEach func(at int, sent []string) (enough bool)) {
	t := l.t
	var atCommit []int
	cuts := 0
	for at, enough := 1, false; !enough; at++ {
		l.damageAgain()
		l.proxy.reset(func(n int, _ string) fate {
			if n == at {
				return cut
			}
			return pass
		})
		out := l.startRepair(flags).finish(0, 1, 13, 14)
		sent := l.proxy.messages()
		if len(sent) < at {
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
	equal(t, "the exit code when COMMIT is cut", fmt.Sprint(atCommit), map[fate]string{loseRequest: "[1]", loseReply: "[0]", loseServer: "[13]"}[cut])
	l.awaitTick()
	l.run(0, "check")
	equal(t, "canaries left", l.canaries(), 0)
	t.Logf("%d cuts", cuts)
}
