package journal

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// LoadEntry reads an entry from a file of any name, such as a copy.
func LoadEntry(path string) (*Entry, error) {
	entry, err := format.Load(path)
	if err != nil {
		return nil, err
	}
	if why := entry.complete(); why != "" {
		return nil, format.Invalid(path, why)
	}
	return entry, nil
}

// HoldsEntry reports whether the file calls itself a journal entry.
func HoldsEntry(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // a pipe can be read only once
	}
	text, err := format.File.Read(path)
	var header files.Header
	return err == nil && json.Unmarshal(text, &header) == nil && header.Kind == format.Tag
}

func readEntry(path string) (*Entry, error) {
	entry, err := LoadEntry(path)
	if err == nil && entry.ID != idOf(path) {
		return nil, format.Invalid(path, "its id is not its file's name")
	}
	return entry, err
}

// complete fills in what an older release left out, and says what is wrong with the entry, if anything.
func (e *Entry) complete() (why string) {
	e.fillIn()
	e.StepsLeft = append([]dnsblob.Step{}, e.StepsLeft...)
	e.Findings = append([]dnsblob.Finding{}, e.Findings...)
	e.Evidence = append([]Evidence{}, e.Evidence...)
	if !slices.Contains([]State{Pending, Applied, NotApplied, Overtaken}, e.State) {
		return "it has no known state"
	}
	if !slices.Contains([]Type{Repair, Undo, FollowUp}, e.Type) || (e.Type == Undo) != (e.Undoes != "") {
		return "it has no known type"
	}
	// An undo's own plan is only ever measured, never applied again.
	shape := dnsblob.Plan{Steps: e.StepsLeft}
	if e.Type != Undo {
		shape.Blobs = e.Plan.Blobs
		shape.Records = e.Plan.Records
	}
	if err := shape.CheckShape(); err != nil {
		return err.Error()
	}
	return ""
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
