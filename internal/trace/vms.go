package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// mostGoodLines is enough for real differences. Round-robin names can give every VM its own answer.
const mostGoodLines = 5

// vmStages has one stage for each group of VMs that answer alike: the faults first, and the larger groups before the
// smaller.
func (t *tracer) vmStages() []Stage {
	if t.look == nil {
		return nil
	}
	if len(t.look.VMs) == 0 {
		return []Stage{skipped(StageVMs, NoVMChosen)}
	}
	var stages []Stage
	positions := map[string]int{}
	for _, v := range t.vms {
		stage := t.judgeVM(v)
		key := stage.likeness()
		if _, known := positions[key]; !known {
			positions[key] = len(stages)
			stages = append(stages, stage)
		}
		group := &stages[positions[key]]
		group.Instances = append(group.Instances, v.Instance)
	}
	rank := func(s Stage) int { return slices.Index([]Status{Fault, Skipped, OK}, s.Status) }
	slices.SortStableFunc(stages, func(a, b Stage) int {
		return cmp.Or(rank(a)-rank(b), len(b.Instances)-len(a.Instances))
	})
	return mergeRareAnswers(stages)
}

// likeness is equal for the stages of VMs that fared alike.
func (s Stage) likeness() string {
	likeness := fmt.Sprintln(s.Reason, s.Addresses, s.VM.Cause, s.VM.Denial)
	if s.VM.OwnMeaning != nil {
		likeness += meaning(*s.VM.OwnMeaning)
	}
	if s.Finding != nil {
		likeness += s.Finding.Why
	}
	return likeness
}

func mergeRareAnswers(stages []Stage) []Stage {
	firstGood := slices.IndexFunc(stages, func(stage Stage) bool { return stage.Status == OK })
	if firstGood < 0 || len(stages) <= firstGood+mostGoodLines {
		return stages
	}
	rest := passed(StageVMs, OtherGoodAnswers)
	rest.Outcome = "answered"
	for _, stage := range stages[firstGood+mostGoodLines-1:] {
		rest.Instances = append(rest.Instances, stage.Instances...)
	}
	return append(stages[:firstGood+mostGoodLines-1], rest)
}

func (t *tracer) judgeVM(v vm) Stage {
	switch {
	case v.Excused == aliasNotHere:
		return skipped(StageVMs, AliasNotInDeployment)
	case v.Excused != "":
		return vmLeftOut(VMSkipped, v.Excused)
	case !v.wasAsked():
		return vmLeftOut(VMNotSeen, v.Reason)
	}
	stage := passed(StageVMs, VMAsked, v.lookup.System.Addresses...)
	stage.Outcome = outcomeOnVM(v.lookup)
	if heard := v.lookup.BoshDNS; len(stage.Addresses)+len(heard.Addresses) == 0 && heard.Status != vmfacts.NoReply {
		stage.VM.Denial = heard.Status
	}
	if !t.isHere() && meaning(v.Want) != meaning(t.expected) {
		stage.VM.OwnMeaning = &v.Want
	}
	switch {
	case v.fault == nil:
		return stage
	case t.isHere() && t.isLostAtSource():
		return stage.blame(nil) // the source's stage says why
	}
	return stage.blame(v.fault)
}

func vmLeftOut(why Reason, cause vmfacts.Cause) Stage {
	stage := skipped(StageVMs, why)
	stage.VM.Cause = cause
	return stage
}

func outcomeOnVM(lookup vmfacts.Lookup) string {
	switch status := lookup.BoshDNS.Status; {
	case len(lookup.System.Addresses) > 0:
		return "answered"
	case status == vmfacts.NoReply:
		return "timeout"
	case status == "", len(lookup.BoshDNS.Addresses) > 0:
		return "not-found"
	case status == vmfacts.NoError:
		return "empty"
	}
	return strings.ToLower(string(lookup.BoshDNS.Status))
}
