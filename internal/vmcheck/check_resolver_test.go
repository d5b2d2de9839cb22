package vmcheck_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const sample = "q-s4.web.net.shop.bosh"

func onNoble(vm *vmfacts.VM) {
	vm.BoshDNS.Resolved = true
	vm.System = vmfacts.System{Nameservers: []string{"127.0.0.53"}, Stub: "127.0.0.53", LinkServers: []string{vm.BoshDNS.Address}}
}

func sampled(vm *vmfacts.VM, path string) {
	vm.BoshDNS.Samples = []vmfacts.Lookup{lookup(sample, path)}
}

func TestResolverFaults(t *testing.T) {
	const notRouted = "system=NOT-FOUND systemd-resolved=NXDOMAIN bosh-dns=127.0.1.1"
	for want, plant := range map[string]func(*vmfacts.VM){
		"`bosh -d shop start web/0`": func(vm *vmfacts.VM) {
			silence(vm)
			vm.BoshDNS.Monit.AllStopped = true
		},
		"bin/pre-start": func(vm *vmfacts.VM) {
			onNoble(vm)
			sampled(vm, notRouted)
			vm.BoshDNS.BPM = true
		},
		"systemd-resolved not-configured": func(vm *vmfacts.VM) {
			onNoble(vm)
			sampled(vm, notRouted)
			vm.BoshDNS.Resolved = false
		},
		"system passed-by": func(vm *vmfacts.VM) {
			onNoble(vm)
			sampled(vm, "system=NOT-FOUND systemd-resolved=127.0.1.1 bosh-dns=127.0.1.1")
			vm.System.Nameservers = []string{"10.0.0.2"}
		},
		"": func(vm *vmfacts.VM) { // outside the link's domains, and reached by its default route
			onNoble(vm)
			sampled(vm, "system=127.0.1.1 systemd-resolved=127.0.1.1 bosh-dns=127.0.1.1")
		},
		"warning bosh-dns unknown":     func(vm *vmfacts.VM) { sampled(vm, "system=127.0.1.1 bosh-dns=127.0.1.1,NO-REPLY*5") },
		"warning upstream no-upstream": func(vm *vmfacts.VM) { vm.System.NoUpstream = true },
		"loses queries at a:53. 7 of 30": func(vm *vmfacts.VM) {
			vm.BoshDNS.Recursors = []vmfacts.Upstream{{Address: "a:53", Asked: 30, Lost: 7}, {Address: "b:53", Asked: 30, Lost: 1}}
		},
		"Set `override_nameserver`": func(vm *vmfacts.VM) {
			vm.System.Nameservers = nil
			vm.BoshDNS.Monit.Resolvconf = ""
		},
		"not through the system's resolver": func(vm *vmfacts.VM) { vm.BoshDNS.Upcheck.System.Status = vmfacts.NotFound },
		"does not have bosh-dns among its servers": func(vm *vmfacts.VM) {
			onNoble(vm)
			vm.System.LinkServers = nil
		},
		"warning  not-installed": func(vm *vmfacts.VM) { vm.BoshDNS = nil },
	} {
		s := lookedAt(2)
		plant(&s.VMs.VMs[0])
		got := found(t, s, "vm-resolver")
		expectOne(t, want, got, want)
		if want != "" {
			expectOne(t, want, got, "[shop/web/0]")
		}
	}
}

func TestAVMWithoutBoshDNSIsAWarningOnlyIfItNeedsOne(t *testing.T) {
	for aliases, want := range map[string]string{`{}`: "info", `{"db.internal":["*.web.net.shop.bosh"]}`: "warning"} {
		s := lookedAt(1)
		s.VMs.VMs[0].BoshDNS = nil
		s.VMs.VMs[0].UnusedAliases = []vmfacts.AliasFile{{Path: "a", Text: aliases}}
		expectOne(t, aliases, found(t, s, "vm-resolver"), want+"  not-installed")
	}
}

