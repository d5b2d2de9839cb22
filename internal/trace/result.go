package trace

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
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

	// Detail is worded from these.
	Reason     Reason `json:"-"`
	StageFacts `json:"-"`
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

	// The rest is what Summary, Next and the stages are worded from.
	Ending Ending `json:"-"`
	Facts  Facts  `json:"-"`
	// Blamed is the stage at which the name is Lost.
	Blamed            Stage `json:"-"`
	DirectorIsHealthy bool  `json:"-"`
	// Critical is the worst finding that is not about the name, if it is critical. Remaining counts all those warnings.
	Critical  *Finding `json:"-"`
	Remaining int      `json:"-"`
}

// Finding is one of the audit's, with what its check says about itself.
type Finding struct {
	dnsblob.Finding
	trait.Traits
}

// Ending is what a trace comes to.
type Ending int

// The endings.
const (
	NoFault  Ending = iota
	PassedOn        // likewise, for a name that bosh-dns does not answer itself
	RightOnVMs
	RightOnJudgedVMs // and some were not judged
	Unjudged         // only the VMs could tell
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
		return r.Critical != nil
	case NoFault, PassedOn, RightOnVMs, RightOnJudgedVMs:
	}
	return false
}

func (s Stage) atFault() bool { return s.Status == Fault }

func passed(stage StageName, why Reason, addresses ...string) Stage {
	return Stage{Stage: stage, Status: OK, Reason: why, Addresses: append([]string{}, addresses...)}
}

func skipped(stage StageName, why Reason) Stage {
	return Stage{Stage: stage, Status: Skipped, Reason: why, Addresses: []string{}}
}

func lost(stage StageName, why Reason) Stage { return passed(stage, why).blame(nil) }

// blame takes nil for a fault that no finding explains.
func (s Stage) blame(cause *Finding) Stage {
	s.Status = Fault
	s.Finding = cause
	return s
}
