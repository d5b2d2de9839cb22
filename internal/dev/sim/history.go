package sim

import (
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
)

// These are worded only if the history is kept. None shows a journal id, which is random.
type (
	flagsOf  struct{ *run }
	planOf   struct{ repair.Outcome }
	endingOf struct{ *run }
)

func (f flagsOf) String() string {
	o := f.options
	var text strings.Builder
	fmt.Fprintf(&text, "--timeout %s --settle %s --allow-lagging %d", o.Verify.Timeout, o.Settle, o.Verify.AllowLagging)
	for _, flag := range []struct {
		name  string
		given bool
	}{
		{"probe", o.Verify.Probe}, {"dry-run", o.DryRun}, {"plan", o.Saved != nil}, {"prune", o.Prune},
		{"remove-stale-records", o.RemoveStaleRecords}, {"restart", o.Restart}, {"no-publish", o.NoPublish},
		{"publish", o.Publish}, {"vms", f.asksVMs}, {"name", f.asksName},
		{"no-verify", o.NoVerify}, {"accept-record-loss", o.AcceptRecordLoss},
	} {
		if flag.given {
			text.WriteString(" --" + flag.name)
		}
	}
	for _, instance := range f.scope {
		text.WriteString(" --instance " + uuidOf(instance))
	}
	for _, held := range o.Held {
		fmt.Fprintf(&text, " --records %s=%d", held.Holders, held.Version)
	}
	if f.undoID != "" {
		fmt.Fprintf(&text, " of entry %d", f.shelf.indexOf(f.undoID)+1)
	}
	return text.String()
}

func (p planOf) String() string {
	var text strings.Builder
	for _, change := range p.Plan.Blobs {
		fmt.Fprintf(&text, "%v to %v, ", change.Before, change.After)
	}
	fmt.Fprintf(&text, "records %v, steps", p.Plan.Records.IDs())
	for _, step := range p.Plan.Steps {
		fmt.Fprintf(&text, " %s above %d by the %s,", step.Kind, step.Above, step.By)
	}
	return text.String() + findingsOf(p.Audit)
}

func (e endingOf) String() string {
	text := fmt.Sprintf("exit %d, changed: %s, %s", e.document.ExitCode, e.document.Changed, e.outcome.Ending.Reason)
	if e.verdict == nil {
		return text + findingsOf(e.audit)
	}
	text += fmt.Sprintf(" verdict %s on version %d", e.verdict.Verdict, e.verdict.Facts.Version)
	for _, evidence := range e.document.Verification.Evidence {
		text += fmt.Sprintf("\n%12s%v", "", evidence)
	}
	return text
}

func findingsOf(audit dnsblob.Report) (text string) {
	for _, finding := range audit.Findings {
		text += fmt.Sprintf(" [%s %s]", finding.Severity, finding.Check)
	}
	return text
}