func TestARestartIsAdvisedExactlyWhereItWouldWork(t *testing.T) {
	const restart = "monit restart bosh-dns'"
	dated := func(file string, from, until time.Duration) func(*vmfacts.VM) {
		return func(vm *vmfacts.VM) {
			vm.BoshDNS.Health = true
			vm.BoshDNS.Certificates = []vmfacts.Certificate{{File: file, NotBefore: noon.Add(from), NotAfter: noon.Add(until)}}
		}
	}
	expired := func(file string) func(*vmfacts.VM) { return dated(file, -time.Hour, -time.Minute) }
	for _, tc := range []struct {
		plant func(*vmfacts.VM)
		want  string
	}{
		{expired("api/client.crt"), restart},
		{expired("api/server_ca.crt"), restart},
		{expired("api/client_ca.crt"), restart},
		{expired("health/server.crt"), restart},
		{expired("health/client_ca.crt"), restart},
		{expired("health/server_ca.crt"), restart},
		{func(vm *vmfacts.VM) { expired("health/client.crt")(vm); vm.BoshDNS.Health = false }, restart},
		{func(vm *vmfacts.VM) { vm.BoshDNS.Monit.Server = vmfacts.Unmonitored }, restart},
		{func(vm *vmfacts.VM) {
			vm.BoshDNS.UDPPorts = &vmfacts.UDPPorts{Used: 500, Of: 500, Holder: "hog", PID: 7, Held: 498}
		}, "hog (pid 7) uses 498"},
		{expired("api/server.crt"), "api/server.crt has expired"},
		{expired("health/client.crt"), "health/client.crt has expired"},
		{dated("api/server.crt", time.Minute, time.Hour), "not valid yet"},
		{func(vm *vmfacts.VM) { vm.BoshDNS.EmptyCertificates = []string{"api/server.key"} }, "missing, empty or damaged"},
		{func(vm *vmfacts.VM) { vm.BoshDNS.BadAddresses = []vmfacts.BadFile{{Path: "addresses.json"}} }, "addresses.json as it is"},
		{func(vm *vmfacts.VM) { vm.BoshDNS.Monit.Server = "" }, "monit does not know bosh-dns"},
		{func(vm *vmfacts.VM) { vm.BoshDNS.Monit.Server = vmfacts.Failing }, "monit is already trying"},
		{func(vm *vmfacts.VM) { vm.BoshDNS.Monit = vmfacts.Monit{Server: vmfacts.Unmonitored, RecentTries: 3} }, "crash-loop"},
		{func(vm *vmfacts.VM) { vm.RecordsMode = "mode 0600" }, "chmod 640"},
		{func(vm *vmfacts.VM) { vm.Records.State = vmfacts.FileDamaged }, "with no records"},
	} {
		s := lookedAt(1)
		silence(&s.VMs.VMs[0])
		tc.plant(&s.VMs.VMs[0])
		got := found(t, s, "vm-resolver")
		expectOne(t, tc.want, got, tc.want)
		if tc.want != restart && strings.Contains(got, "monit restart") {
			t.Errorf("a restart is advised: %s", got)
		}
	}

	s := lookedAt(1)
	s.VMs.VMs[0].BoshDNS.NoLinkAliases = true
	ask(s, lookup("link.internal", "system=NOT-FOUND bosh-dns=NXDOMAIN"))
	expectOne(t, "an old release", found(t, s, "vm-lookup"), "Put a newer bosh-dns")
}

func TestAComparisonThatWasNotMadeIsListed(t *testing.T) {
	s := lookedAt(2)
	s.VMs.VMs[1].BoshDNS.NotCompared = true
	expectOne(t, "skipped", skipped(audit(t, s), "vm-resolver")+"\n", "not compared with its file on shop/web/1")
}

func TestNoListOfCommandsIsCutShort(t *testing.T) {
	s := lookedAt(9)
	for i := range 7 {
		silence(&s.VMs.VMs[i])
	}
	expectOne(t, "the advice", found(t, s, "vm-resolver"),
		"`for vm in web/0 web/1 web/2 web/3 web/4 web/5 web/6; do bosh -d shop ssh \"$vm\" -c 'sudo /var/vcap/bosh/bin/monit restart bosh-dns'; done`")
}
