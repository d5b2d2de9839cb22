package repair

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// An older entry's steps were agreed to for a director that has moved on since.
const resumeWindow = 24 * time.Hour

// findUnfinished learns what became of runs that were cut off, and keeps those with work left.
func (j *Job) findUnfinished(ctx context.Context) error {
	entries, err := j.settledEntries(ctx)
	for _, entry := range entries {
		if entry.State != journal.Applied || time.Since(entry.Time) > resumeWindow || entries.UndoOf(entry.ID) != nil {
			continue
		}
		if len(entry.StepsLeft) > 0 || lacksProof(entry) {
			j.unfinished = append(j.unfinished, entry)
		}
		if entry.Verdict == string(verify.Failed) || entry.Verdict == string(verify.Unproven) {
			j.lastUnproven = entry
		} else if entry.Verdict != "" {
			j.lastUnproven = nil
		}
	}
	return err
}

func lacksProof(entry *journal.Entry) bool {
	return entry.Verdict == "" && entry.Undoes == "" && entry.Follows == ""
}

// isDone judges a step from an earlier plan. Any publish since counts: what a deploy has changed after it is not ours to send.
func isDone(step dnsblob.Step, now *dnsblob.Snapshot) bool {
	if step.Kind == dnsblob.Publish {
		return now.NewestVersion() > step.Above
	}
	return step.Achieved(now)
}

// stepsLeft leaves out a restart that can be neither made nor seen from here. The proof will tell.
func (j *Job) stepsLeft(entry *journal.Entry, now *dnsblob.Snapshot) (left dnsblob.Plan) {
	for _, step := range entry.StepsLeft {
		unseen := step.Kind == dnsblob.Restart && step.Command != ""
		if !isDone(step, now) && !unseen && (j.Saved == nil || j.Saved.Plan.Has(step.Kind)) {
			step.Why = "An earlier run (" + entry.ID + ") left it undone."
			left.AddStep(step)
		}
	}
	return left
}

// resumeSteps adds the steps that earlier runs left undone and that are still needed.
func (j *Job) resumeSteps(d *draft) {
	rolledBack := slices.ContainsFunc(j.outcome.Audit.Findings, func(f dnsblob.Finding) bool { return f.Check == dnsblob.VersionRollback })
	for _, entry := range j.unfinished {
		left := j.stepsLeft(entry, d.snapshot)
		// Once the counter is raised, any deploy takes the names away. Until then the operator can still think again.
		if left.Has(dnsblob.RaiseCounter) && !d.plan.Has(dnsblob.RaiseCounter) && entry.Plan.RisksNames() {
			if !j.AcceptRecordLoss {
				d.withheld = entry
				d.plan.Notes = append(d.plan.Notes, "An earlier run ("+entry.ID+") began to cure a rollback. Only --accept-record-loss resumes that.")
				continue
			}
			d.plan.NamesAtRisk, d.plan.NamesUnknown = entry.Plan.NamesAtRisk, entry.Plan.NamesUnknown
		}
		useless := rolledBack && !left.Has(dnsblob.RaiseCounter) || d.snapshot.Settings.LocalDNSOff()
		for _, step := range left.Steps {
			if step.Kind != dnsblob.Publish || !useless {
				d.plan.AddStep(step)
			}
		}
	}
	if !d.plan.HasWork() && d.withheld == nil && j.owesProof() {
		d.plan.Notes = append(d.plan.Notes, "An earlier repair was not verified, so a repair now verifies it.")
	}
}

func (j *Job) owesProof() bool { return !j.NoVerify && slices.ContainsFunc(j.unfinished, lacksProof) }

// handOver clears the steps that the new entry now carries, so that they are not resumed twice.
func (j *Job) handOver(heir *journal.Entry) {
	for _, entry := range j.unfinished {
		left := slices.DeleteFunc(slices.Clone(entry.StepsLeft), func(step dnsblob.Step) bool { return heir.Plan.Has(step.Kind) })
		if keepsCure := slices.ContainsFunc(left, func(step dnsblob.Step) bool { return step.Kind == dnsblob.RaiseCounter }); !keepsCure && len(left) < len(entry.StepsLeft) {
			entry.StepsLeft = left
			j.update(entry)
		}
	}
}
