package trace

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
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

	next  string
	check string // the finding that next comes from, if any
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
	// Failed is set when a stage is at fault, or when a name that cannot be judged meets a broken director.
	Failed bool `json:"-"`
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

func lost(stage StageName, detail, next string) Stage {
	return Stage{Stage: stage, Status: Fault, Detail: detail, Addresses: []string{}, next: next}
}

func lostTo(stage StageName, detail string, finding *dnsblob.Finding) Stage {
	at := lost(stage, detail, finding.Next)
	at.check = finding.Check
	return at
}

func skipped(stage StageName, why string) Stage {
	return Stage{Stage: stage, Status: Skipped, Detail: why, Addresses: []string{}}
}
