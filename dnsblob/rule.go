package dnsblob

import (
	"fmt"
	"slices"
	"strings"
)

func planRows(s *Snapshot, prune bool) (changes Changes[BlobRow]) {
	lowest := floorOf(s.Blobs)
	for _, row := range s.Blobs {
		if after, why := s.Director.repairRow(row, lowest, prune); !sameRow(after, &row.BlobRow) {
			changes = append(changes, Change[BlobRow]{Table: BlobsTable, ID: row.ID, Before: &row.BlobRow,
				After: after, Why: why})
		}
	}
	return changes
}

// repairRow is the repair rule. It returns what the row should be, or nil to delete it.
func (d Director) repairRow(row Blob, lowest floor, prune bool) (*BlobRow, string) {
	switch {
	case row.Complete():
		return repairPublished(row)
	case prune:
		return nil, "A failed publish left this row, and --prune was given."
	case row.Empty() && !d.Affected():
		return &row.BlobRow, "" // the director ignores it, and any version would make it visible
	case !lowest.exists:
		return nil, "A failed publish left this row. Nothing else is published, so with any version the director " +
			"would use it."
	}
	return bury(row.BlobRow, lowest)
}

func repairPublished(row Blob) (*BlobRow, string) {
	after := row.BlobRow
	why := []string{}
	if after.Version == nil {
		after.Version = new(row.ID)
		why = append(why, "The version inside its blob is its id.")
	}
	if after.CreatedAt == nil && !row.Object.CreatedAt.IsZero() {
		after.CreatedAt = new(row.Object.CreatedAt)
		why = append(why, "With its blob's date, cleanup can collect it.")
	}
	return &after, strings.Join(why, " ")
}

// bury is safe in mid-upload too: the publisher's last step overwrites every column that it sets.
func bury(row BlobRow, lowest floor) (*BlobRow, string) {
	var why []string
	switch {
	case !lowest.above(row.versionOrID()):
		row.Version = new(lowest.bottom())
		why = append(why, fmt.Sprintf("A failed publish left this row. With version %d, the director ignores it.",
			*row.Version))
	case row.Version == nil:
		row.Version = new(row.ID)
		why = append(why, "A failed publish left this row. With this low version number, the director ignores it.")
	}
	if row.CreatedAt != nil {
		row.CreatedAt = nil
		why = append(why, "A date without a blob makes cleanup fail.")
	}
	return &row, strings.Join(why, " ")
}

// bottom is 0, unless a hand edit has put a complete row that low.
func (f floor) bottom() int64 { return min(0, f.version-1) }

// CheckInvariant holds the table after the plan to this: no blobless row can be .latest while any complete row
// remains, and none has a date. An empty row that the plan did not see is a publish under way, and is exempt.
func (p Plan) CheckInvariant(after *Snapshot) error { return p.CheckRows(after.Director, after.Blobs) }

// CheckRows is CheckInvariant for a caller that has read only local_dns_blobs.
func (p Plan) CheckRows(director Director, rows []Blob) error {
	lowest := floorOf(rows)
	nullWins := director.Affected() && director.Engine == Postgres
	// The floor takes a complete row with no version at its id. Left unmended, it ranks below every number.
	completeRowRanksLast := !nullWins && slices.ContainsFunc(rows, func(row Blob) bool {
		return row.Complete() && row.Version == nil
	})
	for _, row := range rows {
		visible := row.Version != nil || director.Affected()
		switch {
		case row.Complete(), row.Empty() && row.ID > p.HighestRow:
		case row.CreatedAt != nil:
			return fmt.Errorf("row %d would have a date and no blob", row.ID)
		case completeRowRanksLast && visible, row.Version == nil && nullWins, row.Version != nil && !lowest.above(*row.Version):
			return fmt.Errorf("row %d would have no blob and could be treated as the latest", row.ID)
		}
	}
	return nil
}
