package sim

import "time"

// clocks says how far each wall clock is from the true time.
type clocks struct {
	movedAt                     time.Duration
	director, database, jumpbox time.Duration
	// bothWrong lets the database's clock and the jumpbox's both be ahead. See needsAPIForTime.
	bothWrong      bool
	directorJumped bool
}

func (w *world) wallClock(skew time.Duration) time.Time {
	return time.Now().Add(skew).UTC().Truncate(time.Microsecond)
}

func (w *world) directorTime() time.Time { return w.wallClock(w.clocks.director) }

// ASSUMPTION (one clock): from a jumpbox with no API, the database's clock or the jumpbox's is not ahead of the
// director's. Nothing else could tell a live task from a dead worker's there.
func (w *world) needsAPIForTime() bool { return w.clocks.bothWrong }

func (w *world) skewClock() {
	w.clocks.movedAt = w.now()
	c := &w.clocks
	skew := pick(w, 20*time.Second, 4*time.Minute, 10*time.Minute, 30*time.Hour) * pick[time.Duration](w, 1, 1, -1)
	clock, other := &c.database, &c.jumpbox
	if w.chance(50) {
		clock, other = other, clock
	}
	if skew > 0 && *other > 0 && !c.bothWrong {
		skew = -skew
	}
	*clock = skew
	w.logf("the database's clock is now off by %s, and the jumpbox's by %s", c.database, c.jumpbox)
}

// ASSUMPTION (the director's clock): it jumps by two minutes at most. After a longer jump the director itself takes
// its live tasks for dead.
func (w *world) jumpDirectorClock() {
	w.clocks.movedAt = w.now()
	if !w.clocks.directorJumped {
		w.clocks.directorJumped = true
		w.clocks.director = pick(w, 20*time.Second, 2*time.Minute) * pick[time.Duration](w, 1, -1)
		w.logf("the director's clock jumps by %s", w.clocks.director)
	}
}
