package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// HistoryEntry is a journal entry, with the id of the undo that reversed it, if any.
type HistoryEntry struct {
	*journal.Entry
	UndoneBy string `json:"undone_by"`
}

// AddHistory lists what could be read of the journal, and then reports any damage.
func (d *Document) AddHistory(where journal.Journal, entries journal.Entries, damaged []journal.Damage) {
	d.History = []HistoryEntry{}
	var next advice.Advice
	for _, entry := range entries {
		listed := HistoryEntry{Entry: entry}
		if undo := entries.UndoOf(entry.ID); undo != nil {
			listed.UndoneBy = undo.ID
		}
		if entry.State == journal.Pending {
			next = advice.Say("Run ").Command("bosh-dns-repair repair").Say(" to learn what became of the pending entry.")
		}
		d.History = append(d.History, listed)
	}
	d.End(fault.OK, fmt.Sprintf("%d %s in %s.", len(entries), words.Pick(len(entries), "entry", "entries"), where),
		next)
	if len(damaged) == 0 {
		return
	}
	for _, damage := range damaged[1:] {
		d.Warn(damage.Err.Error())
	}
	d.Fail(damaged[0].Err)
}

func (t *Text) history(d *Document) {
	if d.shown != nil {
		t.outcome(d.History[0])
		return
	}
	entries := d.History
	if len(entries) == 0 {
		return
	}
	var rows []statusRow
	for _, entry := range entries {
		state := string(entry.State)
		if entry.UndoneBy != "" {
			state = "undone"
		}
		rows = append(rows, statusRow{entry.ID, state, toneOfState(entry.State), describeEntry(entry.Entry)})
	}
	t.gap()
	t.statusTable("ID (UTC date and time)", "State", "What", rows)
}

func describeEntry(entry *journal.Entry) string {
	var parts []string
	if entry.Type == journal.Undo {
		parts = append(parts, "undo of "+entry.Undoes)
	}
	if ids := entry.Plan.Blobs.IDs(); len(ids) > 0 {
		parts = append(parts, words.Numbered("row", ids))
	}
	if ids := entry.Plan.Records.IDs(); len(ids) > 0 {
		parts = append(parts, words.Numbered("record", ids))
	}
	for _, step := range entry.Plan.Steps {
		parts = append(parts, describeStepOf(entry, step))
	}
	parts = append(parts, describeCuresOf(entry)...)
	if entry.Verdict == journal.StepLeft && !slices.ContainsFunc(entry.Plan.Steps, isTheOperators) {
		parts = append(parts, wordHeldBack(entry.Plan))
	}
	if entry.Verdict != "" && entry.Verdict != journal.StepLeft {
		parts = append(parts, "verdict "+wordVerdict(entry))
	}
	director := cmp.Or(entry.Director.Name, entry.Director.UUID, "this VM")
	what := fmt.Sprintf("%s; by %s on %s", strings.Join(parts, ", "), entry.User, director)
	if entry.Reason != "" {
		what += "; reason: " + entry.Reason
	}
	return what
}

func describeCuresOf(entry *journal.Entry) (parts []string) {
	for _, step := range entry.Plan.OnVMs {
		ordered := 0
		for _, turn := range entry.Turns {
			if turn.Cure == step.Cure && turn.WasOrdered() {
				ordered++
			}
		}
		parts = append(parts, fmt.Sprintf("%s on %d of %s", step.Kind, ordered, words.Count(len(step.Instances), "VM")))
	}
	return parts
}

func wordHeldBack(plan dnsblob.Plan) string {
	if plan.Loss.Resend {
		return "resend stopped for safety"
	}
	return "publish stopped for safety"
}

// wordVerdict does not speak of a recovery where no fault was cleared, nor of health beside a warning.
func wordVerdict(entry *journal.Entry) string {
	isWarning := func(finding dnsblob.Finding) bool { return finding.Severity.AtLeast(dnsblob.Warning) }
	switch {
	case entry.WasHealthy && slices.ContainsFunc(entry.Findings, isWarning):
		return "sync-dns delivers"
	case entry.WasHealthy:
		return "healthy"
	}
	return strings.ReplaceAll(string(entry.Verdict), "-", " ")
}

func describeStepOf(entry *journal.Entry, step dnsblob.Step) string {
	switch {
	case isTheOperators(step):
		return string(step.Kind) + " left to the operator"
	case (dnsblob.Plan{Steps: entry.StepsLeft}).Has(step.Kind):
		return string(step.Kind) + " not done"
	}
	return string(step.Kind)
}

func isTheOperators(step dnsblob.Step) bool { return step.By == dnsblob.ByOperator }
