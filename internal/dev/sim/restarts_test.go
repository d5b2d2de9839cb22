package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
)

func (s *stage) fixing() *run {
	r := s.command(repairing, onVMWithLogin)
	r.asksVMs = true
	r.options.FixVMs = true
	return r
}

// turns wants those results, and that many new processes on each VM.
func (s *stage) turns(r *run, want string) {
	s.t.Helper()
	s.wait(15 * time.Second)
	var results []string
	for _, turn := range append(r.outcome.Refused, r.outcome.Turns()...) {
		results = append(results, string(turn.Result))
	}
	if got := fmt.Sprint(results, s.vm(1).starts, s.vm(2).starts); got != want {
		s.t.Errorf("%s: got %s, want %s", r, got, want)
	}
}

func bothServeOldFiles(t *testing.T, script func(*stage, *run)) {
	scenario(t, 2, func(s *stage) {
		s.vm(1).servesOldFiles = true
		s.vm(2).servesOldFiles = true
		script(s, s.fixing())
	})
}

func TestTheNextVMOfAGroupWaitsForItsPeers(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.on(onOrdered, func() {
			s.vm(1).failingUntil = s.now() + 30*time.Second
			s.vm(1).droppedUntil = s.now() + 54*time.Second
		})
		s.ends(r, repair.Recovered)
		s.turns(r, "[cured cured] 1 1")
	})
}

func TestAVMThatStaysUnhealthyStopsItsGroup(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.on(onOrdered, func() {
			s.vm(1).failingUntil = s.now() + 5*time.Minute
			s.vm(1).droppedUntil = s.now() + 320*time.Second
		})
		s.exits(r, 14)
		s.turns(r, "[not-healthy] 1 0")

		tooSoon := s.fixing()
		s.exits(tooSoon, 14)
		s.turns(tooSoon, "[sibling-down] 1 0")
		s.wait(s.vm(1).failingUntil - s.now())
		s.exits(s.fixing(), 0)
	})
}

func TestNoVMIsFixedWithoutTheFlag(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, preview *run) {
		preview.options.DryRun = true
		s.exits(preview, 10)
		r := s.fixing()
		r.options.FixVMs = false
		r.applySaved(preview)
		s.exits(r, 14)
		s.turns(r, "[] 0 0")

		withoutVMs := s.command(repairing, onVMWithLogin)
		withoutVMs.applySaved(preview)
		s.ends(withoutVMs, repair.VMStepsLeft)
	})
}

func TestASavedPlanFixesOnlyItsOwnVMs(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, preview *run) {
		s.vm(2).servesOldFiles = false
		preview.options.DryRun = true
		s.exits(preview, 10)
		s.vm(2).servesOldFiles = true
		r := s.fixing()
		r.applySaved(preview)
		s.exits(r, 14)
		s.turns(r, "[cured] 1 0")
	})
}

func TestAVMThatHasHealedIsLeftAlone(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.on(onTurn, func() { s.vm(1).servesOldFiles = false })
		s.exits(r, 0)
		s.turns(r, "[healed cured] 0 1")
	})
}

func TestADeployThatBeginsAfterThePreviewRefusesTheRestart(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.on(onTurn, func() {
			s.beginLongDeploy()
			r.actor.sleep(time.Second)
		})
		s.ends(r, repair.VMNotFixed)
		s.turns(r, "[unsafe unsafe] 0 0")
	})
}

func TestTheFirstVMThatDoesNotComeBackStopsTheRest(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		s.vm(1).cannotStart = true
		r.options.NoVerify = true
		s.exits(r, 14)
		s.turns(r, "[no-new-process] 1 0")

		s.wait(5 * time.Minute)
		again := s.fixing()
		s.exits(again, 14)
		s.turns(again, "[unsafe sibling-down] 1 0")
	})
}

func TestARestartThatDoesNotCureStopsTheRest(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.on(onOrdered, func() { s.vm(1).servesOldFiles = true })
		s.exits(r, 14)
		s.turns(r, "[still-failing] 1 0")
	})
}

func TestARestartThatBreaksANameStopsTheRest(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.asksName = true
		r.on(onOrdered, func() { s.vm(1).nameFails = true })
		s.exits(r, 14)
		s.turns(r, "[still-failing] 1 0")

		again := s.fixing()
		again.asksName = true
		s.exits(again, 14)
		s.turns(again, "[sibling-down] 1 0")
	})
}

func TestARerunAfterAKillRestartsNoneTwiceAndWaitsForPeers(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.on(onOrdered, func() {
			s.vm(1).droppedUntil = s.now() + time.Minute
			r.die()
		})
		s.run(r)
		s.wait(12 * time.Second)
		again := s.fixing()
		s.exits(again, 0)
		s.turns(again, "[cured] 1 1")
	})
}

func TestAFaultThatComesBackIsNotRestartedAgain(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		s.exits(r, 0)
		s.vm(1).servesOldFiles = true
		again := s.fixing()
		s.ends(again, repair.VMNotFixed)
		s.turns(again, "[came-back] 1 1")
	})
}

func TestNoVMIsTouchedBeforeTheJournalHasIt(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.on(onTurn, func() { s.vmJournal.full = true })
		s.exits(r, 11)
		s.turns(r, "[] 0 0")
	})
}

func TestOfTwoRunsAtOnceOnlyOneRestartsAVMOfAGroup(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, first *run) {
		second := s.fixing()
		first.scope, second.scope = []int64{1}, []int64{2}
		ready := 0
		for _, r := range []*run{first, second} {
			r.latency = 0
			r.on(onTurn, func() {
				for ready++; ready < 2; {
					r.actor.sleep(0)
				}
			})
		}
		other := s.start(second)
		s.run(first)
		s.operator.join(other)
		s.wait(15 * time.Second)
		s.want(s.vm(1).starts+s.vm(2).starts < 2, "one run at least gave way")
	})
}

func TestAFaultThatAHangHadHiddenIsNotCalledFixed(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.vm(1).resolverHangs = true
		s.vm(1).nameFails = true
		r := s.fixing()
		r.asksName = true
		s.exits(r, 14)
		s.want(strings.Contains(r.document.Actions[0].Detail, "another remains") && !strings.Contains(r.printed, "lookups work"), "it says so")
	})
}

func TestAPublishDuringATurnIsNoFailure(t *testing.T) {
	bothServeOldFiles(t, func(s *stage, r *run) {
		r.on(onOrdered, func() { s.publishedBefore(0, 0) })
		s.exits(r, 0)
		s.turns(r, "[cured cured] 1 1")
	})
}
