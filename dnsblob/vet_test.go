package dnsblob

import (
	"slices"
	"testing"
)

func TestCheckShapeRejectsEditedPlans(t *testing.T) {
	const never = "never makes its change"
	for _, tc := range []struct {
		name string
		edit func(*Plan)
		want string
	}{
		{"unedited", func(*Plan) {}, ""},
		{"a step left out", func(p *Plan) { p.Steps = slices.Delete(p.Steps, 1, 2) }, ""},
		{"unknown step", func(p *Plan) { p.Steps[0].Kind = "reboot" }, "unknown step"},
		{"a row twice", func(p *Plan) { p.Blobs = append(p.Blobs, p.Blobs[0]) }, never},
		{"another table", func(p *Plan) { p.Blobs[0].Table = RecordsTable }, never},
		{"another id", func(p *Plan) { p.Blobs[0].ID = 30 }, never},
		{"an insert", func(p *Plan) { p.Blobs[0].Before = nil }, never},
		{"no images", func(p *Plan) { p.Blobs[0].Before, p.Blobs[0].After = nil, nil }, never},
		{"no difference", func(p *Plan) { p.Blobs[0].After = p.Blobs[0].Before }, never},
		{"renumbers", func(p *Plan) { p.Blobs[0].After.ID = 6 }, never},
		{"gives a blob", func(p *Plan) { p.Blobs[0].After.BlobID = new(int64(1)) }, never},
		{"takes a blob", func(p *Plan) { p.Blobs[2].After.BlobID = nil }, never},
		{"moves records_version", func(p *Plan) { p.Blobs[0].After.RecordsVersion++ }, never},
		{"moves aliases_version", func(p *Plan) { p.Blobs[0].After.AliasesVersion++ }, never},
		{"deletes a complete row", func(p *Plan) { p.Blobs[2].After = nil }, never},
		{"overwrites a complete row's version", func(p *Plan) { p.Blobs[2].Before.Version = new(int64(19)) }, never},
		{"overwrites a complete row's date", func(p *Plan) { p.Blobs[2].Before.CreatedAt = &noon }, never},
		{"updates a record", func(p *Plan) { p.Records[0].After = &RecordRow{ID: 2} }, never},
		{"deletes a tombstone", func(p *Plan) { p.Records[0].Before.InstanceID = nil }, never},
	} {
		t.Run(tc.name, func(t *testing.T) {
			plan := mustPlan(t, sound(damaged, holding(50, nil)), Options{RemoveRecords: recordOfB(), Restart: true})
			tc.edit(&plan)
			expectError(t, plan.CheckShape(), tc.want)
		})
	}
}

func TestVetRejectsEditedPlans(t *testing.T) {
	const rule = "does not allow its change to row "
	for _, tc := range []struct {
		name string
		edit func(*Plan)
		want string
	}{
		{"unedited", func(*Plan) {}, ""},
		{"0 in place of the id", func(p *Plan) { p.Blobs[0].After.Version = new(int64(0)) }, ""},
		{"the id above the floor", func(p *Plan) { p.Blobs[1].After.Version = new(int64(15)) }, rule + "15"},
		{"a date on a blobless row", func(p *Plan) { p.Blobs[1].After.CreatedAt = &noon }, rule + "15"},
		{"a delete without --prune", func(p *Plan) { p.Blobs[0].After = nil }, rule + "5"},
		{"a complete row's version", func(p *Plan) { p.Blobs[2].After.Version = new(int64(99)) }, rule + "20"},
		{"a complete row's date", func(p *Plan) { p.Blobs[2].After.CreatedAt = &noon }, rule + "20"},
		{"a needed change left out", func(p *Plan) { p.Blobs = p.Blobs[1:] }, "row 5 would have no blob"},
		{"a row hidden", func(p *Plan) { p.HighestRow = 30 }, "claims not to have seen"},
		{"a live record", func(p *Plan) { p.Records[0].ID, p.Records[0].Before.ID = 1, 1 }, "record 1, which is not stale"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			plan := mustPlan(t, sound(damaged), Options{RemoveRecords: recordOfB()})
			tc.edit(&plan)
			expectError(t, plan.CheckShape(), "")
			expectError(t, plan.Vet(sound(damaged), false), tc.want)
		})
	}
}

func TestVetRejectsBuryingARowAboveAnUnmendedOne(t *testing.T) {
	s := sound(on(patchedPostgres), only(unversioned(good(30)), versioned(failed(35), 35)))
	plan := mustPlan(t, s, Options{})
	plan.Blobs = plan.Blobs[1:]
	expectError(t, plan.Vet(s, false), "row 35 would have no blob")
}

func TestVetAfterTheDirectorHasMovedOn(t *testing.T) {
	remove := Options{RemoveRecords: recordOfB()}
	for _, tc := range []struct {
		name        string
		then, since edit
		options     Options
		want        string
	}{
		{name: "a publish", then: with(failed(15)), since: with(good(40))},
		{name: "a publish under way", then: with(failed(15)), since: with(failed(40))},
		{name: "a cleanup raised the floor", then: with(failed(15)), since: without(10)},
		{name: "the first publish", then: only(failed(15)), since: with(good(40))},
		{name: "a publish before a prune", then: with(failed(15)), since: with(good(40)), options: Options{Prune: true}},
		{name: "a cleanup took every complete row", then: with(failed(15)), since: without(10, 20, 30), want: "row 15"},
		{name: "the floor fell", then: with(failed(5)), since: with(good(3)), want: "row 5"},
		{name: "a hand edit", then: with(failed(15)), since: with(versioned(failed(40), 40)), want: "row 40"},
		{name: "an upgrade", then: with(failed(15)), since: on(patchedPostgres), want: "row 15"},
		{name: "an upgrade before a delete", then: only(failed(15)), since: on(patchedPostgres), want: "row 15"},
		{name: "the VM is back", then: bLosesVM, since: func(s *Snapshot) { s.Instances[1].VMs = []VM{{}} }, options: remove, want: "not stale"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			plan := mustPlan(t, sound(tc.then), tc.options)
			expectError(t, plan.Vet(sound(tc.then, tc.since), tc.options.Prune), tc.want)
		})
	}
}
