package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// sentences fails the test when two cases get the same words, or one gets none.
type sentences map[string]string

func (said sentences) add(t *testing.T, what any, text string) {
	t.Helper()
	name := fmt.Sprintf("%T %+[1]v", what)
	if other, taken := said[text]; taken || strings.TrimSpace(text) == "" || strings.Contains(text, "%!") {
		t.Errorf("%s is worded as %q. So is: %s", name, text, other)
	}
	said[text] = name
}

func reasonsUpTo[R interface {
	~int
	verify.Reason
}](last R) (all []verify.Reason) {
	for reason := R(0); reason <= last; reason++ {
		all = append(all, reason)
	}
	return all
}

func TestNoReasonOfAWatchBorrowsTheWordsOfAnother(t *testing.T) {
	facts := verify.Facts{VMs: 3, Lagging: 1, Finding: &dnsblob.Finding{Check: "disk-full", Next: "Free it."}}
	facts.Content.Detail = "It was read."
	for rule, reasons := range map[verify.Rule][]verify.Reason{
		verify.RuleTables:  reasonsUpTo(verify.PublishAwaited),
		verify.RuleAPI:     reasonsUpTo(verify.APIAgrees),
		verify.RuleAgents:  reasonsUpTo(verify.LagUnheard),
		verify.RuleProbe:   reasonsUpTo(verify.ProbeUnanswered),
		verify.RulePass:    reasonsUpTo(verify.PassOutOfSight),
		verify.RuleProcess: reasonsUpTo(verify.CleanLogSamePID),
		verify.RuleBlob:    reasonsUpTo(verify.BlobUnseen),
	} {
		said := sentences{unworded + " ": "a reason with no words"}
		for _, reason := range reasons {
			facts.API.Trouble = fmt.Sprint("The API's own words ", reason)
			detail, next := wordEvidence(verify.Evidence{Rule: rule, Reason: reason}, facts)
			said.add(t, reason, detail+" "+next.Text)
		}
	}
}

func TestARestartIsAdvisedOverSSHUnlessTheProcessIsHere(t *testing.T) {
	for _, here := range []bool{true, false} {
		_, next := wordEvidence(verify.Evidence{Rule: verify.RuleProbe, Reason: verify.ProbeUnanswered}, verify.Facts{SeesProcess: here})
		if !strings.Contains(next.Text, "--restart") || strings.Contains(next.Text, "--ssh") == here {
			t.Errorf("with the process here (%t): %s", here, next.Text)
		}
	}
}

func TestEachActionHasItsOwnWordsAndOnlyWhatWasDoneIsCalledDone(t *testing.T) {
	said := sentences{}
	for result := repair.RowsCommitted; result <= repair.EventPosted; result++ {
		d := NewDocument()
		d.AddProgress(repair.Outcome{Actions: []repair.Action{{
			Result: result, Number: 7, Step: dnsblob.Step{Kind: dnsblob.Publish, Why: "It is owed.", Command: "publish-it"},
			Failure: repair.EndingOf(errors.New("the disk is full")), Turn: repair.Turn{Turn: journal.Turn{Result: journal.Cured}},
		}}})
		action := d.Actions[0]
		said.add(t, result, action.Detail)
		if undone := result == repair.StepLeft || result == repair.StepFailed; (action.Status == Done) == undone {
			t.Errorf("%+v", action)
		}
		var out strings.Builder
		(&Text{Page: Page{Out: &out}}).Actions(d)
		// The cause of a failure is left to the closing lines.
		if action.Status != Failed && !strings.Contains(strings.Join(strings.Fields(out.String()), " "), action.Detail) {
			t.Errorf("%q is not printed:\n%s", action.Detail, &out)
		}
	}
}

func TestEachRemarkIsSaidOnceAndATroubleIsAWarning(t *testing.T) {
	said := sentences{}
	for topic := repair.Topic(0); topic <= repair.EventNotPosted; topic++ {
		remark := repair.Remark{About: topic, Cause: errors.New("the disk is full"), Detail: "the disk is full"}
		d := NewDocument()
		d.AddProgress(repair.Outcome{Remarks: []repair.Remark{remark, remark}})
		if len(d.Notes)+len(d.Warnings) != 1 || strings.Contains(fmt.Sprint(d.Notes), "the disk is full") {
			t.Errorf("topic %d: notes %q, warnings %q", topic, d.Notes, d.Warnings)
		}
		said.add(t, topic, strings.Join(append(d.Notes, d.Warnings...), ""))
	}
}

func TestEachKindOfLossNamesWhatIsAtRiskAndHowToAcceptIt(t *testing.T) {
	names := []zone.Name{{Name: "db.internal"}}
	said := sentences{}
	for _, c := range []struct {
		lost  loss.Loss
		named string
	}{
		{loss.Loss{Resend: true, Names: names}, "db.internal"},
		{loss.Loss{NoRecord: []string{"shop/web/a"}}, "shop/web/a"},
		{loss.Loss{Restored: true, Names: names}, "1 name"},
		{loss.Loss{Restored: true, Names: names, Forgotten: []string{"shop/new/b"}}, "shop/new/b"},
		{loss.Loss{Restored: true, NotSeen: []string{"shop/web/c"}}, "shop/web/c"},
		{loss.Loss{Restored: true, Unknown: true}, "not known"},
	} {
		text := wordWithheld(c.lost) + " " + NewDocument().lossAdvice(c.lost).Text
		said.add(t, c.lost, text)
		if !strings.Contains(text, c.named) || !strings.Contains(text, "--accept-record-loss") {
			t.Errorf("%+v: %s", c.lost, text)
		}
	}
}

func TestEachStageHasATopicThatStaysWhileItsFiguresChange(t *testing.T) {
	watch := func(holding int) Progress {
		return WatchProgress(verify.Progress{Watching: true, Holding: holding, VMs: 9, SawPass: holding > 1})
	}
	if before, after := watch(1), watch(2); before.Topic != after.Topic || !strings.Contains(after.Detail, "2 of 9") {
		t.Errorf("%+v, then %+v", before, after)
	}
	said := sentences{}
	for stage := repair.Stage(0); stage <= repair.Watching; stage++ {
		said.add(t, stage, RepairProgress(repair.Progress{Stage: stage, Rows: []int64{5418}}).Topic)
	}
}
