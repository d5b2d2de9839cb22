package dnsblob

import "testing"

func TestTheRepairRule(t *testing.T) {
	affected, patched := sinceV269[:2], sinceV269[2:]
	blobsDate := good(20)
	blobsDate.CreatedAt = &blobsDate.Object.CreatedAt
	for _, tc := range []struct {
		name          string
		on            []Director
		prune         bool
		before, after edit
	}{
		{"a complete row gets its id", sinceV269, false, with(unversioned(good(20))), all()},
		{"a complete row gets its blob's date", sinceV269, false, with(undated(good(20))), with(blobsDate)},
		{"a complete row gets both", sinceV269, false, with(unversioned(undated(good(20)))), with(blobsDate)},
		{"a complete row keeps an odd version", sinceV269, false, with(versioned(good(1), 8)), with(versioned(good(1), 8))},
		{"an ignored row stays", patched, false, with(failed(5), failed(35)), with(failed(5), failed(35))},
		{"an ignored row stays, alone", patched, false, only(failed(35)), only(failed(35))},
		{"no complete row: empty", affected, false, only(failed(35)), only()},
		{"no complete row: edited", sinceV269, false, only(versioned(failed(5), 0), dated(failed(35))), only()},
		{"an id below the floor becomes the version", affected, false, with(failed(9)), with(versioned(failed(9), 9))},
		{"a version below the floor stays", sinceV269, false, with(versioned(failed(35), 9)), with(versioned(failed(35), 9))},
		{"an id above the floor gives 0", affected, false, with(failed(11), failed(35)), with(versioned(failed(11), 0), versioned(failed(35), 0))},
		{"a version at the floor gives 0", sinceV269, false, with(versioned(failed(5), 10)), with(versioned(failed(5), 0))},
		{"a version on top gives 0", sinceV269, false, with(versioned(failed(35), 35)), with(versioned(failed(35), 0))},
		{"the floor counts a mended row", affected, false, with(unversioned(good(10)), failed(15)), with(versioned(failed(15), 0))},
		{"the floor is a version, not an id", affected, false,
			with(versioned(good(10), 3), failed(5)), with(versioned(good(10), 3), versioned(failed(5), 0))},
		{"a floor of 0 leaves only less", affected, false,
			with(versioned(good(10), 0), failed(5)), with(versioned(good(10), 0), versioned(failed(5), -1))},
		{"a date goes", sinceV269, false, with(dated(versioned(failed(5), 5))), with(versioned(failed(5), 5))},
		{"a date goes, as well", sinceV269, false, with(dated(failed(5)), dated(failed(35))), with(versioned(failed(5), 5), versioned(failed(35), 0))},
		{"--prune takes blobless rows only", sinceV269, true, with(failed(5), versioned(failed(15), 0), dated(failed(35)), unversioned(good(20))), all()},
	} {
		for _, director := range tc.on {
			t.Run(tc.name+"/"+nameOf(director), func(t *testing.T) {
				s := sound(on(director), tc.before)
				plan := mustPlan(t, s, Options{Prune: tc.prune})
				expect(t, "rows", rowsOf(plan.Preview(s).Blobs), rowsOf(sound(tc.after).Blobs))
				expect(t, "the snapshot afterwards", s, sound(on(director), tc.before))
				for _, change := range plan.Blobs {
					if change.Why == "" || change.After != nil && change.After.Equal(*change.Before) {
						t.Errorf("idle or unexplained change: %+v", change)
					}
				}
			})
		}
	}
}

func rowsOf(blobs []Blob) (rows []BlobRow) {
	for _, blob := range blobs {
		rows = append(rows, blob.BlobRow)
	}
	return rows
}

func TestThePlanShowsLatestOnBothSides(t *testing.T) {
	plan := mustPlan(t, sound(with(failed(35))), Options{})
	expect(t, "latest", []string{plan.LatestBefore.String(), plan.LatestAfter.String()},
		[]string{"row 35 (no version, no blob)", "row 30 (version 30)"})
	expect(t, "highest row", plan.HighestRow, 35)
	expect(t, "latest of an emptied table", mustPlan(t, sound(only(failed(35))), Options{}).LatestAfter, nil)
}

func TestCheckInvariant(t *testing.T) {
	const top = "could be treated as the latest"
	for _, tc := range []struct {
		name  string
		after edit
		want  [3]string // affected PostgreSQL, affected MySQL, patched on either
	}{
		{"buried", with(versioned(failed(35), 9)), [3]string{}},
		{"a publish begun since", with(failed(41)), [3]string{}},
		{"an empty row that was seen", with(failed(40)), [3]string{top, "", ""}},
		{"an edited row that was not seen", with(versioned(failed(41), 41)), [3]string{top, top, top}},
		{"at the floor", with(versioned(failed(5), 10)), [3]string{top, top, top}},
		{"the complete rows have gone", only(versioned(failed(5), 0)), [3]string{top, top, top}},
		{"dated", with(dated(versioned(failed(5), 5))), [3]string{"a date", "a date", "a date"}},
		{"above a complete row with no version", with(unversioned(good(20)), versioned(failed(35), 0)), [3]string{"", top, top}},
		{"tied with a complete row with no version", with(unversioned(good(20)), failed(35)), [3]string{top, top, ""}},
	} {
		for i, director := range sinceV269 {
			t.Run(tc.name+"/"+nameOf(director), func(t *testing.T) {
				expectError(t, Plan{HighestRow: 40}.CheckInvariant(sound(on(director), tc.after)), tc.want[min(i, 2)])
			})
		}
	}
}
