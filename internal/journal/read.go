package journal

import (
	"regexp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// ParseEntry reads an entry from the text of a file of any name, such as a copy.
func ParseEntry(path string, text []byte) (*Entry, error) {
	entry, err := format.Parse(path, text)
	if err != nil {
		return nil, err
	}
	if why := entry.complete(); why != "" {
		return nil, format.Invalid(path, why)
	}
	return entry, nil
}

// IsEntry reports whether the text calls itself a journal entry, even if it is damaged further on.
func IsEntry(text []byte) bool {
	return regexp.MustCompile(`"kind":\s*"` + regexp.QuoteMeta(format.Tag) + `"`).Match(text)
}

func readEntry(path string) (*Entry, error) {
	text, err := format.File.Read(path)
	if err != nil {
		return nil, err
	}
	entry, err := ParseEntry(path, text)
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
