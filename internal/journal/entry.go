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
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
)

var format = files.Format[Entry]{
	File: files.Journal, Tag: "bosh-dns-repair/journal-entry", Version: 1,
	Hint: advice.Say("Restore the file from a backup, or move it out of the journal's folder."),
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
	// Serial counts the director's entries. Unlike Time, it keeps its order when a clock jumps. 0 means unknown.
	Serial int `json:"serial,omitempty"`
	// StepsLeft and an empty Verdict are what a later run has to finish.
	StepsLeft []dnsblob.Step `json:"steps_left"`
	Verdict   proof.Verdict  `json:"verdict"`
	// WasHealthy is set beside a verdict of "recovered" when the run cleared no fault.
	WasHealthy bool   `json:"was_healthy,omitempty"`
	Reason     string `json:"reason"` // the operator's own words
	// SavedPlanAt is when the saved plan that this entry applied was made, if there was one.
	SavedPlanAt time.Time `json:"saved_plan_at,omitzero"`
	// VMs is what --vms was asked. A later run that asks less cannot call this repair recovered.
	VMs *Scope `json:"vms,omitempty"`
	// Turns are those of the VMs that --fix-vms came to, in order.
	Turns []Turn `json:"turns,omitempty"`

	// The rest can be large, so it comes last in the file, and a skimmed entry lacks it.
	Plan     dnsblob.Plan      `json:"plan"`
	Findings []dnsblob.Finding `json:"findings"` // as they were before the change
	Evidence []Evidence        `json:"evidence"` // for the verdict

	skimmed bool
	// isOwn is set for an entry that this run has made.
	isOwn bool
}

// StepLeft is the verdict of a run that did its part and left a step to the operator, so that nothing was watched.
const StepLeft proof.Verdict = "step-left"

// Evidence is what a watch saw of one rule.
type Evidence struct {
	Rule   string       `json:"rule"`
	Status proof.Status `json:"status"`
	Detail string       `json:"detail"`
}

// NewEntry returns a pending entry for plan. Ids sort by time, to the second.
func NewEntry(kind Type, now time.Time, director dnsblob.Director, plan dnsblob.Plan) *Entry {
	now = now.UTC()
	return &Entry{
		Header: format.Header(), ID: now.Format("20060102-150405-") + uuid.NewString()[:6], Time: now,
		Type: kind, Director: director, State: Pending, Plan: plan, StepsLeft: append([]dnsblob.Step{}, plan.Steps...),
		Findings: []dnsblob.Finding{}, Evidence: []Evidence{}, isOwn: true,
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
	e.StepsLeft = slices.DeleteFunc(slices.Clone(e.StepsLeft), func(step dnsblob.Step) bool {
		return step.Kind == kind
	})
}

// Operator names the person behind sudo.
func Operator() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" && person != name {
		return person + " as " + name
	}
	return name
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

// NextSerial returns the Serial of an entry that follows these.
func (all Entries) NextSerial() int {
	highest := 0
	for _, entry := range all {
		highest = max(highest, entry.Serial)
	}
	return highest + 1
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
