package repair

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Status is what became of an action.
type Status string

// Left means left to the operator, with a command.
const (
	Done   Status = "done"
	Left   Status = "left"
	Failed Status = "failed"
)

// Action is something that the run did or tried: "commit", a step, or "event".
type Action struct {
	Kind    string `json:"action"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	Command string `json:"command,omitempty"`
}

func (j *Job) record(action Action) { j.outcome.Actions = append(j.outcome.Actions, action) }

func (j *Job) leave(step dnsblob.Step) {
	j.record(Action{Kind: string(step.Kind), Status: Left, Detail: step.Why, Command: step.Command})
}

// runSteps stops at the first failure: a publish after a counter that did not rise would only be discarded.
func (j *Job) runSteps(ctx context.Context, writer *store.Writer, entry *journal.Entry) error {
	for _, step := range slices.Clone(entry.StepsLeft) {
		if ctx.Err() != nil {
			return fault.Interruption()
		}
		if step.Command != "" {
			j.leave(step)
			continue
		}
		detail, err := j.runStep(ctx, writer, step)
		if err != nil {
			j.record(Action{Kind: string(step.Kind), Status: Failed, Detail: err.Error()})
			return err
		}
		j.record(Action{Kind: string(step.Kind), Status: Done, Detail: detail})
		entry.StepsLeft = slices.DeleteFunc(entry.StepsLeft, func(left dnsblob.Step) bool { return left.Kind == step.Kind })
		j.update(entry)
	}
	return nil
}

func (j *Job) runStep(ctx context.Context, writer *store.Writer, step dnsblob.Step) (detail string, err error) {
	switch step.Kind {
	case dnsblob.Publish:
		return j.publish(ctx, step)
	case dnsblob.RaiseCounter:
		if err := writer.RaiseCounter(ctx, step.Above); err != nil {
			j.mayHaveChanged() // a counter does not roll back
			return "", err
		}
		j.outcome.Changed = Yes
		return fmt.Sprintf("The next version is above %d.", step.Above), nil
	case dnsblob.Restart:
	}
	j.Operator.Progress("Restarting sync-dns")
	j.outcome.Changed = Yes
	if err := j.Session.VM.Restart(ctx); ctx.Err() != nil {
		return "", fault.Interruption()
	} else if err != nil {
		return "", fault.New(fault.NotRecovered, "The restart failed: "+err.Error()+".", "Run `sudo /var/vcap/bosh/bin/monit summary`.")
	}
	return "monit shows a new sync-dns process.", nil
}

// publish is judged by the rows that it leaves, since the script's exit status proves nothing.
func (j *Job) publish(ctx context.Context, step dnsblob.Step) (detail string, err error) {
	before, err := j.Session.Store.Blobs(ctx)
	if err != nil {
		return "", err
	}
	if step.Achieved(before) {
		return fmt.Sprintf("The director has published version %d by itself meanwhile.", before.NewestVersion()), nil
	}
	if ctx.Err() != nil {
		return "", fault.Interruption()
	}
	j.Operator.Progress("Publishing with the director's own script")
	j.outcome.Changed, j.ranScript = Yes, true
	complaint := j.Session.VM.Publish(ctx, j.PublishTimeout)
	after, err := j.Session.Store.Blobs(context.WithoutCancel(ctx))
	switch {
	case err != nil:
		return "", err
	case after.NewestVersion() > max(step.Above, before.NewestVersion()) && after.Covers(before.Counters):
		if complaint != "" {
			j.warn("A new version is published, but the publish script reported: " + complaint + ".")
		}
		return fmt.Sprintf("Version %d is published.", after.NewestVersion()), nil
	case ctx.Err() != nil:
		return "", fault.Interruption()
	}
	return "", fault.New(fault.NotRecovered, "The publish left no new blob: "+cmp.Or(complaint, "the script gave no reason")+".",
		"Mend the blobstore (is its disk full?), then run `bosh-dns-repair repair` again.")
}
