package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
)

// SavedPlan says where a plan that is shown came from.
type SavedPlan struct {
	CreatedAt time.Time      `json:"created_at"`
	Author    string         `json:"author"`
	Reason    string         `json:"reason"`
	VMs       *journal.Scope `json:"vms,omitempty"`
}

// ShowPlan enters a saved plan, as it was made.
func (d *Document) ShowPlan(path string, saved *repair.SavedPlan) {
	d.Meet(saved.Director)
	d.SavedPlan = &SavedPlan{CreatedAt: saved.CreatedAt, Author: saved.Author, Reason: saved.Reason, VMs: saved.VMs}
	d.Findings = saved.Findings
	d.Plan = &saved.Plan
	if !saved.Plan.HasWork() {
		d.End(fault.OK, "This plan has nothing to do.", advice.Advice{})
		return
	}
	d.End(fault.OK, "This is the plan as it was saved. It is checked against the tables again when it is applied.",
		applyAdvice(path, saved.Plan, saved.VMs))
}

// ShowEntry enters a journal entry. undo is the entry that reversed it, or nil.
func (d *Document) ShowEntry(entry, undo *journal.Entry) {
	d.Meet(entry.Director)
	d.shown = entry
	d.History = []HistoryEntry{{Entry: entry}}
	if undo != nil {
		d.History[0].UndoneBy = undo.ID
	}
	d.Findings = entry.Findings
	d.Plan = &entry.Plan
	d.End(fault.OK, "This is journal entry "+entry.ID+". No database was read.", advice.Advice{})
}

// origin says whose plan follows, when it is not this run's own.
func (t *Text) origin(d *Document) {
	switch {
	case d.Diff != nil:
		t.diffSides(d.Diff)
	case d.SavedPlan != nil:
		t.made("Plan      ", "", d.SavedPlan.CreatedAt, d.SavedPlan.Author, d.SavedPlan.Reason)
		t.scope(d.SavedPlan.VMs)
	case d.shown != nil:
		t.made("Entry     ", fmt.Sprintf("%s %s, ", d.shown.Type, d.shown.ID), d.shown.Time, d.shown.User,
			d.shown.Reason)
		t.scope(d.shown.VMs)
	case d.undoing != nil:
		t.made("Undo of   ", "repair "+d.undoing.ID+", ", d.undoing.Time, d.undoing.User, d.undoing.Reason)
	}
}

func (t *Text) made(lead, what string, at time.Time, author, reason string) {
	text := what + "made at " + at.UTC().Format(time.DateTime) + " UTC"
	if author != "" {
		text += " by " + author
	}
	t.paragraph(lead, text)
	if reason != "" {
		t.paragraph("Reason    ", reason)
	}
}

func (t *Text) scope(scope *journal.Scope) {
	if scope != nil {
		t.paragraph("Made with ", shellquote.Join(scope.Flags()...))
	}
}

func (t *Text) turn(turn journal.Turn) {
	t.gap()
	t.paragraph("", wordTurn(turn))
	if turn.Result == journal.Unsafe {
		t.paragraph("  ", turn.Detail)
	}
	if turn.WasOrdered() {
		t.paragraph("  Ran     ", string(turn.Action)+", at "+turn.OrderedAt.UTC().Format(time.DateTime)+" UTC")
	}
	t.vmState("  Before  ", turn.Before)
	t.vmState("  After   ", turn.After)
	if len(turn.Log) > 0 {
		t.line("  The end of bosh-dns's log, before:")
	}
	for _, line := range turn.Log {
		t.paragraph("    ", line)
	}
}

func (t *Text) vmState(lead string, state *journal.VMState) {
	if state == nil {
		return
	}
	text := fmt.Sprintf("Process %s, pid %d", cmp.Or(state.Process, "unknown"), state.PID)
	if state.RecordsVersion != nil {
		text += fmt.Sprint(", records version ", *state.RecordsVersion)
	}
	t.paragraph(lead, text+". "+cmp.Or(strings.Join(state.Findings, " "), "No findings."))
}

func (t *Text) outcome(entry HistoryEntry) {
	for _, turn := range entry.Turns {
		t.turn(turn)
	}
	if len(entry.Evidence) > 0 && entry.Verdict != journal.StepLeft {
		t.evidence(entry.Evidence)
	}
	t.gap()
	t.paragraph("State     ", string(entry.State))
	var steps []string
	for _, step := range entry.Plan.Steps {
		steps = append(steps, describeStepOf(entry.Entry, step))
	}
	for _, line := range [][2]string{
		{"Steps     ", strings.Join(append(steps, describeCuresOf(entry.Entry)...), ", ")},
		{"Verdict   ", wordVerdict(entry.Entry)},
		{"Undoes    ", entry.Undoes},
		{"Undone by ", entry.UndoneBy},
	} {
		if line[1] != "" {
			t.paragraph(line[0], line[1])
		}
	}
}
