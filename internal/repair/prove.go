package repair

import (
	"context"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// prove verifies the repair, and records the verdict. entry is nil when only an earlier run's proof was owed.
func (j *Job) prove(ctx context.Context, entry *journal.Entry) error {
	manual := j.manualStep()
	if j.NoVerify {
		j.end(fault.OK, "The plan is applied. Recovery was not verified.", "Run `bosh-dns-repair verify --probe`.")
	} else if err := j.watch(ctx, manual); err != nil {
		return err
	}
	if manual != nil {
		j.outcome.Summary, j.outcome.Next = "The "+manual.Kind+" step is left to you, so recovery is not shown yet.", manualAdvice(manual.Command)
	}
	for _, proven := range append(slices.Clone(j.unfinished), entry) {
		if proven == nil {
			continue
		}
		if proven.Verdict == "" || proven.Verdict != string(verify.Recovered) && j.outcome.Verification.Verdict == verify.Recovered {
			proven.Verdict = string(j.outcome.Verification.Verdict)
			j.update(proven)
		}
	}
	return nil
}

func (j *Job) manualStep() *Action {
	if at := slices.IndexFunc(j.outcome.Actions, func(action Action) bool { return action.Status == Left }); at >= 0 {
		return &j.outcome.Actions[at]
	}
	return nil
}

func (j *Job) watch(ctx context.Context, manual *Action) error {
	options := j.Verify
	options.Held, options.Progress = j.held(), j.Operator.Progress
	if manual != nil {
		options.Undone = "The " + manual.Kind + " step is left to the operator."
	}
	j.Operator.Progress("Verifying")
	j.Session.CallAPI(ctx)
	result, err := verify.Run(ctx, j.Session, options)
	if j.outcome.Verification = result; result.ProbeLeft != "" {
		j.warn(result.ProbeLeft)
		j.mayHaveChanged()
	}
	switch {
	case fault.Is(err, fault.Failed):
		return fault.New(fault.NotRecovered, "Recovery could not be watched. "+err.Error(), fault.Of(err).Hint)
	case err != nil:
		return err
	case result.Verdict == verify.Recovered:
		j.end(fault.OK, "Repaired: sync-dns delivers again.", "")
	default:
		j.end(fault.NotRecovered, "The plan is applied, but recovery was not shown.", result.Next)
	}
	return nil
}

// postEvent makes the change show in `bosh events`. Its failure changes no exit code.
func (j *Job) postEvent(ctx context.Context, action string, entry *journal.Entry) {
	if entry == nil || !j.Session.LoggedIn() || j.outcome.Changed != Yes || ctx.Err() != nil {
		return
	}
	event := director.Event{Action: action, ObjectType: "dns", ObjectName: entry.ID}
	event.Context.Rows, event.Context.Verdict = changedRows(entry.Plan), entry.Verdict
	var steps []string
	for _, step := range entry.Plan.Steps {
		steps = append(steps, string(step.Kind))
	}
	event.Context.Steps = strings.Join(steps, ", ")
	if err := j.Session.API.PostEvent(ctx, event); err != nil {
		j.warn("No event was posted for `bosh events`: " + err.Error() + ".")
		return
	}
	j.record(Action{Kind: "event", Status: Done, Detail: "Posted. `bosh events` lists it if the director records events."})
}

func changedRows(plan dnsblob.Plan) string {
	var parts []string
	if len(plan.Blobs) > 0 {
		parts = append(parts, dnsblob.BlobsTable+" "+words.Numbered("row", plan.Blobs.IDs()))
	}
	if len(plan.Records) > 0 {
		parts = append(parts, dnsblob.RecordsTable+" "+words.Numbered("row", plan.Records.IDs()))
	}
	return strings.Join(parts, "; ")
}
