package diff

import (
	"fmt"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s:\n got %v\nwant %s", what, got, want)
	}
}

func TestNamesAreAddedGoneOrMoved(t *testing.T) {
	host := func(name, ip string) dnsblob.Host { return dnsblob.Host{Name: name, IP: ip} }
	names := compareNames(
		[]dnsblob.Host{host("a", "1"), host("b", "2"), host("c", "3"), host("c", "4"), host("e", "5")},
		[]dnsblob.Host{host("b", "2"), host("c", "3"), host("d", "9"), host("e", "6"), host("f", "7")})
	expect(t, "names", *names, "{[{d [] [9]} {f [] [7]}] [{a [1] []}] [{c [3 4] [3]} {e [5] [6]}]}")
}

func TestAFindingIsNewIfItGrewAndGoneOnlyIfItWasLookedFor(t *testing.T) {
	audit := func(severity dnsblob.Severity, instances ...string) dnsblob.Report {
		return dnsblob.Report{
			Findings: []dnsblob.Finding{{Check: "x", Severity: severity, Instances: instances}},
			VMs:      []vmcheck.Verdict{{Instance: "a"}, {Instance: "b"}},
		}
	}
	warning := audit(dnsblob.Warning, "a")
	for name, c := range map[string]struct {
		before, after dnsblob.Report
		want          string
	}{
		"the same":    {warning, warning, "0 0 0"},
		"first":       {dnsblob.Report{}, warning, "1 0 0"},
		"worse":       {warning, audit(dnsblob.Critical, "a"), "1 0 0"},
		"better":      {audit(dnsblob.Critical, "a", "b"), warning, "0 0 0"},
		"spread":      {warning, audit(dnsblob.Warning, "a", "b"), "1 0 0"},
		"cured":       {warning, dnsblob.Report{VMs: warning.VMs}, "0 1 0"},
		"skipped":     {warning, dnsblob.Report{VMs: warning.VMs, Skipped: []dnsblob.Skip{{Check: "x"}}}, "0 0 1"},
		"left out":    {warning, dnsblob.Report{VMs: warning.VMs[1:]}, "0 0 1"},
		"unreachable": {warning, dnsblob.Report{VMs: []vmcheck.Verdict{{Instance: "a", Reason: vmfacts.Hung}}}, "0 0 1"},
	} {
		found := compareFindings(c.before, c.after)
		expect(t, name, fmt.Sprint(len(found.New), len(found.Gone), len(found.Unchecked)), c.want)
	}
}

func trusting(instance string, keys ...string) vmfacts.VM {
	return vmfacts.VM{Instance: instance, BoshDNS: &vmfacts.BoshDNS{Certificates: []vmfacts.Certificate{{File: "api/ca", Keys: keys}}}}
}

func fleet(vms ...vmfacts.VM) []vmSummary { return summarizeVMs(&vmfacts.Look{VMs: vms}, nil) }

func TestACAIsEverywhereOnlyIfEveryVMWasSeenToTrustIt(t *testing.T) {
	before := fleet(trusting("a", "old"), trusting("b", "old"))
	rotated := trusting("a", "old", "new")
	for name, c := range map[string]struct {
		after   []vmSummary
		running int
		want    string
	}{
		"all":          {fleet(rotated, trusting("b", "new", "old")), 2, "[{api/ca new 2 [] 0 true}]"},
		"one lacks it": {fleet(rotated, trusting("b", "old")), 2, "[{api/ca new 1 [b] 0 false}]"},
		"unreachable":  {fleet(rotated, vmfacts.VM{Instance: "b", Unseen: &vmfacts.Unseen{}}), 2, "[{api/ca new 1 [] 1 false}]"},
		"left out":     {fleet(rotated), 2, "[{api/ca new 1 [] 1 false}]"},
		"on a VM":      {fleet(rotated), 0, "[{api/ca new 1 [] 0 false}]"},
		"no change":    {before, 2, "[]"},
	} {
		expect(t, name, compareVMs(before, c.after, c.running).NewCAs, c.want)
	}
}

