package report

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

// Explanation is a check's page of the manual.
type Explanation struct {
	Check    string        `json:"check"`
	Finds    string        `json:"finds"`
	Severity string        `json:"severity"`
	Remedy   string        `json:"remedy"`
	Causes   []trait.Cause `json:"causes"`
}

// Explain enters the pages of those checks.
func (d *Document) Explain(ids []string) {
	for _, check := range dnsblob.Checks() {
		if slices.Contains(ids, check.ID) {
			d.Explained = append(d.Explained, Explanation{check.ID, check.Finds, check.Severity, check.Remedy, check.Traits.Causes})
		}
	}
}

func (t *Text) explained(pages []Explanation) {
	for _, page := range pages {
		t.gap()
		t.line(page.Check)
		t.paragraph("  Finds:    ", page.Finds)
		t.paragraph("  Severity: ", sentence(page.Severity))
		t.paragraph("  Remedy:   ", page.Remedy)
		t.line("  Causes:")
		for _, cause := range page.Causes {
			t.paragraph("    - ", cause.ID+": "+cause.Meaning+".")
		}
	}
}
