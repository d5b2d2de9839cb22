package sim

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// condition is how a VM stands, its agent and its file aside. The zero value is a VM that is well.
type condition struct {
	jobs jobPhase
	// portClosed keeps SSH out, and diskFull fails every download.
	portClosed, diskFull bool
	resolverHangs        bool
	// nameFails is set when askedName does not resolve there.
	nameFails bool
	// recursorIsDead is one of two, so it is worth a warning and no more.
	recursorIsDead bool
	// apiIsDown leaves no way to compare what bosh-dns has in memory with its file.
	apiIsDown bool
	// servesOldFiles is a bosh-dns that answers, and needs a restart. cannotStart is one that would not come back, for
	// a reason that no look shows.
	servesOldFiles, cannotStart bool
	restarting, crashed         bool
}

// jobPhase is how far a deploy has got with a VM's jobs.
type jobPhase int

const (
	jobsRun      jobPhase = iota
	noJobs                // the VM has been made, and that is all
	jobsDraining          // monit has let go of them, and they still run
	jobsStopped
	jobsStarting // bosh-dns answers, and resolv.conf does not name it yet
)

const (
	// askedName is what --name asks. It is an outside name, and is never sent anywhere.
	askedName       = "db.sim.invalid"
	resolverAddress = "127.0.0.2"
	recursorAddress = "127.0.0.3"
)

func (w *world) harmVM() {
	if vm := w.someVM(); vm != nil {
		*pick(w, &vm.resolverHangs, &vm.nameFails, &vm.recursorIsDead, &vm.diskFull, &vm.apiIsDown) = true
		w.logf("%s is now %+v", uuidOf(vm.instance), vm.condition)
	}
}

func (w *world) closePort() {
	if vm := w.someVM(); vm != nil {
		vm.portClosed = true
		w.logf("the SSH port of %s is closed", uuidOf(vm.instance))
	}
}

func (vm *agent) canBeSeen() bool { return !vm.deleted && !vm.silent && !vm.portClosed }

func (c condition) resolverAnswers() bool {
	return !c.resolverHangs && !c.restarting && !c.crashed && c.jobs != noJobs && c.jobs != jobsStopped
}

func (c condition) resolvesName() bool {
	return c.resolverAnswers() && !c.nameFails && c.jobs != jobsStarting
}

// describe is what the script on the VM finds.
func (vm *agent) describe(facts *vmfacts.VM, asksName bool) {
	switch {
	case vm.deleted, vm.silent:
		facts.Unseen = &vmfacts.Unseen{Cause: vmfacts.SilentAgent, Detail: "timed out"}
		return
	case vm.portClosed:
		facts.Unseen = &vmfacts.Unseen{Cause: vmfacts.PortBlocked, Detail: "timed out"}
		return
	}
	facts.Records = vmfacts.Records{State: vmfacts.FileMissing}
	if vm.file != nil {
		facts.Records = vmfacts.Records{State: vmfacts.FileRead, Version: vm.file.version}
	}
	facts.System.Nameservers = []string{resolverAddress, recursorAddress}
	if vm.jobs == noJobs || vm.jobs == jobsStarting {
		facts.System.Nameservers = []string{recursorAddress}
	}
	facts.NoJobs = vm.jobs == noJobs
	if !facts.NoJobs {
		facts.BoshDNS = vm.describeJob()
	}
	if asksName {
		facts.Lookups = []vmfacts.Lookup{vm.lookUp(askedName, !vm.nameFails)}
	}
}

func (c condition) describeJob() *vmfacts.BoshDNS {
	monit := vmfacts.Monit{Heard: true, Server: vmfacts.Running, Resolvconf: vmfacts.Running}
	if slices.Contains([]jobPhase{jobsDraining, jobsStopped, jobsStarting}, c.jobs) {
		monit = vmfacts.Monit{Heard: true, Server: vmfacts.Unmonitored, Resolvconf: vmfacts.Unmonitored}
		monit.AllStopped = true
		monit.Unsettled = true
	}
	if c.jobs == jobsRun && (c.restarting || c.crashed) {
		monit.Server = vmfacts.Changing
		monit.Unsettled = true
	}
	if c.jobs == jobsRun && c.crashed {
		monit.Server = vmfacts.Failing
	}
	return &vmfacts.BoshDNS{
		Health: true, Stale: c.servesOldFiles && c.resolverAnswers(),
		Address: resolverAddress, Monit: monit, Upcheck: c.lookUp("upcheck.bosh-dns", true), NotCompared: c.apiIsDown,
		Recursors: []vmfacts.Upstream{{Address: recursorAddress + ":53"}, {Address: "127.0.0.4:53", Dead: c.recursorIsDead}},
	}
}

// lookUp asks for a name that only bosh-dns can find.
func (c condition) lookUp(name string, exists bool) vmfacts.Lookup {
	lookup := vmfacts.Lookup{Name: name, System: vmfacts.Answer{Status: vmfacts.NotFound}}
	switch {
	case c.jobs == noJobs:
	case !c.resolverAnswers():
		lookup.BoshDNS.Status = vmfacts.NoReply
	case !exists:
		lookup.BoshDNS.Status = "NXDOMAIN"
	default:
		lookup.BoshDNS = vmfacts.Answer{Status: vmfacts.NoError, Addresses: []string{"127.0.0.1"}}
		if c.jobs != jobsStarting {
			lookup.System = lookup.BoshDNS
		}
	}
	return lookup
}
