package sim

import (
	"slices"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
)

// Each of these fails without a guard of the steps, or of the proof. Package mutants says which.

func (s *stage) publishing() *run {
	r := s.command(repairing, onVM)
	r.options.Publish = true
	return r
}

// resending is a repair for which the first VM has lost its file.
func (s *stage) resending() *run {
	s.vm(1).file = nil
	return s.withVMs(repairing)
}

// raising is a repair after a restore that has lost no name.
func (s *stage) raising() *run {
	s.backup = new(s.primary.clone())
	s.primary.addTombstone()
	s.publishedBefore(time.Hour, 0)
	s.restore()
	s.wait(time.Minute)
	return s.withVMs(repairing)
}

func (s *stage) loseFirstRecord() { s.primary.deleteRecordsOf(1) }

func TestAPublishIsJudgedAgainJustBeforeItRuns(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		r := s.publishing()
		r.on(onSteps, s.loseFirstRecord)
		s.untouched(r, repair.NamesWouldBeLost)
	})
}

func TestARaiseOfTheCounterIsJudgedAgainJustBeforeItRuns(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		r := s.raising()
		r.on(onSteps, s.loseFirstRecord)
		s.untouched(r, repair.NamesWouldBeLost)
	})
}

func TestNoPublishFollowsARaiseThatFailed(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		r := s.raising()
		r.on(onSteps, func() { r.mishaps = []mishap{{kind: cutOff, writesOnly: true}} })
		s.run(r)
		s.want(len(r.outcome.Actions) == 1 && !r.changed, "the run stopped at its first step")
	})
}

func TestNoStepRunsOnAnotherServer(t *testing.T) {
	for _, prepare := range []func(*stage) *run{(*stage).publishing, (*stage).resending} {
		scenario(t, 2, func(s *stage) {
			r := prepare(s)
			r.on(onSteps, s.failOverNow)
			s.untouched(r, repair.OtherServer)
		})
	}
}

func TestNoStepRunsOnADirectorThatWasStoppedAfterThePreview(t *testing.T) {
	restarting := func(s *stage) *run {
		s.stopSyncDNS()
		r := s.command(repairing, onVM)
		r.options.Restart = true
		return r
	}
	for _, prepare := range []func(*stage) *run{(*stage).publishing, (*stage).resending, restarting} {
		scenario(t, 2, func(s *stage) {
			r := prepare(s)
			r.on(onSteps, s.stopAllJobs)
			s.untouched(r, repair.JobsWereStopped)
		})
	}
}

func TestAResendTouchesOnlyTheVMsInItsPlan(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.hangSyncDNS()
		r := s.resending()
		r.options.NoVerify = true
		s.exits(r, 0)
		s.want(s.primary.ack(agentName(1)).version < 1, "the first VM is out of date")
		s.want(s.primary.ack(agentName(2)).version == 1, "the second is not")
	})
}

func TestOurOwnFailedPublishIsOwnedUpToAndMadeSafe(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.failingUploads = 100
		s.ends(s.publishing(), repair.NoNewBlob)
		s.want(canSend(s.primary.latest(s.release)), "sync-dns can send .latest")
	})
}

func TestARepairIsNoRecoveryWhileSyncDNSHangs(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.hangSyncDNS()
		s.leaveEmptyRow()
		s.ends(s.command(repairing, onVM), repair.NotShown)
	})
}

func TestARepairIsNoRecoveryWhileAStepIsLeft(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		r := s.publishing()
		r.options.Restart = true
		r.options.NoPublish = true
		s.exits(r, 14)
		s.verdictIsNot(r, proof.Recovered)
	})
}

func TestAMissingBlobIsNoRecovery(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		r := s.probe(onVM, 25*time.Second)
		r.on(onLower, func() { s.lastObject().missing = true })
		s.exits(r, 14)
	})
}

func TestAMissingBlobIsNoRecoveryDuringACleanup(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.startTask(cleanupTask, func(a *actor) bool {
			s.lastObject().missing = true
			a.sleep(time.Minute)
			return true
		})
		s.wait(time.Second)
		s.exits(s.probe(onVM, 5*time.Second), 14)
	})
}

func TestAStandbyIsNoRecovery(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		r := s.command(verifying, onVM)
		s.replica = &server{name: "db-2", standby: true, tables: s.primary.clone()}
		s.reroute(readsToReplica)
		s.exits(r, 14)
	})
}

func TestTheProbeIsPutBackAndIsNobodysFinding(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.hangSyncDNS()
		r := s.probe(jumpbox, 5*time.Second)
		r.on(onLower, func() { s.start(s.command(checking, jumpbox)) })
		s.exits(r, 14)
		s.want(slices.Equal(s.primary.acks, []ack{{id: 1, agent: agentName(1), version: 1}}), "the table is as it was")
	})
}

func TestAWatchWithoutTheProbeWritesNothing(t *testing.T) {
	scenario(t, 1, func(s *stage) { s.exits(s.command(verifying, onVM), 0) })
}

func TestRecordsThatWaitForAPublishAreNoRecovery(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.holdDeploy()
		s.primary.addTombstone()
		s.exits(s.probe(onVM, 5*time.Second), 14)
	})
}

func TestAResendIsNotWrittenToAServerThatTookOverAtTheLastMoment(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		r := s.resending()
		r.on(onReadAcks, s.failOverNow)
		s.untouched(r, repair.OtherServer)
	})
}
