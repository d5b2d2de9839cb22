package report

import (
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

func (t *Text) actions(d *Document) {
	if len(d.Actions) == 0 {
		return
	}
	var rows [][]string
	for _, action := range d.Actions {
		rows = append(rows, []string{action.Kind, string(action.Status), action.Detail})
	}
	t.gap()
	t.table([]string{"Action", "Status", "Detail"}, rows)
	if d.Command == "repair" && d.JournalID != "" && d.Plan.HasChanges() {
		t.gap()
		t.paragraph("", "To put the rows back: `bosh-dns-repair undo "+d.JournalID+"`")
	}
}

func (t *Text) verification(result *verify.Result) {
	if result == nil || len(result.Evidence) == 0 {
		return
	}
	var rows [][]string
	for _, evidence := range result.Evidence {
		rows = append(rows, []string{string(evidence.Rule), string(evidence.Status), evidence.Detail})
	}
	t.gap()
	t.table([]string{"Evidence", "Status", "Detail"}, rows)
	t.stragglers(result.Lagging)
	t.gap()
	t.line("Verdict: " + t.paint(string(result.Verdict)))
}

type instancesByReason map[string][]string

func (t *Text) stragglers(lagging []verify.Straggler) {
	var reasons []string
	instances := instancesByReason{}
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

func (t *Text) history(entries []HistoryEntry) {
	if len(entries) == 0 {
		return
	}
	var rows [][]string
	for _, entry := range entries {
		state := string(entry.State)
		if entry.UndoneBy != "" {
			state = "undone"
		}
		rows = append(rows, []string{entry.ID, state, describeEntry(entry.Entry)})
	}
	t.gap()
	t.table([]string{"ID (UTC date and time)", "State", "What"}, rows)
}

func describeEntry(entry *journal.Entry) string {
	var parts []string
	if entry.Undoes != "" {
		parts = append(parts, "undo of "+entry.Undoes)
	}
	if ids := entry.Plan.Blobs.IDs(); len(ids) > 0 {
		parts = append(parts, words.Numbered("row", ids))
	}
	if ids := entry.Plan.Records.IDs(); len(ids) > 0 {
		parts = append(parts, words.Numbered("record", ids))
	}
	for _, step := range entry.Plan.Steps {
		parts = append(parts, string(step.Kind))
	}
	if entry.Verdict != "" {
		parts = append(parts, "verdict "+entry.Verdict)
	}
	director := entry.Director.Name
	if director == "" {
		director = entry.Director.UUID
	}
	return fmt.Sprintf("%s; by %s on %s", strings.Join(parts, ", "), entry.User, director)
}
