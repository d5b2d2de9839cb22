package verify

import (
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Phase says what the watch does next.
type Phase int

// A watch goes Opening, AskingAPI, then round ReadingTables, Probing, ReadingBack, Confirming and Resting.
// With --vms it is AskingVMs last. Then it is Done.
const (
	Opening       Phase = iota // audit, until the row that sync-dns sends has a blob
	AskingAPI                  // compare the API's VMs with the database's, once
	ReadingFiles               // with --vms, find VMs that the probe can take no name from, if none is known
	ReadingTables              // read the acknowledgements and the markers
	Probing                    // make the writes of State.Order
	ReadingBack                // read again at once: a marker counts only if it has been seen
	Confirming                 // audit again, since that could end the watch
	Resting
	AskingVMs // with --vms, take a fresh look at them
	Done
)

// Options shape a watch.
type Options struct {
	Probe        bool
	Timeout      time.Duration
	AllowLagging int
	// Held is what VMs are known to hold. HeldPredates is set when that was before a repair.
	Held         []dnsblob.Held
	HeldPredates bool
	// AsksVMs makes a fresh look at the deployed VMs part of the verdict.
	AsksVMs bool
	// AcceptRecordLoss lets the probe lower a VM that could lose a name by it.
	AcceptRecordLoss bool
	// StepLeft is a step that the repair left to the operator, if any. That rules out a recovery.
	StepLeft dnsblob.StepKind
	// Seed picks the agents to probe, and names the markers.
	Seed uint64
}

// State is all that a watch knows. Step copies what it changes, so an earlier State stays as it was.
type State struct {
	Phase Phase
	// Order is what Probing writes, and Rest is how long Resting lasts.
	Order Order
	Rest  time.Duration

	options Options
	elapsed time.Duration
	// lastRound is set for the one round that begins after the timeout.
	lastRound bool
	failures  int
	failure   error

	tables  tables
	api     *APIAnswer // nil until it has been asked
	fleet   *fleet     // nil until the tables are sound
	poll    *Poll      // the last one
	process process
	probe   probe
	spared  spared
	pass    pass
	vms     vms
	// server is where the proof so far was read.
	server  store.Server
	standby bool
	// publishSeenAt is when the watch last saw a publish begin or end. It is nil if it has seen none.
	publishSeenAt *time.Duration
}

// pass says how a finished pass of sync-dns was seen, since the last crash.
type pass int

const (
	noPass pass = iota
	passRemovedMarker
	passInLog
	passByCatchUp
)

// Observation is what came of doing what a phase asks. It holds that phase's part, or else a Failure.
type Observation struct {
	Elapsed time.Duration // since the watch began
	Failure error

	Snapshot *JudgedSnapshot
	API      *APIAnswer
	Poll     *Poll
	VMs      *JudgedSnapshot // with a fresh look at the deployed VMs; Snapshot is then from after that
	Files    *JudgedSnapshot // with the look of ReadingFiles
	Receipt  *Receipt        // may come with a Failure, for the writes before it

	// Process is read after the rest, so that a crash in between cancels what the database showed.
	Process ProcessStatus
}

// JudgedSnapshot is a snapshot with its findings.
type JudgedSnapshot struct {
	session.SourcedSnapshot
	Report dnsblob.Report
}

// Poll is one read of the tables that change while sync-dns works.
type Poll struct {
	store.Deliveries
	Clock session.Clock
	// Busy is set while something that publishes is running.
	Busy bool

	elapsed time.Duration
}

// Start returns the state of a watch that has seen only the process.
func Start(options Options, process ProcessStatus) State {
	return State{options: options, process: startProcess(process)}
}

// Progress is what a watch is waiting for.
type Progress struct {
	Left time.Duration
	// Watching is false while the watch waits for a publish to finish.
	Watching     bool
	Version      int64
	Holding, VMs int
	SawPass      bool
	// Asking names the deployment whose agents the director is calling, once the watch is over.
	Asking string
}

// Progress returns what the watch is waiting for.
func (s State) Progress() Progress {
	progress := Progress{Left: max(0, s.options.Timeout-s.elapsed), SawPass: s.pass != noPass}
	if s.fleet != nil {
		progress.Watching = true
		progress.Version = s.fleet.version
		progress.VMs = s.fleet.present
		progress.Holding = s.fleet.present - len(s.fleet.lagging)
	}
	return progress
}
