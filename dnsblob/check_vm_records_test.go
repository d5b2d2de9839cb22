package dnsblob

import (
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func fileOn(holder string, zone *Zone) edit {
	return func(s *Snapshot) {
		s.Held = append(s.Held, Held{Holders: []string{holder}, Version: zone.Version, Zone: zone})
	}
}

func unusableOn(holder string, state ContentState) edit {
	return func(s *Snapshot) {
		s.Held = append(s.Held, Held{Holders: []string{holder}, State: state, Detail: "it is cut short"})
	}
}

func TestVMRecords(t *testing.T) {
	a := entry("a", "127.1.0.1")
	b := entry("b", "127.1.0.2")
	moved := entry("b", "127.1.0.9")
	otherDeployment := entry("c", "127.1.0.3")
	otherDeployment.Deployment = "gone"
	const ofB = "Web_1/b"
	const critical, warning = "critical shop/Web_1/b", "warning shop/Web_1/b"
	bLags := vmOfB(func(vm *VM) { vm.Acked = 20 })
	bIsNew := all(bLosesAck, vmOfB(func(vm *VM) { vm.CreatedAt = noon }))
	for name, test := range map[string]struct {
		edit               edit
		want, says, resend string
		skipped            bool
	}{
		"no file":       {edit: all(), skipped: true},
		"only a number": {edit: func(s *Snapshot) { s.Held = []Held{{Version: 9}} }, skipped: true},
		"the latest":    {edit: fileOn(ofB, zoneOf(30, b, a))},
		"missing": {edit: unusableOn(ofB, ContentMissing), want: critical, says: "no records.json",
			resend: "agent-b"},
		"by its long name": {edit: unusableOn("shop/"+ofB, ContentMissing), want: critical, resend: "agent-b"},
		"in another group": {edit: unusableOn("db/b", ContentMissing), want: "critical db/b", says: "names no VM"},
		"damaged": {edit: unusableOn(ofB, ContentCorrupt), want: critical, says: "cut short",
			resend: "agent-b"},
		"not yet sent": {edit: all(bIsNew, unusableOn(ofB, ContentMissing))},
		"never sent": {edit: all(bLosesAck, unusableOn(ofB, ContentMissing)), want: critical,
			says: "verify --probe"},
		"local DNS off": {edit: all(dnsOff, unusableOn(ofB, ContentMissing)), skipped: true},
		"old, lacking a name": {
			edit: fileOn(ofB, zoneOf(20, b)), want: critical, says: "a.web-1.default.shop.bosh", resend: "agent-b",
		},
		"old, lacking an alias": {
			edit: fileOn(ofB, &Zone{Version: 20, Entries: []Entry{a, b}}), want: critical, says: "web.internal",
			resend: "agent-b",
		},
		"old, with the same names": {edit: fileOn(ofB, zoneOf(20, a, b)), want: warning, says: "version 20",
			resend: "agent-b"},
		"old, with a deleted deployment": {edit: fileOn(ofB, zoneOf(20, a, b, otherDeployment)), want: warning,
			resend: "agent-b"},
		"old, with a deleted peer": {edit: fileOn(ofB, zoneOf(20, a, b, entry("c", "127.1.0.3"))),
			want: critical, resend: "agent-b"},
		"old, with no blob at hand": {edit: all(unread, recordAdded, fileOn(ofB, zoneOf(20, b))),
			want: critical, resend: "agent-b"},
		"still old after a resend": {
			edit: all(vmOfB(func(vm *VM) { vm.Acked = 0 }), fileOn(ofB, zoneOf(20, b))), want: critical, says: "has not arrived",
		},
		"as old as acknowledged": {edit: all(bLags, fileOn(ofB, zoneOf(20, b))), skipped: true},
		"bare, and older than all": {edit: fileOn("r.json", zoneOf(20, b)), want: "critical r.json",
			says: "every VM"},
		"bare, and maybe of a lagging VM": {edit: all(bLags, fileOn("r.json", zoneOf(20, b))), skipped: true},
		"another address":                 {edit: fileOn(ofB, zoneOf(30, a, moved)), want: critical, says: "127.1.0.9"},
		"the same as the tables":          {edit: all(unread, fileOn(ofB, zoneOf(30, a, b)))},
		"other than the tables": {edit: all(unread, fileOn(ofB, zoneOf(30, a, moved))), want: critical,
			says: "127.1.0.9"},
		"tables that have moved on": {edit: all(unread, recordAdded, fileOn(ofB, zoneOf(30, a, moved))),
			skipped: true},
		"a fault beside a file that cannot be compared": {
			edit: all(unread, recordAdded, fileOn("Web_1/a", zoneOf(30, a)), unusableOn(ofB, ContentMissing)),
			want: critical, resend: "agent-b", skipped: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sound(test.edit)
			report := Audit(s)
			findings := slices.DeleteFunc(report.Findings, func(f Finding) bool { return f.Check != "vm-records" })
			expect(t, "findings", strings.TrimPrefix(strings.Join(brief(findings), "; "), "vm-records "), test.want)
			expect(t, "skipped", skips(report, "vm-records"), test.skipped)
			expect(t, "resend", strings.Join(s.files().NeedResend(), " "), test.resend)
			if len(findings) > 0 && !strings.Contains(findings[0].Summary+findings[0].Next, test.says) {
				t.Errorf("%+v does not say %q", findings[0], test.says)
			}
			ruledOut := slices.ContainsFunc(Audit(s).Outstanding(),
				func(f Finding) bool { return f.Check == "vm-records" })
			expect(t, "rules out a recovery", ruledOut, test.want != "")
		})
	}
}

