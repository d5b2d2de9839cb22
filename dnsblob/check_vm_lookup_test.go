package dnsblob

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func gives(addresses ...string) vmfacts.Answer {
	return vmfacts.Answer{Status: vmfacts.NoError, Addresses: addresses}
}

// lookedAt is a snapshot of that many healthy VMs of one group, and nothing else.
func lookedAt(vms int) *Snapshot {
	entry := func(uuid, ip string) Entry {
		return Entry{UUID: uuid, Group: "web", Network: "net", Deployment: "shop", Domain: "bosh", IP: ip}
	}
	zone := &Zone{
		Version: 7,
		Entries: []Entry{entry("a", "127.0.1.1"), entry("b", "127.0.1.2"), entry("six", "fd00:0000:0000::0001")},
		Indexed: []Host{{Name: "0.web.net.shop.bosh", IP: "127.0.1.1"}},
	}
	s := &Snapshot{VMs: &vmfacts.Look{WithoutDatabase: true}, Held: []Held{{Version: 7, Zone: zone}}}
	for i := range vms {
		name := fmt.Sprint("shop/web/", i)
		s.Held[0].Holders = append(s.Held[0].Holders, name)
		s.VMs.VMs = append(s.VMs.VMs, vmfacts.VM{
			Instance: name, GroupSize: vms,
			Records: vmfacts.Records{State: vmfacts.FileRead, Version: 7},
			System:  vmfacts.System{Nameservers: []string{"127.0.0.2"}},
			BoshDNS: &vmfacts.BoshDNS{Address: "127.0.0.2", Upcheck: vmfacts.Lookup{BoshDNS: gives("127.0.0.1")}},
		})
	}
	return s
}

func describeFindings(findings []Finding) (text string) {
	for _, finding := range findings {
		text += fmt.Sprintln(finding.Severity, finding.Instances, finding.Summary, finding.Impact, finding.Next)
	}
	return text
}

func TestALookupIsHeldToWhatTheRecordsGive(t *testing.T) {
	unknown := vmfacts.Answer{Status: "NXDOMAIN"}
	notFound := vmfacts.Answer{Status: vmfacts.NotFound}
	for _, tc := range []struct {
		name            string
		boshDNS, system vmfacts.Answer
		want            string // empty for no finding
	}{
		{"q-s0.web.net.shop.bosh", gives("127.0.1.2"), gives("127.0.1.1"), ""}, // health leaves some out
		{"A.Web.Net.Shop.Bosh.", gives("127.0.1.1"), gives("127.0.1.1"), ""},
		{"six.web.net.shop.bosh", gives("fd00::1"), gives("fd00::1"), ""},
		{"0.web.net.shop.bosh", unknown, gives("127.0.1.1"), ""},
		{"outside.example", vmfacts.Answer{Status: "REFUSED"}, gives("127.9.9.9"), ""},
		{"0.web.net.shop.bosh", unknown, notFound, "repair --publish"},
		{"a.web.net.shop.bosh", gives("127.0.1.1"), gives("127.0.1.9"), "its /etc/hosts is not"},
		{"a.web.net.shop.bosh", gives("127.0.1.2"), gives("127.0.1.1"), "resolves to 127.0.1.2, which the records do not"},
		{"a.web.net.shop.bosh", unknown, gives("127.0.1.1"), "monit restart bosh-dns'"},
		{"gone.web.net.shop.bosh", gives("127.0.1.3"), gives("127.0.1.3"), "No record has that name"},
		{"q-s3.web.net.shop.bosh", gives(), notFound, "asks for instances by health"},
		{"q-s0.web.net.shop.bosh", gives("127.0.1.1"), notFound, "nsswitch.conf"},
		{"outside.example", unknown, notFound, "trace outside.example --vms"},
	} {
		s := lookedAt(1)
		s.VMs.VMs[0].Lookups = []vmfacts.Lookup{{Name: tc.name, BoshDNS: tc.boshDNS, System: tc.system}}
		got := describeFindings(findFailedLookups(s))
		if !strings.Contains(got, tc.want) || tc.want == "" && got != "" {
			t.Errorf("%s, %v and %v: got %q, want %q", tc.name, tc.boshDNS, tc.system, got, tc.want)
		}
	}
}

func TestTheSmallerSideOfASplitCAIsBlamed(t *testing.T) {
	// Each VM is the CA that signed its certificate, and those that it trusts.
	for fleet, want := range map[string]string{
		"a:a a:a b:b": "[shop/web/2]", "a:a b:b": "[shop/web/0 shop/web/1]", "a:ab b:ab a:ab": "",
		"a:a a:a b:ab": "[shop/web/2]", "a:a": "", "b:a": "[shop/web/0]",
	} {
		vms := strings.Fields(fleet)
		s := lookedAt(len(vms))
		for i, vm := range vms {
			job := s.VMs.VMs[i].BoshDNS
			job.Health = true
			job.Certificates = []vmfacts.Certificate{
				{File: "health/server.crt", Signer: vm[:1], Names: []string{healthName}},
				{File: "health/client_ca.crt", Keys: strings.Split(vm[2:], "")},
			}
		}
		got := ""
		for _, finding := range findResolverFaults(s) {
			got += fmt.Sprint(finding.Instances)
		}
		expect(t, fleet, got, want)
	}
}

