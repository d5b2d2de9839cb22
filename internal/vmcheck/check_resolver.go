package vmcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// stockAddress is where bosh-dns listens unless it is told otherwise. It is only ever compared.
const stockAddress = "169.254.0.2"

const noBoshNames = "Programs there cannot resolve aliases, link addresses or other BOSH DNS names."

var processCauses = []trait.Cause{
	{ID: "hung", Meaning: "monit says that bosh-dns runs, and it answers no query"},
	{ID: "stopped", Meaning: "bosh-dns was stopped"},
	{ID: "all-stopped", Meaning: "All of the VM's jobs were stopped"},
	{ID: "crash-loop", Meaning: "monit keeps trying to start it"},
	{ID: "not-in-monit", Meaning: "monit does not know it"},
	{ID: "udp-ports-exhausted", Meaning: "Nearly all of the VM's UDP ports are in use, so no query can be sent"},
}

var vmResolver = Check{
	ID: "vm-resolver",
	Finds: "On a VM: a bosh-dns that is stopped, hung, out of date with its files, or not used by the system's " +
		"resolver; a resolver setting for a bosh-dns that is gone; an upstream server or handler that is absent, dead or " +
		"loses queries; a health server that is down. It looks up a few names from the VM's own " +
		"files at each hop. Needs `--vms`.",
	Severity: "critical; warning when only health filtering or some queries suffer, another server answers, all of the " +
		"VM's jobs were stopped, or it lacks a bosh-dns that its group has or its jobs need; info for a VM with no job, " +
		"or that has no use for bosh-dns",
	Remedy: "`repair --vms --fix-vms`, where a restart of its own processes would help. " +
		"Otherwise the finding gives the command. It advises no restart that bosh-dns would not survive.",
	Traits: trait.Traits{Causes: slices.Concat(sharedCauses, containerCauses, []trait.Cause{
		{ID: "health-server-down", Meaning: "bosh-dns-healthcheck is not running"},
		{ID: "no-jobs", Meaning: "A deploy made the VM, and ended before giving it jobs"},
		{ID: "malformed-file", Meaning: "A job's file would keep bosh-dns from starting"},
		{ID: "stale-resolv-conf", Meaning: "resolv.conf names a bosh-dns that is gone"},
	})},
	leftOut: resolverGaps,
	onEach:  findResolverFaults,
}

func resolverGaps(f *Fleet) string {
	sentences := append(notJudged(f), f.unasked((*vm).samples)...)
	isAnswering := func(v *vm) bool { return v.excused == "" && v.BoshDNS != nil && v.BoshDNS.Answers() }
	if vms := namesOf(f.seen, func(v *vm) bool { return isAnswering(v) && v.BoshDNS.NotCompared }); len(vms) > 0 {
		sentences = append(sentences, "What bosh-dns has in memory was not compared with its file on "+words.List(vms)+
			": its API gave no list.")
	}
	if vms := namesOf(f.seen, func(v *vm) bool { return isAnswering(v) && v.System.UpstreamsUnseen != "" }); len(vms) > 0 {
		sentences = append(sentences, "The upstream servers were not tested on "+words.List(vms)+
			": resolvectl did not list them.")
	}
	return strings.Join(sentences, " ")
}

func findResolverFaults(v *vm) []problem {
	switch {
	case v.excused == NoJobs:
		return []problem{{
			severity: info, cause: "no-jobs", what: "no job is installed",
			why: "A deploy created the VM, and ended before it installed the jobs.", impact: "The VM has no bosh-dns yet.",
			remedy: func(on place) advice.Advice {
				return advice.Say("Deploy again: ").Command(on.inDeployments("deploy", "MANIFEST")...).Say(".")
			},
		}}
	case v.excused != "" && v.BoshDNS == nil:
		return nil
	case v.excused != "":
		return slices.Concat(v.malformedFiles(), v.upstreamFaults())
	case v.BoshDNS == nil:
		return []problem{v.withoutBoshDNS()}
	case !v.BoshDNS.Answers():
		return []problem{v.notAnswering()}
	}
	return slices.Concat(v.malformedFiles(), v.notLoaded(), v.sampleFaults(), v.containerFaults(), v.upstreamFaults(), v.healthServerDown())
}

