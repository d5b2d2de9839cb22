package vmcheck

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	doNotRestart = "Do not restart bosh-dns: "
	monitOnVM    = "sudo /var/vcap/bosh/bin/monit "
	logFolder    = "/var/vcap/sys/log/bosh-dns"
	recordsPath  = "/var/vcap/instance/dns/records.json"
)

var (
	rotateCertificates = thenDeploy("Rotate bosh-dns's certificates")
	addBoshDNS         = just(advice.Say("Run ").Command("bosh configs").
				Say(" to find the runtime config that should add bosh-dns. Check that it lists this stemcell's OS, then deploy."))
)

// insteadOf is nil if the action would work, and take no name from the VM.
func (v *vm) insteadOf(action cure.Action) remedy {
	instead := v.wouldNotWork(action)
	if instead != nil || action != cure.RestartServer {
		return instead
	}
	switch {
	case v.Records.State == vmfacts.FileMissing, v.Records.State == vmfacts.FileDamaged:
		return v.fleet.repair("--vms").after(doNotRestart + "it would start with no records. First repair its records.")
	case v.BoshDNS.Answers() && v.fleet.hasFaultyFile(v.Instance):
		return v.fleet.repair("--vms").after(doNotRestart + "it would load a records.json that is at fault. First repair that file.")
	}
	return nil
}

// wouldNotWork is nil if bosh-dns would come back from the action.
func (v *vm) wouldNotWork(action cure.Action) remedy {
	job := v.BoshDNS
	if action == cure.RestartResolvconf {
		return nil // it leaves bosh-dns alone
	}
	if job.UDPPorts != nil {
		return readLog(doNotRestart+"it cannot start without a free UDP port. End or restart the process that uses them. "+
			"To count them by process, run ", `sudo ss -uanp | grep -o 'users:.*pid=[0-9]*' | sort | uniq -c`, ".")
	}
	if flaw := v.unusableCertificate("api/server"); flaw != "" {
		return rotateCertificates.after(doNotRestart + "it cannot start, since " + flaw + ".")
	}
	if flaw := v.unusableCertificate("health/client"); flaw != "" && job.Health {
		return rotateCertificates.after(doNotRestart + "it cannot start, since " + flaw + ".")
	}
	if file := v.refusedFile(); file != "" {
		return redeployWith("that file").after(doNotRestart + "it cannot start with " + file + " as it is.")
	}
	switch {
	case v.RecordsMode != "":
		return openRecords.after(doNotRestart + "it would start with no records, since it may not read them.")
	case job.Monit.AllStopped && !job.Answers():
		return func(on place) advice.Advice {
			return advice.Say("If its jobs should be running, run ").Command(on.bosh("start")...).Say(".")
		}
	case job.Monit.Heard && job.Monit.Server == "":
		return readLog("monit does not know bosh-dns, as when a pre-start script has failed. See why with ",
			"sudo tail -n 20 "+logFolder+"/bosh_dns_ctl.stderr.log "+logFolder+"/pre-start.stderr.log",
			", then deploy again.")
	case v.crashLoops():
		return readLog("monit is already trying to start it. See why that fails with ",
			"sudo grep -r -m 20 -e ERROR -e failed "+logFolder, ".")
	}
	return nil
}

// openRecords gives the file the owner and mode that the agent does. bosh-dns then loads it by itself.
var openRecords = runOnVM("sudo chown root:vcap " + recordsPath + " && sudo chmod 640 " + recordsPath)

func readLog(before, command, after string) remedy {
	return func(on place) advice.Advice { return advice.Say(before).Command(on.run(command)...).Say(after) }
}

// crashLoops goes by monit's log too, since monit shows such a process as not monitored during each try.
func (v *vm) crashLoops() bool {
	monit := v.BoshDNS.Monit
	return monit.Server == vmfacts.Failing || monit.Server != vmfacts.Running && monit.RecentTries > 1
}

// unusableCertificate says what is wrong with the pair of files with that stem, such as api/server.
func (v *vm) unusableCertificate(stem string) string {
	for _, file := range v.BoshDNS.EmptyCertificates {
		if strings.HasPrefix(file, stem) {
			return file + " is missing, empty or damaged"
		}
	}
	certificate, found := certificateFile(v.BoshDNS, stem+".crt")
	switch {
	case !found:
	case certificate.NotAfter.Before(v.Clock):
		return certificate.File + " has expired"
	case certificate.NotBefore.After(v.Clock):
		return certificate.File + " is not valid yet by the VM's clock"
	}
	return ""
}

func certificateFile(job *vmfacts.BoshDNS, file string) (vmfacts.Certificate, bool) {
	for _, certificate := range job.Certificates {
		if certificate.File == file {
			return certificate, true
		}
	}
	return vmfacts.Certificate{}, false
}

// refusedFile returns a job's file at which bosh-dns would exit.
func (v *vm) refusedFile() string {
	for _, file := range slices.Concat(v.config().malformed, v.BoshDNS.BadHandlers, v.BoshDNS.BadAddresses) {
		return file.Path
	}
	if loop := v.own().Loop(); loop != nil {
		return loop.Source
	}
	return ""
}

// renewRoutes tells systemd-resolved of bosh-dns again, which under bpm a restart does not.
func (v *vm) renewRoutes(p problem) *problem {
	if v.BoshDNS.BPM {
		return new(v.curedBy(cure.RenewByPreStart, p))
	}
	return new(v.curedBy(cure.RenewByRestart, p))
}

// repair advises that command, from a place where it can reach the director's tables.
func (f *Fleet) repair(flag string) remedy {
	if f.files.director == nil {
		return just(advice.Say("Run ").Command("bosh-dns-repair repair " + flag + " --ssh USER@DIRECTOR").Say(" from a jumpbox."))
	}
	return just(advice.Run("bosh-dns-repair repair " + flag))
}

func (f *Fleet) trace(name string) remedy {
	command := "bosh-dns-repair trace " + shellquote.Join(name)
	if !f.look.Local {
		command += " --vms"
	}
	return just(advice.Run(command))
}