func TestResolverFaultsThatTheStandInDoesNotPlay(t *testing.T) {
	silence := func(job *vmfacts.BoshDNS) { job.Upcheck.BoshDNS = vmfacts.Answer{Status: vmfacts.NoReply} }
	for want, plant := range map[string]func(*Snapshot, *vmfacts.VM){
		"`bosh -d shop start web/0`": func(_ *Snapshot, vm *vmfacts.VM) {
			silence(vm.BoshDNS)
			vm.BoshDNS.Monit.AllStopped = true
		},
		"is missing, empty or damaged": func(_ *Snapshot, vm *vmfacts.VM) {
			vm.BoshDNS.Stale = true
			vm.BoshDNS.EmptyCertificates = []string{"health/client.crt", "api/server.crt"}
		},
		"monit is already trying": func(_ *Snapshot, vm *vmfacts.VM) {
			silence(vm.BoshDNS)
			vm.BoshDNS.Monit.Server = vmfacts.Failing
		},
		"bin/pre-start": func(_ *Snapshot, vm *vmfacts.VM) {
			vm.System = vmfacts.System{LinkServers: []string{vm.BoshDNS.Address}}
			vm.BoshDNS.Resolved = true
			vm.BoshDNS.BPM = true
		},
		"info [shop/web/0]": func(_ *Snapshot, vm *vmfacts.VM) {
			vm.BoshDNS.Health = true
			vm.BoshDNS.Certificates = []vmfacts.Certificate{{File: "health/server.crt", CommonName: healthName}}
		},
		"Set `override_nameserver`": func(_ *Snapshot, vm *vmfacts.VM) {
			vm.System.Nameservers = nil
			vm.BoshDNS.Monit.Heard = true
		},
		"not through the system's resolver": func(_ *Snapshot, vm *vmfacts.VM) {
			vm.BoshDNS.Upcheck.System.Status = vmfacts.NotFound
		},
		"does not have bosh-dns among its servers": func(_ *Snapshot, vm *vmfacts.VM) {
			vm.System.Nameservers = []string{"127.0.0.53"}
			vm.BoshDNS.Resolved = true
		},
		"lacks the alternative name": func(_ *Snapshot, vm *vmfacts.VM) {
			vm.BoshDNS.Health = true
			vm.BoshDNS.Certificates = []vmfacts.Certificate{{File: "health/server.crt"}}
		},
	} {
		s := lookedAt(2)
		plant(s, &s.VMs.VMs[0])
		got := describeFindings(findResolverFaults(s))
		if !strings.Contains(got, want) || strings.Count(got, "\n") != 1 || !strings.Contains(got, "[shop/web/0]") {
			t.Errorf("got %q, want one finding about shop/web/0 with %q", got, want)
		}
	}
}

func TestTheChecksOfVMsAreSkippedWithoutALook(t *testing.T) {
	for _, check := range []Check{vmResolver, vmLookup, aliasBroken, vmUnreachable} {
		expect(t, check.ID, check.skipReason(&Snapshot{}), "The VMs were not asked. Pass --vms.")
	}
	expect(t, "with no name", vmLookup.skipReason(lookedAt(1)), "No name was looked up. Pass --name.")
}

func TestAVMWithoutTheAliasIsHeldToWhatOthersAreGiven(t *testing.T) {
	s := lookedAt(2)
	s.VMs.VMs[0].BoshDNS.AliasFiles = []vmfacts.AliasFile{{Path: "a", Text: `{"db.corp":["a.web.net.shop.bosh"]}`}}
	for i, address := range []string{"127.0.1.1", "127.9.9.9"} {
		s.VMs.VMs[i].Lookups = []vmfacts.Lookup{{Name: "db.corp", BoshDNS: gives(address), System: gives(address)}}
	}
	findings := findFailedLookups(s)
	expect(t, "findings", len(findings), 1)
	expect(t, "the VM", findings[0].Instances, []string{"shop/web/1"})
}

func TestAVMThatIsUnseenOrBeingDeployedIsSkippedNotPassed(t *testing.T) {
	for name, plant := range map[string]func(*Snapshot){
		"unseen": func(s *Snapshot) { s.VMs.VMs[0] = vmfacts.VM{Unseen: &vmfacts.Unseen{Cause: vmfacts.PortBlocked}} },
		"being deployed": func(s *Snapshot) {
			s.VMs.VMs[0].BoshDNS.Upcheck.BoshDNS = vmfacts.Answer{Status: vmfacts.NoReply}
			s.VMs.VMs[0].Lookups = []vmfacts.Lookup{{Name: "db.corp"}}
			s.LiveTasks = []Task{{Type: "update_deployment", Deployment: "shop"}}
		},
	} {
		s := lookedAt(1)
		s.VMs.Names = []string{"db.corp"}
		plant(s)
		report := runChecks([]Check{vmResolver, vmLookup}, s)
		expect(t, name+": findings", len(report.Findings), 0)
		expect(t, name+": skipped", len(report.Skipped), 2)
	}
}
