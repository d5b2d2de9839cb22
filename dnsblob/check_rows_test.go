package dnsblob

import (
	"slices"
	"strings"
	"testing"
)

func TestRowChecksByReleaseAndEngine(t *testing.T) {
	rowChecks := []string{"null-version", "null-created-at", "blobless-row", "cleanup-blocked"}
	everywhere := func(want string) [3]string { return [3]string{want, want, want} }
	for _, tc := range []struct {
		name string
		edit edit
		want [3]string // affected PostgreSQL, affected MySQL, patched on either
	}{
		{"failed publish, oldest", with(failed(5)),
			[3]string{"null-version critical [5]", "null-version warning [5]", "null-version info [5]"}},
		{"failed publishes, middle and newest", with(failed(15), failed(35)),
			[3]string{"null-version critical [15 35]", "null-version warning [15 35]", "null-version info [15 35]"}},
		{"failed publish alone", only(failed(35)),
			[3]string{"null-version critical [35]", "null-version critical [35]", "null-version info [35]"}},
		{"blob with no version", with(unversioned(good(20))),
			[3]string{"null-version critical [20]", "null-version warning [20]", "null-version warning [20]"}},
		{"date alone", with(dated(failed(5))), [3]string{
			"null-version critical [5]; cleanup-blocked warning [5]",
			"null-version warning [5]; cleanup-blocked warning [5]",
			"null-version warning [5]; cleanup-blocked warning [5]"}},
		{"no version beside a blobless top row", with(failed(5), versioned(failed(35), 35)), [3]string{
			"null-version critical [5]; blobless-row warning [35]",
			"blobless-row critical [35]; null-version warning [5]",
			"blobless-row critical [35]; null-version info [5]"}},
		{"blob with no date", with(undated(good(20))), everywhere("null-created-at warning [20]")},
		{"blobless on top", with(versioned(failed(35), 35)), everywhere("blobless-row critical [35]")},
		{"blobless, tied for the top", with(versioned(failed(35), 30)), everywhere("blobless-row critical [35]")},
		{"blobless at 0, alone", only(versioned(failed(35), 0)), everywhere("blobless-row critical [35]")},
		{"blobless in the middle", with(versioned(failed(15), 15)), everywhere("blobless-row warning [15]")},
		{"blobless, tied for the floor", with(versioned(failed(15), 10)), everywhere("blobless-row warning [15]")},
		{"blobless below the floor", with(versioned(failed(9), 9), versioned(failed(35), 0)),
			everywhere("blobless-row info [9 35]")},
		{"blobless with a date", with(dated(versioned(failed(5), 5))),
			everywhere("cleanup-blocked warning [5]; blobless-row info [5]")},
	} {
		for i, director := range sinceV269 {
			t.Run(tc.name+"/"+nameOf(director), func(t *testing.T) {
				findings := slices.DeleteFunc(Audit(sound(on(director), tc.edit)).Findings,
					func(f Finding) bool { return !slices.Contains(rowChecks, f.Check) })
				expect(t, "findings", strings.Join(brief(findings), "; "), tc.want[min(i, 2)])
			})
		}
	}
}

func TestWhichReleasesAreAffected(t *testing.T) {
	for _, tc := range []struct {
		version           string
		schema            Schema
		affected, waiting bool
		note              string
	}{
		{"268.7.0", SchemaV262, false, false, ""},
		{"269.0.0", SchemaV262, false, true, ""},
		{"269.0.0", SchemaV269, true, false, ""},
		{"269.9.0", SchemaV269, true, false, ""},
		{"v270.7.0", SchemaV269, true, false, ""},
		{"270.x", SchemaV269, true, false, ""},
		{"270.8.0 (00000000)", SchemaV269, false, false, ""},
		{"270.10.0", SchemaV269, false, false, ""},
		{"271.0.0", SchemaV269, false, false, ""},
		{"", SchemaV269, true, false, "treated as an affected one"},
		{"0.0.0", SchemaV269, true, false, "treated as an affected one"},
		{"2.10.39-build.450", SchemaV271, false, false, "treated as v271.12.0 or later"},
		{"2.10.39-build.450", SchemaV269, true, false, "treated as an affected one"},
		{"dev", SchemaV262, false, false, "treated as v262 to v268"},
		{"", SchemaV271, false, false, "treated as v271.12.0 or later"},
	} {
		t.Run(tc.version+"/"+string(tc.schema), func(t *testing.T) {
			director := Director{Version: tc.version, Engine: Postgres, Schema: tc.schema}
			expect(t, "Affected", director.Affected(), tc.affected)
			expect(t, "AwaitsMigration", director.AwaitsMigration(), tc.waiting)
			if note := strings.Join(Audit(sound(on(director))).Notes, ""); (note == "") != (tc.note == "") ||
				!strings.Contains(note, tc.note) {
				t.Errorf("got note %q, want %q", note, tc.note)
			}
		})
	}
}

func TestTheWayToLearnTheReleaseIsGivenOnlyWhereItCanWork(t *testing.T) {
	advises := func(version string, machine *Machine) bool {
		s := sound()
		s.Director.Version = version
		s.Machine = machine
		return strings.Contains(Audit(s).Notes[0], "To learn it")
	}
	expect(t, "from a jumpbox", advises("", nil), true)
	expect(t, "on the director VM", advises("", &Machine{}), false)
	expect(t, "with a vendor's version", advises("2.10.39-build.450", nil), false)
}
