package repair

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
)

// An older entry's steps were agreed to for a director that has moved on since.
const resumeWindow = 24 * time.Hour

// earlierRuns is what the journal says of runs that were cut off. It is a record, and no authority.
type earlierRuns struct {
	unfinished journal.Entries
	cleared    []StepOf
	// lastUnproven is the last repair, if its verdict was short of a recovery.
	lastUnproven *journal.Entry
}

// StepOf is a step that a journal entry has left.
type StepOf struct {
	Entry *journal.Entry
	Kind  dnsblob.StepKind
}

func reviewJournal(facts Facts, asked *journal.Scope) (earlier earlierRuns) {
	for _, entry := range facts.Entries {
		if !isRecent(entry, facts.Now) || facts.Entries.UndoOf(entry.ID) != nil {
			continue
		}
		if isUnfinished(entry, facts.Now) || canNowBeProven(entry, asked) {
			earlier.unfinished = append(earlier.unfinished, entry)
		}
		for _, step := range entry.StepsLeft {
			if isDone(step, facts.Snapshot) {
				earlier.cleared = append(earlier.cleared, StepOf{entry, step.Kind})
			}
		}
		switch entry.Verdict {
		case "":
		case proof.Recovered, proof.Skipped:
			earlier.lastUnproven = nil
		case proof.Failed, proof.Unproven, journal.StepLeft:
			earlier.lastUnproven = entry
		}
	}
	return earlier
}

func isRecent(entry *journal.Entry, now time.Time) bool {
	return entry.State == journal.Applied && now.Sub(entry.Time) <= resumeWindow
}

func isUnfinished(entry *journal.Entry, now time.Time) bool {
	return isRecent(entry, now) && (len(entry.StepsLeft) > 0 || lacksProof(entry))
}

func lacksProof(entry *journal.Entry) bool {
	return entry.Type == journal.Repair && entry.Verdict == ""
}

// awaitsLook is true of a repair that was not shown to have done what --vms asked.
func awaitsLook(entry *journal.Entry) bool {
	return entry.Verdict == proof.Unproven && entry.VMs != nil
}

// canNowBeProven leaves such a repair to a run that asks as much. Any other would only find it unproven again.
func canNowBeProven(entry *journal.Entry, asked *journal.Scope) bool {
	return awaitsLook(entry) && asked.Covers(entry.VMs)
}

// isDone judges a step from an earlier plan. Any publish since counts: what a deploy has changed after it is not
// ours to send.
func isDone(step dnsblob.Step, now *dnsblob.Snapshot) bool {
	if step.Kind == dnsblob.Publish {
		return now.NewestVersion() > step.Above
	}
	return step.Achieved(now)
}

// stepsToResume returns the steps of a rollback fix that the tables still lack, since only the journal knows which
// version the VMs hold. Any other step is left to the fresh plan, which has it if it is still needed and allowed.
func stepsToResume(entry *journal.Entry, now *dnsblob.Snapshot, saved *SavedPlan) (left dnsblob.Plan) {
	for _, step := range entry.StepsLeft {
		isRollbackFix := step.Kind == dnsblob.RaiseCounter ||
			step.Kind == dnsblob.Publish && step.Above > now.NewestVersion()
		agreed := saved == nil || saved.Plan.Has(step.Kind)
		if isRollbackFix && agreed && !isDone(step, now) {
			left.AddStep(resumed(step, entry))
		}
	}
	// The database has gone back since that run, so the publish alone could never give the version that it is for.
	next := now.Counters.NextVersion
	if len(left.Steps) == 1 && left.Has(dnsblob.Publish) && next != nil && *next <= left.Steps[0].Above {
		return dnsblob.Plan{}
	}
	return left
}

func resumed(step dnsblob.Step, entry *journal.Entry) dnsblob.Step {
	step.Why = "An earlier run (" + entry.ID + ") left it undone."
	return step
}

// resumption is the steps that earlier runs have left to this one.
type resumption struct {
	steps []dnsblob.Step
	// loss is what the entry lossFrom accepted for a rollback fix that it never began. It has to be accepted again.
	loss     loss.Loss
	lossFrom string
}

func (e earlierRuns) resume(own dnsblob.Plan, now *dnsblob.Snapshot, audit dnsblob.Report, saved *SavedPlan) (r resumption) {
	if now.Settings.LocalDNSOff() {
		return r
	}
	rolledBack := slices.ContainsFunc(audit.Findings, func(f dnsblob.Finding) bool {
		return f.Check == dnsblob.VersionRollback
	})
	for _, entry := range e.unfinished {
		left := stepsToResume(entry, now, saved)
		if rolledBack && !left.Has(dnsblob.RaiseCounter) {
			continue // agents would discard the publish
		}
		// Once the counter is raised, any deploy takes the names away. Until then the operator can still think again.
		if left.Has(dnsblob.RaiseCounter) && !own.Has(dnsblob.RaiseCounter) && entry.Plan.RisksNames() {
			// An entry of an older release has its names only as text.
			r.loss = r.loss.And(entry.Plan.Loss).And(loss.Loss{Restored: true, Unknown: !entry.Plan.Loss.Exists()})
			r.lossFrom = entry.ID
		}
		r.steps = append(r.steps, left.Steps...)
	}
	return r
}

// handedOver returns the earlier steps that plan now carries, so that they are not resumed twice. A rollback fix that
// plan does not take whole stays whole.
func handedOver(unfinished journal.Entries, plan dnsblob.Plan) (steps []StepOf) {
	for _, entry := range unfinished {
		left := dnsblob.Plan{Steps: entry.StepsLeft}
		if left.Has(dnsblob.RaiseCounter) && !plan.Has(dnsblob.RaiseCounter) {
			continue
		}
		for _, step := range left.Steps {
			covers := func(own dnsblob.Step) bool { return own.Kind == step.Kind && own.Above >= step.Above }
			if slices.ContainsFunc(plan.Steps, covers) {
				steps = append(steps, StepOf{entry, step.Kind})
			}
		}
	}
	return steps
}
