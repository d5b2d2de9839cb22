// Package journal keeps the way back from each repair: one JSON file an entry, on disk before the first write.
package journal

import (
	"os"
	"os/user"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

var format = files.Format[Entry]{
	File: files.Journal, Tag: "bosh-dns-repair/journal-entry", Version: 1,
	Hint: "Restore the file from a backup, or move it out of the journal's folder.",
}

// State says what became of an entry's transaction.
type State string

// An entry is written as Pending, and rewritten once the outcome is known.
const (
	Pending    State = "pending"
	Applied    State = "applied"
	NotApplied State = "not-applied"
	// Overtaken means that every row was changed by someone else before the outcome could be learnt.
	Overtaken State = "overtaken"
)

// Type says what made an entry.
type Type string

// A FollowUp makes safe the empty row that a repair's or an undo's own failed publish left.
const (
	Repair   Type = "repair"
	Undo     Type = "undo"
	FollowUp Type = "follow-up"
)

// Entry is one repair or undo.
type Entry struct {
	files.Header
	ID string `json:"id"`
	// Revision rises with each rewrite, since a disk that fills up can leave an older copy in another folder.
	Revision int              `json:"revision"`
	Time     time.Time        `json:"time"`
	User     string           `json:"user"`
	Director dnsblob.Director `json:"director"`
	Type     Type             `json:"type"`
	Undoes   string           `json:"undoes"`  // the repair that an Undo reverses
	Follows  string           `json:"follows"` // the run that a FollowUp tidies up after
	State    State            `json:"state"`
	Plan     dnsblob.Plan     `json:"plan"`
	// StepsLeft and an empty Verdict are what a later run has to finish.
	StepsLeft []dnsblob.Step `json:"steps_left"`
	Verdict   verify.Verdict `json:"verdict"`
}

// NewEntry returns a pending entry for plan. Ids sort by time, to the second.
func NewEntry(kind Type, now time.Time, director dnsblob.Director, plan dnsblob.Plan) *Entry {
	now = now.UTC()
	return &Entry{
		Header: format.Header(), ID: now.Format("20060102-150405-") + uuid.NewString()[:6], Time: now, User: operator(),
		Type: kind, Director: director, State: Pending, Plan: plan, StepsLeft: append([]dnsblob.Step{}, plan.Steps...),
	}
}

// Settle records what became of the transaction. Steps follow only one that was applied.
func (e *Entry) Settle(state State) {
	e.State = state
	if state != Applied {
		e.StepsLeft = []dnsblob.Step{}
	}
}

// Strike takes a step off those that are left.
func (e *Entry) Strike(kind dnsblob.StepKind) {
	e.StepsLeft = slices.DeleteFunc(slices.Clone(e.StepsLeft), func(step dnsblob.Step) bool { return step.Kind == kind })
}

// operator names the person behind sudo.
func operator() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" && person != name {
		return person + " as " + name
	}
	return name
}

func readEntry(path string) (*Entry, error) {
	entry, err := format.Load(path)
	if err != nil {
		return nil, err
	}
	if entry.ID != idOf(path) {
		return nil, format.Invalid(path, "its id is not its file's name")
	}
	switch entry.State {
	case Pending, Applied, NotApplied, Overtaken:
	default:
		return nil, format.Invalid(path, "it has no known state")
	}
	entry.fillIn()
	if !slices.Contains([]Type{Repair, Undo, FollowUp}, entry.Type) || (entry.Type == Undo) != (entry.Undoes != "") {
		return nil, format.Invalid(path, "it has no known type")
	}
	// An undo's own plan is only ever measured, never applied again.
	shape := dnsblob.Plan{Steps: entry.StepsLeft}
	if entry.Type != Undo {
		shape.Blobs, shape.Records = entry.Plan.Blobs, entry.Plan.Records
	}
	if err := shape.CheckShape(); err != nil {
		return nil, format.Invalid(path, err.Error())
	}
	entry.StepsLeft = append([]dnsblob.Step{}, entry.StepsLeft...)
	return entry, nil
}

// fillIn works out the keys that entries of the first release lack.
func (e *Entry) fillIn() {
	switch {
	case e.Type != "":
		return
	case e.Undoes != "":
		e.Type = Undo
	case e.Follows != "":
		e.Type = FollowUp
	default:
		e.Type = Repair
	}
	for _, steps := range [][]dnsblob.Step{e.Plan.Steps, e.StepsLeft} {
		for i := range steps {
			steps[i].By = dnsblob.ByTool
			if steps[i].Command != "" {
				steps[i].By = dnsblob.ByOperator
			}
		}
	}
}

// Entries are in order of time.
type Entries []*Entry

// UndoOf returns the applied undo of an entry, or nil.
func (all Entries) UndoOf(id string) *Entry {
	for _, entry := range all {
		if entry.Undoes == id && entry.State == Applied {
			return entry
		}
	}
	return nil
}

// Of returns the entries of one director.
func (all Entries) Of(director dnsblob.Director) (own Entries) {
	for _, entry := range all {
		if entry.Director.UUID == director.UUID {
			own = append(own, entry)
		}
	}
	return own
}
