package dnsblob

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
)

// planJSON lists the changes to both tables together, told apart by their "table" key.
type planJSON struct {
	Changes      []json.RawMessage `json:"changes"`
	Tombstone    bool              `json:"tombstone"`
	Steps        []stepJSON        `json:"steps"`
	HighestRow   int64             `json:"highest_row"`
	LatestBefore *BlobRow          `json:"latest_before"`
	LatestAfter  *BlobRow          `json:"latest_after"`
	NamesAtRisk  []string          `json:"names_at_risk"`
	NamesUnknown bool              `json:"names_unknown"`
	Loss         loss.Loss         `json:"loss,omitzero"`
	ResendTo     []string          `json:"resend_to"`
}

// stepJSON is a step on the director, or one on VMs.
type stepJSON struct {
	Step
	Instances []string    `json:"instances,omitempty"`
	Runs      cure.Action `json:"runs,omitempty"`
}

func (p Plan) allSteps() []stepJSON {
	all := []stepJSON{}
	for _, step := range p.Steps {
		all = append(all, stepJSON{Step: step})
	}
	for _, step := range p.OnVMs {
		all = append(all, stepJSON{Step{Kind: StepKind(step.Kind), Why: step.Why, By: ByTool}, step.Instances, step.Action})
	}
	return all
}

func (p *Plan) setSteps(all []stepJSON) {
	if all != nil {
		p.Steps = []Step{}
	}
	for _, step := range all {
		if step.Runs == "" {
			p.Steps = append(p.Steps, step.Step)
			continue
		}
		onVMs := cure.Cure{Kind: cure.Kind(step.Kind), Action: step.Runs}
		p.OnVMs = append(p.OnVMs, cure.Step{Cure: onVMs, Why: step.Why, Instances: step.Instances})
	}
}

// MarshalJSON writes the plan as --json, saved plans and the journal show it.
func (p Plan) MarshalJSON() ([]byte, error) {
	changes, err := p.Blobs.appendJSON([]json.RawMessage{})
	if err != nil {
		return nil, err
	}
	changes, err = p.Records.appendJSON(changes)
	if err != nil {
		return nil, err
	}
	return json.Marshal(planJSON{
		Changes: changes, Tombstone: len(p.Records) > 0, Steps: p.allSteps(), HighestRow: p.HighestRow,
		LatestBefore: p.LatestBefore, LatestAfter: p.LatestAfter,
		NamesAtRisk: append([]string{}, p.NamesAtRisk...), NamesUnknown: p.NamesUnknown, Loss: p.Loss,
		ResendTo: append([]string{}, p.ResendTo...),
	})
}

// UnmarshalJSON reads a plan. It does not judge it: see CheckShape and Vet.
func (p *Plan) UnmarshalJSON(text []byte) error {
	var wire planJSON
	if err := json.Unmarshal(text, &wire); err != nil {
		return err
	}
	*p = Plan{
		HighestRow: wire.HighestRow, LatestBefore: wire.LatestBefore, LatestAfter: wire.LatestAfter,
		NamesAtRisk: wire.NamesAtRisk, NamesUnknown: wire.NamesUnknown, Loss: wire.Loss, ResendTo: wire.ResendTo,
	}
	p.setSteps(wire.Steps)
	for _, raw := range wire.Changes {
		var head struct {
			Table string          `json:"table"`
			After json.RawMessage `json:"after"`
		}
		err := json.Unmarshal(raw, &head)
		switch {
		case err != nil:
		case head.After == nil:
			err = ShapeError("a change has no \"after\", and only null means a delete")
		case head.Table == BlobsTable:
			err = p.Blobs.decode(raw)
		case head.Table == RecordsTable:
			err = p.Records.decode(raw)
		default:
			err = ShapeError(fmt.Sprintf("it changes the table %q, which this tool never writes", head.Table))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ShapeError says why well-formed JSON is no plan.
type ShapeError string

func (e ShapeError) Error() string { return string(e) }

func (c Changes[R]) appendJSON(list []json.RawMessage) ([]json.RawMessage, error) {
	for _, change := range c {
		raw, err := json.Marshal(change)
		if err != nil {
			return nil, err
		}
		list = append(list, raw)
	}
	return list, nil
}

// decode is strict, because a misspelt column would otherwise read as NULL.
func (c *Changes[R]) decode(raw json.RawMessage) error {
	var change Change[R]
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&change); err != nil {
		return ShapeError("a change is malformed (" + err.Error() + ")")
	}
	*c = append(*c, change)
	return nil
}
