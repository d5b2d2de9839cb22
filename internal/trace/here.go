package trace

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// ownResolverStage is what programs on this VM get.
func (t *tracer) ownResolverStage() Stage {
	v := t.vms[0]
	if t.isLostAtSource() && len(v.lookup.System.Addresses) > 0 {
		v.fault = nil // another server made up for it
	}
	stage := t.judgeVM(v)
	stage.Stage = StageResolver
	return stage
}

// source is the stage of the servers that the name is passed to, or nothing if bosh-dns answers it by itself.
func (t *tracer) source() StageName {
	switch {
	case t.kind == HandlerName:
		return StageHandler
	case t.kind != OutsideName:
		return ""
	case t.resolved:
		return StageResolved
	}
	return StageRecursors
}

func (t *tracer) isLostAtSource() bool {
	fault := t.vms[0].fault
	if fault == nil || t.source() == "" {
		return false
	}
	hop := vmfacts.Hop(fault.Hop)
	return isSource(hop) || hop == vmfacts.HopResolved && t.source() == StageResolved
}

func (t *tracer) sourceStage() []Stage {
	name := t.source()
	switch {
	case name == "":
		return nil
	case name == StageHandler && t.expected.Code != "":
		return []Stage{lost(name, HandlerDenies)}
	case t.askedHere():
		return []Stage{t.judgeSource(name, t.vms[0])}
	case t.look != nil:
		return nil // the VMs have asked them
	}
	return []Stage{skipped(name, OnlyFromVM)}
}

func (t *tracer) judgeSource(name StageName, v vm) Stage {
	stage := skipped(name, ServersAsked)
	var best Reply
	for _, probe := range v.lookup.Path {
		if !isSource(probe.Hop) {
			continue
		}
		stage.Servers = append(stage.Servers, probe)
		if heard := ReplyOf(probe); probe.Asked > 0 && (stage.Outcome == "" || heard.worth() > best.worth()) {
			best = heard
			stage.Outcome = best.outcome()
		}
	}
	stage.Addresses = append(stage.Addresses, best.Addresses...)
	switch {
	case t.isLostAtSource():
		return stage.blame(v.fault)
	case best.hasAddress() && v.isJudged():
		stage.Status = OK
	}
	return stage
}

func isSource(hop vmfacts.Hop) bool { return hop == vmfacts.HopHandler || hop == vmfacts.HopUpstream }
