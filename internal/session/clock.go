package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const (
	// A worker checks in every 30 s, and the director itself gives up on a task after this long.
	taskTimeout = 180 * time.Second
	notedSkew   = 30 * time.Second
)

// Clock is the director's time, the only one that a time in its tables may be compared with.
type Clock struct {
	Now time.Time
	// Guessed is set when neither the VM nor the API gave it. Now is then the earlier of the database's time and the
	// tool's: too early a time makes tasks look live and publishes recent, which can only make the tool wait.
	Guessed bool
}

// Clock returns the director's time at a reading that has just been made.
func (s *Session) Clock(at store.Moment) Clock {
	own := s.Now().UTC()
	switch {
	case s.OnDirector:
		return Clock{Now: own}
	case s.APIMatches() && !s.Contact.Time.IsZero():
		return Clock{Now: s.Contact.Time.Add(time.Since(s.contactedAt)).UTC()}
	case at.DatabaseTime.Before(own):
		return Clock{Now: at.DatabaseTime, Guessed: true}
	}
	return Clock{Now: own, Guessed: true}
}

// IsLive reports whether the task's worker has checked in lately.
func (c Clock) IsLive(task store.RunningTask) bool { return c.Now.Sub(task.CheckedIn) < taskTimeout }

// LiveTasks leaves out the tasks of dead workers.
func (c Clock) LiveTasks(at store.Moment) []dnsblob.Task {
	live := []dnsblob.Task{}
	for _, task := range at.Tasks {
		if c.IsLive(task) {
			live = append(live, task.Task)
		}
	}
	return live
}

// Publishers returns the live tasks that can publish or change records.
func (c Clock) Publishers(at store.Moment) []dnsblob.Task {
	return slices.DeleteFunc(c.LiveTasks(at), func(task dnsblob.Task) bool { return !task.CanPublish() })
}

func (s *Session) skewNotes(at store.Moment) (notes []string) {
	note := func(skew time.Duration, format string) {
		way := "ahead of"
		if skew < 0 {
			way = "behind"
		}
		if skew.Abs() > notedSkew {
			notes = append(notes, fmt.Sprintf(format, skew.Abs().Round(time.Second), way))
		}
	}
	clock := s.Clock(at)
	if clock.Guessed {
		note(at.DatabaseTime.Sub(s.Now()), "The database's clock is %s %s this machine's. "+
			"The earlier one is used as the director's, which --environment or --ssh would show.")
		return notes
	}
	note(at.DatabaseTime.Sub(clock.Now), "The database's clock is %s %s the director's. The director's clock is used.")
	note(s.Now().Sub(clock.Now), "This machine's clock is %s %s the director's. The director's clock is used.")
	return notes
}
