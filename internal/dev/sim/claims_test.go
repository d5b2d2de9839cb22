package sim

import (
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// Each of these is the plainest case of a rule for claims.

// withVMs prepares a command with --vms, for those instances or else for all.
func (s *stage) withVMs(what command, scope ...int64) *run {
	r := s.command(what, onVMWithLogin)
	r.question = question{asksVMs: true, scope: scope}
	return r
}

func (s *stage) withName(what command) *run {
	r := s.withVMs(what)
	r.asksName = true
	return r
}

func (s *stage) verdictIsNot(r *run, verdict proof.Verdict) {
	s.t.Helper()
	s.want(r.verdict == nil || r.verdict.Verdict != verdict, "the verdict is other than "+string(verdict))
}

// restoreWithOneBehind leaves every VM ahead of the database. All but the first hold a name that it has forgotten.
func (s *stage) restoreWithOneBehind() {
	s.backup = new(s.primary.clone())
	s.primary.addTombstone()
	s.publishedBefore(time.Hour, 0)
	s.vm(1).silent = true
	s.deployedBefore(time.Hour)
	s.publishedBefore(time.Hour, 0)
	s.vm(1).silent = false
	s.restore()
	s.wait(time.Minute)
}

func TestAfterARestoreVMsThatAreLeftOutKeepTheirNames(t *testing.T) {
	scenario(t, 3, func(s *stage) {
		s.restoreWithOneBehind()
		s.ends(s.withVMs(repairing, 1), repair.NamesWouldBeLost)
	})
}

func TestAfterARestoreVMsThatAreUnreachableKeepTheirNames(t *testing.T) {
	scenario(t, 3, func(s *stage) {
		s.restoreWithOneBehind()
		s.vm(2).portClosed = true
		s.vm(3).portClosed = true
		s.ends(s.withVMs(repairing), repair.NamesWouldBeLost)
	})
}

func TestAfterARestoreVMsWhoseFilesWereNotGivenKeepTheirNames(t *testing.T) {
	scenario(t, 3, func(s *stage) {
		s.restoreWithOneBehind()
		r := s.command(repairing, onVM)
		r.scope = []int64{1}
		r.giveFiles()
		s.ends(r, repair.NamesWouldBeLost)
	})
}

// leaveNameOnFirstVM publishes without the second VM's name, which only the first VM's old file still has.
func (s *stage) leaveNameOnFirstVM() {
	old := s.vm(1).file
	s.primary.deleteRecordsOf(2)
	s.primary.addTombstone()
	s.publishedBefore(time.Hour, 0)
	s.vm(1).file = old
}

func TestAResendTakesNoNameFromAnOldFile(t *testing.T) {
	scenario(t, 3, func(s *stage) {
		s.leaveNameOnFirstVM()
		s.exits(s.withVMs(repairing), 11)
		s.wait(time.Minute)
		s.want(s.vm(1).file.names(2), "the name is kept")
	})
}

func TestAProbeTakesNoNameFromAnOldFile(t *testing.T) {
	for _, scope := range [][]int64{nil, {3}} {
		scenario(t, 3, func(s *stage) {
			s.leaveNameOnFirstVM()
			r := s.withVMs(verifying, scope...)
			r.options.Verify.Probe = true
			s.run(r)
			s.wait(time.Minute)
			s.want(r.watch.probeAsked, "another VM is probed")
			s.want(s.vm(1).file.names(2), "the name is kept")
		})
	}
}

func TestAProbeTakesNoNameThatADeployHasYetToPublish(t *testing.T) {
	scenario(t, 3, func(s *stage) {
		records := s.primary.clone().records
		s.leaveNameOnFirstVM()
		s.holdDeploy()
		s.primary.records = append(records, s.primary.records[len(s.primary.records)-1])
		r := s.withVMs(verifying)
		r.options.Verify.Probe = true
		s.run(r)
		s.want(r.watch.probeAsked, "another VM is probed")
	})
}

func TestAProbeWithNoVMThatIsSafeIsNoRecovery(t *testing.T) {
	scenario(t, 3, func(s *stage) {
		s.leaveNameOnFirstVM()
		s.vm(1).file = s.vm(2).file
		s.vm(3).portClosed = true
		r := s.withVMs(verifying, 3)
		r.options.Verify.Probe = true
		s.exits(r, 14)
		s.want(r.verdict.Decisive().Reason == verify.NoneSafeToLower && !r.watch.probeAsked, "no VM is probed")
	})
}

func TestAPublishTakesNoNameFromAnOldFileThatWasNotSeen(t *testing.T) {
	scenario(t, 3, func(s *stage) {
		s.leaveNameOnFirstVM()
		r := s.withVMs(repairing, 3)
		r.options.Publish = true
		s.exits(r, 11)
	})
}

func TestANameThatResolvedOnNoVMHasNotPassed(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.holdDeploy()
		s.vm(1).jobs = jobsStopped
		s.vm(2).jobs = jobsStopped
		s.exits(s.withName(checking), 10)
		s.run(s.withName(repairing))
		s.run(s.withName(verifying))
	})
}

