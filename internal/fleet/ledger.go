package fleet

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// ledger knows where a user of ours may be. An entry is made before the task that could create the user, and is
// struck out only when its removal has been seen, or its VM's result names it.
type ledger struct {
	mutex   sync.Mutex
	entries map[vmfacts.Leftover]bool
	since   map[string]time.Time // by user, for every user that was ever entered
	swept   int
	// unsettled are users whose setup was not seen to end. It may yet make them, after their clean-up.
	unsettled []string
}

func newLedger() *ledger {
	return &ledger{entries: map[vmfacts.Leftover]bool{}, since: map[string]time.Time{}}
}

func (l *ledger) open(t target, users ...string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, user := range users {
		if l.since[user].IsZero() {
			l.since[user] = time.Now()
		}
		for _, m := range t.members {
			l.entries[vmfacts.Leftover{Instance: m.name(), User: user}] = true
		}
	}
}

func (l *ledger) close(t target, users ...string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, user := range users {
		if slices.Contains(l.unsettled, user) {
			continue
		}
		for _, m := range t.members {
			delete(l.entries, vmfacts.Leftover{Instance: m.name(), User: user})
		}
	}
}

func (l *ledger) keepOpen(user string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.unsettled = append(l.unsettled, user)
}

// opened returns the zero time for a user of another run.
func (l *ledger) opened(user string) time.Time {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.since[user]
}

func (l *ledger) countSwept(users int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.swept += users
}

func (l *ledger) leftovers() []vmfacts.Leftover {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.SortedFunc(maps.Keys(l.entries), func(a, b vmfacts.Leftover) int {
		return cmp.Or(cmp.Compare(a.Instance, b.Instance), cmp.Compare(a.User, b.User))
	})
}
