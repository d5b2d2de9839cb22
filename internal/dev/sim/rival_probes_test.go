package sim

import (
	"testing"
	"time"
)

// These are too rare for the seeds: in each, two runs watch at once.

func (s *stage) probe(where place, timeout time.Duration) *run {
	r := s.command(verifying, where)
	r.options.Verify.Probe = true
	r.options.Verify.Timeout = timeout
	return r
}

func TestAVMThatTwoProbesLoweredDoesNotLag(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.primary.addTombstone()
		s.publishedBefore(time.Hour, 0)
		s.vm(1).silent = true
		first := s.probe(jumpbox, 20*time.Second)
		first.on(onLower, func() {
			// The pass takes the marker that lists the VM, and without row 2 the VM looks up to date.
			s.afterPass(first.actor)
			s.hangSyncDNS()
			s.primary.deleteBlob(2)
			s.primary.blob(1).RecordsVersion = s.primary.highestRecord()
			s.start(s.probe(jumpbox, time.Minute))
			first.actor.sleep(time.Second)
		})
		s.run(first)
	})
}

func TestAProbeLeftOnTheOldPrimaryIsOwnedUpTo(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.expected = ProbeIsPutBack
		s.vm(1).silent = true
		first := s.probe(jumpbox, 3*time.Second)
		first.on(onLower, s.hangSyncDNS)
		first.on(onPutBack, func() {
			// The replica has got the marker, and not the lowering. So the first run puts back the second's.
			s.replica = &server{name: "db-2", standby: true, tables: s.primary.clone()}
			s.replica.acknowledge(agentName(1), 1)
			s.promote()
			s.start(s.probe(jumpbox, time.Minute))
			first.actor.sleep(500 * time.Millisecond)
		})
		s.run(first)
	})
}

func TestAnotherRunsPutBackIsNoDelivery(t *testing.T) {
	scenario(t, 1, func(s *stage) {
		s.expected = RecoveryWasSeen
		s.vm(1).silent = true
		var watching *actor
		first := s.probe(jumpbox, time.Minute)
		first.on(onLower, func() {
			s.afterPass(first.actor)
			s.hangSyncDNS()
			first.actor.sleep(time.Millisecond)
			watching = s.start(s.command(verifying, jumpbox))
			first.actor.sleep(time.Second)
			first.interrupt()
		})
		s.run(first)
		s.operator.join(watching)
	})
}
