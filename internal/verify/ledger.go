package verify

import (
	"cmp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Ledger is the probe's writes that may still be in a table. A write leaves it when its reversal matched a row, or
// when the server that it was made on shows it gone. Its absence anywhere else proves nothing.
type Ledger struct {
	markers []writtenMarker
	acks    []writtenAck
}

type written struct {
	server string
	// trusted is set once a read that lacks the write can be believed, rather than put down to a replica's lag.
	trusted bool
}

func (w written) reversed(reply Reply) written {
	if reply == Unmatched {
		w.trusted = true
	}
	return w
}

type writtenMarker struct {
	written
	marker store.Marker
}

type writtenAck struct {
	written
	vm dnsblob.VM // as it stood before
	// putBack is the reply to the last try at putting it back.
	putBack Reply
}

// Ledger returns what the probe may have left.
func (s State) Ledger() Ledger { return s.probe.ledger }

// IsEmpty reports whether nothing is left.
func (l Ledger) IsEmpty() bool { return len(l.markers)+len(l.acks) == 0 }

// Reversal returns the order that takes everything back.
func (l Ledger) Reversal() Order { return Order{PutBack: l.acksOtherThan(nil), Remove: l.markerRows()} }

func (l Ledger) acksOtherThan(kept []dnsblob.VM) (vms []dnsblob.VM) {
	for _, ack := range l.acks {
		if !slices.Contains(kept, ack.vm) && !slices.Contains(vms, ack.vm) {
			vms = append(vms, ack.vm)
		}
	}
	return vms
}

func (l Ledger) markerRows() (markers []store.Marker) {
	for _, entry := range l.markers {
		markers = append(markers, entry.marker)
	}
	return markers
}

func (l Ledger) hasMarker(marker store.Marker) bool { return hasMarker(l.markerRows(), marker) }

// Wrote enters an order's writes.
func (l Ledger) Wrote(order Order, receipt Receipt) (next Ledger) {
	server := order.ReadOn.ID
	for _, ack := range l.acks {
		reply := replyTo(ack.vm, order.PutBack, receipt.PutBack)
		ack.written = ack.reversed(reply)
		ack.putBack = cmp.Or(reply, ack.putBack)
		// After a failover the same row may have been lowered on two servers, and a reversal reaches only the last.
		if reply != Matched || l.loweredAgainElsewhere(ack) {
			next.acks = append(next.acks, ack)
		}
	}
	for _, entry := range l.markers {
		reply := replyTo(entry.marker, order.Remove, receipt.Removed)
		entry.written = entry.reversed(reply)
		if reply != Matched {
			next.markers = append(next.markers, entry)
		}
	}
	if receipt.Added.mayHaveLanded() {
		marker := store.Marker{Name: order.Add.Name, RowID: receipt.RowID}
		next.markers = append(next.markers, writtenMarker{written{server: server}, marker})
	}
	for i, reply := range receipt.Lowered {
		if reply.mayHaveLanded() {
			next.acks = append(next.acks, writtenAck{written: written{server: server}, vm: order.Lower[i]})
		}
	}
	return next
}

func (l Ledger) loweredAgainElsewhere(ack writtenAck) bool {
	last := ack
	for _, other := range l.acks {
		if other.vm == ack.vm {
			last = other
		}
	}
	return last.server != ack.server
}

func replyTo[T comparable](write T, writes []T, replies []Reply) Reply {
	if at := slices.Index(writes, write); at >= 0 && at < len(replies) {
		return replies[at]
	}
	return NotSent
}

// afterPoll drops what the poll shows to be gone.
func (l Ledger) afterPoll(now store.Deliveries) (next Ledger) {
	for _, entry := range l.markers {
		var left bool
		entry.written, left = entry.seen(now.Server, hasMarker(now.Markers, entry.marker))
		if left {
			next.markers = append(next.markers, entry)
		}
	}
	for _, ack := range l.acks {
		vm, exists := findVM(now, ack.vm)
		// No poll shows a deleted VM's row, and a copy that lags may show an earlier probe's write come and go.
		unsettled := ack.putBack == NotSent || !exists && ack.putBack != Unmatched
		var left bool
		ack.written, left = ack.seen(now.Server, exists && vm.Acked == ack.vm.Acked-1)
		if left || unsettled {
			next.acks = append(next.acks, ack)
		}
	}
	return next
}

func (w written) seen(from store.Server, present bool) (_ written, left bool) {
	if from.Standby || from.ID != w.server {
		return w, true
	}
	if present {
		w.trusted = true
	}
	return w, present || !w.trusted
}
