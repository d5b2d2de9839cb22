package report

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

func (t *Text) trace(result *trace.Result) {
	if result == nil {
		return
	}
	t.gap()
	t.paragraph("Name      ", result.Name)
	if len(result.AliasOf) > 0 {
		t.paragraph("Alias of  ", words.List(result.AliasOf))
	}
	var rows []statusRow
	for _, stage := range result.Stages {
		rows = append(rows, statusRow{string(stage.Stage), string(stage.Status), toneOfStage(stage.Status), stage.Detail})
	}
	t.gap()
	t.statusTable("Stage", "Status", "Detail", rows)
	if len(result.Suggestions) > 0 {
		t.gap()
		t.line("Did you mean:")
		t.bullets(result.Suggestions)
	}
}
