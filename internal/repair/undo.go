package repair

import (
	"context"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// Undo puts back the rows of the repair called id, or of the last one if id is empty.
func (j *Job) Undo(ctx context.Context, id string) Outcome {
	return j.run(func() error { return j.undo(ctx, id) })
}

func (j *Job) undo(ctx context.Context, id string) error {
	facts, repair, err := j.gatherUndo(ctx, id)
	if err != nil {
		return err
	}
	decision := DecideUndo(facts, j.Options, repair)
	j.outcome.Undoes = repair
	j.show(decision)
	if decision.Stop != nil {
		return decision.Stop
	}
	if err := j.Operator.Confirm(ctx); err != nil {
		return err
	}
	undoing := decision.work(facts, journal.Undo)
	undoing.about = repair.ID
	entry, err := j.carryOut(ctx, undoing)
	if j.Session.LoggedIn() {
		j.postEvent(ctx, j.Session.API, entry)
	}
	switch {
	case err != nil:
		return err
	case decision.Withheld.Exists():
		return &Ending{Reason: PublishWithheld, Loss: decision.Withheld}
	}
	return &Ending{Reason: Undone, Name: repair.ID, Step: operatorsStep(*decision.Plan)}
}

func (j *Job) gatherUndo(ctx context.Context, id string) (facts Facts, repair *journal.Entry, err error) {
	j.now = j.Session.Now()
	skimmed, _ := j.readJournal(j.Session.Director())
	settled, err := j.settlePending(ctx, skimmed)
	if err != nil {
		return facts, nil, err
	}
	all, damaged := j.Journal.Read()
	own := all.Of(j.Session.Director())
	for _, entry := range own {
		// A preview has settled them in memory only.
		at := slices.IndexFunc(settled, func(known *journal.Entry) bool { return known.ID == entry.ID })
		if isPending(entry) && at >= 0 {
			entry.Settle(settled[at].State)
		}
	}
	repair, err = ChooseRepair(own, all, damaged, id)
	if err != nil {
		return facts, nil, err
	}
	for _, damage := range damaged {
		j.remark(Remark{About: JournalTrouble, Cause: damage.Err})
	}
	facts, err = j.readFacts(ctx, own)
	if err != nil {
		return facts, nil, err
	}
	facts.Rows, err = j.Session.Store.Measure(ctx, repair.Plan.Inverse(facts.Snapshot))
	return facts, repair, err
}
