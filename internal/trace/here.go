package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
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
	stage.Detail = "On this VM, " + stage.Detail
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
		return []Stage{lost(name, "The handler for "+t.expected.Domain+" denies every name below it.",
			advice.Say("If that is not meant, remove the handler from the manifest or runtime config, and deploy."))}
	case t.askedHere():
		return []Stage{t.judgeSource(name, t.vms[0])}
	case t.look != nil:
		return nil // the VMs have asked them
	}
	return []Stage{skipped(name, "They can be asked only from the VM.")}
}

func (t *tracer) judgeSource(name StageName, v vm) Stage {
	stage := skipped(name, "This VM's files name no server to ask.")
	var said []string
	var best reply
	for _, probe := range v.lookup.Path {
		if !isSource(probe.Hop) {
			continue
		}
		said = append(said, describeProbe(probe))
		stage.Detail = strings.Join(said, "; ") + "."
		if heard := replyOf(probe); probe.Asked > 0 && (stage.Outcome == "" || heard.worth() > best.worth()) {
			best = heard
			stage.Outcome = best.outcome()
		}
	}
	stage.Addresses = append(stage.Addresses, best.addresses...)
	switch {
	case t.isLostAtSource():
		return stage.blame(v.fault)
	case best.hasAddress() && v.isJudged():
		stage.Status = OK
	}
	return stage
}

func replyOf(probe vmfacts.Probe) reply {
	answer := probe.Summary()
	if answer.Status == vmfacts.NoReply {
		return reply{server: probe.Server, timedOut: true}
	}
	return reply{server: probe.Server, code: boshdns.Code(answer.Status), addresses: answer.Addresses}
}

// worth ranks an address over a denial, and that over a failure.
func (r reply) worth() int {
	return slices.Index([]string{"nxdomain", "empty", "answered"}, r.outcome())
}

func describeProbe(probe vmfacts.Probe) string {
	switch {
	case probe.Asked == 0:
		return strings.TrimSpace(probe.Server+" not asked: ") + " " + probe.NotAsked
	case probe.Lost() == probe.Asked:
		return probe.Server + " timed out or cannot be reached"
	case probe.Answered > 0 && probe.Answered < probe.Asked:
		return fmt.Sprintf("%s to %d of %d queries", replyOf(probe), probe.Answered, probe.Asked)
	}
	return replyOf(probe).String()
}