func (v *vm) withoutBoshDNS() problem {
	p := problem{severity: warning, cause: "not-installed", what: "bosh-dns is not installed", remedy: addBoshDNS}
	switch {
	case slices.Contains(v.System.Nameservers, stockAddress):
		return problem{
			severity: critical, cause: "stale-resolv-conf",
			what:   "resolv.conf still names " + stockAddress + ", though bosh-dns is not installed",
			impact: "Lookups there wait for a server that is gone, and fail if it is the only one.",
			remedy: func(on place) advice.Advice {
				return advice.Say("Deploy with bosh-dns again, or else run ").Command(on.bosh("recreate")...).
					Say(" for a fresh resolv.conf.")
			},
		}
	case v.fleet.groupHasBoshDNS[v.groupName()]:
		p.what += ", though the rest of its instance group has it"
		p.impact = noBoshNames
	case slices.ContainsFunc(v.config().AliasFiles, func(file boshdns.AliasFile) bool { return len(file.Targets) > 0 }):
		p.what += ", though its jobs define aliases, which need it"
		p.impact = noBoshNames
	default:
		p.severity = info
		p.impact = "Only instances' own names resolve there, from /etc/hosts."
		p.remedy = addBoshDNS.after("That may be intended.")
	}
	return p
}

func (v *vm) notAnswering() problem {
	job := v.BoshDNS
	p := problem{severity: critical, hop: vmfacts.HopBoshDNS, impact: noBoshNames}
	p = v.curedBy(cure.Restart, p)
	switch monit := job.Monit; {
	case monit.AllStopped:
		p.severity = warning
		p.cause, p.what = "all-stopped", "all jobs are stopped, and bosh-dns with them"
		return p
	case job.UDPPorts != nil:
		p.cause, p.what = "udp-ports-exhausted", "no UDP port is free, so bosh-dns cannot be queried"
		p.impact = "No program there can look up a name, and bosh-dns exits when its own check fails."
		p.measured = portsTaken(*job.UDPPorts)
		return p
	case v.crashLoops():
		p.cause, p.what = "crash-loop", "bosh-dns is down, and monit cannot start it"
	case monit.Server == vmfacts.Unmonitored:
		p.cause, p.what = "stopped", "bosh-dns is stopped"
	case monit.Server == vmfacts.Running:
		p.cause, p.what = "hung", "bosh-dns is hung: monit says that it runs, but it answers no query"
	case monit.Heard && monit.Server == "":
		p.cause, p.what = "not-in-monit", "bosh-dns answers no query, and monit does not list it"
	default:
		p.cause, p.what = trait.UnknownCause, "bosh-dns answers no query"
	}
	if len(job.Errors) > 0 {
		p.measured = "Its last error was: " + strings.TrimSuffix(job.Errors[len(job.Errors)-1], ".") + "."
	}
	return p
}

func portsTaken(ports vmfacts.UDPPorts) string {
	taken := fmt.Sprintf("%d of %d ports are in use.", ports.Used, ports.Of)
	if ports.Holder == "" {
		return taken
	}
	return taken + fmt.Sprintf(" %s (pid %d) uses %d.", ports.Holder, ports.PID, ports.Held)
}

func (v *vm) healthServerDown() []problem {
	monit := v.BoshDNS.Monit
	// At the start of a drain monit stops watching every process, and they run on.
	isDown := monit.Healthcheck == vmfacts.Unmonitored && !monit.AllStopped || monit.Healthcheck == vmfacts.Failing
	if !v.BoshDNS.Health || !isDown {
		return nil
	}
	next := runOnVM(monitOnVM + "restart bosh-dns-healthcheck")
	if flaw := v.unusableCertificate("health/server"); flaw != "" {
		next = rotateCertificates.after("It cannot start, since " + flaw + ".")
	}
	return []problem{{
		severity: warning, cause: "health-server-down", what: "bosh-dns-healthcheck is not running",
		impact: healthUnknown, remedy: next,
	}}
}

