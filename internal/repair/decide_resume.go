package repair

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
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

func reviewJournal(facts Facts) (earlier earlierRuns) {
	for _, entry := range facts.Entries {
		if !isRecent(entry, facts.Now) || facts.Entries.UndoOf(entry.ID) != nil {
			continue
		}
		if isUnfinished(entry, facts.Now) {
			earlier.unfinished = append(earlier.unfinished, entry)
		}
		for _, step := range entry.StepsLeft {
			if isDone(step, facts.Snapshot) {
				earlier.cleared = append(earlier.cleared, StepOf{entry, step.Kind})
			}
		}
		switch entry.Verdict {
		case "":
		case verify.Recovered, verify.Skipped:
			earlier.lastUnproven = nil
		default:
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
func (d *draft) stepsToResume(entry *journal.Entry) (left dnsblob.Plan) {
	for _, step := range entry.StepsLeft {
		isRollbackFix := step.Kind == dnsblob.RaiseCounter ||
			step.Kind == dnsblob.Publish && step.Above > d.Snapshot.NewestVersion()
		agreed := d.options.Saved == nil || d.options.Saved.Plan.Has(step.Kind)
		if isRollbackFix && agreed && !isDone(step, d.Snapshot) {
			left.AddStep(resumed(step, entry))
		}
	}
	// The database has gone back since that run, so the publish alone could never give the version that it is for.
	next := d.Snapshot.Counters.NextVersion
	if len(left.Steps) == 1 && left.Has(dnsblob.Publish) && next != nil && *next <= left.Steps[0].Above {
		return dnsblob.Plan{}
	}
	return left
}

func resumed(step dnsblob.Step, entry *journal.Entry) dnsblob.Step {
	step.Why = "An earlier run (" + entry.ID + ") left it undone."
	return step
}

func (d *draft) resumeSteps() {
	if d.Snapshot.Settings.LocalDNSOff() {
		return
	}
	rolledBack := slices.ContainsFunc(d.audit.Findings, func(f dnsblob.Finding) bool {
		return f.Check == dnsblob.VersionRollback
	})
	for _, entry := range d.earlier.unfinished {
		left := d.stepsToResume(entry)
		if rolledBack && !left.Has(dnsblob.RaiseCounter) {
			continue // agents would discard the publish
		}
		// Once the counter is raised, any deploy takes the names away. Until then the operator can still think again.
		if left.Has(dnsblob.RaiseCounter) && !d.plan.Has(dnsblob.RaiseCounter) && entry.Plan.RisksNames() {
			if !d.options.AcceptRecordLoss {
				d.waiting = Loss{Names: entry.Plan.NamesAtRisk, Unknown: entry.Plan.NamesUnknown, Restored: true}
				d.remarks = append(d.remarks, Remark{About: RollbackFixWaits, Entry: entry.ID})
				// Until then agents would discard any publish.
				d.plan.Steps = slices.DeleteFunc(d.plan.Steps, func(step dnsblob.Step) bool { return step.Kind == dnsblob.Publish })
				continue
			}
			d.plan.NamesAtRisk = entry.Plan.NamesAtRisk
			d.plan.NamesUnknown = entry.Plan.NamesUnknown
		}
		for _, step := range left.Steps {
			d.plan.AddStep(step)
		}
	}
}

// handedOver returns the earlier steps that heir now carries, so that they are not resumed twice. A rollback fix that
// heir does not take whole stays whole.
func handedOver(unfinished journal.Entries, heir dnsblob.Plan) (steps []StepOf) {
	for _, entry := range unfinished {
		left := dnsblob.Plan{Steps: entry.StepsLeft}
		if left.Has(dnsblob.RaiseCounter) && !heir.Has(dnsblob.RaiseCounter) {
			continue
		}
		for _, step := range left.Steps {
			covers := func(own dnsblob.Step) bool { return own.Kind == step.Kind && own.Above >= step.Above }
			if slices.ContainsFunc(heir.Steps, covers) {
				steps = append(steps, StepOf{entry, step.Kind})
			}
		}
	}
	return steps
}
