package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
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
	findings := map[string]*dnsblob.Finding{}
	for i, finding := range t.audit.Findings {
		if finding.Check != "vm-lookup" {
			continue
		}
		for _, instance := range finding.Instances {
			findings[instance] = &t.audit.Findings[i]
		}
	}
	var stages []Stage
	positions := map[string]int{}
	for _, vm := range t.look.VMs {
		stage := t.judgeVM(vm, findings[vm.Instance])
		key := fmt.Sprint(stage.Detail, stage.Addresses)
		if _, known := positions[key]; !known {
			positions[key] = len(stages)
			stages = append(stages, stage)
		}
		group := &stages[positions[key]]
		group.Instances = append(group.Instances, vm.Instance)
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

// judgeVM returns a stage whose detail continues "On 3 VMs, ". finding is vm-lookup's about that VM, if any.
func (t *tracer) judgeVM(vm vmfacts.VM, finding *dnsblob.Finding) Stage {
	if vm.Unseen != nil || len(vm.Lookups) == 0 {
		return skipped(StageVMs, "nothing was seen. `bosh-dns-repair check --vms` says why.")
	}
	lookup := vm.Lookups[0]
	want := t.setups[vm.Instance].want
	addresses := slices.Sorted(slices.Values(lookup.System.Addresses))
	stage := passed(StageVMs, describe(lookup, addresses)+t.ownMeaning(want))
	stage.Addresses = append(stage.Addresses, addresses...)
	stage.Outcome = outcomeOnVM(lookup)
	noneIsUnhealthy := want.Health == boshdns.Unhealthy && stage.Outcome == "empty"
	if finding == nil || noneIsUnhealthy {
		return stage
	}
	stage.Status = Fault
	stage.check = finding.Check
	stage.next = finding.Next
	switch {
	case vm.BoshDNS == nil, !vm.BoshDNS.Answers(), len(want.Addresses) > 0, len(lookup.BoshDNS.Addresses) > 0:
		stage.Detail += " " + finding.Impact
	case want.Route == boshdns.ToRecords:
		stage.Detail += " " + finding.Impact
		stage.next = "Correct the alias in the manifest or runtime config of those VMs, and deploy."
	case want.Route == boshdns.ToRecursors && t.expected.Route != boshdns.ToRecursors:
		stage.next = "If those VMs need the name, give them the job that defines it. If not, leave them out with -d."
	default:
		return t.blameUpstream(stage, vm.BoshDNS, want)
	}
	return stage
}

func (t *tracer) blameUpstream(stage Stage, job *vmfacts.BoshDNS, want boshdns.Answer) Stage {
	name := StageRecursors
	servers := job.Recursors
	if job.Resolved {
		name = StageResolved
	}
	for _, handler := range job.Handlers {
		if want.Route == boshdns.ToHandler && canonical(handler.Domain) == want.Domain {
			name = StageHandler
			servers = handler.Upstreams
		}
	}
	var dead []string
	for _, server := range servers {
		if server.Dead {
			dead = append(dead, server.Address)
		}
	}
	stage.next = t.whereItGoes() + " Check the spelling. " + t.adviceOnAbsentName()
	if len(dead) > 0 {
		stage.Detail += " No answer comes from " + words.List(dead) + ", where the name is sent."
		stage.next = t.adviceOnDeadUpstream(name)
	}
	return stage
}

// ownMeaning is a sentence for a VM whose jobs define the name otherwise than most.
func (t *tracer) ownMeaning(want boshdns.Answer) string {
	switch {
	case meaning(want) == meaning(t.expected):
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

// noVMWasSeen is true when --vms was given and brought nothing.
func (t *tracer) noVMWasSeen() bool {
	return t.look != nil && !slices.ContainsFunc(t.look.VMs, func(vm vmfacts.VM) bool { return vm.Unseen == nil })
}
