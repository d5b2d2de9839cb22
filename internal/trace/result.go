package trace

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// StageName is a place that a name passes through.
type StageName string

// The stages that every trace lists, in order.
const (
	StageTables   StageName = "tables"
	StageBlob     StageName = "blob"
	StageAcks     StageName = "acknowledgements"
	StageRecords  StageName = "records"
	StageResolver StageName = "resolver"
)

// The stages that follow those, for the names that they matter to.
const (
	StageAliases   StageName = "aliases"
	StageHandler   StageName = "handler"
	StageRecursors StageName = "recursors"
	StageResolved  StageName = "systemd-resolved"
	StageVMs       StageName = "vms"
)

// Status is what a stage shows.
type Status string

// A stage that could not be looked at, or that the name does not pass, is Skipped, never OK.
const (
	OK      Status = "ok"
	Fault   Status = "fault"
	Skipped Status = "skipped"
)

// Stage is one line of a trace.
type Stage struct {
	Stage     StageName `json:"stage"`
	Status    Status    `json:"status"`
	Detail    string    `json:"detail"`
	Addresses []string  `json:"addresses"`
	// Outcome is how a server answered, such as "timeout" or "nxdomain".
	Outcome string `json:"outcome,omitempty"`
	// Instances are the VMs that a line of StageVMs is about.
	Instances []string `json:"instances,omitempty"`

	next advice.Advice
	from *finding // the one that next comes from, if any
}

// Result is a whole trace. LostAt is empty when no stage is at fault.
type Result struct {
	Name        string            `json:"name"`
	Kind        Kind              `json:"kind"`
	AliasOf     []string          `json:"alias_of"`
	Stages      []Stage           `json:"stages"`
	LostAt      StageName         `json:"lost_at"`
	Suggestions []string          `json:"suggestions"`
	Summary     string            `json:"summary"`
	Next        advice.Advice     `json:"next"`
	Warnings    []string          `json:"-"`
	VMs         []vmcheck.Verdict `json:"-"`
	Paths       []Path            `json:"-"`
	// Owners has the instance behind each address on the Paths that the records know.
	Owners map[string]string `json:"-"`

	// The rest is what Summary is worded from.
	Ending Ending `json:"-"`
	// Domain is the one that claims the name.
	Domain string `json:"-"`
	// JobsKnown is set when a VM's aliases and handlers were seen, and Resolved when it uses systemd-resolved.
	JobsKnown, Resolved bool `json:"-"`
	DirectorIsHealthy   bool `json:"-"`
	// Critical is the check of a critical finding that is not about the name. Remaining counts such warnings.
	Critical  string `json:"-"`
	Remaining int    `json:"-"`
}

// Ending is what a trace comes to.
type Ending int

// The endings.
const (
	NoFault    Ending = iota
	PassedOn          // likewise, for a name that bosh-dns does not answer itself
	RightOnVMs        // on all that were judged
	Unjudged          // only the VMs could tell
	Lost
	NoVMAsked
	OnNoVM // every VM that was seen was skipped
)

// Failed reports whether the name is at fault, was asked for and not seen, or cannot be judged beside a broken director.
func (r Result) Failed() bool {
	switch r.Ending {
	case Lost, NoVMAsked, OnNoVM:
		return true
	case Unjudged:
		return r.Critical != ""
	case NoFault, PassedOn, RightOnVMs:
	}
	return false
}

func (s Stage) atFault() bool { return s.Status == Fault }

func (s Stage) withOutcome(outcome string) Stage {
	s.Outcome = outcome
	return s
}

func passed(stage StageName, detail string) Stage {
	return Stage{Stage: stage, Status: OK, Detail: detail, Addresses: []string{}}
}

func found(stage StageName, subject string, addresses []string) Stage {
	return Stage{Stage: stage, Status: OK, Detail: subject + " " + words.List(addresses) + ".", Addresses: addresses}
}

func lost(stage StageName, detail string, next advice.Advice) Stage {
	return Stage{Stage: stage, Status: Fault, Detail: detail, Addresses: []string{}, next: next}
}

func lostTo(stage StageName, detail string, cause *finding) Stage {
	at := lost(stage, detail, cause.next)
	at.from = cause
	return at
}

func skipped(stage StageName, why string) Stage {
	return Stage{Stage: stage, Status: Skipped, Detail: why, Addresses: []string{}}
}
