package report

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"strings"
)

// Actions prints what the run has done since the last call.
func (t *Text) Actions(d *Document) {
	for _, action := range d.Actions[t.actionsSaid:] {
		t.gap()
		switch action.Status {
		case Done:
			t.paintedParagraph(good, "Done:", action.Detail)
		case Left:
			t.paintedParagraph(wary, "Left to you:", "the "+action.Kind+" step. "+action.Detail)
		case Failed:
			t.paintedParagraph(bad, "Failed:", wordFailedAction(action)) // the closing lines say why
		case NotNeeded, Refused:
			t.paintedParagraph(wary, "Skipped:", action.Detail)
		}
		if t.actionsSaid == 0 && d.Undoes == "" && d.JournalID != "" && d.Plan.HasChanges() {
			t.paragraph("", d.Advice.apply(advice.Say("To put the rows back: ").Command("bosh-dns-repair undo "+d.JournalID)).Text)
		}
		t.actionsSaid++
	}
}

func wordFailedAction(action Action) string {
	if action.Instance != "" {
		return "the " + action.Kind + " step on " + action.Instance + "."
	}
	return "the " + action.Kind + " step."
}

func (t *Text) verification(result *Verification) {
	if result == nil || len(result.Evidence) == 0 || result.stepLeft {
		return
	}
	if t.Verbose || result.Verdict != proof.Recovered {
		t.evidence(result.Evidence)
	} else {
		t.skippedEvidence(result.Evidence)
	}
	t.laggingVMs(result.Lagging)
	verdict := t.paint(toneOfVerdict(result.Verdict), string(result.Verdict))
	switch {
	case result.healthy && result.remaining != "":
		verdict = t.paint(wary, "delivering") + ", with " + result.remaining
	case result.healthy:
		verdict = t.paint(good, "healthy")
	}
	t.gap()
	t.line("Verdict: " + verdict)
}

// skippedEvidence keeps good news from claiming more than was seen.
func (t *Text) skippedEvidence(all []journal.Evidence) {
	var rules []string
	for _, evidence := range all {
		if evidence.Status == proof.NotUsed {
			rules = append(rules, evidence.Rule)
		}
	}
	if len(rules) > 0 {
		t.gap()
		t.paragraph("Skipped evidence: ", strings.Join(rules, ", ")+". --verbose says why.")
	}
}

func (t *Text) journalID(d *Document) {
	if d.JournalID != "" {
		t.gap()
		t.line("Journal: " + d.JournalID)
	}
}

func (t *Text) evidence(all []journal.Evidence) {
	var rows []statusRow
	for _, evidence := range all {
		name := evidence.Rule
		if evidence.Rule == string(verify.RulePass) {
			name = "sync-dns"
		}
		rows = append(rows, statusRow{name, string(evidence.Status), toneOfEvidence(evidence.Status), evidence.Detail})
	}
	t.gap()
	t.statusTable("Evidence", "Status", "Detail", rows)
}

func (t *Text) laggingVMs(lagging []LaggingVM) {
	var reasons []string
	instances := map[string][]string{}
	for _, vm := range lagging {
		if instances[vm.Why] == nil {
			reasons = append(reasons, vm.Why)
		}
		instances[vm.Why] = append(instances[vm.Why], vm.Instance)
	}
	for _, why := range reasons[:min(len(reasons), mostLines)] {
		t.gap()
		t.paragraph("Lagging: ", why)
		t.bullets(groupInstances(instances[why]))
	}
	if len(reasons) > mostLines {
		t.line("More VMs lag for other reasons; --json lists them all.")
	}
}
