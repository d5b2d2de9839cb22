package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// sshEnding is a way for the operator's side to go away in the middle of a command.
type sshEnding struct {
	name string
	code int
	end  func(*running, *cable, *os.File)
}

var sshEndings = []sshEnding{
	{"Ctrl-C", 130, func(_ *running, _ *cable, terminal *os.File) { _, _ = terminal.WriteString("\x03") }},
	{"closed terminal", 130, func(_ *running, _ *cable, terminal *os.File) { terminal.Close() }},
	{"SIGTERM to the group", 130, func(r *running, _ *cable, _ *os.File) {
		_ = syscall.Kill(-r.Process.Pid, syscall.SIGTERM)
	}},
	{"SIGKILL", -1, func(r *running, _ *cable, _ *os.File) { _ = r.Process.Kill() }},
	{"cut link", 13, func(_ *running, c *cable, _ *os.File) { c.cut() }},
	{"dead link", 13, func(_ *running, c *cable, _ *os.File) { c.dead.Store(true) }},
}

// startWithTerminal gives the command a terminal of its own, but keeps its output.
func startWithTerminal(from shell, words string, args ...string) (*running, *os.File) {
	r := from.prepare(words, args...)
	terminal, err := pty.Start(r.Cmd)
	must(from.t, err)
	from.t.Cleanup(func() {
		_ = r.Process.Kill()
		terminal.Close()
	})
	return r, terminal
}

func onEachSSHEnding(t *testing.T, test func(faultLab, *sshLab, *cable, sshEnding)) {
	t.Parallel()
	for _, ending := range sshEndings {
		t.Run(ending.name, func(t *testing.T) {
			t.Parallel()
			l := newFaultLab(t, postgres(t))
			s := overSSH(l.lab)
			test(l, s, s.newCable(), ending)
		})
	}
}

func TestSSHEndingRollsTheTransactionBack(t *testing.T) {
	onEachSSHEnding(t, func(l faultLab, s *sshLab, link *cable, ending sshEnding) {
		reached, resume := l.proxy.hold("UPDATE local_dns_blobs")
		repair, terminal := startWithTerminal(link.operator, "--json repair -n --db-url", l.proxy.url())
		<-reached
		ending.end(repair, link, terminal)
		out := repair.finish(ending.code)
		equal(l.t, "changed", out.Changed, map[int]string{130: "no", 13: "unknown"}[ending.code])
		s.awaitNothingLeft()
		resume()
		equal(l.t, "the rows", l.damaged(), whollyOld)
	})
}

func TestSSHEndingPutsTheProbeBack(t *testing.T) {
	onEachSSHEnding(t, func(l faultLab, s *sshLab, link *cable, ending sshEnding) {
		l.StartDeadSyncDNS()
		acks := l.acks()
		repair, terminal := startWithTerminal(link.operator, "--json repair -n --timeout 1h")
		l.awaitProbe()
		ending.end(repair, link, terminal)
		out := repair.finish(ending.code)
		equal(l.t, "changed", out.Changed, map[int]string{130: "yes", 13: "unknown"}[ending.code])
		s.awaitNothingLeft()
		equal(l.t, "acknowledgements", l.acks(), acks)
	})
}

func TestSSHLinkDiesDuringTheUpload(t *testing.T) {
	s := foundingOverSSH(t)
	defer s.unchanged()()
	link := s.newCable()
	link.blown = func() { link.dead.Store(true) }
	link.fuse.Store(3 << 20)
	link.operator.run(1, "repair -n").says("before the command was started")
	s.awaitNothingLeft()
}

func TestSSHLinkIsCutAtSeededMoments(t *testing.T) {
	t.Parallel()
	l := newFaultLab(t, postgres(t))
	s := overSSH(l.lab)
	link := s.newCable()
	repair := func() *running { return link.operator.start("--json repair -n --db-url", l.proxy.url()) }
	random := rand.New(rand.NewPCG(22, 5418))

	for range 6 {
		link.fuse.Store(1 + random.Int64N(1<<(10+random.IntN(14)))) // from the handshake to the upload
		equal(t, "changed", repair().finish(1).Changed, "no")
		s.awaitNothingLeft()
		equal(t, "statements", len(l.proxy.messages()), 0)
	}

	repair().finish(0)
	commit := 1 + slices.IndexFunc(l.proxy.messages(), func(m string) bool { return strings.Contains(m, "COMMIT") })
	outcomes := map[bool]int{}
	for cut := range 12 {
		at := 1 + random.IntN(commit/2)
		if cut%3 != 0 {
			at = commit - 8 + random.IntN(40)
		}
		if cut == 2 {
			at = commit + 5 // however few cuts there are, one falls after COMMIT
		}
		l.damageAgain()
		l.proxy.reset(func(n int, _ string) fate {
			if n == at {
				link.cut()
			}
			return pass
		})
		equal(t, "changed", repair().finish(13).Changed, "unknown")
		s.awaitNothingLeft()
		equal(t, "markers left by the probe", l.canaries(), 0)
		outcomes[l.aftermath(fmt.Sprint("the cut at message ", at), "")]++
	}
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Fatalf("the cuts fell on one side of COMMIT only: %v", outcomes)
	}
}
