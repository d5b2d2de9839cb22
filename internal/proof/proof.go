// Package proof has the words in which a watch ends. verify gives them, and the journal keeps them.
package proof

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
	Passed  Status = "passed"
	Broken  Status = "failed"
	Unseen  Status = "unproven"
	NotUsed Status = "skipped"
)