func skips(report Report, check string) bool {
	return slices.ContainsFunc(report.Skipped, func(skip Skip) bool { return skip.Check == check })
}

func TestAReissuedVersionIsFoundFromTheTablesOrSkipped(t *testing.T) {
	altered := fileOn("Web_1/b", zoneOf(30, entry("a", "127.1.0.1"), entry("b", "127.1.0.9")))
	expect(t, "findings", brief(Audit(sound(unread, altered)).Findings),
		[]string{"version-rollback critical shop/Web_1/b", "vm-records critical shop/Web_1/b"})
	expect(t, "skipped", skips(Audit(sound(unread, recordAdded, altered)), VersionRollback), true)
}

func TestRecordsWithNoDomainAreComparedUnderTheFilesOwn(t *testing.T) {
	zone := zoneOf(30, entry("a", "127.1.0.1"), entry("b", "127.1.0.2"))
	s := sound(unread, fileOn("Web_1/b", zone))
	s.Settings.Domain = ""
	for i := range s.Records {
		s.Records[i].Domain = ""
		zone.Entries[i].Domain = "corp"
	}
	expect(t, "findings", brief(Audit(s).Findings), nil)
}

func TestWithoutTheTablesFilesAreHeldAgainstTheNewestSeen(t *testing.T) {
	a := entry("a", "127.1.0.1")
	b := entry("b", "127.1.0.2")
	s := &Snapshot{VMs: &vmfacts.Look{WithoutDatabase: true}, Held: []Held{
		{Holders: []string{"edited"}, Version: 30, Zone: zoneOf(30, a, entry("b", "127.1.0.9"))},
		{Holders: []string{"good", "good too"}, Version: 30, Zone: zoneOf(30, a, b)},
		{Holders: []string{"lagging harmlessly"}, Version: 29, Zone: zoneOf(29, a, b)},
		{Holders: []string{"behind"}, Version: 20, Zone: zoneOf(20, a)},
		{Holders: []string{"missing"}, State: ContentMissing},
	}}
	expect(t, "skipped", skips(Audit(s), "vm-records"), false)
	expect(t, "findings", brief(Audit(s).Findings),
		[]string{"vm-records critical edited", "vm-records critical behind", "vm-records critical missing"})
	expect(t, "resend", s.files().NeedResend(), nil)

	s.Held = s.Held[:1]
	expect(t, "a lone file is skipped", skips(Audit(s), "vm-records"), true)
}

func TestAFileThatClaimsTheLatestVersionNeedsAPublish(t *testing.T) {
	a, b := entry("a", "127.1.0.1"), entry("b", "127.1.0.2")
	ungrouped := b
	ungrouped.GroupIDs = []string{"999"}
	for name, file := range map[string]Held{
		"damaged":           {Version: 30, State: ContentCorrupt},
		"with other groups": {Version: 30, Zone: zoneOf(30, a, ungrouped)},
	} {
		file.Holders = []string{"Web_1/b"}
		s := sound()
		s.Held = []Held{file}
		plan, err := NewPlan(s, Options{})
		if err != nil || !slices.ContainsFunc(Audit(s).Findings, func(f Finding) bool { return f.Check == "vm-records" }) || len(plan.Steps) != 1 || !plan.Has(Publish) {
			t.Errorf("%s: steps %+v, error %v", name, plan.Steps, err)
		}
	}
}
