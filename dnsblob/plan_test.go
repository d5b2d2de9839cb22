package dnsblob

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

// damaged needs one change of each kind: rows 5, 15, 20 and 35, in that order, and record 2.
func damaged(s *Snapshot) {
	all(with(failed(5), failed(15), unversioned(undated(good(20))), dated(versioned(failed(35), 35))), bLosesVM)(s)
}

func TestAPlanSurvivesJSON(t *testing.T) {
	microseconds := func(s *Snapshot) { s.Blobs[3].Object.CreatedAt = earlier.Add(123456 * time.Microsecond) }
	const huge = 1<<53 + 1 // a float would round it
	s := sound(damaged, microseconds, holding(huge, zoneOf(huge, entry("c", "127.1.0.3"))), holding(huge+2, nil))
	for _, prune := range []bool{false, true} {
		plan := mustPlan(t, s, Options{Prune: prune, RemoveRecords: recordOfB(), Restart: true})
		plan.Steps[1].Command = "publish by hand"
		for _, plan := range []Plan{plan, plan.Inverse(s)} {
			text, err := json.Marshal(plan)
			expectError(t, err, "")
			loaded := Plan{Blobs: plan.Blobs} // reading replaces, and does not append
			expectError(t, json.Unmarshal(text, &loaded), "")
			expect(t, "plan", loaded, plan)
		}
	}
}

func TestPlanJSONKeys(t *testing.T) {
	const rest = `"steps":[],"highest_row":0,"latest_before":null,"latest_after":null,"names_at_risk":[],"names_unknown":false,"resend_to":[]}`
	for want, plan := range map[string]Plan{
		`{"changes":[],"tombstone":false,` + rest: {},
		`{"changes":[{"table":"local_dns_blobs","id":5,"before":{"id":5,"blob_id":null,"version":null,"created_at":null,` +
			`"records_version":0,"aliases_version":0},"after":null,"why":""}],"tombstone":false,` + rest: {
			Blobs: Changes[BlobRow]{{Table: BlobsTable, ID: 5, Before: &BlobRow{ID: 5}}},
		},
	} {
		text, err := json.Marshal(plan)
		expectError(t, err, "")
		expect(t, "JSON", string(text), want)
	}
}

func TestJSONThatIsNoPlan(t *testing.T) {
	for change, want := range map[string]string{
		`null`:                               `no "after"`,
		`{"table":"local_dns_blobs","id":5}`: `no "after"`,
		`{"table":"blobs","after":null}`:     "never writes",
		`{"table":"local_dns_blobs","after":{"versionn":5}}`:  "versionn",
		`{"table":"local_dns_blobs","after":{"version":"5"}}`: "malformed",
		`{"table":"local_dns_records","after":{"version":5}}`: "malformed",
	} {
		t.Run(change, func(t *testing.T) {
			err := json.Unmarshal([]byte(`{"changes":[`+change+`]}`), new(Plan))
			if shape, ok := errors.AsType[ShapeError](err); !ok || !strings.Contains(shape.Error(), want) {
				t.Errorf("got %v, want a ShapeError with %q", err, want)
			}
		})
	}
}

func TestInversePutsTheRowsBack(t *testing.T) {
	for _, prune := range []bool{false, true} {
		s := sound(damaged, holding(50, nil))
		plan := mustPlan(t, s, Options{Prune: prune, Restart: true})
		after := plan.Preview(s)
		inverse := plan.Inverse(after)
		restored := rowsOf(inverse.Preview(after).Blobs)
		slices.SortFunc(restored, func(a, b BlobRow) int { return cmp.Compare(a.ID, b.ID) })
		expect(t, "rows", restored, rowsOf(s.Blobs))
		expect(t, "steps", stepsOf(inverse), "")
		expect(t, "the plan afterwards", plan, mustPlan(t, s, Options{Prune: prune, Restart: true}))
	}
}

func TestInversePublishesRestoredRecords(t *testing.T) {
	plan := mustPlan(t, sound(bLosesVM), Options{RemoveRecords: recordOfB()})
	inverse := plan.Inverse(sound(with(good(40))))
	expect(t, "images", []*RecordRow{inverse.Records[0].Before, inverse.Records[0].After}, []*RecordRow{nil, &recordOfB()[0]})
	expect(t, "steps", stepsOf(inverse), "publish>40")
	expect(t, "steps with local DNS off", stepsOf(plan.Inverse(sound(dnsOff))), "")
}

func TestMeasure(t *testing.T) {
	s := sound(damaged)
	plan := mustPlan(t, s, Options{RemoveRecords: recordOfB()})
	everything, edited := []int64{5, 15, 20, 35, 2}, recordOfB()
	edited[0].AgentID = new("another")
	expect(t, "untouched", plan.Measure(s.Blobs, recordOfB()), Progress{Before: everything})
	expect(t, "applied", plan.Measure(plan.Preview(s).Blobs, nil), Progress{After: everything})
	expect(t, "mixed", plan.Measure(sound(damaged, with(versioned(failed(5), 5), good(15), good(40)), without(20)).Blobs, edited),
		Progress{Before: []int64{35}, After: []int64{5}, Other: []int64{15, 20, 2}})

	elsewhere := sound(damaged, func(s *Snapshot) { s.Blobs[5].CreatedAt = new(earlier.In(time.FixedZone("", 9*3600))) })
	expect(t, "the same instant in another zone", plan.Measure(elsewhere.Blobs, recordOfB()), Progress{Before: everything})
	expect(t, "deletes", mustPlan(t, s, Options{Prune: true}).Blobs.Deleted().IDs(), []int64{5, 15, 35})
}
