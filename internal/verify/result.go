// Package verify watches a director until it has seen sync-dns deliver, or seen that it does not.
package verify

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Verdict is the outcome of a watch.
type Verdict string

// Only Recovered says that DNS is delivered.
const (
	Recovered Verdict = "recovered"
	Failed    Verdict = "failed"
	Unproven  Verdict = "unproven"
	Skipped   Verdict = "skipped"
)

// Status is what was seen of one rule.
type Status string

// A rule that does not apply here is NotUsed, and does not count against the verdict.
const (
	Held    Status = "passed"
	Broken  Status = "failed"
	Unseen  Status = "unproven"
	NotUsed Status = "skipped"
)

// Rule names a piece of evidence.
type Rule string

// The rules, in the order that they are listed.
const (
	RuleTables  Rule = "tables"
	RuleAPI     Rule = "api"
	RuleAgents  Rule = "agents"
	RuleProbe   Rule = "probe"
	RuleTick    Rule = "tick"
	RuleProcess Rule = "process"
	RuleBlob    Rule = "blob"
)

// Evidence is what was seen of one rule.
type Evidence struct {
	Rule   Rule   `json:"rule"`
	Status Status `json:"status"`
	Detail string `json:"detail"`

	next string
}

// Straggler is a VM that has not acknowledged the version. Acked is nil if it has acknowledged none.
type Straggler struct {
	Instance string `json:"instance"`
	AgentID  string `json:"agent_id"`
	Acked    *int64 `json:"acked"`
	Why      string `json:"why"`

	deployment string
}

// Result is a verdict with its grounds.
type Result struct {
	Verdict  Verdict     `json:"verdict"`
	Evidence []Evidence  `json:"evidence"`
	Lagging  []Straggler `json:"lagging"`
	Next     string      `json:"next"`

	// Audit is the last one that the watch made.
	Audit dnsblob.Report `json:"-"`
	// ProbeLeft is a warning, set when the probe could not be put back.
	ProbeLeft string `json:"-"`
}

// NotRun is the result when nothing was watched.
func NotRun() *Result {
	return &Result{Verdict: Skipped, Evidence: []Evidence{}, Lagging: []Straggler{}}
}

func conclude(evidence []Evidence) (verdict Verdict, next string) {
	if at := slices.IndexFunc(evidence, func(e Evidence) bool { return e.Status == Broken }); at >= 0 {
		return Failed, evidence[at].next
	}
	if at := slices.IndexFunc(evidence, func(e Evidence) bool { return e.Status == Unseen }); at >= 0 {
		return Unproven, evidence[at].next
	}
	return Recovered, ""
}
