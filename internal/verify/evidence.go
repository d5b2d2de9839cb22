package verify

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
)

// APIAnswer is what the API said.
type APIAnswer struct {
	Exists, Named, Foreign bool
	Contact                director.Contact
	// Trouble is the session's sentence on what is wrong with it, if anything.
	Trouble string
	// Listed counts the VMs that it lists, and is nil without a login or after ListFailure.
	Listed      *int
	ListFailure error
	// Unknown are the agents that it lists and the database lacks.
	Unknown []string

	fromStandby bool
}

// Result judges a watch that is Done.
func (s State) Result() Result {
	result := Result{Verdict: proof.Unproven, Failure: s.failure, Standby: s.standby}
	if s.failure != nil {
		return result
	}
	result.Audit = s.tables.report
	if s.vms.looks > 0 {
		result.Audit = s.vms.report
	}
	result.Facts = s.facts()
	result.SawPass = s.pass != noPass
	result.Evidence = []Evidence{s.tablesEvidence(), s.apiEvidence(), evidence(proof.Unseen, NotWatched), s.vmsEvidence()}
	if s.fleet != nil {
		result.Evidence = []Evidence{s.tablesEvidence(), s.apiEvidence(), s.agentsEvidence(), s.probeEvidence(),
			s.passEvidence(), s.processEvidence(), s.blobEvidence(), s.vmsEvidence()}
		for _, vm := range s.fleet.lagging {
			vm.Trouble = s.process.troubles[vm.AgentID]
			result.Lagging = append(result.Lagging, vm)
		}
	}
	result.Verdict = result.verdict()
	return result
}

func (r Result) verdict() proof.Verdict {
	switch decisive := r.Decisive(); {
	case decisive == nil:
		return proof.Recovered
	case decisive.Status == proof.Broken:
		return proof.Failed
	}
	return proof.Unproven
}

func (s State) facts() Facts {
	facts := Facts{
		Finding: s.worstFinding(), Content: s.tables.snapshot.Content, API: *s.api,
		Crashes: s.process.crashes, NewPIDs: s.process.newPIDs, StepLeft: s.options.StepLeft,
		Timeout: s.options.Timeout,
	}
	facts.Content.Zone = nil
	facts.Look = s.vms.VMFacts
	facts.SeesProcess = s.process.inSight()
	facts.NewestVersion = s.tables.snapshot.NewestVersion()
	if s.fleet != nil {
		facts.Version = s.fleet.version
		facts.VMs = s.fleet.present
		facts.Lagging = len(s.fleet.lagging)
	}
	return facts
}

func (s State) apiEvidence() Evidence {
	api := s.api
	switch {
	case !api.Exists:
		return evidence(proof.NotUsed, NoAPI)
	case api.Contact.Problem != "" && api.Named:
		return evidence(proof.Unseen, NamedAPIDown)
	case api.Contact.Problem != "":
		return evidence(proof.NotUsed, FoundAPIDown)
	case api.Foreign:
		return evidence(proof.Broken, APIForeign)
	case api.Contact.LocalDNS != nil && !*api.Contact.LocalDNS:
		return evidence(proof.Broken, APISaysOff)
	case len(api.Unknown) > 0:
		// A restored copy of the database has the live director's UUID.
		return evidence(proof.Broken, APIListsOthers)
	}
	return evidence(proof.Passed, APIAgrees)
}

func (s State) agentsEvidence() Evidence {
	lagging := len(s.fleet.lagging)
	switch {
	case lagging == 0:
		return evidence(proof.Passed, AllAcknowledged)
	case lagging <= s.options.AllowLagging:
		return evidence(proof.Passed, LagAllowed)
	case s.pass == noPass:
		return evidence(proof.Broken, LagWithoutPass)
	case s.probeEvidence().Reason == ProbeIgnored:
		// VMs that were up to date do not answer either, so the fault is not with those that lag.
		return evidence(proof.Broken, LagUnheard)
	}
	return evidence(proof.Broken, LagDespitePass)
}

func (s State) probeEvidence() Evidence {
	p := s.probe
	switch {
	case !s.options.Probe:
		return evidence(proof.NotUsed, NoProbe)
	case p.answer == resent:
		return evidence(proof.Passed, ProbeResent)
	case p.answer == overtaken:
		return evidence(proof.Passed, ProbeOvertaken)
	case p.answer == notAsked, len(p.awaited) > 0 && !p.readBack:
		return evidence(proof.Unseen, ProbeNotMade)
	case len(p.awaited) == 0:
		if len(s.spared.agents) > 0 {
			return evidence(proof.Unseen, NoneSafeToLower)
		}
		return evidence(proof.NotUsed, NoneToLower)
	case s.pass != noPass:
		return evidence(proof.Broken, ProbeIgnored)
	}
	return evidence(proof.Broken, ProbeUnanswered)
}

func (s State) passEvidence() Evidence {
	markersStay := s.poll != nil && s.poll.MarkersStay
	switch {
	case s.pass != noPass && s.tables.doubtsNATS():
		return evidence(proof.Unseen, PassWithoutNATS)
	case s.pass == passRemovedMarker:
		return evidence(proof.Passed, PassRemovedMarker)
	case s.pass == passInLog:
		return evidence(proof.Passed, PassInLog)
	case s.pass == passByCatchUp:
		return evidence(proof.Passed, PassByCatchUp)
	case s.cannotRecover():
		return evidence(proof.Unseen, EndedEarly)
	case s.options.Probe && markersStay:
		return evidence(proof.Unseen, MarkerCannotGo)
	case s.probe.markerPhase == markerSeen:
		return evidence(proof.Broken, MarkerRemains)
	case s.probe.markersMade > 0 && !s.probe.readBack:
		return evidence(proof.Unseen, MarkerUnread)
	case s.options.Probe || s.process.logShowsPasses:
		return evidence(proof.Unseen, NoPassSeen)
	}
	return evidence(proof.Unseen, PassOutOfSight)
}

func (s State) processEvidence() Evidence {
	p := s.process
	switch {
	case !p.inSight():
		return evidence(proof.NotUsed, ProcessOutOfSight)
	case s.pass == noPass && p.crashes > 0:
		return evidence(proof.Broken, Crashed)
	case s.pass == noPass && p.newPIDs > 1:
		return evidence(proof.Broken, PIDChanged)
	case s.pass == noPass:
		return evidence(proof.Unseen, RunsWithoutPass)
	case !p.hasLog:
		return evidence(proof.Passed, SamePID)
	case p.pid == 0:
		return evidence(proof.Passed, CleanLog)
	}
	return evidence(proof.Passed, CleanLogSamePID)
}

// blobEvidence adds no demand: a bad blob is a critical finding. It says how far the proof reaches.
func (s State) blobEvidence() Evidence {
	snapshot := s.tables.snapshot
	content := snapshot.Content
	switch {
	case content.Zone != nil && content.Zone.Version == snapshot.NewestVersion():
		return evidence(proof.Passed, BlobRead)
	case content.State != dnsblob.ContentUnread:
		return evidence(proof.NotUsed, BlobUnusable)
	case s.fleet.downloaded:
		return evidence(proof.Passed, BlobTaken)
	}
	return evidence(proof.NotUsed, BlobUnseen)
}
