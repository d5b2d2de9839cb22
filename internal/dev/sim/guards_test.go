package sim

import (
	"slices"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
)

// Each of these fails without a guard of the transaction. Package mutants says which.

// untouched runs a repair or an undo that must end for that reason, with no row changed and no step run.
func (s *stage) untouched(r *run, reason repair.Reason) {
	s.t.Helper()
	s.ends(r, reason)
	s.want(!r.changed, "nothing was changed")
}

func (s *stage) pruning(where place) *run {
	r := s.command(repairing, where)
	r.options.Prune = true
	r.options.NoVerify = true
	return r
}

func (s *stage) removingRecords(where place) *run {
	r := s.command(repairing, where)
	r.options.RemoveStaleRecords = true
	r.options.NoVerify = true
	return r
}

// failOverNow promotes a replica that has every write so far.
func (s *stage) failOverNow() {
	s.replica = &server{name: "db-2", standby: true, tables: s.primary.clone()}
	s.promote()
}

func (s *stage) giveVM(instance int64) {
	s.boot(instance, s.directorTime())
	s.primary.instance(instance).active = true
}

func TestNothingIsWrittenByAPreviewOrAfterANo(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.leaveEmptyRow()
		preview := s.command(repairing, onVM)
		preview.options.DryRun = true
		s.untouched(preview, repair.DryRun)
		declined := s.command(repairing, onVM)
		declined.declines = true
		s.exits(declined, 11)
	})
}

func TestNothingIsUndoneAfterANo(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.leaveEmptyRow()
		s.exits(s.command(repairing, onVM), 0)
		declined := s.command(undoing, onVM)
		declined.declines = true
		s.exits(declined, 11)
	})
}

func TestNothingIsWrittenWithoutAWayBack(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.leaveEmptyRow()
		s.vmJournal.full = true
		s.exits(s.command(repairing, onVM), 11)
	})
}

func TestAnotherDirectorsAPIStopsARepairAndAProof(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		watch := s.probe(jumpboxWithAPI, 5*time.Second)
		watch.foreignAPI = "another"
		s.exits(watch, 14)
		s.leaveEmptyRow()
		r := s.command(repairing, jumpboxWithAPI)
		r.foreignAPI = "another"
		s.untouched(r, repair.ForeignAPI)
	})
}

func TestAPlanIsNotWrittenToAnotherServer(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.leaveEmptyRow()
		r := s.command(repairing, onVM)
		r.on(onLock, s.failOverNow)
		s.untouched(r, repair.OtherServer)
	})
}

func TestATableThatIsNotSafeAfterTheWriteIsRolledBack(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.leaveEmptyRow()
		r := s.command(repairing, onVM)
		r.on(onLock, func() { // the vendor's fix, on a row that the plan has not seen
			id := take(&s.primary.nextBlob)
			s.primary.insertBlob(dnsblob.Blob{BlobRow: dnsblob.BlobRow{ID: id, Version: &id}})
		})
		s.run(r)
		first := s.vmJournal.entries[0]
		s.want(first.State == journal.NotApplied && !first.committed, "the first plan was rolled back")
	})
}

func TestALostCommitIsNotTakenForOneThatLanded(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.leaveEmptyRow()
		r := s.command(repairing, onVM)
		r.mishaps = []mishap{{kind: cutOff, writesOnly: true, countdown: 2}} // after the journal and the rows
		r.on(onLock, func() { r.on(onLock, func() { r.refusals = 0 }) })
		s.untouched(r, repair.RolledBack)
	})
}

func TestTheRowOfADeployThatUploadsIsNotDeleted(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.primary.addTombstone()
		deploy := s.startTask(deployTask, func(a *actor) bool { return s.publish(a, &publication{upload: time.Minute}) })
		s.wait(time.Second)
		s.untouched(s.pruning(onVM), repair.RowMayBeInUse)
		s.operator.join(deploy)
	})
}

func TestTheRowOfAPublishByHandIsNotDeleted(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		script := s.runScript(&publication{byHand: true, upload: time.Minute})
		s.wait(time.Second)
		s.untouched(s.pruning(onVM), repair.RowMayBeInUse)
		s.operator.join(script)
	})
}

func TestARowIsWatchedBeforeItIsDeleted(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		script := s.runScript(&publication{byHand: true, upload: longestUnseenUpload})
		s.wait(time.Second)
		r := s.pruning(jumpbox) // from which nothing shows the script
		s.run(r)
		s.want(!r.changed, "nothing was changed")
		s.operator.join(script)
	})
}

func TestARecordThatGotAVMAfterThePreviewIsKept(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.deleteVM(2)
		r := s.removingRecords(onVM)
		r.on(onLock, func() { s.giveVM(2) })
		s.run(r)
		s.want(slices.ContainsFunc(s.primary.hosts(), func(h host) bool { return h.instance == 2 }), "the record is kept")
	})
}

func TestNoRecordIsDeletedOnceADeployHasBegun(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.deleteVM(2)
		r := s.removingRecords(onVM)
		r.on(onLock, s.beginLongDeploy)
		s.untouched(r, repair.TaskIsLive)
	})
}

func TestAClockThatIsAheadDoesNotMakeATaskLookDead(t *testing.T) {
	for _, c := range []struct {
		where  place
		clocks clocks
	}{
		{jumpbox, clocks{database: time.Hour}},
		{jumpbox, clocks{jumpbox: time.Hour}},
		{jumpboxWithAPI, clocks{database: time.Hour, jumpbox: time.Hour}},
	} {
		scenario(t, 2, func(s *stage) {
			s.clocks = c.clocks
			s.deleteVM(2)
			s.holdDeploy()
			s.untouched(s.removingRecords(c.where), repair.TaskIsLive)
		})
	}
}

func TestARecordIsNotRestoredForAnInstanceThatGotAVMMeanwhile(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.deleteVM(2)
		s.exits(s.removingRecords(onVM), 0)
		r := s.command(undoing, onVM)
		r.on(onLock, func() { s.giveVM(2) })
		s.untouched(r, repair.InstanceHasVM)
	})
}

func TestTheRestOfAnUndoTakesNoName(t *testing.T) {
	scenario(t, 2, func(s *stage) {
		s.deleteVM(2)
		s.exits(s.removingRecords(onVM), 0)
		first := s.command(undoing, onVM)
		first.on(onSteps, first.die) // before its publish
		s.run(first)
		s.loseFirstRecord()
		second := s.command(undoing, onVM)
		s.untouched(second, repair.NamesWouldBeLost)
		s.want(!second.agreed, "it refused before it asked")
	})
}
