package trace

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

// conclude blames the first of the suspects that is at fault.
func (t *tracer) conclude(result *Result, suspects []Stage) {
	if at := slices.IndexFunc(suspects, Stage.atFault); at >= 0 {
		result.Ending = Lost
		result.Blamed = suspects[at]
		result.LostAt = result.Blamed.Stage
	} else {
		result.Ending = t.endingWithoutFault()
	}
	// A lookup's finding is about this very name, and the stages have said it already.
	others := slices.DeleteFunc(slices.Clone(t.findings), func(found *Finding) bool {
		return found.IsAbout(trait.Lookup) || !found.Severity.AtLeast(dnsblob.Warning)
	})
	result.Remaining = len(others)
	// That this name got through is not enough, since it may have done so before a fault began.
	result.DirectorIsHealthy = !slices.ContainsFunc(others, (*Finding).isOnDirector) &&
		!slices.ContainsFunc(result.Stages[:3], func(stage Stage) bool { return stage.Status != OK })
	if len(others) > 0 && others[0].Severity == dnsblob.Critical {
		result.Critical = others[0]
	}
}

func (t *tracer) endingWithoutFault() Ending {
	asked := t.look != nil && len(t.look.Names) > 0
	someJudged := !t.isHere() && slices.ContainsFunc(t.vms, vm.isJudged)
	isOpen := func(v vm) bool { return !v.isJudged() && v.Excused != aliasNotHere }
	switch {
	case asked && !slices.ContainsFunc(t.vms, vm.wasAsked):
		return NoVMAsked
	case asked && !slices.ContainsFunc(t.vms, vm.gaveRightAnswer):
		return OnNoVM
	case t.kind == UnknownName && !t.anyAddress():
		return Unjudged
	case someJudged && slices.ContainsFunc(t.vms, isOpen):
		return RightOnJudgedVMs
	case someJudged:
		return RightOnVMs
	case t.kind == OutsideName || t.kind == HandlerName:
		return PassedOn
	}
	return NoFault
}

func (f *Finding) isOnDirector() bool {
	if f.IsAbout(trait.DirectorVM) {
		return !f.IsAbout(trait.VM) || len(f.Instances) == 0
	}
	return f.IsAbout(trait.Delivery) || !f.IsAbout(trait.VM|trait.Access)
}
