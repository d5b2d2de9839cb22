package sim

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

const usualSeeds = 2000

var (
	seeds   = flag.Uint64("seeds", usualSeeds, "run the seeds from 1 up to this")
	oneSeed = flag.Uint64("seed", 0, "replay just this seed, and print its history")
	survey  = flag.Bool("survey", false, "go on after a failure, and list every seed that fails")
)

// wanted are outcomes without which the invariants would hold for lack of a chance to fail.
var wanted = []string{
	"verdict: recovered", "verdict: failed", "verdict: unproven", "recovered, with the VMs asked",
	"changed: yes", "changed: no", "changed: unknown", "killed",
	"repair exits 0", "repair exits 1", "repair exits 10", "repair exits 11", "repair exits 12", "repair exits 13",
	"repair exits 14", "repair exits 130", "undo exits 0", "undo exits 11", "verify exits 0", "verify exits 14",
	"check exits 0", "check exits 10",
	"ending: standby", "ending: other-server", "ending: director-stopped", "ending: names-would-be-lost",
	"ending: publish-withheld", "ending: row-may-be-in-use", "ending: task-is-live", "ending: no-new-blob",
	"a row is deleted", "a record is deleted", "the counter is raised", "a resend", "our own publish fails",
	"our publish takes a name away", "a probe is left", "an audit meets a probe", "a file belies its acknowledgement",
	"a VM is ok", "a VM is fault", "a VM is unreachable", "a VM is skipped", "ending: asked-too-little",
	"we restart bosh-dns", "a VM that answered is left down", "ending: vm-not-fixed",
	"we take a name from a VM's file", "a publish has failed by the end of the last look",
}

func play(t *testing.T, seed uint64, withHistory bool) (result Result) {
	synctest.Test(t, func(*testing.T) { result = Run(seed, withHistory) })
	return result
}

// tally gathers the results of many seeds.
type tally struct {
	mutex  sync.Mutex
	seen   map[string]int
	failed map[uint64]Violation
}

// add reports whether to go on.
func (t *tally) add(seed uint64, result Result) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for outcome, times := range result.Seen {
		t.seen[outcome] += times
	}
	if len(result.Violations) > 0 {
		t.failed[seed] = result.Violations[0]
	}
	return len(t.failed) == 0 || *survey
}

func playAll(t *testing.T) *tally {
	all := &tally{seen: map[string]int{}, failed: map[uint64]Violation{}}
	var last atomic.Uint64
	t.Run("seeds", func(t *testing.T) {
		for worker := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint("worker", worker), func(t *testing.T) {
				t.Parallel()
				for seed := last.Add(1); seed <= *seeds; seed = last.Add(1) {
					if !all.add(seed, play(t, seed, false)) {
						return
					}
				}
			})
		}
	})
	return all
}

func replay(t *testing.T, seed uint64) {
	result := play(t, seed, true)
	t.Logf("seed %d:\n%s", seed, strings.Join(result.History, "\n"))
	for _, violation := range result.Violations {
		t.Errorf("seed %d breaks %s: %s\nReplay it: go test ./internal/dev/sim -run Simulation -v -seed %[1]d",
			seed, violation.Invariant, violation.Detail)
	}
}

func TestSimulation(t *testing.T) {
	if *oneSeed != 0 {
		replay(t, *oneSeed)
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // a seed keeps almost nothing
	all := playAll(t)
	failed := slices.Sorted(maps.Keys(all.failed))
	switch {
	case *survey:
		for _, seed := range failed {
			t.Errorf("seed %d breaks %s: %s", seed, all.failed[seed].Invariant, all.failed[seed].Detail)
		}
	case len(failed) > 0:
		replay(t, failed[0])
		t.Fatalf("the first seed to fail is %d: %s", failed[0], all.failed[failed[0]].Invariant)
	}
	for _, outcome := range slices.Sorted(maps.Keys(all.seen)) {
		t.Logf("%7d  %s", all.seen[outcome], outcome)
	}
	for _, outcome := range wanted {
		if all.seen[outcome] == 0 && *seeds >= usualSeeds {
			t.Errorf("no seed led to %q", outcome)
		}
	}
}

func TestASeedGivesTheSameHistoryTwice(t *testing.T) {
	var previous []string
	for seed := uint64(1); seed <= 100; seed++ {
		first := play(t, seed, true)
		second := play(t, seed, true)
		if !slices.Equal(first.History, second.History) {
			t.Fatalf("seed %d gave\n%s\nand then\n%s",
				seed, strings.Join(first.History, "\n"), strings.Join(second.History, "\n"))
		}
		if unrecorded := play(t, seed, false); !maps.Equal(first.Seen, unrecorded.Seen) {
			t.Fatalf("seed %d led to %v with a history, and to %v without", seed, first.Seen, unrecorded.Seen)
		}
		if slices.Equal(first.History, previous) {
			t.Fatalf("seeds %d and %d gave the same history", seed-1, seed)
		}
		previous = first.History
	}
}