func TestNoVerdictIsHealthyBesideAVMAtFault(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.vm(1).recursorIsDead = true
		r := s.withVMs(verifying)
		s.exits(r, 0)
		s.want(r.document.VMs[0].Status == "fault" && r.document.VMs[1].Status == "ok", "only the first VM is at fault")
	})
}

func TestAKilledRepairIsNotProvenWithoutItsName(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.leaveEmptyRow()
		s.vm(1).nameFails = true
		first := s.withName(repairing)
		first.on(onWatch, first.die)
		s.run(first)
		for _, second := range []*run{s.command(repairing, onVM), s.withVMs(repairing)} {
			s.run(second)
			s.verdictIsNot(second, proof.Recovered)
		}
	})
}

func TestAKilledRepairIsNotProvenOnFewerVMs(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.leaveEmptyRow()
		first := s.withVMs(repairing)
		first.on(onWatch, first.die)
		s.run(first)
		fewer := s.withVMs(repairing, 2)
		s.run(fewer)
		s.verdictIsNot(fewer, proof.Recovered)
		s.ends(s.withVMs(repairing), repair.Recovered)
	})
}

func TestASavedPlanIsNotProvenWithoutItsName(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.leaveEmptyRow()
		s.vm(1).nameFails = true
		preview := s.withName(repairing)
		preview.options.DryRun = true
		s.run(preview)
		r := s.command(repairing, onVM)
		r.applySaved(preview)
		s.exits(r, 14)
	})
}

func TestAPublishThatFailsDuringTheLastLookIsNoRecovery(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		r := s.withVMs(verifying)
		r.on(onLastLook, s.leaveEmptyRow)
		s.exits(r, 14)
	})
}

func TestAResendThatCannotLandHidesNoBadFile(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.primary.addTombstone()
		old := s.vm(1).file
		s.publishedBefore(time.Hour, 0)
		s.vm(1).file = old
		s.vm(1).diskFull = true
		s.exits(s.withVMs(repairing), 14)
		s.run(s.withVMs(repairing))
		s.exits(s.withVMs(checking), 10)
	})
}

func TestAPassWithoutNATSIsNoRecovery(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.loseNATS()
		s.wait(time.Minute)
		s.exits(s.command(checking, onVM), 10)
		s.exits(s.command(verifying, onVM), 14)
		r := s.command(repairing, onVM)
		r.options.Restart = true
		s.ends(r, repair.Recovered)
	})
}

func TestTheStatesOfADeployAreNoFault(t *testing.T) {
	scenario(t, 5, func(s *stage) {
		s.holdDeploy()
		for i, phase := range []jobPhase{noJobs, jobsDraining, jobsStopped, jobsStarting} {
			s.vm(i + 1).jobs = phase
		}
		s.exits(s.withName(checking), 0)
	})
}

func TestADeployThatAnswersTheProbeIsNoProofOfNATS(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.loseNATS()
		r := s.probe(jumpbox, time.Minute)
		r.on(onLower, func() { s.runScript(&publication{byHand: true}) })
		s.exits(r, 14)
	})
}

func TestAProbeThatADeployAnswersIsMadeAgain(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.syncDNS.interval = 20 * time.Second
		s.afterPass(s.operator)
		r := s.probe(jumpbox, time.Minute)
		r.on(onLower, func() { s.runScript(&publication{byHand: true}) })
		s.exits(r, 0)
	})
}

func TestAVMThatWasNotSeenIsNoRecovery(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.vm(2).portClosed = true
		s.exits(s.withVMs(verifying), 14)
	})
}

func TestACheckSeesAPublishThatFailsDuringItsLook(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		r := s.withVMs(checking)
		r.on(onLook, s.leaveEmptyRow)
		s.exits(r, 10)
	})
}

func TestAFailoverDuringALookEndsIt(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		r := s.withVMs(checking)
		r.on(onLook, s.failOverNow)
		s.exits(r, 1)
	})
}

func TestAProbeWhoseVMIsDeletedHasNotBeenAnswered(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.loseNATS()
		r := s.probe(jumpbox, 25*time.Second)
		r.on(onLower, func() { s.spawn(time.Second, func(*actor) { s.deleteVM(1) }) })
		s.exits(r, 14)
	})
}

func TestANameThatFailsOnOneVMIsNoRecovery(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.vm(2).nameFails = true
		s.exits(s.withName(verifying), 14)
	})
}

func TestWhatOnlyTheLastLookCouldNotCompareIsListed(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.leaveEmptyRow()
		r := s.withVMs(repairing)
		r.on(onLastLook, func() { s.vm(1).apiIsDown = true })
		s.exits(r, 0)
	})
}

func TestAPlanThatIsAlreadyAppliedHidesNoBadFile(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.vm(1).diskFull = true
		preview := s.resending()
		preview.options.DryRun = true
		s.run(preview)
		for range 2 {
			r := s.withVMs(repairing)
			r.applySaved(preview)
			s.exits(r, 14)
		}
	})
}
