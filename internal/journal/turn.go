package journal

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
)

// Turn is what --fix-vms found on one VM, did there, and then saw. It is on disk before the VM is touched.
type Turn struct {
	Instance string `json:"instance"`
	cure.Cure
	Result TurnResult `json:"result"`
	// Detail is what the VM or its diagnosis said, or the other VM that the result is about.
	Detail string `json:"detail,omitempty"`
	// OrderedAt is zero if the command was never sent.
	OrderedAt time.Time `json:"ordered_at,omitzero"`
	Before    *VMState  `json:"before,omitempty"`
	// Log is the end of bosh-dns's log, from before.
	Log   []string `json:"log,omitempty"`
	After *VMState `json:"after,omitempty"`
	// Healthy is set once its peers have had time to take it back. Only a VM with others to follow waits for that.
	Healthy bool `json:"healthy,omitempty"`
}

// VMState is a VM on one side of its turn.
type VMState struct {
	// Process is monit's word on the one that is restarted, or on bosh-dns.
	Process        string   `json:"process"`
	PID            int      `json:"pid"`
	RecordsVersion *int64   `json:"records_version"`
	Findings       []string `json:"findings"`
}

// TurnResult is how a turn ended.
type TurnResult string

// The turns that left the VM alone.
const (
	Healed       TurnResult = "healed"
	Unsafe       TurnResult = "unsafe"
	OtherFault   TurnResult = "other-fault"
	CameBack     TurnResult = "came-back"
	MayHaveRun   TurnResult = "may-have-run"
	SiblingDown  TurnResult = "sibling-down"
	TasksUnknown TurnResult = "tasks-unknown"
	NotSeen      TurnResult = "not-seen"
)

// The turns that sent the command. Ordered stays if the run ended before it saw more.
const (
	Ordered       TurnResult = "ordered"
	Cured         TurnResult = "cured"
	CommandFailed TurnResult = "command-failed"
	NoNewProcess  TurnResult = "no-new-process"
	StillFailing  TurnResult = "still-failing"
	NotHealthy    TurnResult = "not-healthy"
)

// WasOrdered reports whether the VM may have been touched.
func (t Turn) WasOrdered() bool { return !t.OrderedAt.IsZero() }

// EndedWell reports whether the fault was seen to be gone.
func (t Turn) EndedWell() bool { return t.Result == Cured || t.Result == Healed }
