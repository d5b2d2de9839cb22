package e2e

import (
	"strings"
	"testing"
)

func TestVMsGoodNewsIsShortAndVerboseBringsBackTheRest(t *testing.T) {
	l := withVMs(t)
	onVM := l.on(l.odd).text(0, "check --name "+masterName)
	if lines := strings.Count(l.on(l.odd).start("check").finish(0).Stdout, "\n"); lines > 10 {
		t.Errorf("a healthy VM takes %d lines", lines)
	}
	contains(t, onVM, "This VM is healthy", "checks that need the director VM")
	contains(t, l.on(l.odd).text(0, "check --verbose"), "null-version")

	const evidence = "completed a full sync cycle"
	l.makeOddOld()
	repaired := l.text(0, "repair -n --vms")
	equal(t, "the evidence is printed with good news", strings.Contains(repaired, evidence), false)
	contains(t, repaired, "Journal: "+l.run(0, "history").History[0].ID)
	contains(t, l.text(0, "show last"), evidence)
	contains(t, l.text(0, "verify --verbose"), evidence)
	contains(t, l.text(0, "verify"), "Skipped evidence: probe, vms.")
	l.odd.HangDNS.Store(true)
	contains(t, l.text(14, "verify --vms"), "vms failed")
}

func TestVMsAFileOfExactlyTheLimitIsRead(t *testing.T) {
	l := withVMs(t)
	exact := masterAliases + strings.Repeat(" ", 1<<20-len(masterAliases))
	must(t, l.odd.Write(k8sAliases, exact))
	l.odd.RestartDNS()
	l.run(0, checkVMs)
	must(t, l.odd.Write(k8sAliases, exact+" "))
	l.run(10, checkVMs).says("is over 1 MiB")
}

func TestSSHTellsSudoWhichCommandRuns(t *testing.T) {
	s := foundingOverSSH(t)
	log := tempFile(t, "sudo.log", "")
	must(t, s.server.Replace("sudo", `echo "$*" >>`+log+`; while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"`))
	s.operator.run(10, "repair --dry-run --publish --reason private-matter")
	logged := readFile(t, log)
	contains(t, logged, "ssh-far-side repair ", "--publish", "--reason")
	equal(t, "a value is logged", strings.Contains(logged, "private-matter"), false)
}

func TestVMsOneScreenLeadsToOneRepairThatProvesTheName(t *testing.T) {
	l := foundingOutage(t)
	l.flags = append(l.flags, "--borrow-login")
	equal(t, "a rival command", strings.Contains(l.text(10, "check --vms"), "verify --probe"), false)
	l.run(0, "repair -n")
	contains(t, l.text(0, "repair --out", tempFile(t, "plan.json", "")), "plan.json is empty")
	l.makeOddOld()
	l.run(10, "trace --vms "+masterName).says("repair --name " + masterName)
}
