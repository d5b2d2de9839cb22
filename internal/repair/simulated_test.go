package repair_test

import (
	"testing"
	"testing/synctest"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/sim"
)

// The I/O around the pure decisions needs a director. These seeds are past those that the simulation's own test runs,
// and here they also run under the race detector.
func TestRunsOnASimulatedDirectorKeepItsInvariants(t *testing.T) {
	for seed := uint64(1_000_000); seed < 1_000_200; seed++ {
		synctest.Test(t, func(t *testing.T) {
			for _, violation := range sim.Run(seed, false).Violations {
				t.Errorf("seed %d: %+v", seed, violation)
			}
		})
	}
}
