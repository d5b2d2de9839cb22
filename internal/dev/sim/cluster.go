package sim

import (
	"slices"
	"time"
)

// server is one database server.
type server struct {
	name    string
	standby bool
	tables
	// open is the transaction that holds the repair lock, or nil.
	open *transaction
}

// route says where the address that the tool was given leads. The director always has the primary.
type route int

const (
	toPrimary route = iota
	toReplica
	readsToReplica // a proxy sends writes to the primary
	readsToEither
)

// cluster is the database's servers.
type cluster struct {
	primary, replica *server
	retired          []*server
	route            route
	// breaks counts the times that every connection was dropped.
	breaks int
	// lag is the most that the replica can be behind. A stalled one has forever.
	lag    time.Duration
	backup *tables
	// rewoundAt is when the primary last lost writes.
	rewoundAt *time.Duration
}

const forever = 1000 * time.Hour

func (w *world) serverForWrites() *server {
	if w.route == toReplica {
		return w.replica
	}
	return w.primary
}

func (w *world) serverForReads() *server {
	if w.route == toPrimary || w.route == readsToEither && w.chance(70) {
		return w.primary
	}
	return w.replica
}

// replicate starts a replica that catches up now and then, or never.
func (w *world) replicate() {
	replica := &server{name: "db-2", standby: true, tables: w.primary.clone()}
	w.replica = replica
	w.lag = pick(w, time.Second, 4*time.Second, 12*time.Second, forever)
	w.logf("a replica follows, up to %s behind", w.lag)
	if w.lag == forever {
		return
	}
	w.spawn(w.between(0, w.lag), func(a *actor) {
		for w.replica == replica {
			replica.tables = w.primary.clone()
			a.sleep(w.lag)
		}
	})
}

func (w *world) reroute(to route) {
	if w.replica == nil || !w.replica.standby {
		return
	}
	w.route = to
	w.logf("the tool's address now has route %d", to)
	if to == toReplica {
		w.breaks++
	}
}

// hideReplica puts reads on a copy that takes itself for a primary, as a MySQL replica without read_only does.
func (w *world) hideReplica() {
	if w.replica != nil && w.route == toPrimary {
		w.reroute(pick(w, readsToReplica, readsToEither))
		w.replica.standby = false
		w.logf("the replica does not say that it is one")
	}
}

func (w *world) replicaIsHidden() bool { return w.replica != nil && !w.replica.standby }

// promote fails over, for the director too, to a replica that lacks the last writes.
func (w *world) promote() {
	if w.replica == nil {
		return
	}
	w.handOverProbes()
	if !w.replicaIsHidden() { // or else nothing has told the tool that the old primary took its writes
		w.retired = append(w.retired, w.primary)
	}
	w.primary = w.replica
	w.primary.standby = false
	w.replica = nil
	w.route = toPrimary
	w.logf("the replica is promoted: %s", &w.primary.tables)
	w.rewound()
}

// handOverProbes leaves each write of a probe to be answered for in one place: on the replica if both servers have it.
//
// ASSUMPTION (lost writes): what a failover brings back, after it had been put right, is not the tool's doing.
func (w *world) handOverProbes() {
	for i := range w.replica.acks {
		copied := &w.replica.acks[i]
		original := w.primary.ack(copied.agent)
		if original != nil && *original == *copied {
			original.writer = nil
		} else {
			copied.writer = nil
		}
	}
}

// restore puts the backup into the same server. Operators wait for that to end.
func (w *world) restore() {
	if w.backup == nil || slices.ContainsFunc(w.runs, func(r *run) bool { return r.actor.alive() }) {
		return
	}
	w.primary.tables = w.backup.clone()
	w.logf("the database is restored: %s", &w.primary.tables)
	w.rewound()
}

// rewound ends all that had a connection.
func (w *world) rewound() {
	w.breaks++
	w.rewoundAt = new(w.now())
	w.killWorkers()
	w.crashSyncDNS()
}

// awaitRows blocks one of the director's statements for as long as a repair has locked rows that it needs.
func (w *world) awaitRows(a *actor, needs func(*transaction) bool) {
	for w.primary.open != nil && needs(w.primary.open) {
		a.sleep(20 * time.Millisecond)
	}
}

func (w *world) awaitBlobRow(a *actor, id int64) {
	w.awaitRows(a, func(tx *transaction) bool { return slices.Contains(tx.written.Blobs.IDs(), id) })
}

func (w *world) awaitRecords(a *actor) {
	w.awaitRows(a, func(tx *transaction) bool { return len(tx.written.Records) > 0 })
}
