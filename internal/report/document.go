// Package report renders a command's outcome as text, as JSON or as metrics. All three show the same Document.
package report

import (
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/diff"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
)

// Document is what --json prints. Keys are only ever added; docs/output.schema.json describes them.
type Document struct {
	Kind          string            `json:"kind,omitempty"` // set on a snapshot, which is read back
	FormatVersion int               `json:"format_version"`
	Command       string            `json:"command"`
	ToolVersion   string            `json:"tool_version"`
	StartedAt     time.Time         `json:"started_at"`
	FinishedAt    time.Time         `json:"finished_at"`
	ExitCode      int               `json:"exit_code"`
	Changed       store.Effect      `json:"changed"`
	Summary       string            `json:"summary"`
	Next          advice.Advice     `json:"next"`
	Target        string            `json:"target,omitempty"`
	Director      *dnsblob.Director `json:"director"`
	SyncDNS       dnsblob.SyncState `json:"sync_dns,omitempty"`

	Findings      []dnsblob.Finding `json:"findings"`
	Skipped       []dnsblob.Skip    `json:"skipped"`
	Ignored       []string          `json:"ignored"`
	Notes         []string          `json:"notes"`
	Warnings      []string          `json:"warnings"`
	RecordsFailed []records.Failure `json:"records_failed"`
	VMsAsked

	Plan         *dnsblob.Plan     `json:"plan,omitempty"`
	JournalID    string            `json:"journal_id,omitempty"`
	Undoes       string            `json:"undoes,omitempty"`
	Actions      []Action          `json:"actions"`
	Verification *Verification     `json:"verification,omitempty"`
	History      []HistoryEntry    `json:"history,omitzero"`
	Trace        *trace.Result     `json:"trace,omitempty"`
	Snapshot     *dnsblob.Snapshot `json:"snapshot,omitempty"`
	Error        *fault.Error      `json:"error,omitempty"`
	SavedPlan    *SavedPlan        `json:"saved_plan,omitempty"`
	Directors    []DirectorLine    `json:"directors,omitempty"`
	Diff         *diff.Result      `json:"diff,omitempty"`
	Explained    []Explanation     `json:"explained,omitempty"`

	// Advice completes the commands that the output advises.
	Advice Advice `json:"-"`

	undoing *journal.Entry
	shown   *journal.Entry
	// textSummary replaces Summary in the text, when that leaves findings out.
	textSummary string
}

// NewDocument returns a document of a run that has done nothing yet.
func NewDocument() *Document {
	return &Document{FormatVersion: 1, StartedAt: time.Now().UTC(), Changed: store.None}
}

// Fail records the error that ended the run.
func (d *Document) Fail(err error) {
	cause := fault.Of(err)
	d.Error = &cause
	d.End(cause.Kind, cause.Message, cause.Advice())
	d.addHealth(err)
}

// End records how the run ended, with its closing lines.
func (d *Document) End(kind fault.Kind, summary string, next advice.Advice) {
	d.ExitCode = ExitCode(kind)
	d.Summary = summary
	d.textSummary = ""
	d.Next = next
}

// Meet records who the director is, with the session's notes.
func (d *Document) Meet(who dnsblob.Director, notes ...string) {
	d.Director = &who
	d.Note(notes...)
	d.noteStandby(who.Standby)
}

func (d *Document) noteStandby(standby bool) {
	if standby && d.Director != nil {
		d.Director.Standby = true
		d.Note("This database is a standby, or is read-only. Its tables may be far behind the director's.")
	}
}

// Note adds the notes that are new.
func (d *Document) Note(notes ...string) { d.Notes = appendNew(d.Notes, notes) }

// Warn adds the warnings that are new.
func (d *Document) Warn(warnings ...string) { d.Warnings = appendNew(d.Warnings, warnings) }

func appendNew(list, items []string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// WriteJSON prints the document.
func (d Document) WriteJSON(out io.Writer) error {
	d.FinishedAt = time.Now().UTC()
	d = d.advised()
	d.Findings = orEmpty(d.Findings)
	d.Skipped = orEmpty(d.Skipped)
	d.Ignored = orEmpty(d.Ignored)
	d.Notes = orEmpty(d.Notes)
	d.Warnings = orEmpty(d.Warnings)
	d.RecordsFailed = orEmpty(d.RecordsFailed)
	d.Actions = orEmpty(d.Actions)
	// encoding/json would hold a snapshot's text in memory several times over. This streams the same bytes.
	encoder := jsontext.NewEncoder(out, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))
	return json.MarshalEncode(encoder, d)
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
