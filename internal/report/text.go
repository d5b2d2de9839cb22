package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Text prints a document for people. A repair prints its preview first, and the rest when it ends.
type Text struct {
	Page
	// Errors gets the closing lines of a run that failed.
	Errors Page
	// Verbose adds what good news leaves out: the evidence, and each skipped check.
	Verbose bool

	introduced, previewed bool
	said                  []string
	actionsSaid           int
	shownLook             *vmfacts.Look
}

// Introduce prints who the director is, and any notes so far.
func (t *Text) Introduce(d *Document) {
	t.header(d)
	t.remarks(d)
}

// Preview prints what was found, and what is planned.
func (t *Text) Preview(d *Document) {
	t.header(d)
	t.origin(d)
	t.vms(d)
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
	t.Actions(d)
	t.vms(d)
	t.verification(d.Verification)
	t.journalID(d)
	t.history(d)
	t.directors(d.Directors)
	t.diff(d)
	t.explained(d.Explained)
	t.trace(d.Trace)
	t.remarks(d)
	page := &t.Page
	summary := cmp.Or(d.textSummary, d.Summary)
	if d.Error != nil {
		t.Errors.started = t.started
		page = &t.Errors
		// Only a command that can write needs to say so, and not after a slip of the keyboard.
		if d.Verification != nil && d.Error.Kind != fault.Usage {
			summary += " " + whatChanged(d)
		}
	}
	if summary == "" {
		return
	}
	page.gap()
	page.paragraph("", summary)
	if d.Next.Text != "" {
		page.paragraph("Next: ", d.Advice.closing(d.Next).Text)
	}
}

func whatChanged(d *Document) string {
	switch d.Changed {
	case store.Made:
		return d.Advice.apply(advice.Say("Changes were made: ").Command("bosh-dns-repair history").Say(" lists them.")).Text
	case store.Maybe:
		return "It is not known whether anything was changed."
	case store.None:
	}
	return "Nothing was changed."
}

func (t *Text) header(d *Document) {
	if d.Director == nil || *d.Director == (dnsblob.Director{}) || t.introduced {
		return
	}
	t.introduced = true
	who := d.Director
	traits := []string{"release unknown", cmp.Or(string(who.Engine), "no database")}
	if who.Version != "" {
		traits[0] = "v" + who.Version
	}
	if who.Standby {
		traits = append(traits, "standby")
	}
	t.paragraph("Director  ", fmt.Sprintf("%s (%s)", cmp.Or(who.Name, "unnamed"), strings.Join(traits, ", ")))
	t.paragraph("UUID      ", who.UUID)
	if d.SyncDNS != "" {
		t.paragraph("sync-dns  ", wordSyncState(d.SyncDNS))
	}
}

func wordSyncState(state dnsblob.SyncState) string {
	switch state {
	case dnsblob.SyncTicking:
		return "running"
	case dnsblob.SyncBlank:
		return "running, but not updating VMs"
	case dnsblob.SyncSilent:
		return "running, but silent"
	case dnsblob.SyncUnknown, dnsblob.SyncRestarting, dnsblob.SyncStopped, dnsblob.SyncCrashing:
	}
	return strings.ReplaceAll(string(state), "-", " ")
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

// Question asks for the go-ahead, and names the director, in case this is not the terminal that the operator thinks.
func (d *Document) Question() string {
	if d.Director == nil {
		return "Continue on this VM?"
	}
	return "Continue on director " + cmp.Or(d.Director.Name, d.Director.UUID) + "?"
}
