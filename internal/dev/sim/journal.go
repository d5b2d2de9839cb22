package sim

import (
	"context"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// shelf is one machine's journal. Its entries are in the order in which they were really made.
type shelf struct {
	entries []*shelved
	full    bool
}

type shelved struct {
	journal.Entry
	maker *run
	// committed is whether its transaction really was.
	committed bool
	// asked is the question of the run that made it, or of that run's saved plan.
	asked []question
}

// book is repair.Journal, for one run.
type book struct{ *run }

func (b book) String() string { return "memory" }

// Read sorts by the entries' own times, as the real journal does.
func (b book) Read() (all journal.Entries, _ []journal.Damage) {
	for _, kept := range b.shelf.entries {
		all = append(all, new(copyOf(&kept.Entry)))
	}
	slices.SortStableFunc(all, func(x, y *journal.Entry) int { return x.Time.Compare(y.Time) })
	return all, nil
}

func (b book) Skim(func(*journal.Entry) bool) (journal.Entries, []journal.Damage) { return b.Read() }

func (b book) Save(entry *journal.Entry) error {
	err := errCut
	// A disk loses no reply, and heeds no interrupt.
	_ = b.call(context.Background(), writing, func() error {
		if !b.shelf.full {
			b.shelve(entry)
			err = nil
		}
		return nil
	})
	if err != nil {
		return fault.New(fault.Refused, "Cannot write the journal.", "Pass --state-dir.")
	}
	return nil
}

func (b book) shelve(entry *journal.Entry) {
	b.checkMayWrite()
	entry.Revision++
	at := b.shelf.indexOf(entry.ID)
	if at < 0 {
		at = len(b.shelf.entries)
		b.entry = &shelved{maker: b.run, asked: []question{b.question, b.planAsked}}
		b.shelf.entries = append(b.shelf.entries, b.entry)
	}
	b.checkVerdict(b.shelf.entries[at], entry.Verdict)
	if b.shelf.entries[at].maker != b.run { // as in journal.Save
		entry.Turns = b.shelf.entries[at].Turns
	}
	b.shelf.entries[at].Entry = copyOf(entry)
	b.world.logf("%s saves entry %d: %s, %s, %d steps left, verdict %q",
		b.run, at+1, entry.Type, entry.State, len(entry.StepsLeft), entry.Verdict)
	if b.shelf.entries[at] == b.entry && entry.State == journal.Applied {
		b.comeTo(onSteps)
	}
}

func (s *shelf) indexOf(id string) int {
	return slices.IndexFunc(s.entries, func(kept *shelved) bool { return kept.ID == id })
}

func copyOf(entry *journal.Entry) journal.Entry {
	copied := *entry
	copied.StepsLeft = slices.Clone(entry.StepsLeft)
	copied.Turns = slices.Clone(entry.Turns)
	return copied
}
