//go:build testnet

package testnet

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAHealthyNetwork(t *testing.T) {
	n := start(t, Spec{Stemcell: Jammy, Containers: true}, Spec{Stemcell: Noble, Containers: true}, Spec{Stemcell: Jammy})
	all := addressesOf(n.VMs...)
	for _, vm := range n.VMs {
		// Health is tracked only once a name has been asked.
		want(t, dig(vm, "@"+BoshDNSAddress+" q-s3.web.default.shop.bosh"), "NOERROR")
		prints(t, vm, instances+" | grep -c running", "^3$")
		want(t, dig(vm, "q-s3.web.default.shop.bosh"), all)
		wantHealthy(t, vm)
		want(t, dig(vm, GroupName), all)
		want(t, dig(vm, "q-s4.q-g1.bosh"), all)
		want(t, dig(vm, "@"+BoshDNSAddress+" "+vm.InstanceName()), vm.IP)
		want(t, dig(vm, "q-s0."+AliasName), "NXDOMAIN")
		want(t, dig(vm, "@"+BoshDNSAddress+" nothing.bosh"), "FORMERR")
		want(t, dig(vm, "nothing.web.default.shop.bosh"), "NXDOMAIN")
		want(t, dig(vm, MissingName), "NXDOMAIN")
		want(t, getent(vm, ShortName), ShortAddress)
		prints(t, vm, Monit+" summary", ".bosh-dns. +running")
	}
	want(t, dig(n.VMs[1], "@"+BoshDNSAddress+" "+OutsideName), "REFUSED")
	prints(t, n.VMs[1], "resolvectl domain bosh-dns", AliasName)
}

func TestNothingLeadsOut(t *testing.T) {
	machine := func() string {
		output, _ := exec.Command("sh", "-c",
			"ip -brief link; ls -d /var/vcap /run/systemd/resolve; cat /etc/resolv.conf /etc/hosts /etc/passwd").Output()
		return string(output)
	}
	before := machine()
	n := start(t, Spec{Stemcell: Jammy}, Spec{Stemcell: Noble})
	want(t, machine(), before)
	for _, h := range append(n.servers[:], n.hub, n.VMs[0].host, n.VMs[1].host) {
		routes, err := h.Run("ip route | cut -d ' ' -f 1")
		must(t, err)
		want(t, routes, "192.0.2.0/24\n")
	}
}

func TestMonitRestartsBoshDNS(t *testing.T) {
	for _, vm := range start(t, Spec{Stemcell: Jammy}, Spec{Stemcell: Noble}).VMs {
		must(t, vm.do(Monit+" restart bosh-dns"))
		prints(t, vm, "grep -c 'bosh-dns ready' "+LogFile, "^2$")
		wantHealthy(t, vm)
	}
}

func TestNewRecordsAreLoaded(t *testing.T) {
	n := start(t, Spec{Stemcell: Jammy})
	vm := n.VMs[0]
	must(t, vm.Write(RecordsFile, strings.ReplaceAll(n.Records(2), vm.IP, WrongAddress)))
	logs(t, vm, "DNS blob updated from 1 to 2")
	want(t, dig(vm, GroupName), WrongAddress)
}

func TestTheProductRunsOnAVMAndThroughTheDirector(t *testing.T) {
	product := filepath.Join(t.TempDir(), "bosh-dns-repair")
	build := exec.Command("go", "build", "-o", product, "../../../cmd/bosh-dns-repair")
	build.Stderr = os.Stderr
	must(t, build.Run())
	n := start(t, Spec{Stemcell: Jammy}, Spec{Stemcell: Noble})
	for _, vm := range n.VMs {
		output, err := outputOf(vm.Command(product, "check", "--json", "--name", OutsideName))
		must(t, err)
		want(t, strings.Contains(output, OutsideAddress), true)
	}
	output, err := outputOf(n.Command(product, "check", "--vms", "--json", "--name", OutsideName))
	must(t, err)
	for _, vm := range n.VMs {
		want(t, strings.Contains(output, vm.Instance()), true)
		want(t, vm.Sent.Load() > 0, true)
		want(t, len(vm.Users()), 0)
	}
}
