package repair

import (
	"context"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// prove verifies the repair, and records the verdict. entry is nil when only an earlier run's proof was missing.
func (j *Job) prove(ctx context.Context, decision Decision, entry *journal.Entry) error {
	left := operatorsStep(*decision.Plan)
	switch {
	case decision.Withheld.Resend:
		left = dnsblob.Step{Kind: dnsblob.Resend}
	case decision.Withheld.Exists():
		left = dnsblob.Step{Kind: dnsblob.Publish}
	}
	verdict := proof.Skipped
	ending := &Ending{Reason: NotVerified, Step: left}
	if !j.NoVerify {
		result := j.watch(ctx, left.Kind)
		if result.Failure != nil {
			return cutShort(result.Failure)
		}
		verdict, ending = judgeWatch(decision, *result, left)
		if ending.Reason == AskedTooLittle {
			result.Verdict = proof.Unproven
		}
	}
	return j.conclude(decision, entry, verdict, ending)
}

// conclude records the verdict. A VM whose fix was refused outranks an ending that would pass it over.
func (j *Job) conclude(decision Decision, entry *journal.Entry, verdict proof.Verdict, ending *Ending) error {
	j.outcome.Ending = *ending
	j.recordVerdict(append(slices.Clone(decision.Unfinished), entry), verdict)
	refused := j.outcome.refusedTurn()
	switch {
	case decision.Withheld.Exists():
		return &Ending{Reason: PublishWithheld, Loss: decision.Withheld}
	case refused != nil && verdict != proof.Recovered && ending.Step.Kind == "":
		return &Ending{Reason: VMNotFixed, Turn: refused}
	}
	return ending
}

// noteFailedTurn gives the entry its verdict if err says that a VM was touched, and not seen well.
func (j *Job) noteFailedTurn(entry *journal.Entry, err error) error {
	if err != nil && EndingOf(err).Reason == VMNotFixed {
		j.outcome.Verification = &verify.Result{Verdict: proof.Failed}
		j.recordVerdict(journal.Entries{entry}, proof.Failed)
	}
	return err
}

// judgeWatch returns the repair's verdict, which is the watch's only if that answers all that the repair was asked.
func judgeWatch(decision Decision, result verify.Result, left dnsblob.Step) (proof.Verdict, *Ending) {
	switch {
	case left.Kind != "":
		return journal.StepLeft, &Ending{Reason: NotShown, Step: left}
	case result.Verdict != proof.Recovered:
		return result.Verdict, &Ending{Reason: NotShown}
	case decision.Unasked != nil:
		return proof.Unproven, &Ending{Reason: AskedTooLittle}
	}
	return proof.Recovered, recovery(decision, result.Audit)
}

// recordVerdict passes over nil entries.
func (j *Job) recordVerdict(entries journal.Entries, verdict proof.Verdict) {
	evidence := []journal.Evidence{}
	if j.outcome.Verification != nil && j.WordEvidence != nil {
		evidence = j.WordEvidence(j.outcome)
	}
	for _, entry := range entries {
		if entry != nil && takesVerdict(entry, verdict) {
			entry.Verdict = verdict
			entry.WasHealthy = j.outcome.Ending.Reason == StillHealthy
			entry.Evidence = evidence
			j.update(entry)
		}
	}
}

// takesVerdict lets a recovery replace a lesser verdict, but not vouch for a restore whose repair has not begun.
func takesVerdict(entry *journal.Entry, verdict proof.Verdict) bool {
	if (dnsblob.Plan{Steps: entry.StepsLeft}).Has(dnsblob.RaiseCounter) {
		return false
	}
	return entry.Verdict == "" || entry.Verdict != proof.Recovered && verdict == proof.Recovered
}

// recovery speaks of one only if a fault has gone. Its Finding is the worst warning that is left.
func recovery(decision Decision, after dnsblob.Report) *Ending {
	ending := &Ending{Reason: StillHealthy, Finding: worstWarning(after)}
	hasGone := func(before dnsblob.Finding) bool {
		return before.Severity.AtLeast(dnsblob.Warning) && !slices.ContainsFunc(after.Findings, func(f dnsblob.Finding) bool {
			return f.Check == before.Check && f.Severity == before.Severity
		})
	}
	if len(decision.Unfinished) > 0 || decision.Plan.Has(dnsblob.Restart) || slices.ContainsFunc(decision.Audit.Findings, hasGone) {
		ending.Reason = Recovered
	}
	return ending
}

// cutShort keeps a failure to watch from reading as a failure to repair.
func cutShort(failure error) error {
	if fault.Is(failure, fault.Failed) {
		return &Ending{Reason: WatchFailed, Cause: failure}
	}
	return failure
}

func (j *Job) watch(ctx context.Context, left dnsblob.StepKind) *verify.Result {
	options := j.Verify
	options.Held = j.held
	options.HeldPredates = true
	options.AcceptRecordLoss = j.AcceptRecordLoss
	options.StepLeft = left
	j.Operator.Progress(Progress{Stage: Verifying})
	j.Session.CallAPI(ctx)
	result := verify.Run(ctx, j.Session, options, func(progress verify.Progress) {
		j.Operator.Progress(Progress{Stage: Watching, Watch: progress})
	})
	j.outcome.Verification = &result
	j.changed(result.Changed())
	if len(result.Audit.VMs) > 0 {
		j.addSkipped(result.Audit.Skipped)
	}
	return &result
}

// addSkipped lists what the last look could not judge, though the first could.
func (j *Job) addSkipped(skipped []dnsblob.Skip) {
	audit := &j.outcome.Audit
	for _, skip := range skipped {
		if !slices.ContainsFunc(audit.Skipped, func(listed dnsblob.Skip) bool { return listed.Check == skip.Check }) {
			audit.Skipped = append(slices.Clip(audit.Skipped), skip)
		}
	}
}

// postEvent makes the change show in `bosh events`. Its failure changes no exit code.
func (j *Job) postEvent(ctx context.Context, api session.API, entry *journal.Entry) {
	if entry == nil || j.outcome.Changed != store.Made || ctx.Err() != nil {
		return
	}
	if err := api.PostEvent(ctx, eventOf(entry)); err != nil {
		j.remark(Remark{About: EventNotPosted, Cause: err})
		return
	}
	j.record(Action{Result: EventPosted})
}

func eventOf(entry *journal.Entry) director.Event {
	var rows, steps []string
	if ids := entry.Plan.Blobs.IDs(); len(ids) > 0 {
		rows = append(rows, dnsblob.BlobsTable+" "+words.Numbered("row", ids))
	}
	if ids := entry.Plan.Records.IDs(); len(ids) > 0 {
		rows = append(rows, dnsblob.RecordsTable+" "+words.Numbered("row", ids))
	}
	for _, step := range entry.Plan.Steps {
		steps = append(steps, string(step.Kind))
	}
	var vms []string
	for _, turn := range entry.Turns {
		if turn.WasOrdered() {
			steps = append(steps, string(turn.Kind))
			vms = append(vms, turn.Instance)
		}
	}
	return director.Event{Action: string(entry.Type), ObjectType: "dns", ObjectName: entry.ID,
		Context: director.EventContext{
			Rows: strings.Join(rows, "; "), Steps: strings.Join(slices.Compact(steps), ", "), VMs: strings.Join(vms, ", "),
			Verdict: string(entry.Verdict),
			Reason:  entry.Reason,
		}}
}
