// Package report renders a command's outcome as text, as JSON or as metrics. All three show the same Document.
package report

import (
	"encoding/json"
	"io"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// Document is what --json prints. Keys are only ever added; docs/output.schema.json describes them.
type Document struct {
	Kind          string            `json:"kind,omitempty"` // set on a snapshot, which is read back
	FormatVersion int               `json:"format_version"`
	Command       string            `json:"command"`
	ExitCode      int               `json:"exit_code"`
	Changed       repair.Changed    `json:"changed"`
	Summary       string            `json:"summary"`
	Next          string            `json:"next"`
	Director      *dnsblob.Director `json:"director"`
	SyncDNS       dnsblob.SyncState `json:"sync_dns,omitempty"`

	Findings      []dnsblob.Finding `json:"findings"`
	Skipped       []dnsblob.Skip    `json:"skipped"`
	Ignored       []string          `json:"ignored"`
	Notes         []string          `json:"notes"`
	Warnings      []string          `json:"warnings"`
	RecordsFailed []records.Failure `json:"records_failed"`

	Plan         *dnsblob.Plan     `json:"plan,omitempty"`
	JournalID    string            `json:"journal_id,omitempty"`
	Actions      []repair.Action   `json:"actions"`
	Verification *verify.Result    `json:"verification,omitempty"`
	History      []HistoryEntry    `json:"history,omitzero"`
	Trace        *trace.Result     `json:"trace,omitempty"`
	Snapshot     *dnsblob.Snapshot `json:"snapshot,omitempty"`
	Error        *fault.Error      `json:"error,omitempty"`
}

// HistoryEntry is a journal entry, with the id of the undo that reversed it, if any.
type HistoryEntry struct {
	*journal.Entry
	UndoneBy string `json:"undone_by"`
}

// NewDocument returns a document of a run that has done nothing yet.
func NewDocument() *Document { return &Document{FormatVersion: 1, Changed: repair.No} }

// Fail records the error that ended the run.
func (d *Document) Fail(err error) {
	cause := fault.Of(err)
	d.Error, d.ExitCode, d.Summary, d.Next = &cause, ExitCode(cause.Kind), cause.Message, cause.Hint
}

// WriteJSON prints the document.
func (d Document) WriteJSON(out io.Writer) error {
	d.Findings, d.Skipped, d.Ignored = orEmpty(d.Findings), orEmpty(d.Skipped), orEmpty(d.Ignored)
	d.Notes, d.Warnings = orEmpty(d.Notes), orEmpty(d.Warnings)
	d.RecordsFailed, d.Actions = orEmpty(d.RecordsFailed), orEmpty(d.Actions)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
