package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
)

// Plan is a repair as data. Preview, apply, the journal and undo all read the same row images.
type Plan struct {
	Blobs Changes[BlobRow]
	// Records come with one new tombstone in the same transaction, so that the director notices them.
	Records Changes[RecordRow]
	Steps   []Step
	// OnVMs are the steps of --fix-vms, which follow the others. NewPlan makes none.
	OnVMs []cure.Step
	// HighestRow is the highest local_dns_blobs id that the plan saw. A later row is a publish under way.
	HighestRow int64
	// LatestBefore and LatestAfter are what .latest returns now and will return. Nil means nothing.
	LatestBefore, LatestAfter *BlobRow
	// NamesAtRisk are names that VMs hold and that the steps would take away or readdress.
	NamesAtRisk []string
	// NamesUnknown is set when VMs hold, or may hold, a newer version whose names were not seen.
	NamesUnknown bool
	// Loss has the particulars of those two. A plan that an older release stored has none.
	Loss loss.Loss
	// ResendTo holds the agent ids that a Resend step is for.
	ResendTo []string
	Notes    []string
}

// Options widen a repair. Each is a risk that the operator takes by name.
type Options struct {
	Prune bool
	// RemoveRecords are the exact images of the rows that StaleRecords names.
	RemoveRecords []RecordRow
	Restart       bool
	// Publish publishes even though no finding needs it.
	Publish bool
}

// NewPlan applies the repair rule to s. A delete of a local_dns_blobs row is safe only once the row is known to be
// dead, which takes time and is left to the caller.
func NewPlan(s *Snapshot, options Options) (Plan, error) {
	plan := Plan{Blobs: planRows(s, options.Prune), HighestRow: s.HighestRow()}
	for _, record := range options.RemoveRecords {
		plan.Records = append(plan.Records, Change[RecordRow]{
			Table: RecordsTable, ID: record.ID, Before: &record, Why: "Its instance has no VM, or is a compilation instance.",
		})
	}
	after := plan.Preview(s)
	if err := plan.CheckInvariant(after); err != nil {
		return Plan{}, err
	}
	if err := plan.addSteps(after, options); err != nil {
		return Plan{}, err
	}
	plan.Weigh(s)
	return plan, nil
}

// HasChanges reports whether the plan writes any row.
func (p Plan) HasChanges() bool { return len(p.Blobs)+len(p.Records) > 0 }

// HasWork reports whether the plan writes a row or has a step.
func (p Plan) HasWork() bool { return p.HasChanges() || len(p.Steps)+len(p.OnVMs) > 0 }

// RisksNames reports whether the steps may take away names that VMs hold.
func (p Plan) RisksNames() bool { return len(p.NamesAtRisk) > 0 || p.NamesUnknown }

// Inverse returns the plan that puts the rows back. Steps cannot be undone, but a restored record needs a publish.
func (p Plan) Inverse(s *Snapshot) Plan {
	inverse := Plan{Blobs: p.Blobs.inverse(), Records: p.Records.inverse(), HighestRow: s.HighestRow()}
	if len(p.Records) > 0 && !s.Settings.LocalDNSOff() {
		inverse.Steps = []Step{{Kind: Publish, Above: s.NewestVersion(), Why: "VMs need the restored records."}}
	}
	return inverse
}

// Measure compares the plan with rows read from the database. Rows that it does not change are ignored.
func (p Plan) Measure(blobs []Blob, records []RecordRow) (progress Progress) {
	rows := make([]BlobRow, len(blobs))
	for i, blob := range blobs {
		rows[i] = blob.BlobRow
	}
	p.Blobs.measure(rows, &progress)
	p.Records.measure(records, &progress)
	return progress
}

// Preview returns s as it will be after the changes to local_dns_blobs, and notes .latest on both sides.
func (p *Plan) Preview(s *Snapshot) *Snapshot {
	after := *s
	changes := make(map[int64]Change[BlobRow], len(p.Blobs))
	after.Blobs = make([]Blob, 0, len(s.Blobs))
	for _, change := range p.Blobs {
		changes[change.ID] = change
		if change.Before == nil {
			after.Blobs = append(after.Blobs, Blob{BlobRow: *change.After})
		}
	}
	for _, row := range s.Blobs {
		change, changed := changes[row.ID]
		if changed && change.After == nil {
			continue
		}
		if changed {
			row.BlobRow = *change.After
		}
		after.Blobs = append(after.Blobs, row)
	}
	if was, now := s.Newest(), after.Newest(); was == nil || now == nil || was.ID != now.ID {
		after.Content = Content{State: ContentUnread} // it is another row's
	}
	p.LatestBefore, p.LatestAfter = rowOf(s.Latest()), rowOf(after.Latest())
	return &after
}

func rowOf(blob *Blob) *BlobRow {
	if blob == nil {
		return nil
	}
	return new(blob.BlobRow)
}

// Has reports whether the plan has a step of that kind.
func (p Plan) Has(kind StepKind) bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool { return step.Kind == kind })
}
