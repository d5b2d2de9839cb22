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
	t.paragraph("Kind      ", kindOfName(result.Kind))
	if len(result.AliasOf) > 0 {
		t.paragraph("Alias of  ", words.List(result.AliasOf))
	}
	var rows []statusRow
	for _, stage := range result.Stages {
		rows = append(rows, statusRow{string(stage.Stage), string(stage.Status), toneOfStage(stage.Status),
			stage.Detail})
	}
	t.gap()
	t.statusTable("Stage", "Status", "Detail", rows)
	t.paths(result)
	if len(result.Suggestions) > 0 {
		t.gap()
		t.line("Did you mean:")
		t.bullets(result.Suggestions)
	}
}

func kindOfName(kind trace.Kind) string {
	switch kind {
	case trace.InstanceName:
		return "an instance or a group, from the director's records"
	case trace.LinkAlias:
		return "a link's alias, from the director's records"
	case trace.JobAlias:
		return "a job's alias, from its dns/aliases.json"
	case trace.BelowAlias:
		return "a name that an alias above it hides"
	case trace.Upcheck:
		return "the name by which bosh-dns checks itself"
	case trace.HandlerName:
		return "a name that a job's handler answers"
	case trace.OutsideName:
		return "an external name"
	case trace.UnknownName:
	}
	return "not known here; it may be a job's alias"
}
