package verify

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const mostLowered = 3

// probe gives sync-dns work: a marker to remove, and agents to bring back.
type probe struct {
	marker      store.Marker
	markerPhase markerPhase
	// readBack is set once a marker has been read on this connection, which shows that reads keep up with writes.
	readBack bool

	// awaited are the agents that were lowered and are not known to have come back.
	awaited []question
	answer  answer

	markersMade uint64
	ledger      Ledger
	// everLowered outlasts the ledger, since a copy that lags shows a write long after it was put back.
	everLowered []dnsblob.VM
}

// question is one lowered agent.
type question struct {
	vm      dnsblob.VM // as it stood before
	seenLow bool
	// unconfirmed is the answer of an agent that was never seen low. Either sync-dns was quick, or the poll was
	// behind the write. Trying to put it back tells which.
	unconfirmed answer
}

type markerPhase int

const (
	noMarker      markerPhase = iota
	markerWritten             // and not read back yet, so its absence proves nothing
	markerSeen
)

// answer is what has come of lowering agents. A later one says more.
type answer int

const (
	notAsked  answer = iota
	asked            // even if no agent stood at the latest version
	overtaken        // an agent came back with a newer publish
	resent           // an agent is back at the very version that it had
)

func (p probe) returned() bool { return p.answer >= overtaken }

func (p probe) answered() bool { return p.returned() || p.answer == asked && len(p.awaited) == 0 }

func (p probe) inDoubt() bool { return len(p.certainlyAwaited()) < len(p.awaited) }

func (p probe) certainlyAwaited() (vms []dnsblob.VM) {
	for _, q := range p.awaited {
		if q.unconfirmed == notAsked {
			vms = append(vms, q.vm)
		}
	}
	return vms
}

// probeSigns are what one poll showed of the probe.
type probeSigns struct{ markerGone, cameBack bool }

func (p probe) afterPoll(now Poll) (probe, probeSigns) {
	var signs probeSigns
	present := hasMarker(now.Markers, p.marker)
	switch {
	case p.markerPhase == noMarker:
	case present:
		p.markerPhase = markerSeen
		p.readBack = true
	default:
		// Earlier releases remove a marker that has expired.
		signs.markerGone = p.markerPhase == markerSeen && !p.marker.Expired(now.DatabaseTime)
		p.markerPhase = noMarker
	}
	p.ledger = p.ledger.afterPoll(now.Deliveries)
	if !p.readBack {
		return p, signs
	}

	var still []question
	for _, q := range p.awaited {
		vm, exists := findVM(now.Deliveries, q.vm)
		switch {
		case !exists:
		case !vm.Holds(q.vm.Acked):
			still = append(still, question{vm: q.vm, seenLow: true})
		case !q.seenLow:
			still = append(still, question{vm: q.vm, unconfirmed: q.answerIn(vm, now.Markers)})
		default:
			p.answer = max(p.answer, q.answerIn(vm, now.Markers))
			signs.cameBack = true
		}
	}
	// Agents that were deleted before they could answer leave the question open.
	if len(p.awaited) > 0 && len(still) == 0 && !p.returned() {
		p.answer = notAsked
	}
	p.awaited = still
	return p, signs
}

// answerIn heeds the markers, since another probe may have lowered a newer version to just the one that we await.
func (q question) answerIn(now dnsblob.VM, markers []store.Marker) answer {
	if store.LoweredBy(markers).Undo(now).Acked == q.vm.Acked {
		return resent
	}
	return overtaken
}

// startOver forgets the answers that came before a crash.
func (p probe) startOver() probe {
	p.answer = notAsked
	p.awaited = slices.DeleteFunc(slices.Clone(p.awaited), func(q question) bool { return q.unconfirmed != notAsked })
	if len(p.awaited) > 0 {
		p.answer = asked
	}
	return p
}

// askAgain drops a question whose answer proves too little. What it lowered is still put back.
func (p probe) askAgain() probe {
	p.answer = notAsked
	p.awaited = nil
	return p
}

// onNewConnection keeps only what was written, so that it is still put back.
func (p probe) onNewConnection() probe {
	return probe{markersMade: p.markersMade, ledger: p.ledger, everLowered: p.everLowered}
}

// lowered adds our own acknowledgements to the markers', since sync-dns may have removed the marker that lists them.
func (p probe) lowered(markers []store.Marker) store.Lowered {
	lowered := store.LoweredBy(markers)
	for _, vm := range p.everLowered {
		lowered[vm.AckID] = vm.Acked
	}
	return lowered
}

// hasOtherRunsMarker matters since that run's putting back could look like a VM catching up. And unless markers
// stay, no pass has finished since it was written.
func (p probe) hasOtherRunsMarker(seen Poll) bool {
	return slices.ContainsFunc(seen.Markers, func(marker store.Marker) bool {
		abandoned := seen.MarkersStay && marker.Expired(seen.DatabaseTime)
		return !abandoned && !p.ledger.hasMarker(marker) && marker.Name != p.marker.Name
	})
}

func hasMarker(markers []store.Marker, wanted store.Marker) bool {
	return slices.ContainsFunc(markers, func(marker store.Marker) bool { return marker.Name == wanted.Name })
}

func findVM(now store.Deliveries, wanted dnsblob.VM) (dnsblob.VM, bool) {
	for _, instance := range now.Instances {
		for _, vm := range instance.VMs {
			if vm.AgentID == wanted.AgentID {
				return vm, vm.AckID == wanted.AckID
			}
		}
	}
	return dnsblob.VM{}, false
}
