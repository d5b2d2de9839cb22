package verify

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// ErrOtherServer is why a probe is left when the database's address has moved on.
var ErrOtherServer = errors.New("the server that it was written to no longer answers at the database's address")

// write stops at the first failure.
func (w watcher) write(ctx context.Context, order Order) (*Receipt, error) {
	tables := w.session.Store
	receipt := &Receipt{}
	for _, vm := range order.PutBack {
		matched, err := tables.MoveAck(ctx, vm, vm.Acked-1, vm.Acked)
		receipt.PutBack = append(receipt.PutBack, replyOf(matched, err))
		if err != nil {
			return receipt, err
		}
	}
	if order.Add != nil {
		rowID, err := tables.AddMarker(ctx, *order.Add)
		receipt.RowID = rowID
		receipt.Added = replyOf(true, err)
		if err != nil {
			return receipt, err
		}
	}
	for _, marker := range order.Remove {
		matched, err := tables.RemoveMarker(ctx, marker)
		receipt.Removed = append(receipt.Removed, replyOf(matched, err))
		if err != nil {
			return receipt, err
		}
	}
	for _, vm := range order.Lower {
		matched, err := tables.LowerAck(ctx, vm, order.ReadOn)
		receipt.Lowered = append(receipt.Lowered, replyOf(matched, err))
		if err != nil {
			return receipt, err
		}
	}
	return receipt, nil
}

func replyOf(matched bool, err error) Reply {
	switch {
	case errors.Is(err, store.ErrDenied):
		return Denied
	case err != nil:
		return NoReply
	case matched:
		return Matched
	}
	return Unmatched
}

// putBack returns nil only when all that the probe wrote is known to be gone.
func (w watcher) putBack(ctx context.Context, ledger Ledger) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var failure error
	// One try may go on a connection that an interrupt has just cut, and the markers need one of their own.
	const tries = 4
	for try := 1; try <= tries && !ledger.IsEmpty(); try++ {
		order := ledger.Reversal()
		// The markers go last. While one stands, other runs do not take a putting back for a delivery.
		if len(order.PutBack) > 0 && try < tries {
			order.Remove = nil
		}
		receipt, writeErr := w.write(ctx, order)
		ledger = ledger.Wrote(order, *receipt)
		if ledger.IsEmpty() {
			break
		}
		now, readErr := w.session.Store.Deliveries(ctx)
		if readErr == nil {
			ledger = ledger.afterPoll(now)
		}
		failure = cmp.Or(writeErr, readErr, ErrOtherServer)
	}
	if ledger.IsEmpty() {
		return nil
	}
	return failure
}
