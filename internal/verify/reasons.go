package verify

import "github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"

// Reason is why a rule has its status. Each rule has a type of its own, so that a switch which leaves out one of
// its reasons fails the lint.
type Reason interface{ rule() Rule }

func evidence(status proof.Status, reason Reason) Evidence {
	return Evidence{Rule: reason.rule(), Status: status, Reason: reason}
}

// TablesReason is the Reason of RuleTables.
type TablesReason int

func (TablesReason) rule() Rule { return RuleTables }

// Its values.
const (
	TablesSound TablesReason = iota
	StepIsLeft
	OnStandby
	LocalDNSOff
	FindingRemains
	NothingPublished
	BlobBeingCleaned
	PublishAwaited
)

// APIReason is the Reason of RuleAPI.
type APIReason int

func (APIReason) rule() Rule { return RuleAPI }

// Its values.
const (
	NoAPI APIReason = iota
	NamedAPIDown
	FoundAPIDown
	APIForeign
	APISaysOff
	APIListsOthers
	APIAgrees
)

// AgentsReason is the Reason of RuleAgents.
type AgentsReason int

func (AgentsReason) rule() Rule { return RuleAgents }

// Its values.
const (
	AllAcknowledged AgentsReason = iota
	LagAllowed
	LagWithoutPass
	LagDespitePass
	LagUnheard
)

// ProbeReason is the Reason of RuleProbe.
type ProbeReason int

func (ProbeReason) rule() Rule { return RuleProbe }

// Its values.
const (
	NoProbe ProbeReason = iota
	ProbeResent
	ProbeOvertaken
	ProbeNotMade
	NoneToLower
	NoneSafeToLower
	ProbeIgnored
	ProbeUnanswered
)

// PassReason is the Reason of RulePass.
type PassReason int

func (PassReason) rule() Rule { return RulePass }

// Its values.
const (
	PassRemovedMarker PassReason = iota
	PassInLog
	PassByCatchUp
	PassWithoutNATS
	NotWatched
	EndedEarly
	MarkerRemains
	MarkerCannotGo
	MarkerUnread
	NoPassSeen
	PassOutOfSight
)

// ProcessReason is the Reason of RuleProcess.
type ProcessReason int

func (ProcessReason) rule() Rule { return RuleProcess }

// Its values.
const (
	ProcessOutOfSight ProcessReason = iota
	Crashed
	PIDChanged
	RunsWithoutPass
	SamePID
	CleanLog
	CleanLogSamePID
)

// BlobReason is the Reason of RuleBlob.
type BlobReason int

func (BlobReason) rule() Rule { return RuleBlob }

// Its values.
const (
	BlobRead BlobReason = iota
	BlobUnusable
	BlobTaken
	BlobUnseen
)

// VMsReason is the Reason of RuleVMs.
type VMsReason int

func (VMsReason) rule() Rule { return RuleVMs }

// Its values.
const (
	VMsNotSeen VMsReason = iota
	VMsNotSeenAgain
	OnlyFilesSeen
	VMsNotAsked
	VMsHaveFinding
	VMsDeploying
	ResolversSilent
	VMsBehind
	VMsUnreached
	NoVMJudged
	NamesNotSeen
	VMsAnswer
)
