package dnsblob

import (
	"fmt"
	"math"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// StepKind is something that runs after the transaction and cannot be undone.
type StepKind string

// The steps, in the order that they run.
const (
	RaiseCounter StepKind = "raise-counter"
	Publish      StepKind = "publish"
	Resend       StepKind = "resend"
	Restart      StepKind = "restart"
)

var stepKinds = []StepKind{RaiseCounter, Publish, Resend, Restart}

// Step is one such action.
type Step struct {
	Kind StepKind `json:"step"`
	// Above is the version that the counter, or the published blob, must exceed.
	Above int64  `json:"above"`
	Why   string `json:"why"`
	// By is empty until it is known where the plan runs.
	By Runner `json:"by,omitempty"`
	// Command is what the operator runs, for a step that is theirs.
	Command string `json:"command,omitempty"`
}

// Runner says who runs a step.
type Runner string

// A step is the operator's when the tool cannot or may not run it from where it is.
const (
	ByTool     Runner = "tool"
	ByOperator Runner = "operator"
)

// Achieved reports whether s shows what the step is for, whoever brought it about.
func (step Step) Achieved(s *Snapshot) bool {
	switch step.Kind {
	case RaiseCounter:
		return s.Counters.NextVersion != nil && *s.Counters.NextVersion > step.Above
	case Publish:
		return s.NewestVersion() > step.Above && s.Covers(s.Counters)
	case Resend:
		return false // only the VMs themselves could show it
	case Restart:
		state, _ := s.SyncDNS.Judge()
		return state == SyncTicking && s.SyncDNS.Quiet < longestPass && s.SyncDNS.Unanswered == 0
	}
	return false
}

// AddStep adds step in its place in the order, unless the plan has one of that kind.
func (p *Plan) AddStep(step Step) {
	if p.Has(step.Kind) {
		return
	}
	p.Steps = append(p.Steps, step)
	slices.SortFunc(p.Steps, func(a, b Step) int {
		return slices.Index(stepKinds, a.Kind) - slices.Index(stepKinds, b.Kind)
	})
}

func (p *Plan) addSteps(after *Snapshot, options Options) error {
	why := p.reasonToPublish(after)
	if why == "" && options.Publish {
		why = "--publish was given."
	}
	switch {
	case after.Settings.LocalDNSOff():
	case after.vmsAreAhead():
		if err := p.repairRollback(after); err != nil {
			return err
		}
	case why != "" && versionRollback.fires(after):
		// Agents would discard the blob, and their answers would overwrite the evidence of the rollback.
		p.Notes = append(p.Notes, "Nothing is published until the version rollback is repaired.")
	case why != "" && after.Counters.NextVersion == nil && after.Counters.HighestAck > after.NewestVersion():
		p.Notes = append(p.Notes, "Nothing is published: VMs are ahead of every blob, and this database user may not "+
			"read the id sequence to rule out a version rollback.")
	case why != "":
		p.AddStep(Step{Kind: Publish, Above: after.NewestVersion(), Why: why})
	}
	p.addResend(after)
	restart := Step{Kind: Restart, Why: "--restart was given."}
	if options.Restart && (p.HasWork() || !restart.Achieved(after) || laggingAgents.fires(after)) {
		p.AddStep(restart)
	} else if options.Restart {
		p.Notes = append(p.Notes, "sync-dns is working and nothing changes, so it is not restarted.")
	}
	return nil
}

// addResend serves just the VMs whose file is wrong. A publish reaches them anyway, and under a rollback or with a bad
// row or blob, sending to them would do nothing or crash sync-dns.
func (p *Plan) addResend(after *Snapshot) {
	latest := after.Latest()
	if p.Has(Publish) || latest == nil || !latest.Deliverable() || after.Settings.LocalDNSOff() ||
		versionRollback.fires(after) || blobUnreadable.fires(after) {
		return
	}
	p.ResendTo = after.files().NeedResend()
	if n := len(p.ResendTo); n > 0 {
		p.AddStep(Step{Kind: Resend, Why: fmt.Sprintf("The file on %s is missing, damaged or old, though the director "+
			"counts %s as up to date.", words.Count(n, "VM"), words.Pick(n, "it", "them"))})
	}
}

// reasonToPublish is sparing, because a broadcast to a large fleet can time out other agent calls.
func (p *Plan) reasonToPublish(after *Snapshot) string {
	switch {
	case len(p.Records) > 0:
		return "VMs must drop the removed records."
	case blobUnreadable.fires(after):
		return "Agents cannot use the latest blob."
	case blobOutdated.fires(after):
		return "The latest blob differs from the tables."
	case after.files().NeedPublish():
		return "A VM keeps a damaged file until it is sent a later version."
	case publishOwed.fires(after):
		return after.publishDebt()
	}
	return ""
}

// A VM that holds a higher version than any seen would answer "synced" to the cure, and discard it.
const counterMargin = 1000

func (p *Plan) repairRollback(after *Snapshot) error {
	highest := after.highestKnownVersion()
	if limit := after.Director.Schema.HighestVersion(); highest > limit {
		return fmt.Errorf("version %d is past %d, the highest that is safe for this release's columns",
			highest, limit)
	}
	raise := Step{Kind: RaiseCounter, Above: highest, Why: fmt.Sprintf("Agents discard any version up to %d.", highest)}
	if !raise.Achieved(after) {
		raise.Above = highest + min(counterMargin, after.Director.Schema.HighestVersion()-highest)
		raise.Why += " It is raised further, in case an unchecked VM has a higher version."
		p.AddStep(raise)
	}
	p.AddStep(Step{Kind: Publish, Above: highest, Why: "VMs must get the records that are in the tables."})
	return nil
}

// HighestVersion is the most that the counter is ever raised to: what the columns hold, less room for a million
// publishes. Before v269 the version is a record id, which an upgrade copies into the 32-bit records_version.
func (s Schema) HighestVersion() int64 {
	const room = 1_000_000
	if s == SchemaV262 {
		return math.MaxInt32 - room
	}
	return math.MaxInt64 - room
}
