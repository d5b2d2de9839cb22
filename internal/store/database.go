package store

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Database is all that the tool asks of a director's database. Store is the real one. The simulation has another,
// and one contract test holds both to the same behaviour.
type Database interface {
	// Director returns the UUID, engine and schema, with whatever SetRelease has added.
	Director() dnsblob.Director
	// SetRelease adds what the tables do not say, so that every reading knows which row the director sends.
	SetRelease(name, version string)

	// Each read sees its tables at one moment.
	Now(context.Context) (Moment, error)
	Read(context.Context) (AllTables, error)
	BlobTable(context.Context) (BlobTable, error)
	Deliveries(context.Context) (Deliveries, error)
	RecordRows(ctx context.Context, ids []int64) ([]dnsblob.RecordRow, error)
	Measure(context.Context, dnsblob.Plan) (dnsblob.Progress, error)
	Zone(context.Context, *dnsblob.Snapshot) (*dnsblob.Zone, error)

	// Locked runs work in a transaction that holds the database's one repair lock, so any earlier repair's
	// transaction has ended. It commits if work wrote and returned nil. It returns work's error as it is, a
	// fault.Busy if the lock stays taken for 2 s, and a fault.CommitUnknown if COMMIT gets no clear answer.
	Locked(ctx context.Context, work func(context.Context, Transaction) error) error
	// RaiseCounter makes the next version exceed above, unless it does already. That cannot be rolled back.
	RaiseCounter(ctx context.Context, above int64) (Effect, error)

	// AddMarker inserts the marker's row, and returns its id.
	AddMarker(context.Context, Marker) (rowID int64, err error)
	// RemoveMarker deletes it and reports whether it was there. With a RowID of 0 it is first looked for by name.
	RemoveMarker(context.Context, Marker) (bool, error)
	// MoveAck changes a VM's acknowledgement only if it stands at from, and reports whether it did.
	MoveAck(ctx context.Context, vm dnsblob.VM, from, to int64) (bool, error)
	// LowerAck moves it down by one, and only over the connection that it was read on. A new one may lead to a server
	// that lacks the marker which accounts for it.
	LowerAck(ctx context.Context, vm dnsblob.VM, readOn Server) (bool, error)
}

// ErrDenied lies behind the error of a write that the server turned down. Any other failed write may have landed.
var ErrDenied = dbconn.ErrDenied

// Transaction is the inside of Database.Locked. Each read sees what others have committed by then.
type Transaction interface {
	Measure(context.Context, dnsblob.Plan) (dnsblob.Progress, error)
	RecordTables(context.Context) (RecordTables, error)
	// Write locks the plan's rows and changes them, with a tombstone if it changes records. It returns a
	// RowsChanged, having written nothing that can be committed, unless every row is as the plan saw it.
	Write(context.Context, dnsblob.Plan) error
	BlobTable(context.Context) (BlobTable, error)
}

// RowsChanged lists rows that are not as a plan saw them.
type RowsChanged []int64

func (r RowsChanged) Error() string { return words.Numbered("row", r) + " changed" }

// Effect says whether a write took place.
type Effect string

// Maybe follows a write that got no answer.
const (
	None  Effect = "no"
	Made  Effect = "yes"
	Maybe Effect = "unknown"
)

// And returns the effect of both.
func (e Effect) And(other Effect) Effect {
	switch {
	case e == Made || other == Made:
		return Made
	case e == Maybe || other == Maybe:
		return Maybe
	}
	return None
}
