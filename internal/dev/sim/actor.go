package sim

import (
	"runtime"
	"time"
)

// actor is a goroutine that wakes only in its own lane: so many nanoseconds past a millisecond. Virtual time stands
// still while any goroutine runs, so no two actors ever run at once, and their order depends on the seed alone.
// The product's own pauses are too round to take it out of its lane.
type actor struct {
	world *world
	lane  time.Duration
	dead  bool
	done  chan struct{}
}

func (w *world) spawn(delay time.Duration, body func(*actor)) *actor {
	a := &actor{world: w, lane: time.Duration(len(w.actors) + 1), done: make(chan struct{})}
	w.actors = append(w.actors, a)
	w.running.Go(func() {
		defer close(a.done)
		defer a.kill()
		a.sleep(delay)
		body(a)
	})
	return a
}

// sleep does not return if the actor is killed meanwhile.
func (a *actor) sleep(length time.Duration) {
	now := a.world.now()
	wake := (now + length).Truncate(time.Millisecond) + time.Millisecond + a.lane
	time.Sleep(wake - now)
	if a.dead {
		runtime.Goexit()
	}
}

func (a *actor) sleepBetween(least, most time.Duration) { a.sleep(a.world.between(least, most)) }

func (a *actor) join(other *actor) {
	<-other.done
	a.sleep(0)
}

// kill accepts nil.
func (a *actor) kill() {
	if a != nil {
		a.dead = true
	}
}

func (a *actor) alive() bool { return a != nil && !a.dead }
