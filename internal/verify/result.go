// Package verify watches a director until it has seen sync-dns deliver, or seen that it does not.
//
// Step decides, and is pure. Run does the I/O that each phase asks for.
package verify

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Rule names a piece of evidence.
type Rule string

// The rules, in the order that they are listed.
const (
	RuleTables  Rule = "tables"
	RuleAPI     Rule = "api"
	RuleAgents  Rule = "agents"
	RuleProbe   Rule = "probe"
	RulePass    Rule = "tick"
	RuleProcess Rule = "process"
	RuleBlob    Rule = "blob"
	RuleVMs     Rule = "vms"
)

// Evidence is what was seen of one rule. Package report words its Reason, from the Facts.
type Evidence struct {
	Rule   Rule
	Status proof.Status
	Reason Reason
}

// Facts are the particulars behind the evidence.
type Facts struct {
	NewestVersion int64
	Finding       *dnsblob.Finding // the worst that rules out a recovery
	Content       dnsblob.Content  // without its zone
	API           APIAnswer
	Look          VMFacts
	// Version is what the VMs that were watched had to acknowledge.
	Version      int64
	VMs, Lagging int

	// SeesProcess is set on the director VM.
	SeesProcess      bool
	Crashes, NewPIDs int
	StepLeft         dnsblob.StepKind
	Timeout          time.Duration
}

// LaggingVM has not acknowledged the version. Acked is nil if it has acknowledged none.
type LaggingVM struct {
	Instance, Deployment, AgentID string
	Acked                         *int64
	// Trouble is what the log or the API said of its agent, if anything.
	Trouble string
}

// Result is a verdict with its grounds.
type Result struct {
	Verdict  proof.Verdict
	Evidence []Evidence
	Facts    Facts
	Lagging  []LaggingVM
	SawPass  bool
	// Audit is the last one that the watch made.
	Audit   dnsblob.Report
	Standby bool
	// ProbeLeft is why the probe could not be put back, or nil.
	ProbeLeft error
	// Failure is what cut the watch short, or nil.
	Failure error
}

// Decisive returns the first evidence that stands against a recovery, or nil. What failed outranks what was not seen.
func (r Result) Decisive() *Evidence {
	for _, status := range []proof.Status{proof.Broken, proof.Unseen} {
		if at := slices.IndexFunc(r.Evidence, func(e Evidence) bool { return e.Status == status }); at >= 0 {
			return &r.Evidence[at]
		}
	}
	return nil
}

// Changed says whether the watch left anything on the director.
func (r Result) Changed() store.Effect {
	if r.ProbeLeft != nil {
		return store.Maybe
	}
	return store.None
}

// Ending says how a verify that gave this result ends.
func (r Result) Ending() fault.Kind {
	switch {
	case r.Failure == nil && r.Verdict == proof.Recovered:
		return fault.OK
	case fault.Is(r.Failure, fault.Interrupted):
		return fault.Interrupted
	case r.Failure != nil && r.ProbeLeft == nil:
		return fault.Of(r.Failure).Kind
	}
	return fault.NotRecovered
}
