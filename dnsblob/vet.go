package dnsblob

import (
	"errors"
	"fmt"
	"slices"
)

// CheckShape rejects a plan that no state of any director could have produced. A file is data, and may be edited.
func (p Plan) CheckShape() error {
	for _, step := range p.Steps {
		if !slices.Contains(stepKinds, step.Kind) {
			return fmt.Errorf("it has an unknown step %q", step.Kind)
		}
	}
	for _, step := range p.OnVMs {
		if !step.IsKnown() {
			return fmt.Errorf("it has an unknown step %q, which runs %q", step.Kind, step.Action)
		}
	}
	return errors.Join(p.Blobs.checkShape(BlobsTable, blobChangeIsPossible), p.Records.checkShape(RecordsTable,
		func(before RecordRow, after *RecordRow) bool { return after == nil && before.InstanceID != nil }))
}

func (c Changes[R]) checkShape(table string, possible func(before R, after *R) bool) error {
	seen := map[int64]bool{}
	for _, change := range c {
		if seen[change.ID] || change.Table != table || change.Before == nil || (*change.Before).key() != change.ID ||
			sameRow(change.Before, change.After) || !possible(*change.Before, change.After) {
			return fmt.Errorf("this tool never makes its change to %s row %d", table, change.ID)
		}
		seen[change.ID] = true
	}
	return nil
}

func blobChangeIsPossible(before BlobRow, after *BlobRow) bool {
	if after == nil {
		return !before.Complete()
	}
	allowed := before
	if !before.Complete() || before.Version == nil {
		allowed.Version = after.Version
	}
	if !before.Complete() || before.CreatedAt == nil {
		allowed.CreatedAt = after.CreatedAt
	}
	return allowed.Equal(*after)
}

// Vet rejects a saved plan, whose rows are still as it saw them, unless the repair rule allows each change today and
// the result keeps the invariant. A publish or a cleanup since the plan was made is no reason to reject it.
func (p Plan) Vet(s *Snapshot, prune bool) error {
	lowest := floorOf(s.Blobs)
	sawComplete := slices.ContainsFunc(s.Blobs, func(row Blob) bool { return row.Complete() && row.ID <= p.HighestRow })
	changes := make(map[int64]Change[BlobRow], len(p.Blobs))
	for _, change := range p.Blobs {
		changes[change.ID] = change
	}
	for _, row := range s.Blobs {
		change, changed := changes[row.ID]
		if !changed {
			continue
		}
		ruled, _ := s.Director.repairRow(row, lowest, prune)
		switch {
		case row.ID > p.HighestRow:
			return fmt.Errorf("it changes row %d, which it claims not to have seen", row.ID)
		case sameRow(ruled, change.After):
		case change.After == nil && !sawComplete && !row.Complete() && (s.Director.Affected() || !row.Empty()):
			// The first publish has landed since. Deleting a dead row is still safe.
		case ruled != nil && change.After != nil && !row.Complete() && !ruled.Empty() &&
			change.After.CreatedAt == nil && same(change.After.Version, new(lowest.bottom())):
			// Cleanup has raised the floor since. The bottom is still safe.
		default:
			return fmt.Errorf("the repair rule does not allow its change to row %d", row.ID)
		}
	}
	stale := map[int64]bool{}
	for _, id := range s.StaleRecords() {
		stale[id] = true
	}
	for _, change := range p.Records {
		if !stale[change.ID] {
			return fmt.Errorf("it removes record %d, which is not stale", change.ID)
		}
	}
	return p.CheckInvariant(p.Preview(s))
}
