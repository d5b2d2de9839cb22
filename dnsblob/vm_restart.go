package dnsblob

import (
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	monitOnVM  = "sudo /var/vcap/bosh/bin/monit "
	rotateDNS  = "Rotate bosh-dns's certificates, then run `bosh -d DEPLOYMENT deploy MANIFEST`."
	addBoshDNS = "`bosh configs` to find the runtime config that should add bosh-dns, correct that"
)

// restart advises a restart of bosh-dns, unless it would not come back, or would come back knowing no name.
func (m *vmModels) restart(vm *vmfacts.VM) vmAdvice {
	job := vm.BoshDNS
	const refusal = "Do not restart bosh-dns: "
	if file := expiredCertificate(vm); file != "" {
		return vmAdvice{text: refusal + "it cannot start, since " + file + " has expired. " + rotateDNS}
	}
	for _, file := range job.EmptyCertificates {
		if strings.HasPrefix(file, "api/server") || job.Health && strings.HasPrefix(file, "health/client") {
			return vmAdvice{text: refusal + "it cannot start, since " + file + " is missing, empty or damaged. " + rotateDNS}
		}
	}
	if file := m.refusedFile(vm); file != "" {
		return vmAdvice{text: refusal + "it cannot start with " + file + " as it is. " + redeployWith("that file")}
	}
	if vm.Records.State != vmfacts.FileRead {
		return vmAdvice{text: refusal + "it would start with no records. First get it those. " + m.repair("--vms").text}
	}
	if job.Monit.AllStopped {
		return boshVerb("start", "If its jobs should be running, run ", ".")
	}
	if job.Monit.Server == vmfacts.Failing {
		return vmAdvice{
			text: "monit is already trying to start it. See why that fails with " + commandMark + ".",
			onVM: "sudo grep -r -m 20 -e ERROR -e failed /var/vcap/sys/log/bosh-dns",
		}
	}
	return runOnVM(monitOnVM + "restart bosh-dns")
}

// reroute renews systemd-resolved's domains, which under bpm a restart does not.
func (m *vmModels) reroute(vm *vmfacts.VM) vmAdvice {
	if vm.BoshDNS.BPM && m.refusedFile(vm) == "" {
		return runOnVM("sudo /var/vcap/jobs/bosh-dns/bin/pre-start")
	}
	return m.restart(vm)
}

// repair advises that command, from a place where it can reach the director's tables.
func (m *vmModels) repair(flag string) vmAdvice {
	if m.look.WithoutDatabase {
		return vmAdvice{text: "Run `bosh-dns-repair repair " + flag + " --ssh USER@DIRECTOR` from a jumpbox."}
	}
	return vmAdvice{text: "Run `bosh-dns-repair repair " + flag + "`."}
}

func (m *vmModels) trace(name string) vmAdvice {
	command := "bosh-dns-repair trace " + shellquote.Join(name)
	if !m.look.Local {
		command += " --vms"
	}
	return vmAdvice{text: "Run `" + command + "`."}
}

func redeployWith(what string) string {
	return "Correct " + what + " in the manifest or the runtime config, then run `bosh -d DEPLOYMENT deploy MANIFEST`."
}

func expiredCertificate(vm *vmfacts.VM) string {
	for _, certificate := range vm.BoshDNS.CertificatesInUse() {
		if certificate.NotAfter.Before(vm.Clock) {
			return certificate.File
		}
	}
	return ""
}

// refusedFile returns an alias or handler file at which bosh-dns would exit.
func (m *vmModels) refusedFile(vm *vmfacts.VM) string {
	for _, file := range vm.BoshDNS.AliasFiles {
		if m.parse(file).err != nil {
			return file.Path
		}
	}
	if loop := m.own(vm).Loop(); loop != nil {
		return loop.Source
	}
	for _, file := range vm.BoshDNS.BadHandlers {
		return file.Path
	}
	return ""
}

// lastError quotes the log of a bosh-dns that gives no answer.
func lastError(vm *vmfacts.VM) string {
	job := vm.BoshDNS
	if job == nil || job.Answers() || len(job.Errors) == 0 {
		return ""
	}
	return " Its last error was: " + strings.TrimSuffix(job.Errors[len(job.Errors)-1], ".") + "."
}
