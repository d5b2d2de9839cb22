package verify

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Order is the probe's next writes, in the order of its fields. A marker that lists an acknowledgement goes in
// before that is lowered, and comes out after it is put back, so that no other run takes it for a VM that lags.
type Order struct {
	PutBack []dnsblob.VM
	Add     *store.Marker
	Remove  []store.Marker
	Lower   []dnsblob.VM
	// Asks is set when the order is the probe's question, even if there is no agent to lower.
	Asks bool
	// ReadOn is where the poll that led to the order was read.
	ReadOn store.Server
}

// Receipt is what became of an Order's writes. It ends at the first that failed.
type Receipt struct {
	PutBack, Removed, Lowered []Reply
	Added                     Reply
	RowID                     int64 // of the marker added
}

// Reply is the database's answer to one guarded write.
type Reply int

// A write that got NoReply may have landed. One that was Denied has not.
const (
	NotSent Reply = iota
	Matched
	Unmatched
	NoReply
	Denied
)

func (r Reply) mayHaveLanded() bool { return r == Matched || r == NoReply }

func (o Order) isEmpty() bool { return len(o.PutBack)+len(o.Remove) == 0 && o.Add == nil && !o.Asks }

// nextOrder writes what is missing. After a crash, or a broadcast that proved nothing, it asks again.
func (s State) nextOrder() (order Order) {
	p := s.probe
	if !s.options.Probe || s.lastRound || s.standby {
		return order
	}
	random := rand.New(rand.NewPCG(s.options.Seed, p.markersMade))
	passed := s.pass != noPass
	order.ReadOn = s.server
	awaited := p.certainlyAwaited()
	if passed && p.returned() {
		awaited = nil // the rest are no longer needed
	}
	order.PutBack = p.ledger.acksOtherThan(awaited)

	// The putting back of an agent in doubt may yet show that it has answered.
	if len(awaited) == 0 && !p.inDoubt() && (!p.returned() || !passed && s.poll.MarkersStay) {
		order.Lower = pickCurrent(*s.poll, s.spared, random)
		// Once there has been an agent to ask, the lack of one is no answer.
		order.Asks = len(order.Lower) > 0 || p.answer == notAsked && len(p.everLowered) == 0
	}
	if len(order.Lower) > 0 || p.markerPhase == noMarker && (!passed || len(awaited) > 0) {
		expires := s.poll.DatabaseTime.Add(s.options.Timeout + time.Minute)
		order.Add = new(store.NewMarker(expires, random.Uint32(), slices.Concat(awaited, order.Lower)))
		order.Remove = p.ledger.markerRows()
	}
	return order
}

// pickCurrent picks at random, so that the same few dead agents cannot fail every run.
func pickCurrent(now Poll, spared spared, random *rand.Rand) []dnsblob.VM {
	var current []dnsblob.VM
	version := now.NewestVersion()
	lowered := store.LoweredBy(now.Markers)
	for _, vm := range now.Receivers() {
		// After a cleanup of the latest row, one that another probe has lowered looks current.
		isCurrent := vm.AckID != 0 && vm.Acked == version && version > 0 && lowered.Undo(vm) == vm
		if isCurrent && !spared.has(vm.AgentID) {
			current = append(current, vm)
		}
	}
	random.Shuffle(len(current), func(i, j int) { current[i], current[j] = current[j], current[i] })
	return slices.Clone(current[:min(mostLowered, len(current))])
}

func (p probe) wrote(order Order, receipt Receipt) probe {
	p.ledger = p.ledger.Wrote(order, receipt)
	var still []question
	for _, q := range p.awaited {
		switch {
		case !slices.Contains(order.PutBack, q.vm):
			still = append(still, q)
		case replyTo(q.vm, order.PutBack, receipt.PutBack) == Unmatched:
			p.answer = max(p.answer, q.unconfirmed)
		case q.unconfirmed != notAsked && !p.returned():
			p.answer = notAsked // the poll was behind the writes, so this question is void
		}
	}
	p.awaited = still
	if len(still) > 0 {
		p.answer = max(p.answer, asked)
	}
	if receipt.Added != NotSent {
		p.markersMade++
	}
	if receipt.Added == Matched {
		p.marker = *order.Add
		p.markerPhase = markerWritten
	}
	for i, reply := range receipt.Lowered {
		// One that got no reply is only put back. If it never landed, it would pass for an agent that came back.
		if reply == Matched {
			p.awaited = append(p.awaited, question{vm: order.Lower[i]})
		}
		if reply.mayHaveLanded() && !slices.Contains(p.everLowered, order.Lower[i]) {
			p.everLowered = append(slices.Clip(p.everLowered), order.Lower[i])
		}
	}
	// Agents that had all moved on by the time of the write leave the question unasked.
	if order.Asks && (len(order.Lower) == 0 || len(p.awaited) > 0) {
		p.answer = max(p.answer, asked)
	}
	return p
}