func TestAVMThatLostBoshDNSFailsTheGate(t *testing.T) {
	silent := trusting("b")
	silent.BoshDNS.Upcheck.BoshDNS.Status = vmfacts.NoReply
	before := fleet(trusting("a"), trusting("b"), trusting("c"), trusting("d"), trusting("e"))
	after := summarizeVMs(&vmfacts.Look{VMs: []vmfacts.VM{{Instance: "a"}, silent, {Instance: "c"}, {Instance: "d"}, trusting("e")}},
		[]vmcheck.Verdict{{Instance: "d", Excused: vmcheck.Deploying}})
	result := Result{VMs: compareVMs(before, after, 5)}
	expect(t, "lost", result.VMs.LostBoshDNS, "[a b c]")
	expect(t, "not compared", result.VMs.OnlyInOld, "[d]")
	expect(t, "changes", result.VMs.Changes,
		"[{bosh-dns state [answers] [not installed] [a c]} {bosh-dns state [answers] [does not answer] [b]}]")
	expect(t, "fails", result.Ending() == fault.Problems, "true")
}

func TestTwoDirectorsAndSwappedFilesAreRefused(t *testing.T) {
	of := func(uuid string, vms ...vmfacts.VM) summary {
		return summary{director: dnsblob.Director{UUID: uuid}, vms: fleet(vms...)}
	}
	later := of("1")
	later.TakenAt = later.TakenAt.Add(1)
	for _, pair := range [][2]summary{{of("1"), of("2")}, {later, of("1")}, {of("1"), of("", trusting("a"))}, {of("", trusting("a")), of("", trusting("b"))}} {
		_, err := compare(pair[0], pair[1], nil)
		expect(t, "refused", fault.Is(err, fault.Refused), "true")
	}
}

func TestASecondSubjectThatFailsInTheSameWayIsNew(t *testing.T) {
	audit := func(instances []string, summaries ...string) (report dnsblob.Report) {
		for _, summary := range summaries {
			report.Findings = append(report.Findings,
				dnsblob.Finding{Check: "x", Severity: dnsblob.Critical, Instances: instances, Summary: summary})
		}
		return report
	}
	vm := []string{"a"}
	expect(t, "a second name", len(compareFindings(audit(vm, "db fails"), audit(vm, "db fails", "web fails")).New), "1")
	expect(t, "another measure", len(compareFindings(audit(vm, "db: no reply"), audit(vm, "db: slow")).New), "0")
	expect(t, "a second file", len(compareFindings(audit(nil, "Expired: a"), audit(nil, "Expired: a and b")).New), "1")
	expect(t, "another count", len(compareFindings(audit(nil, "50 blobs"), audit(nil, "51 blobs")).New), "0")
}

func TestANameThatLostItsAddressFailsTheGate(t *testing.T) {
	resolving := func(addresses ...string) []vmSummary {
		lookup := vmfacts.Lookup{Name: "db"}
		lookup.System.Addresses = addresses
		return fleet(vmfacts.VM{Instance: "a", Lookups: []vmfacts.Lookup{lookup}})
	}
	expect(t, "lost", Result{VMs: compareVMs(resolving("1"), resolving(), 1)}.Ending() == fault.Problems, "true")
	expect(t, "moved", Result{VMs: compareVMs(resolving("1"), resolving("2"), 1)}.Ending() == fault.OK, "true")
}

func TestANewSnapshotThatCheckedLessIsRefused(t *testing.T) {
	of := func(asked vmfacts.Look, instances ...string) summary {
		s := summary{Side: Side{CheckedVMs: len(instances) > 0}, director: dnsblob.Director{UUID: "1"}, asked: asked}
		for _, instance := range instances {
			s.vms = append(s.vms, fleet(trusting(instance))...)
		}
		return s
	}
	asked := vmfacts.Look{Names: []string{"db"}, Containers: true, LeftOut: 1}
	narrower := asked
	narrower.LeftOut = 2
	for name, c := range map[string]struct {
		after   summary
		refused bool
	}{
		"the same":           {of(asked, "a", "b"), false},
		"one was deleted":    {of(asked, "a"), false},
		"no --vms":           {of(asked), true},
		"no --name":          {of(vmfacts.Look{Containers: true}, "a", "b"), true},
		"no --containers":    {of(vmfacts.Look{Names: asked.Names}, "a", "b"), true},
		"one was left out":   {of(narrower, "a"), true},
		"another deployment": {of(asked, "c"), true},
	} {
		_, err := compare(of(asked, "a", "b"), c.after, nil)
		expect(t, name, fault.Is(err, fault.Refused), fmt.Sprint(c.refused))
	}
}
