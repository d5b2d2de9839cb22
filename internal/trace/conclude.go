package trace

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

// conclude blames the first of the suspects that is at fault.
func (t *tracer) conclude(result *Result, suspects []Stage) {
	var blamed Stage
	if at := slices.IndexFunc(suspects, Stage.atFault); at >= 0 {
		blamed = suspects[at]
		result.Ending = Lost
		result.LostAt = blamed.Stage
		result.Next = blamed.next
	} else {
		result.Ending, result.Next = t.endingWithoutFault()
	}
	// A lookup's finding is about this very name, and the stages have said it already.
	others := slices.DeleteFunc(slices.Clone(t.findings), func(found *finding) bool {
		return found.IsAbout(trait.Lookup) || !found.Severity.AtLeast(dnsblob.Warning)
	})
	result.Remaining = len(others)
	// That this name got through is not enough, since it may have done so before a fault began.
	result.DirectorIsHealthy = !slices.ContainsFunc(others, (*finding).isOnDirector) &&
		!slices.ContainsFunc(result.Stages[:3], func(stage Stage) bool { return stage.Status != OK })
	if len(others) == 0 || others[0].Severity != dnsblob.Critical {
		return
	}
	worst := others[0]
	result.Critical = worst.Check
	switch {
	case result.Ending == Unjudged:
		result.Next = worst.next
	case !blamed.covers(worst):
		result.Next = result.Next.Then(advice.Say("There is also a critical finding, " + worst.Check + ".")).Then(worst.next)
	}
}

func (t *tracer) endingWithoutFault() (Ending, advice.Advice) {
	seeWhy := advice.Say("Run ").Command("bosh-dns-repair check --vms")
	if t.isHere() {
		seeWhy = advice.Say("Run ").Command("bosh-dns-repair check")
	}
	asked := t.look != nil && len(t.look.Names) > 0
	switch {
	case asked && !slices.ContainsFunc(t.vms, vm.wasAsked):
		return NoVMAsked, seeWhy.Say(" to see why.")
	case asked && !slices.ContainsFunc(t.vms, vm.gaveRightAnswer):
		return OnNoVM, seeWhy.Say(" to see why.")
	case t.kind == UnknownName && !t.anyAddress():
		return Unjudged, t.askTheVMs().Say(" Or pass that job's /var/vcap/jobs/JOB/dns/aliases.json with --aliases.")
	case !t.isHere() && slices.ContainsFunc(t.vms, vm.isJudged):
		if slices.ContainsFunc(t.vms, func(v vm) bool { return !v.isJudged() && v.Excused != aliasNotHere }) {
			return RightOnVMs, seeWhy.Say(" to see why the others were not.")
		}
		return RightOnVMs, advice.Advice{}
	case t.kind == OutsideName || t.kind == HandlerName:
		return PassedOn, t.adviceOnOutsideName()
	}
	return NoFault, ifItStillFails
}

// covers reports whether the stage's advice is that of the finding too.
func (s Stage) covers(other *finding) bool {
	if s.from != nil && (s.from.Check == other.Check || s.from.Cause != "" && s.from.Cause == other.Cause) {
		return true
	}
	isNew := func(command string) bool { return !slices.Contains(s.next.Commands, command) }
	return len(other.Commands) > 0 && !slices.ContainsFunc(other.Commands, isNew)
}

func (f *finding) isOnDirector() bool {
	if f.IsAbout(trait.DirectorVM) {
		return !f.IsAbout(trait.VM) || len(f.Instances) == 0
	}
	return f.IsAbout(trait.Delivery) || !f.IsAbout(trait.VM|trait.Access)
}
