package vmcheck

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Fix is a step of --fix-vms that would end one of a VM's faults.
type Fix struct {
	cure.Cure
	Cause string
	// Instead is empty if the step is safe. Otherwise it says why not, and what to do.
	Instead advice.Advice
	// AwaitsRecords is set if a good records.json would make it safe.
	AwaitsRecords bool
}

// IsSafe reports whether the step may be made now.
func (f Fix) IsSafe() bool { return f.Instead.Text == "" }

// FixCommand is what a finding advises first where --fix-vms would cure it. It lacks --vms on the VM itself.
func FixCommand(isHere bool) string {
	if isHere {
		return "bosh-dns-repair repair --fix-vms"
	}
	return "bosh-dns-repair repair --vms --fix-vms"
}

// curedBy gives a problem its cure, and the advice that follows from whether that is safe.
func (v *vm) curedBy(way cure.Cure, p problem) problem {
	p.cure = way
	p.remedy = v.refusalOf(way, p.cause)
	if p.remedy == nil {
		p.remedy = func(on place) advice.Advice {
			return advice.Run(FixCommand(on.isHere)).Say(" To do it by hand: ").Command(byHand(way, on)...).Say(".")
		}
	}
	return p
}

func byHand(way cure.Cure, on place) []string { return on.run("sudo " + string(way.Action)) }

// fixes has one for each action, in the order that they run.
func (v *vm) fixes() (fixes []Fix) {
	problems := slices.Concat(vmResolver.onEach(v), vmLookup.onEach(v))
	for _, way := range cure.All() {
		at := slices.IndexFunc(problems, func(p problem) bool { return p.cure == way && p.severity != info })
		if at < 0 || slices.ContainsFunc(fixes, func(earlier Fix) bool { return earlier.Action == way.Action }) {
			continue
		}
		fix := Fix{Cure: way, Cause: problems[at].cause}
		if refusal := v.refusalOf(way, fix.Cause); refusal != nil {
			fix.Instead = refusal(place{vms: []*vm{v}, isHere: v.fleet.look.Local})
			fix.AwaitsRecords = v.wouldNotWork(way.Action) == nil && v.isNotOursToDo(way, fix.Cause) == nil
		}
		fixes = append(fixes, fix)
	}
	return fixes
}

// refusalOf is nil if --fix-vms may make the step.
func (v *vm) refusalOf(way cure.Cure, cause string) remedy {
	if instead := v.insteadOf(way.Action); instead != nil {
		return instead
	}
	return v.isNotOursToDo(way, cause)
}

// isNotOursToDo leaves to the operator a step that would work, but could disturb something else, or hide a cause.
func (v *vm) isNotOursToDo(way cure.Cure, cause string) remedy {
	monit := v.BoshDNS.Monit
	leave := func(why string) remedy {
		return func(on place) advice.Advice { return advice.Say(why + ", run ").Command(byHand(way, on)...).Say(".") }
	}
	isRestart := way.Action == cure.RestartServer
	switch dependents := dependentsOf(monit, way.Action.Process()); {
	case v.deploying:
		return say("A task is changing that deployment, so restart nothing now. Check again when it has ended.")
	case !monit.Heard, monit.Server == vmfacts.Changing:
		return readLog("monit gives no steady state for bosh-dns. See why with ", monitOnVM+"summary", ".")
	// On the VM itself, nothing else shows a deploy.
	case monit.AllStopped, monit.OthersStopped && (v.fleet.look.Local || monit.Server != vmfacts.Running):
		return leave("Other jobs there are stopped too, as during a deploy or after `bosh stop`. If that is not the reason")
	case len(dependents) > 0:
		return leave("monit would also restart " + words.List(dependents) + ". If that is acceptable")
	case isRestart && monit.Restarted:
		return searchLog("bosh-dns was restarted within the hour, and is at fault again, so the cause is elsewhere. To find it, run ",
			"-e ERROR -e WARN")
	case isRestart && v.BoshDNS.BPM && cause == notLoaded:
		return leave("Under bpm, bosh-dns may not see those files at all. If `use_bpm` has worked there before")
	}
	return nil
}

func dependentsOf(monit vmfacts.Monit, process string) (names []string) {
	for _, dependent := range monit.Dependents {
		if dependent.On == process {
			names = append(names, dependent.Process)
		}
	}
	return names
}
