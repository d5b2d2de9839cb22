package vmcheck_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestEachFaultGetsItsCure(t *testing.T) {
	onNoble := func(bpm bool) func(*dnsblob.Snapshot, *vmfacts.VM) {
		return func(s *dnsblob.Snapshot, vm *vmfacts.VM) {
			vm.BoshDNS.Resolved, vm.BoshDNS.BPM = true, bpm
			vm.System = vmfacts.System{Nameservers: []string{"127.0.0.53"}, Stub: "127.0.0.53", LinkServers: []string{"127.0.0.2"}}
			ask(s, lookup("link.internal", "system=NOT-FOUND systemd-resolved=NXDOMAIN bosh-dns=127.0.1.1"))
		}
	}
	for name, tc := range map[string]struct {
		plant func(*dnsblob.Snapshot, *vmfacts.VM)
		want  []cure.Cure
	}{
		"hung":      {func(_ *dnsblob.Snapshot, vm *vmfacts.VM) { silence(vm) }, []cure.Cure{cure.Restart}},
		"old files": {func(_ *dnsblob.Snapshot, vm *vmfacts.VM) { vm.BoshDNS.Stale = true }, []cure.Cure{cure.Restart}},
		"a stale cache": {func(s *dnsblob.Snapshot, _ *vmfacts.VM) {
			ask(s, lookup("db.example", "system=NOT-FOUND bosh-dns=NOERROR upstream@a=10.0.0.1"))
		}, []cure.Cure{cure.Restart}},
		"a CDN": {func(s *dnsblob.Snapshot, vm *vmfacts.VM) {
			ask(s, lookup("db.example", "system=8.0.0.2 bosh-dns=8.0.0.2 upstream@a=8.0.0.1"))
			vm.BoshDNS.Recursors = []vmfacts.Upstream{{Address: "a"}, {Address: "b", Dead: true}}
		}, nil},
		"a lost resolver, and old files": {func(_ *dnsblob.Snapshot, vm *vmfacts.VM) {
			vm.System.Nameservers = nil
			vm.BoshDNS.Stale = true
		}, []cure.Cure{cure.Restart, cure.RenewByResolvconf}},
		"a lost route":           {onNoble(false), []cure.Cure{cure.RenewByRestart}},
		"a lost route under bpm": {onNoble(true), []cure.Cure{cure.RenewByPreStart}},
		"a dead upstream": {func(s *dnsblob.Snapshot, _ *vmfacts.VM) {
			ask(s, lookup("db.example", "system=NOT-FOUND bosh-dns=NXDOMAIN upstream@a=NO-REPLY"))
		}, nil},
	} {
		s := lookedAt(1)
		tc.plant(s, &s.VMs.VMs[0])
		report := audit(t, s)
		var got []cure.Cure
		for _, fix := range report.VMs[0].Fixes {
			if fix.IsSafe() {
				got = append(got, fix.Cure)
			}
		}
		advised := strings.HasPrefix(report.Findings[0].Next, "Run `bosh-dns-repair repair --vms --fix-vms`")
		if fmt.Sprint(got) != fmt.Sprint(tc.want) || advised != (tc.want != nil) {
			t.Errorf("%s: got %v, want %v, in %+v", name, got, tc.want, report.Findings)
		}
	}
}

func TestAFixThatIsNotSafeIsRefused(t *testing.T) {
	type job = vmfacts.BoshDNS
	for want, plant := range map[string]func(*dnsblob.Snapshot, *job){
		"A task is changing":   func(s *dnsblob.Snapshot, _ *job) { deploying(s) },
		"no steady state":      func(_ *dnsblob.Snapshot, j *job) { j.Monit.Server = vmfacts.Changing },
		"no steady state for":  func(_ *dnsblob.Snapshot, j *job) { j.Monit = vmfacts.Monit{} },
		"Other jobs there are": func(_ *dnsblob.Snapshot, j *job) { j.Monit.AllStopped = true },
		"as during a deploy":   func(s *dnsblob.Snapshot, j *job) { s.VMs.Local, j.Monit.OthersStopped = true, true },
		"or after `bosh stop`": func(_ *dnsblob.Snapshot, j *job) { j.Monit.Server, j.Monit.OthersStopped = vmfacts.Unmonitored, true },
		"would also restart gorouter": func(_ *dnsblob.Snapshot, j *job) {
			j.Monit.Dependents = []vmfacts.Dependent{{Process: "gorouter", On: "bosh-dns"}}
		},
		"the cause is elsewhere": func(_ *dnsblob.Snapshot, j *job) { j.Monit.Restarted = true },
		"Under bpm":              func(_ *dnsblob.Snapshot, j *job) { j.BPM = true },
		"it cannot start":        func(_ *dnsblob.Snapshot, j *job) { j.EmptyCertificates = []string{"api/server.key"} },
		"with no records":        func(s *dnsblob.Snapshot, _ *job) { s.VMs.VMs[0].Records.State = vmfacts.FileMissing },
		"a records.json that is at fault": func(s *dnsblob.Snapshot, _ *job) {
			old := dnsblob.Held{Holders: s.Held[0].Holders, Version: 6, Zone: &dnsblob.Zone{Version: 6}}
			s.Held[0].Holders = []string{"shop/web/other"}
			s.Held = append(s.Held, old)
		},
	} {
		s := lookedAt(1)
		s.VMs.VMs[0].BoshDNS.Stale = true
		plant(s, s.VMs.VMs[0].BoshDNS)
		report := audit(t, s)
		fixes := report.VMs[0].Fixes
		if len(fixes) != 1 || !strings.Contains(fixes[0].Instead.Text, want) || strings.Contains(fmt.Sprint(report.Findings), "--fix-vms") {
			t.Errorf("%s: got %+v in %+v", want, fixes, report.Findings)
			continue
		}
		if fixes[0].AwaitsRecords != strings.Contains(want, "records") {
			t.Errorf("%s: awaits records: %t", want, fixes[0].AwaitsRecords)
		}
	}
}
