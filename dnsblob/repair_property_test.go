package dnsblob

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// ranking is the oracle's own idea of .latest. It shares no code with the package.
type ranking struct{ seesNull, nullFirst bool }

var rankings = map[Director]ranking{
	affectedPostgres: {seesNull: true, nullFirst: true},
	affectedMySQL:    {seesNull: true},
	patchedPostgres:  {},
	patchedMySQL:     {},
}

// winners returns every row that the director's query may return.
func (r ranking) winners(rows []Blob) []Blob {
	var nulls, highest []Blob
	for _, row := range rows {
		switch {
		case row.Version == nil:
			nulls = append(nulls, row)
		case len(highest) == 0 || *row.Version > *highest[0].Version:
			highest = []Blob{row}
		case *row.Version == *highest[0].Version:
			highest = append(highest, row)
		}
	}
	if r.seesNull && len(nulls) > 0 && (r.nullFirst || len(highest) == 0) {
		return nulls
	}
	return highest
}

func hasNoBlob(row Blob) bool { return row.BlobID == nil }

// safe tries each complete row as the only one that cleanup leaves.
func (r ranking) safe(rows []Blob) bool {
	blobless := slices.DeleteFunc(slices.Clone(rows), func(row Blob) bool { return !hasNoBlob(row) })
	for _, row := range rows {
		if hasNoBlob(row) && row.CreatedAt != nil ||
			!hasNoBlob(row) && slices.ContainsFunc(r.winners(append(slices.Clone(blobless), row)), hasNoBlob) {
			return false
		}
	}
	return !slices.ContainsFunc(r.winners(rows), hasNoBlob)
}

func applied(rows []Blob, changes Changes[BlobRow]) (after []Blob) {
	for _, row := range rows {
		if i := slices.Index(changes.IDs(), row.ID); i >= 0 {
			if changes[i].After == nil {
				continue
			}
			row.BlobRow = *changes[i].After
		}
		after = append(after, row)
	}
	return after
}

func TestEveryRepairLeavesASafeTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		director := rapid.SampledFrom(sinceV269).Draw(t, "director")
		s, id := &Snapshot{Director: director}, int64(0)
		add := func(row func(int64) Blob) func(*rapid.T) {
			return func(*rapid.T) { id++; s.Blobs = append(s.Blobs, row(id)) }
		}
		handEdit := func(change func(*rapid.T, Blob) Blob) func(*rapid.T) {
			return func(t *rapid.T) {
				if len(s.Blobs) > 0 {
					i := rapid.IntRange(0, len(s.Blobs)-1).Draw(t, "row")
					s.Blobs[i] = change(t, s.Blobs[i])
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"publish":        add(good),
			"failed publish": add(failed),
			"version = id":   handEdit(func(_ *rapid.T, row Blob) Blob { return versioned(row, row.ID) }),
			"any version": handEdit(func(t *rapid.T, row Blob) Blob {
				return versioned(row, rapid.Int64Range(0, id+2).Draw(t, "version"))
			}),
			"clear a column, or set the date": handEdit(func(t *rapid.T, row Blob) Blob {
				return []Blob{unversioned(row), undated(row), dated(row)}[rapid.IntRange(0, 2).Draw(t, "edit")]
			}),
			"cleanup": func(t *rapid.T) {
				s.Blobs = slices.DeleteFunc(s.Blobs, func(row Blob) bool {
					return row.BlobID != nil && row.CreatedAt != nil && rapid.Bool().Draw(t, "collected")
				})
			},
			"repair": func(t *rapid.T) { repairAndJudge(t, s) },
		})
		repairAndJudge(t, s)
	})
}

func repairAndJudge(t *rapid.T, s *Snapshot) {
	oracle, before := rankings[s.Director], s.Blobs
	options := Options{Prune: rapid.IntRange(0, 5).Draw(t, "prune at 5") == 5}
	plan, err := NewPlan(s, options)
	if err != nil {
		t.Fatalf("no plan for %v: %v", before, err)
	}
	if shape, vet := plan.CheckShape(), plan.Vet(s, options.Prune); shape != nil || vet != nil {
		t.Fatalf("the planner's own plan for %v is refused: %v, %v", before, shape, vet)
	}
	if len(plan.Blobs) > 0 && slices.ContainsFunc(before, func(row Blob) bool { return !hasNoBlob(row) }) {
		edited, i := plan, rapid.IntRange(0, len(plan.Blobs)-1).Draw(t, "change left out")
		edited.Blobs = slices.Delete(slices.Clone(plan.Blobs), i, i+1)
		if rows := applied(before, edited.Blobs); edited.Vet(s, options.Prune) == nil && !oracle.safe(rows) {
			t.Fatalf("Vet accepts an edited plan that leaves %v", rows)
		}
		if !options.Prune && len(plan.Blobs.Deleted()) > 0 {
			t.Fatalf("rows of %v are deleted without need", before)
		}
	}

	s.Blobs = applied(before, plan.Blobs)
	if !oracle.safe(s.Blobs) {
		t.Fatalf("%v became %v, which is unsafe", before, s.Blobs)
	}
	for _, row := range before {
		if row.BlobID == nil {
			continue
		}
		if row.Version == nil {
			row = versioned(row, row.ID)
		}
		if row.CreatedAt == nil {
			row.CreatedAt = new(row.Object.CreatedAt)
		}
		if !slices.ContainsFunc(s.Blobs, func(now Blob) bool { return now.Equal(row.BlobRow) }) {
			t.Fatalf("complete %v was harmed: %v", row, s.Blobs)
		}
	}
	if again, err := NewPlan(s, options); err != nil || again.HasChanges() {
		t.Fatalf("a second plan for %v has %+v, %v", s.Blobs, again.Blobs, err)
	}
	for _, finding := range Audit(s).Findings {
		if finding.Severity != Info {
			t.Fatalf("%v still has %+v", s.Blobs, finding)
		}
	}
}
