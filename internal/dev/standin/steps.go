package standin

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// A pass can be held up by a lock that the test itself has taken, so nobody waits for one for ever.
const longestPass = 5 * time.Second

// pace decides when sync-dns may begin a pass.
type pace struct {
	// passing is held during a pass.
	passing sync.Mutex
	// runners counts the calls of LetRun that are not over.
	runners atomic.Int64
	// lastLet is when the newest of them began.
	lastLet atomic.Pointer[time.Time]
}

// Step makes one pass of sync-dns now, unless it is stopped or dead.
func (d *Director) Step() { d.betweenPasses(d.pass) }

// LetRun has a stepped sync-dns make its passes by itself, until pause is called. Once the last caller has paused it,
// no pass is under way, so none can mend a fault that is planted next.
func (d *Director) LetRun() (pause func()) {
	d.pace.lastLet.Store(new(time.Now()))
	d.pace.runners.Add(1)
	return sync.OnceFunc(func() {
		if d.pace.runners.Add(-1) == 0 {
			d.betweenPasses(func() {})
		}
	})
}

func (d *Director) betweenPasses(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		d.pace.passing.Lock()
		defer d.pace.passing.Unlock()
		work()
	}()
	select {
	case <-done:
	case <-time.After(longestPass):
	}
}

// rest is the sleep between passes. It grows during a long wait, where most passes find nothing to do.
func (d *Director) rest() time.Duration {
	since := d.pace.lastLet.Load()
	if since == nil || d.pace.runners.Load() == 0 {
		return d.Tick
	}
	return max(d.Tick, min(time.Since(*since)/8, 400*time.Millisecond))
}

func (d *Director) passIfLet() {
	d.pace.passing.Lock()
	defer d.pace.passing.Unlock()
	if !d.Stepped || d.pace.runners.Load() > 0 {
		d.pass()
	}
}

func (d *Director) pass() {
	if !d.process.threadRuns.Load() {
		return
	}
	err := d.TickOnce()
	if errors.Is(err, errNilBlob) {
		d.crash(err)
	} else {
		d.noteFailure(err)
	}
}
