package vmcheck_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

var failing = lookup("link.internal", "system=NOT-FOUND bosh-dns=NO-REPLY")

var working = lookup("link.internal", "system=127.0.1.1 bosh-dns=127.0.1.1")

func TestOnlyTheStatesOfADeployAreSkippedDuringOne(t *testing.T) {
	unsettled := func(vm *vmfacts.VM) { vm.BoshDNS.Monit.Unsettled = true }
	unseen := func(cause vmfacts.Cause) func(*vmfacts.VM) {
		return func(vm *vmfacts.VM) { *vm = vmfacts.VM{Instance: vm.Instance, Unseen: &vmfacts.Unseen{Cause: cause}} }
	}
	for name, tc := range map[string]struct {
		plant        func(*vmfacts.VM)
		during, idle string
	}{
		"no job":      {func(vm *vmfacts.VM) { vm.BoshDNS, vm.NoJobs = nil, true }, "skipped deploying", "skipped no-jobs"},
		"not started": {func(vm *vmfacts.VM) { silence(vm); unsettled(vm) }, "skipped deploying", "fault"},
		"not yet in resolv.conf": {
			func(vm *vmfacts.VM) { vm.System.Nameservers = []string{"10.0.0.2"}; unsettled(vm) }, "skipped deploying", "fault",
		},
		"deleted":      {unseen(vmfacts.Deleted), "skipped deploying", "unreachable deleted"},
		"hung":         {silence, "fault", "fault"},
		"a crash loop": {func(vm *vmfacts.VM) { silence(vm); unsettled(vm); vm.BoshDNS.Monit.RecentTries = 9 }, "fault", "fault"},
		"port blocked": {unseen(vmfacts.PortBlocked), "unreachable port-blocked", "unreachable port-blocked"},
		"a dead recursor too": {func(vm *vmfacts.VM) {
			unsettled(vm)
			vm.BoshDNS.Recursors = []vmfacts.Upstream{{Address: "a:53", Dead: true}}
		}, "fault", "fault"},
	} {
		s := lookedAt(2)
		ask(s, failing, working)
		tc.plant(&s.VMs.VMs[0])
		expectOne(t, name+", idle", statuses(audit(t, s))+"\n", tc.idle+";ok;")
		deploying(s)
		report := audit(t, s)
		expectOne(t, name+", in a deploy", statuses(report)+"\n", tc.during+";ok;")
		if tc.during == "skipped deploying" && (len(report.Findings) > 0 || skipped(report, "vm-resolver") == "" || skipped(report, "vm-lookup") == "") {
			t.Errorf("%s is not quiet, or passed: %+v", name, report)
		}
	}
}

func TestAVMWithNoJobIsToBeDeployedAgain(t *testing.T) {
	s := lookedAt(2)
	ask(s, failing, working)
	s.VMs.VMs[0].BoshDNS = nil
	s.VMs.VMs[0].NoJobs = true
	expectOne(t, "the advice", found(t, s, "vm-resolver"), "Deploy again: `bosh -d shop deploy MANIFEST`")
	expectOne(t, "the lookup", found(t, s, "vm-lookup"), "")
}

func TestANameThatResolvedOnNoVMIsAFailure(t *testing.T) {
	for name, skip := range map[string]func(*dnsblob.Snapshot, *vmfacts.VM){
		"Windows": func(_ *dnsblob.Snapshot, vm *vmfacts.VM) {
			*vm = vmfacts.VM{Instance: vm.Instance, Unseen: &vmfacts.Unseen{Cause: vmfacts.Windows}}
		},
		"no job": func(_ *dnsblob.Snapshot, vm *vmfacts.VM) { vm.BoshDNS, vm.NoJobs = nil, true },
		"a deploy": func(s *dnsblob.Snapshot, vm *vmfacts.VM) {
			deploying(s)
			vm.BoshDNS.Monit.Unsettled = true
		},
	} {
		s := lookedAt(1)
		ask(s, failing)
		skip(s, &s.VMs.VMs[0])
		expectOne(t, name, found(t, s, "vm-unreachable"), "warning  name-not-seen")
	}

	s := lookedAt(1)
	ask(s, working)
	deploying(s)
	s.VMs.VMs[0].BoshDNS.Monit.Unsettled = true
	expectOne(t, "seen on a VM that drains", found(t, s, "vm-unreachable"), "")
}

// A new check needs no word elsewhere to count against its VMs. Only the check of our own access is exempt.
func TestEveryCheckOfVMsDecidesTheirStatus(t *testing.T) {
	for _, c := range vmcheck.Checks() {
		if c.Traits.IsAbout(trait.Access) != (c.ID == "vm-unreachable") || !c.Traits.WithoutTables || len(c.Traits.Causes) == 0 {
			t.Errorf("%s describes itself as %+v", c.ID, c.Traits)
		}
	}
	s := lookedAt(2)
	s.Certificates = []dnsblob.Certificate{{File: "a.crt", Instance: "shop/web/1", Expires: noon.Add(time.Hour)}}
	expectOne(t, "a check of another package", statuses(audit(t, s))+"\n", "ok;fault;")
}

func TestTheChecksOfVMsAreSkippedWithoutALook(t *testing.T) {
	report := audit(t, &dnsblob.Snapshot{})
	for _, c := range vmcheck.Checks() {
		expectOne(t, c.ID, skipped(report, c.ID)+"\n", "Add --vms")
	}
	s := lookedAt(1)
	expectOne(t, "with no name", skipped(audit(t, s), "vm-lookup")+"\n", "No name was looked up. Add --name.")
	s.VMs.Names = []string{"db.corp"}
	s.VMs.VMs[0] = vmfacts.VM{Unseen: &vmfacts.Unseen{Cause: vmfacts.PortBlocked}}
	for _, id := range []string{"vm-resolver", "vm-lookup"} {
		expectOne(t, id, skipped(audit(t, s), id)+"\n", "None of the VMs")
	}
}

func TestAdviceOnAnUnseenVMFitsWhatWasMet(t *testing.T) {
	for cause, wrong := range map[vmfacts.Cause]string{vmfacts.PortClosed: "Open port 22", vmfacts.WrongHostKey: "cloud-check"} {
		s := lookedAt(1)
		s.VMs.VMs[0] = vmfacts.VM{Instance: "shop/web/0", Unseen: &vmfacts.Unseen{Cause: cause}}
		got := found(t, s, "vm-unreachable")
		expectOne(t, string(cause), got, string(cause))
		if strings.Contains(got, wrong) {
			t.Errorf("%s: %s", cause, got)
		}
	}
}
