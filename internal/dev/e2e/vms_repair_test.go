package e2e

import (
	"os"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const (
	repairVMs = "repair -n --vms --name " + masterName
	verifyVMs = "verify --vms --name " + masterName
)

// resolves asks the machine itself, without the tool.
func (l *vmLab) resolves(machine *standin.Machine, name, address string) {
	l.t.Helper()
	output, err := machine.Run("getent ahosts " + name)
	must(l.t, err)
	contains(l.t, output, address+" ")
}

func TestVMsWithABadFileGetItAgainAndNoOtherDoes(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*vmLab){
		"old":       (*vmLab).makeOddOld,
		"missing":   func(l *vmLab) { must(l.t, os.Remove(l.odd.Path(standin.VMRecords))) },
		"cut short": func(l *vmLab) { must(l.t, l.odd.Write(standin.VMRecords, l.oldRecords[:100])) },
	} {
		t.Run(name, func(t *testing.T) {
			l := withVMs(t)
			plant(l)
			l.odd.RestartDNS()
			l.run(0, "verify").verdict("recovered").says("were not read")
			l.run(14, verifyVMs).verdict("failed").evidence("vms", "failed").singlesOut(l.odd, "fault")

			blobs := l.blobs()
			repaired := l.run(0, repairVMs).finds("vm-records:critical vm-lookup:critical").singlesOut(l.odd, "ok")
			equal(t, "steps", repaired.verdict("recovered").evidence("vms", "passed").steps(), "resend")
			equal(t, "the published rows", l.blobs(), blobs)
			l.resolves(l.odd, masterName, l.machines[3].IP)
			l.noUserIsLeft()
		})
	}
}

func TestVMsWithTheRightVersionAndAWrongAddressGetANewOne(t *testing.T) {
	l := withVMs(t)
	master := l.machines[3]
	l.edit(l.odd, standin.VMRecords, master.IP, "127.10.9.9")
	l.run(10, checkVMs).says("resolves to 127.10.9.9").singlesOut(l.odd, "fault")
	// After a restore the VM's address could be the truer one, so the operator has to agree.
	l.run(11, repairVMs).says("--accept-record-loss")
	l.run(0, repairVMs+" --accept-record-loss").verdict("recovered").evidence("vms", "passed")
	l.resolves(l.odd, masterName, master.IP)
}

func TestVMsWithAWrongHostsFileGetANewOne(t *testing.T) {
	l := withVMs(t)
	master := l.machines[3]
	name := master.UUID + ".master.default.k8s.bosh"
	l.edit(l.odd, standin.VMHosts, master.IP, "127.10.9.9")
	found := l.run(10, "check --vms --name", name).finds("vm-lookup:critical").singlesOut(l.odd, "fault")
	contains(t, found.advice("vm-lookup"), "repair --publish")
	l.run(0, "repair -n --publish --vms --name", name).verdict("recovered")
	l.resolves(l.odd, name, master.IP)
}

func TestVMsShowARestoreAndOneCommandFixesIt(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		l := newVMLab(t, server)
		for range 5 {
			must(t, l.ForcePublish())
		}
		l.StopSyncDNS()
		l.sql("DELETE FROM local_dns_blobs WHERE id > 6043")
		l.sql("UPDATE agent_dns_versions SET dns_version = 6043")
		must(t, l.DB.SetNextID("local_dns_blobs", 6044))
		l.StartSyncDNS()
		fresh := l.deploy("shop", "db")
		name := fresh.UUID + ".db.default.shop.bosh"
		l.run(0, "check").finds("")
		l.run(11, "repair -n --vms --instance web/0").says("was not seen", l.odd.Name(), "without --deployment and --instance")

		repaired := l.run(0, "repair -n --vms --name", name).verdict("recovered").evidence("vms", "passed")
		equal(t, "the worst finding", repaired.Findings[0].Check, "version-rollback")
		equal(t, "steps", repaired.steps(), "raise-counter publish")
		for _, machine := range l.machines {
			l.resolves(machine, name, fresh.IP)
		}
		l.noUserIsLeft()
	})
}

func TestVMsThatFailOrAreNotSeenRuleOutARecovery(t *testing.T) {
	l := withVMs(t)
	l.run(0, verifyVMs).verdict("recovered").evidence("vms", "passed")
	l.run(14, "verify --vms --name nothing.k8s.internal").verdict("failed").says("nothing.k8s.internal does not resolve")

	// The director's side is put right, but the name still fails.
	l.makeOddOld()
	l.odd.RestartDNS()
	l.odd.FreezeDNS.Store(true)
	stuck := l.run(14, repairVMs).verdict("failed").evidence("vms", "failed")
	l.obey(stuck.Next)

	l.machines[0].BlockSSH()
	l.run(14, verifyVMs).verdict("unproven").singlesOut(l.machines[0], "unreachable")
	l.run(0, verifyVMs+" --instance web/1").verdict("recovered")
	l.noUserIsLeft()
}

func TestVMsAreRepairedFromAJumpboxOverSSH(t *testing.T) {
	l := withVMs(t)
	l.makeOddOld()
	// The operator's gateway is for their own machine. The director dials the VMs itself.
	operator := overSSH(l.lab).operator.with("BOSH_GW_HOST=127.0.0.1:1")
	repaired := operator.run(0, repairVMs+" -d shop").verdict("recovered").evidence("vms", "passed")
	equal(t, "steps", repaired.steps(), "resend")
	equal(t, "VMs left out", repaired.fleet().LeftOut, 1)
	l.resolves(l.odd, masterName, l.machines[3].IP)
	l.noUserIsLeft()
}

func TestVMsThatAPlanAskedAboutMustBeAskedForItsProof(t *testing.T) {
	l := withVMs(t)
	l.makeOddOld()
	const scope = "--vms --deployment shop --name " + masterName
	plan := l.savePlan(scope)
	contains(t, l.run(0, "show", plan).Next, scope)

	applied := l.run(14, "repair -n --plan", plan).verdict("unproven").evidence("scope", "unproven")
	contains(t, applied.Next, "repair "+scope)
	equal(t, "the verdict in the journal", l.run(0, "history").History[0].Verdict, "unproven")

	l.run(0, "repair -n "+scope).verdict("recovered").evidence("vms", "passed")
	equal(t, "the verdict in the journal", l.run(0, "history").History[0].Verdict, "recovered")
}
