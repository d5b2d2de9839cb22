package dnsblob

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func stepsOf(plan Plan) string {
	var steps []string
	for _, step := range plan.Steps {
		steps = append(steps, fmt.Sprint(step.Kind, ">", step.Above))
	}
	return strings.Join(steps, " ")
}

func TestSteps(t *testing.T) {
	restart, remove := Options{Restart: true}, Options{RemoveRecords: recordOfB()}
	for _, tc := range []struct {
		name       string
		edit       edit
		options    Options
		want, note string
	}{
		{name: "a row edit needs no publish", edit: with(failed(35))},
		{name: "lag needs no publish", edit: bLosesAck},
		{name: "the failed publish was the last", edit: all(with(failed(35)), recordAdded), want: "publish>30"},
		{name: "nothing was ever published", edit: only(failed(35)), want: "publish>0"},
		{name: "a live task will publish", edit: all(recordAdded, deploying)},
		{name: "unreadable blob", edit: content(ContentMissing), want: "publish>30"},
		{name: "outdated blob", edit: func(s *Snapshot) { s.Aliases = nil }, want: "publish>30"},
		{name: "the mended row replaces the unreadable one", edit: all(with(unversioned(good(30))), content(ContentMissing))},
		{name: "cleanup kept an old row", edit: only(good(10)), want: "publish>10"},
		{name: "removed records", edit: bLosesVM, options: remove, want: "publish>30"},
		{name: "local DNS off", edit: all(dnsOff, bLosesVM, holding(50, nil)), options: remove},
		{name: "rollback", edit: holding(50, nil), want: "raise-counter>1050 publish>50"},
		{name: "rollback by one", edit: holding(41, nil), want: "raise-counter>1041 publish>41"},
		{name: "rollback, counter raised already", edit: holding(40, nil), want: "publish>40"},
		{name: "rollback, counter unknown", edit: all(holding(35, nil), counterHidden), want: "raise-counter>1035 publish>35"},
		{name: "rollback past the files", edit: all(holding(30, zoneOf(30)), func(s *Snapshot) { s.Counters.HighestAck = 60 }),
			want: "raise-counter>1060 publish>60"},
		{name: "rollback with no file", edit: all(nextVersion(25), recordAdded), note: "Nothing is published"},
		{name: "a file that lags", edit: holding(20, zoneOf(20))},
		{name: "no restart unasked", edit: process(SyncDNS{Monit: MonitGone})},
		{name: "restart of a stopped process", edit: process(SyncDNS{Monit: MonitGone}), options: restart, want: "restart>0"},
		{name: "restart after a change", edit: with(failed(5)), options: restart, want: "restart>0"},
		{name: "restart comes last", edit: holding(50, nil), options: restart, want: "raise-counter>1050 publish>50 restart>0"},
		{name: "restart for a VM that ticks do not reach", edit: bLosesAck, options: restart, want: "restart>0"},
		{name: "VMs ahead and the counter unknown", edit: all(counterHidden, recordAdded, func(s *Snapshot) { s.Counters.HighestAck = 60 }),
			note: "rule out a version rollback"},
		{name: "needless restart", edit: all(), options: restart, note: "not restarted"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			plan := mustPlan(t, sound(tc.edit), tc.options)
			expect(t, "steps", stepsOf(plan), tc.want)
			expectError(t, plan.CheckShape(), "")
			if note := strings.Join(plan.Notes, ""); (note == "") != (tc.note == "") || !strings.Contains(note, tc.note) {
				t.Errorf("got note %q, want %q", note, tc.note)
			}
		})
	}
}

func TestNamesAtRisk(t *testing.T) {
	a, c, moved := entry("a", "127.1.0.1"), entry("c", "127.1.0.3"), entry("b", "127.1.0.9")
	aliased := zoneOf(50, a)
	aliased.Aliases = append(aliased.Aliases, Alias{Name: "new.internal", GroupID: "7"}, Alias{Name: "gone.internal", GroupID: "8"})
	for _, tc := range []struct {
		name    string
		edit    edit
		names   []string
		unknown bool
	}{
		{"the tables have them all", holding(50, zoneOf(50, a)), nil, false},
		{"made or moved since", all(holding(49, zoneOf(49, c)), holding(50, zoneOf(50, a, c, moved))),
			[]string{"b.web-1.default.shop.bosh (127.1.0.9)", "c.web-1.default.shop.bosh (127.1.0.3)"}, false},
		{"an alias in use", holding(50, aliased), []string{"new.internal (alias)"}, false},
		{"held only by a VM that lags", all(holding(20, zoneOf(20, c)), holding(50, zoneOf(50, a))), nil, false},
		{"only a number", holding(50, nil), nil, true},
		{"a number above the files", all(holding(50, zoneOf(50, a)), holding(51, nil)), nil, true},
		{"a number that the files cover", all(holding(50, zoneOf(50, a)), holding(50, nil)), nil, false},
		{"no rollback", holding(20, zoneOf(20, c)), nil, false},
		{"a version issued twice", holding(30, zoneOf(30, c)), []string{"c.web-1.default.shop.bosh (127.1.0.3)"}, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			plan := mustPlan(t, sound(tc.edit, heldBy(Held{State: ContentMissing}, "a", "b")), Options{})
			expect(t, "names", plan.NamesAtRisk, tc.names)
			expect(t, "NamesUnknown", plan.NamesUnknown, tc.unknown)
			expect(t, "RisksNames", plan.RisksNames(), tc.unknown || len(tc.names) > 0)
		})
	}
}

func TestTheCounterStaysWithinTheColumns(t *testing.T) {
	for director, most := range map[Director]int64{oldPostgres: math.MaxInt32, affectedMySQL: math.MaxInt64, patchedMySQL: math.MaxInt64} {
		limit := most - 1_000_000
		plan := mustPlan(t, sound(on(director), holding(limit, nil)), Options{})
		expect(t, "steps", stepsOf(plan), fmt.Sprintf("raise-counter>%d publish>%[1]d", limit))
		for _, version := range []int64{limit + 1, math.MaxInt64} {
			_, err := NewPlan(sound(on(director), holding(version, nil)), Options{})
			expectError(t, err, fmt.Sprintf("version %d is past %d", version, limit))
		}
	}
}

func TestAchieved(t *testing.T) {
	for _, tc := range []struct {
		step Step
		edit edit
		want bool
	}{
		{Step{Kind: RaiseCounter, Above: 40}, all(), true},
		{Step{Kind: RaiseCounter, Above: 41}, all(), false},
		{Step{Kind: RaiseCounter}, counterHidden, false},
		{Step{Kind: Publish, Above: 29}, all(), true},
		{Step{Kind: Publish, Above: 29}, recordAdded, false},
		{Step{Kind: Publish, Above: 30}, with(versioned(failed(35), 35)), false},
		{Step{Kind: Restart}, all(), true},
		{Step{Kind: Restart}, process(SyncDNS{Monit: MonitRunning, Last: LogStart}), false},
	} {
		expect(t, fmt.Sprintf("%+v", tc.step), tc.step.Achieved(sound(tc.edit)), tc.want)
	}
}

func TestAddStepKeepsOneOfEachInOrder(t *testing.T) {
	var plan Plan
	for i, kind := range []StepKind{Restart, Publish, RaiseCounter, Publish} {
		plan.AddStep(Step{Kind: kind, Above: int64(i)})
	}
	expect(t, "steps", stepsOf(plan), "raise-counter>2 publish>1 restart>0")
}
