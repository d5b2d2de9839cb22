package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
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
		return []Stage{skipped(StageVMs, "No VM was asked.")}
	}
	var stages []Stage
	positions := map[string]int{}
	for _, v := range t.vms {
		stage := t.judgeVM(v)
		key := fmt.Sprint(stage.Detail, stage.Addresses)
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
	return t.nameVMs(mergeRareAnswers(stages))
}

func mergeRareAnswers(stages []Stage) []Stage {
	firstGood := slices.IndexFunc(stages, func(stage Stage) bool { return stage.Status == OK })
	if firstGood < 0 || len(stages) <= firstGood+mostGoodLines {
		return stages
	}
	rest := passed(StageVMs, "it gives other addresses, none of them wrong.").withOutcome("answered")
	for _, stage := range stages[firstGood+mostGoodLines-1:] {
		rest.Instances = append(rest.Instances, stage.Instances...)
	}
	return append(stages[:firstGood+mostGoodLines-1], rest)
}

// nameVMs names the VMs of each group, but for the largest one that is right.
func (t *tracer) nameVMs(stages []Stage) []Stage {
	usual := slices.IndexFunc(stages, func(stage Stage) bool { return stage.Status == OK })
	for i, stage := range stages {
		where := words.List(stage.Instances)
		if i == usual && len(stage.Instances) > 1 {
			where = fmt.Sprintf("%d of %d VMs", len(stage.Instances), len(t.look.VMs))
		}
		stages[i].Detail = "On " + where + ", " + stage.Detail
	}
	return stages
}

// judgeVM returns a stage whose detail continues "On 3 VMs, ".
func (t *tracer) judgeVM(v vm) Stage {
	switch {
	case v.Excused == aliasNotHere:
		return skipped(StageVMs, "no job in the deployment defines this alias, so it is not expected there.")
	case v.Excused != "":
		return skipped(StageVMs, "the name was not judged: "+string(v.Excused)+".")
	case !v.wasAsked():
		return skipped(StageVMs, "nothing was seen: "+string(v.Reason)+".")
	}
	addresses := v.lookup.System.Addresses
	stage := passed(StageVMs, describe(v.lookup, addresses)+t.ownMeaning(v.Want)).withOutcome(outcomeOnVM(v.lookup))
	stage.Addresses = append(stage.Addresses, addresses...)
	if v.fault == nil {
		return stage
	}
	if t.isHere() && t.isLostAtSource() {
		stage.Status = Fault // the source's stage says why
		return stage
	}
	return stage.blame(v.fault)
}

func (s Stage) blame(cause *finding) Stage {
	s.Status = Fault
	s.Detail += " " + cause.Impact
	s.next = cause.next
	s.from = cause
	return s
}

// ownMeaning is a sentence for a VM whose jobs define the name otherwise than most.
func (t *tracer) ownMeaning(want boshdns.Answer) string {
	switch {
	case t.isHere(), meaning(want) == meaning(t.expected):
		return ""
	case want.Alias != nil && len(want.Alias.Targets) > 0:
		return " There it is an alias of " + words.List(want.Alias.Targets) + "."
	case want.Route == boshdns.ToHandler:
		return " There the handler for " + want.Domain + " takes it."
	case want.Route == boshdns.ToRecursors:
		return " No job there defines it."
	}
	return ""
}

func describe(lookup vmfacts.Lookup, addresses []string) string {
	switch status := lookup.BoshDNS.Status; {
	case len(addresses) > 0:
		return "it gives " + words.List(addresses) + "."
	case status == "", status == vmfacts.NoReply, len(lookup.BoshDNS.Addresses) > 0:
		return "it does not resolve."
	case status == vmfacts.NoError:
		return "bosh-dns answers with no address."
	}
	return "bosh-dns answers " + string(lookup.BoshDNS.Status) + "."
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
