package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

const fixVMs = "repair -n --fix-vms --vms -d shop --name " + masterName

// serveOldRecords leaves a machine with the latest file, and a bosh-dns that has not loaded it.
func (l *vmLab) serveOldRecords(machine *standin.Machine) {
	latest := machine.Read(standin.VMRecords)
	must(l.t, machine.Write(standin.VMRecords, l.oldRecords))
	machine.RestartDNS()
	machine.FreezeDNS.Store(true)
	must(l.t, machine.Write(standin.VMRecords, latest))
}

// restarts counts monit's orders to restart, on each of the shop's machines.
func (l *vmLab) restarts() string {
	var counts []int
	for _, machine := range l.machines[:3] {
		counts = append(counts, strings.Count(machine.Read(standin.VMMonitLog), "restart service"))
	}
	return fmt.Sprint(counts)
}

func TestVMsAreFixedOnlyOnRequestAndTheJournalSaysHow(t *testing.T) {
	l := withVMs(t)
	l.serveOldRecords(l.odd)
	unasked := l.run(14, "repair -n --vms -d shop")
	contains(t, unasked.Next, "Run `bosh-dns-repair repair --vms --fix-vms")
	contains(t, l.text(10, fixVMs+" --dry-run"), "cannot be undone", "Restart bosh-dns on 1 VM", l.odd.Name(), "Cost: Lookups on the VM fail")
	equal(t, "restarts", l.restarts(), "[0 0 0]")

	fixed := overSSH(l.lab).operator.run(0, fixVMs).verdict("recovered").says("lookups work again on 1 VM")
	equal(t, "steps and changed", fixed.steps()+" "+fixed.Changed, "restart-bosh-dns yes")
	equal(t, "restarts", l.restarts(), "[0 1 0]")
	l.resolves(l.odd, masterName, l.machines[3].IP)
	contains(t, l.text(0, "show", fixed.JournalID), "Before Process running", "does not serve", "has the new pid", "bosh-dns ready")
	contains(t, l.run(0, "history").Text, `"result": "cured"`)
	contains(t, strings.Join(l.Events(), ""), "restart-bosh-dns", l.odd.Name())

	// Another machine's journal knows nothing of that restart, but monit's log does.
	l.serveOldRecords(l.odd)
	l.onlyLogin().run(14, fixVMs).says("the cause is elsewhere")
	equal(t, "restarts", l.restarts(), "[0 1 0]")
	l.noUserIsLeft()
}

func TestVMsAreFixedWithoutTheDirectorsVM(t *testing.T) {
	l := withVMs(t)
	loseResolver := func(machine *standin.Machine) {
		must(t, machine.Write(standin.VMResolvConf, "# by dhclient\n"))
	}
	loseResolver(l.machines[0])
	loseResolver(l.machines[2])
	preview := l.onlyLogin().text(0, "repair -n --fix-vms --vms -d shop")
	contains(t, preview, "on 2 VMs, one at a time", "Expect 1 to 2 minutes", "Verdict: recovered")
	contains(t, l.onlyLogin().text(0, "history"), "renew-resolver on 2 of 2 VMs", "verdict recovered")

	loseResolver(l.machines[3])
	l.jumpbox(l.login()...).run(0, "repair -n --fix-vms --vms -d k8s").verdict("recovered")

	l.addAliasLate()
	here := l.on(l.odd)
	equal(t, "steps", here.run(0, "repair -n --fix-vms --name shop.example --state-dir", t.TempDir()).verdict("recovered").steps(), "restart-bosh-dns")
	here.run(1, "repair --fix-vms --publish").says("only fixes VMs")
	l.run(1, "repair --fix-vms").says("--fix-vms needs --vms")
	l.noUserIsLeft()
}

func TestVMsGetTheirRecordsBeforeARestart(t *testing.T) {
	l := withVMs(t)
	l.monit("stop bosh-dns")
	must(t, os.Remove(l.odd.Path(standin.VMRecords)))
	fixed := l.run(0, fixVMs+" --instance web/"+l.odd.UUID).verdict("recovered")
	equal(t, "steps", fixed.steps(), "resend restart-bosh-dns")
}

func TestVMsWhoseBoshDNSHasDependentsAreNotRestarted(t *testing.T) {
	l := withVMs(t)
	l.serveOldRecords(l.odd)
	must(t, l.odd.Write("monit/job/0001_web.monitrc", "check process web\n  depends on nginx,\n    bosh-dns # for names\n"))
	refused := l.run(14, fixVMs).says("monit would also restart web")
	equal(t, "changed", refused.Changed+l.restarts(), "no[0 0 0]")
}

func TestVMsAfterAnInterruptAreLeftAlone(t *testing.T) {
	l := withVMs(t)
	l.serveOldRecords(l.machines[0])
	l.serveOldRecords(l.odd)
	ordered, interrupted := make(chan struct{}), make(chan struct{})
	l.machines[0].BeforeMonit.Store(new(func() {
		close(ordered)
		<-interrupted
	}))
	run := l.start("--json " + fixVMs)
	<-ordered
	must(t, run.Process.Signal(syscall.SIGINT))
	out := run.finish(130).says("was started on " + l.machines[0].Name())
	close(interrupted)
	equal(t, "changed", out.Changed, "unknown")
	equal(t, "the next VM's monit log", l.odd.Read(standin.VMMonitLog), "")
	l.noUserIsLeft()
}
