// Package sim runs the shipped check, repair, undo and verify against a director in memory, on virtual time.
//
// The simulation knows what really happened, and holds each run to it: see invariants.go. One seed decides everything.
// It uses the product's types for rows and readings, and none of its decisions. docs/simulation.md has the outline.
package sim

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// Result is what came of one seed.
type Result struct {
	Violations []Violation
	// Seen counts the outcomes and troubles that occurred, by name.
	Seen map[string]int
	// History is empty unless it was asked for.
	History []string
}

// Violation is a broken invariant.
type Violation struct {
	Invariant Invariant
	Detail    string
}

// world is one director, with everything around it. Only the actor that is awake touches it.
type world struct {
	random    *rand.Rand
	began     time.Time
	recording bool
	result    Result

	actors  []*actor
	running sync.WaitGroup

	theme   *theme // nil on most seeds
	release release
	clocks  clocks
	cluster
	cloud
	jobs
	syncDNS syncDNS

	// Each machine has its own journal.
	vmJournal, jumpboxJournal shelf
	runs                      []*run
}

// Run plays one seed. It must be called inside a testing/synctest bubble.
func Run(seed uint64, withHistory bool) Result {
	w := newWorld(seed)
	w.recording = withHistory
	w.direct(func(a *actor) {
		w.deployDirector()
		w.badDay(a)
		w.calmDay(a)
	})
	return w.result
}

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 269)), began: time.Now()}
	w.result.Seen = map[string]int{}
	w.agents = map[string]*agent{}
	w.objects = map[string]*object{}
	w.primary = &server{name: "db-1", tables: newTables()}
	return w
}

// direct runs story as the first actor, and ends all the others with it.
func (w *world) direct(story func(*actor)) {
	w.spawn(0, func(a *actor) {
		defer func() {
			for _, other := range w.actors {
				other.kill()
			}
		}()
		story(a)
	})
	w.running.Wait()
}

// now is the true time, which nobody in the world can read.
func (w *world) now() time.Duration { return time.Since(w.began) }

func (w *world) logf(format string, args ...any) {
	if w.recording {
		line := fmt.Sprintf("%8.3f  %s", w.now().Seconds(), fmt.Sprintf(format, args...))
		w.result.History = append(w.result.History, line)
	}
}

func (w *world) saw(outcome string) { w.result.Seen[outcome]++ }

func (w *world) violate(invariant Invariant, format string, args ...any) {
	detail := fmt.Sprintf(format, args...)
	w.logf("VIOLATED %s: %s", invariant, detail)
	w.result.Violations = append(w.result.Violations, Violation{invariant, detail})
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

// between returns a whole number of milliseconds.
func (w *world) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(w.random.Int64N(int64(most-least)+1))).Truncate(time.Millisecond)
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func shuffle[T any](w *world, items []T) {
	w.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
