package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

func (l *vmLab) makeOddOld() { must(l.t, l.odd.Write(standin.VMRecords, l.oldRecords)) }

func TestVMsThatAreHealthyCostLittle(t *testing.T) {
	l := withVMs(t)
	defer l.unchanged()()
	healthy := l.run(0, checkVMs).finds("").singlesOut(l.odd, "ok")
	for _, vm := range healthy.fleet().VMs {
		equal(t, "the version", vm.RecordsVersion, 6043)
		equal(t, "bosh-dns's answer", strings.Join(vm.Lookups[0].BoshDNS.Addresses, " "), l.machines[3].IP)
		equal(t, "the system's answer", strings.Join(vm.Lookups[0].System.Addresses, " "), l.machines[3].IP)
	}
	equal(t, "tasks for two groups", l.fleet.Tasks(), 4)
	for _, machine := range l.machines {
		equal(t, "logins", machine.Logins.Load(), 1)
	}
	l.noUserIsLeft()
	contains(t, l.text(0, checkVMs), "Checking 4 VMs over SSH", "4 VMs are healthy")
}

func TestVMsInASnapshotGiveTheSameFindings(t *testing.T) {
	l := withVMs(t)
	l.makeOddOld()
	l.machines[0].BlockSSH()
	file := tempFile(t, "snapshot.json", l.text(0, "snapshot --vms --name "+masterName))
	const want = "vm-records:critical vm-lookup:critical vm-unreachable:warning"
	live := l.run(10, checkVMs).finds(want)
	saved := newShell(t).run(10, "check --snapshot", file).finds(want)
	equal(t, "the findings", fmt.Sprint(saved.Findings), fmt.Sprint(live.Findings))
	equal(t, "the VMs", len(saved.fleet().VMs), 4)
	contains(t, newShell(t).text(1, "check --vms --snapshot", file), "--snapshot")
}

func TestVMsInMetrics(t *testing.T) {
	l := withVMs(t)
	l.makeOddOld()
	l.machines[0].BlockSSH()
	file := filepath.Join(t.TempDir(), "dns.prom")
	l.text(10, checkVMs+" --prometheus", file)
	contains(t, readFile(t, file), `check="vm-lookup"`, "bosh_dns_repair_vms_asked 4", "bosh_dns_repair_vms_at_fault 1",
		"bosh_dns_repair_vms_unreachable 1")
}

func TestVMsWithOnlyABoshLogin(t *testing.T) {
	l := withVMs(t)
	healthy := l.onlyLogin().run(0, checkVMs).finds("")
	equal(t, "the tables' checks are skipped", healthy.skips("null-version"), true)
	equal(t, "the director", healthy.Director.UUID, l.DB.UUID)
	l.makeOddOld()
	const want = "vm-records:critical vm-lookup:critical"
	l.onlyLogin().run(10, checkVMs).finds(want).singlesOut(l.odd, "fault")
	file := tempFile(t, "snapshot.json", l.onlyLogin().text(0, "snapshot --vms --name "+masterName))
	newShell(t).run(10, "check --snapshot", file).finds(want)
	l.noUserIsLeft()
}

func TestVMsJudgeThemselves(t *testing.T) {
	l := withVMs(t)
	here := l.on(l.odd)
	vms := here.run(0, "check --name "+masterName).finds("").fleet().VMs
	equal(t, "the VM", vms[0].Instance, l.odd.Name())
	l.monit("stop bosh-dns")
	found := here.run(10, "check").finds("vm-resolver:critical").says("On this VM")
	contains(t, found.advice("vm-resolver"), "Run `bosh-dns-repair repair --fix-vms", "by hand: `sudo /var/vcap/bosh/bin/monit restart bosh-dns`.")
	l.odd.RestartDNS()
	must(t, os.Remove(l.odd.Path(standin.VMRecords)))
	here.run(10, "check").finds("vm-records:critical")
	equal(t, "ssh tasks", l.fleet.Tasks(), 0)
}

func TestVMsBehindAProxyOrAGateway(t *testing.T) {
	l := withVMs(t)
	jumpbox := startSSHD(t)
	gateway := []string{
		"BOSH_GW_HOST=" + jumpbox.Address(), "BOSH_GW_USER=" + jumpbox.User, "BOSH_GW_PRIVATE_KEY=" + jumpbox.KeyFile,
	}
	l.onlyLogin().with(gateway...).run(0, checkVMs).singlesOut(l.odd, "ok")
	equal(t, "logins to the gateway", jumpbox.Logins(), 1)
	l.onlyLogin().with(gateway...).with("BOSH_GW_DISABLE=true").run(0, checkVMs)
	equal(t, "logins to a disabled gateway", jumpbox.Logins(), 1)

	keyless := l.onlyLogin().with("BOSH_GW_HOST=" + jumpbox.Address())
	keyless.run(10, checkVMs).finds("vm-unreachable:warning").says("BOSH_GW_PRIVATE_KEY")
	proxy := "BOSH_ALL_PROXY=ssh+socks5://" + jumpbox.User + "@" + jumpbox.Address() + "?private-key=" + jumpbox.KeyFile
	keyless.with(proxy).run(1, "check --vms -d none")
	forTheAPI := jumpbox.Logins() - 1
	keyless.with(proxy).run(0, checkVMs).singlesOut(l.odd, "ok")
	equal(t, "the VMs were dialled through the proxy too", jumpbox.Logins() > 1+2*forTheAPI, true)
	l.noUserIsLeft()
}

func TestVMsAheadOfTheSnapshotAreNoRollback(t *testing.T) {
	l := withVMs(t)
	publish := func() {
		if err := l.ForcePublish(); err != nil {
			t.Error(err)
		}
	}
	l.fleet.BeforeTask.Store(onceAt("setup", publish))
	vms := l.run(0, checkVMs).finds("").fleet().VMs
	equal(t, "the version that was published during the look", vms[0].RecordsVersion, 6044)
	l.fleet.BeforeTask.Store(onceAt("setup", publish))
	equal(t, "steps", l.run(0, "repair --dry-run --vms").finds("").steps(), "")

	// Here some VMs have been seen already, and have acknowledged a later version by the end.
	l.fleet.BeforeTask.Store(onceAt("cleanup", publish))
	l.run(0, checkVMs).finds("")
}

func TestVMsGetTheirUsersWhileTheTablesAreRead(t *testing.T) {
	l := withVMs(t)
	l.StopSyncDNS()
	lock, err := l.DB.Begin()
	must(t, err)
	_, err = lock.Exec("LOCK TABLE local_dns_records")
	must(t, err)
	l.fleet.AfterTask.Store(new(func(command string) {
		if command == "setup" {
			_ = lock.Rollback()
		}
	}))
	asked := l.complete([]int{0, 10}, "--json check --vms -d k8s").fleet().VMs
	equal(t, "the VM", asked[0].Status, "ok")
}
