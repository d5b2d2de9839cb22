package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Text prints a document for people. A repair prints its preview first, and the rest when it ends.
type Text struct {
	Page
	// Errors gets the closing lines of a run that failed.
	Errors Page

	introduced, previewed bool
	said                  []string
}

// Introduce prints who the director is, and any notes so far.
func (t *Text) Introduce(d *Document) {
	t.header(d)
	t.remarks(d)
}

// Preview prints what was found, and what is planned.
func (t *Text) Preview(d *Document) {
	t.header(d)
	t.findings(d)
	if d.Plan != nil {
		t.plan(*d.Plan)
	}
	t.remarks(d)
	t.previewed = true
}

// Finish prints whatever Preview has not, and ends with the next command.
func (t *Text) Finish(d *Document) {
	if !t.previewed {
		t.Preview(d)
	}
	t.actions(d)
	t.verification(d.Verification)
	t.history(d.History)
	t.trace(d.Trace)
	t.remarks(d)
	page, summary := &t.Page, d.Summary
	if d.Error != nil {
		t.Errors.started = t.started
		page = &t.Errors
		summary += " " + whatChanged(d)
	}
	page.gap()
	page.paragraph("", summary)
	if d.Next != "" {
		page.paragraph("Next: ", d.Next)
	}
}

func whatChanged(d *Document) string {
	switch d.Changed {
	case store.Made:
		return "Changes were made: `bosh-dns-repair history` lists them."
	case store.Maybe:
		return "It is not known whether anything was changed."
	case store.None:
	}
	return "Nothing was changed."
}

func (t *Text) header(d *Document) {
	if d.Director == nil || t.introduced {
		return
	}
	t.introduced = true
	who := d.Director
	traits := []string{"release unknown", string(who.Engine)}
	if who.Version != "" {
		traits[0] = "v" + who.Version
	}
	if who.Standby {
		traits = append(traits, "standby")
	}
	t.paragraph("Director  ", fmt.Sprintf("%s (%s)", cmp.Or(who.Name, "unnamed"), strings.Join(traits, ", ")))
	t.paragraph("UUID      ", who.UUID)
	if d.SyncDNS != "" {
		t.paragraph("sync-dns  ", strings.ReplaceAll(string(d.SyncDNS), "-", " "))
	}
}

// remarks prints each note and warning once.
func (t *Text) remarks(d *Document) {
	for _, kind := range []struct {
		lead  string
		texts []string
	}{{"Note: ", d.Notes}, {"Warning: ", d.Warnings}} {
		for _, text := range kind.texts {
			if !slices.Contains(t.said, text) {
				t.said = append(t.said, text)
				t.gap()
				t.paragraph(kind.lead, text)
			}
		}
	}
}
