package sim

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// stage is a world in which nothing happens but what a scenario directs. It begins as a healthy v270.7.0 on
// PostgreSQL, whose VMs all hold version 1.
type stage struct {
	*world
	t *testing.T
	// operator runs the scenario.
	operator *actor
	// expected is the invariant that a known fault breaks, if the scenario pins one.
	expected Invariant
}

// takes counts how often each scenario has been played, so that -count tries it with other delays.
var takes = map[string]uint64{}

// scenario plays script on a director with so many VMs. Every invariant must hold, as on any seed.
func scenario(t *testing.T, vms int, script func(*stage)) {
	t.Helper()
	takes[t.Name()]++
	synctest.Test(t, func(t *testing.T) {
		s := &stage{world: newWorld(takes[t.Name()]), t: t}
		s.recording = true
		s.direct(func(a *actor) {
			s.operator = a
			s.release = release{version: "270.7.0", schema: dnsblob.SchemaV269, engine: dnsblob.Postgres}
			for range vms {
				s.deployedBefore(3 * time.Hour)
			}
			s.publishedBefore(2*time.Hour, 0)
			s.syncDNS.interval = time.Second
			s.startSyncDNS(0)
			s.wait(2 * time.Second)
			script(s)
		})
		s.finish()
	})
}

func (s *stage) finish() {
	isExpected := func(violation Violation) bool { return violation.Invariant == s.expected }
	if s.expected != "" && !slices.ContainsFunc(s.result.Violations, isExpected) {
		s.t.Errorf("%s holds now: expect that, and take the fault out of docs/simulation.md", s.expected)
	}
	for _, violation := range s.result.Violations {
		if !isExpected(violation) {
			s.t.Errorf("it breaks %s: %s", violation.Invariant, violation.Detail)
		}
	}
	if s.t.Failed() || testing.Verbose() {
		s.t.Log("\n" + strings.Join(s.result.History, "\n"))
	}
}

func (s *stage) wait(length time.Duration) { s.operator.sleep(length) }

// vm returns the VM that an instance was first given. Instances count from 1.
func (s *stage) vm(instance int) *agent { return s.agents[agentName(instance)] }

// command prepares a run with the flags' defaults, but shorter waits.
func (s *stage) command(what command, where place) *run {
	r := s.newRun(what, where)
	r.latency = 2 * time.Millisecond
	r.options = repair.Options{
		Settle: shortestSettle, PublishTimeout: time.Minute,
		Verify: verify.Options{Probe: what == repairing, Timeout: 25 * time.Second, Seed: s.random.Uint64()},
	}
	r.dropForeignFlags()
	return r
}

func (s *stage) run(r *run) { r.perform(s.operator, 0) }

// start runs a command beside the scenario, which can join what it returns.
func (s *stage) start(r *run) *actor { return s.spawn(0, func(a *actor) { r.perform(a, 0) }) }

// exits runs a command, and wants that exit code.
func (s *stage) exits(r *run, code int) {
	s.t.Helper()
	s.run(r)
	if r.document.ExitCode != code {
		s.t.Errorf("%s exits %d, and not %d: %s", r, r.document.ExitCode, code, r.document.Summary)
	}
}

// ends runs a repair or an undo, and wants it to end for that reason.
func (s *stage) ends(r *run, reason repair.Reason) {
	s.t.Helper()
	s.run(r)
	if got := r.outcome.Ending.Reason; got != reason {
		s.t.Errorf("%s ends with %q, and not %q: %s", r, got, reason, r.document.Summary)
	}
}

func (s *stage) want(holds bool, what string) {
	s.t.Helper()
	if !holds {
		s.t.Errorf("it is not so that %s", what)
	}
}

// afterPass returns just after the next pass of sync-dns has ended.
func (s *stage) afterPass(a *actor) {
	for passes := len(s.syncDNS.finished); len(s.syncDNS.finished) == passes; {
		a.sleep(time.Millisecond)
	}
}

// holdDeploy returns once a deploy is under way.
func (s *stage) holdDeploy() {
	s.beginLongDeploy()
	s.wait(time.Second)
}

func (s *stage) beginLongDeploy() {
	s.deploying = s.startTask(deployTask, func(a *actor) bool {
		a.sleep(10 * time.Minute)
		return true
	})
}
