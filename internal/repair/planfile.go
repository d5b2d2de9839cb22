package repair

import (
	"errors"
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

var planFormat = files.Format[SavedPlan]{
	File: files.Plan, Tag: "bosh-dns-repair/plan", Version: 1,
	Hint: advice.Say("Make a new one with ").Command("bosh-dns-repair repair --out PLAN").Say("."),
}

// SavedPlan is the file of --out and --plan.
type SavedPlan struct {
	files.Header
	CreatedAt time.Time        `json:"created_at"`
	Director  dnsblob.Director `json:"director"`
	Prune     bool             `json:"prune"`
	Publish   bool             `json:"publish"`
	Author    string           `json:"author"`
	Reason    string           `json:"reason"`
	// VMs is what --vms was asked. A run that asks less can apply the plan, but not prove it.
	VMs *journal.Scope `json:"vms,omitempty"`
	// Findings are for the reviewer. Applying the plan audits afresh.
	Findings []dnsblob.Finding `json:"findings"`
	Plan     dnsblob.Plan      `json:"plan"`
	// Held is what --records and --min-version said, so that the names at risk can be worked out again.
	Held []dnsblob.Held `json:"held"`
}

// LoadPlan reads a saved plan, and refuses one that the tool could not have made.
func LoadPlan(path string) (*SavedPlan, error) {
	text, err := planFormat.File.Read(path)
	if err != nil {
		return nil, err
	}
	return ParsePlan(path, text)
}

// ParsePlan is LoadPlan for text that is at hand.
func ParsePlan(path string, text []byte) (*SavedPlan, error) {
	saved, err := planFormat.Parse(path, text)
	if misshapen, ok := errors.AsType[dnsblob.ShapeError](err); ok {
		return nil, edited(path, misshapen)
	}
	if err != nil {
		return nil, err
	}
	if saved.Director.UUID == "" || saved.Plan.Steps == nil {
		return nil, planFormat.Invalid(path, `it lacks its "director" or its "plan"`)
	}
	if err := saved.Plan.CheckShape(); err != nil {
		return nil, edited(path, err)
	}
	return saved, nil
}

func edited(path string, cause error) error {
	return fault.Advise(cause, fault.Refused, fmt.Sprintf("The plan %s was edited: %v.", path, cause), planFormat.Hint)
}

func savePlan(path string, options Options, snapshot *dnsblob.Snapshot, decision Decision) error {
	// A slip of the hand must not replace records.json or director.yml.
	if planFormat.HoldsOther(path) {
		return fault.New(fault.Failed, path+" exists and is not a plan, so it was left alone.",
			"Give --out another name, or remove the file.")
	}
	saved := SavedPlan{
		Header: planFormat.Header(), CreatedAt: snapshot.TakenAt, Director: snapshot.Director,
		Prune: options.Prune, Publish: options.Publish, Author: options.Author, Reason: options.Reason, VMs: decision.Asked,
		Findings: append([]dnsblob.Finding{}, decision.Audit.Findings...), Plan: *decision.Plan, Held: snapshot.Held,
	}
	if err := files.WriteJSON(path, &saved); err != nil {
		return fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot write the plan %s: %v.", path, files.Cause(err)),
			"Give --out a path in a folder that exists and has free space.")
	}
	return nil
}
