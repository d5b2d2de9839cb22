package verify

// Reason is why a rule has its status.
type Reason int

// The reasons, rule by rule.
const (
	TablesSound Reason = iota
	StepIsLeft
	OnStandby
	LocalDNSOff
	FindingRemains
	NothingPublished
	BlobBeingCleaned
	PublishAwaited

	NoAPI
	NamedAPIDown
	FoundAPIDown
	APIForeign
	APISaysOff
	APIListsOthers
	APIAgrees

	AllAcknowledged
	LagAllowed
	LagWithoutPass
	LagDespitePass
	LagUnheard

	NoProbe
	ProbeResent
	ProbeOvertaken
	ProbeNotMade
	NoneToLower
	ProbeIgnored
	ProbeUnanswered

	PassRemovedMarker
	PassInLog
	PassByCatchUp
	NotWatched
	EndedEarly
	MarkerRemains
	MarkerCannotGo
	MarkerUnread
	NoPassSeen
	PassOutOfSight

	ProcessOutOfSight
	Crashed
	PIDChanged
	RunsWithoutPass
	SamePID
	CleanLog
	CleanLogSamePID

	BlobRead
	BlobUnusable
	BlobTaken
	BlobUnseen

	VMsNotSeen
	VMsNotSeenAgain
	OnlyFilesSeen
	VMsNotAsked
	VMsHaveFinding
	VMsUnjudged
	ResolversSilent
	VMsBehind
	VMsUnreached
	NoVMSeen
	VMsAnswer
)