func (v *vm) malformedFiles() (problems []problem) {
	for _, file := range slices.Concat(v.BoshDNS.BadHandlers, v.BoshDNS.BadAddresses) {
		problems = append(problems, problem{
			severity: critical, cause: "malformed-file",
			what:   file.Path + " is malformed: " + file.Problem,
			impact: "bosh-dns will not come back from its next restart.",
			remedy: redeployWith("that file"),
		})
	}
	return problems
}

// notLoaded goes by what the API lists.
func (v *vm) notLoaded() []problem {
	switch {
	case v.RecordsMode != "":
		return []problem{{
			severity: critical, cause: "records-unreadable", hop: vmfacts.HopBoshDNS,
			what:   "bosh-dns may not read records.json, which has " + v.RecordsMode,
			impact: "It still serves the old records. After a restart it will resolve no instance's name.",
			remedy: openRecords,
		}}
	case v.BoshDNS.Stale:
		return []problem{v.servesOlderFiles()}
	}
	return nil
}

func (v *vm) servesOlderFiles() problem {
	return v.curedBy(cure.Restart, problem{
		severity: critical, cause: notLoaded, hop: vmfacts.HopBoshDNS,
		what:   "bosh-dns does not serve what its records.json and alias files say",
		impact: "The files may be right, but names are answered from older ones.",
	})
}

// samples are the names that the look picked by itself.
func (v *vm) samples() []vmfacts.Lookup {
	if v.BoshDNS == nil {
		return nil
	}
	return append(slices.Clone(v.BoshDNS.Samples), v.BoshDNS.Upcheck)
}

// sampleFaults locates the samples' faults as those of any name. One finding for each hop is enough.
func (v *vm) sampleFaults() (problems []problem) {
	askedAsPrograms := false
	for _, sample := range v.samples() {
		t := v.try(sample, v.own())
		askedAsPrograms = askedAsPrograms || sample.System.Status != ""
		p := t.sampleFault()
		if p != nil && !slices.ContainsFunc(problems, func(earlier problem) bool { return earlier.hop == p.hop }) {
			problems = append(problems, *p)
		}
	}
	// With no answer to go by, the settings decide.
	if setting := v.passedBy(""); !askedAsPrograms && setting != nil {
		problems = append(problems, notUsed(*setting))
	}
	return problems
}

func (t trial) sampleFault() *problem {
	isUpcheck := t.Name == t.vm.BoshDNS.Upcheck.Name
	if isUpcheck {
		t.want = boshdns.Answer{Route: boshdns.ToRecords, Addresses: t.BoshDNS.Addresses}
	}
	if !t.isOurs() || len(t.want.Addresses) == 0 || t.isFilteredOut() {
		return nil
	}
	found := t.locateOurs()
	if found == nil {
		return nil
	}
	if found.hop != vmfacts.HopBoshDNS {
		p := notUsed(t.atResolver(*found))
		p.hop = cmp.Or(p.hop, found.hop)
		return new(p.inPart(*found))
	}
	switch p := t.atBoshDNS(*found); p.cause {
	case notLoaded:
		return new(t.vm.servesOlderFiles())
	case trait.UnknownCause:
		p.severity, p.hop, p.what = critical, found.hop, "bosh-dns fails queries for its own names"
		p.impact = noBoshNames
		return new(p.inPart(*found))
	}
	return nil // it has a finding of its own
}

func notUsed(p problem) problem {
	p.severity = critical
	p.what = "bosh-dns answers, but not through the system's resolver"
	p.impact = noBoshNames
	return p
}

// inPart adds the rate to a fault that not every query meets.
func (p problem) inPart(found suspect) problem {
	if found.flaw == someFail || found.flaw == slow {
		p.severity = warning
		p.what = "some queries for BOSH names fail or are slow at the hop " + string(found.hop)
		p.impact = "Lookups there fail now and then, or are slow."
		p.measured = found.measured()
	}
	return p
}
