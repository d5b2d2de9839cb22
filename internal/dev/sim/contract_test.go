package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const contractSeeds = 12

// TestContract asks the same of the database in memory and of the real one, from the same rows, and wants the same
// answers word for word.
func TestContract(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs database servers")
	}
	installations, err := sqlfixtures.Installations()
	if err != nil {
		t.Fatal(err)
	}
	for _, installation := range installations {
		t.Run(installation.Name, func(t *testing.T) {
			t.Parallel()
			db := startEngine(t, installation)
			var answers []string
			for seed := uint64(1); seed <= contractSeeds; seed++ {
				answers = append(answers, compare(t, db, seed)...)
			}
			for _, answer := range []string{"write: ok", "write again: rows changed", "undo: ok", "rival: busy"} {
				if !slices.Contains(answers, answer) {
					t.Errorf("no seed led to %q", answer)
				}
			}
		})
	}
}

func compare(t *testing.T, db *sqlfixtures.Database, seed uint64) []string {
	t.Helper()
	// Waiting for the lock takes 2 s of real time, so once is enough.
	inMemory := &interview{contends: seed == 1}
	onEngine := &interview{contends: seed == 1}
	var rows tables
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(seed)
		w.direct(func(a *actor) {
			w.prepareForContract(dnsblob.Engine(db.Server.Engine))
			rows = w.primary.clone()
			inMemory.conduct(t.Context(), connect(w, a), connect(w, a))
		})
	})
	load(t, db, &rows)
	compareLatest(t, db, &rows)
	onEngine.conduct(t.Context(), openStore(t, db), openStore(t, db))
	for i, answer := range onEngine.answers {
		if i >= len(inMemory.answers) || answer != inMemory.answers[i] {
			other := inMemory.answers[i:min(i+1, len(inMemory.answers))]
			t.Fatalf("seed %d: the engine says\n%s\nand memory\n%s", seed, answer, other)
		}
	}
	if len(inMemory.answers) != len(onEngine.answers) {
		t.Fatalf("seed %d: memory gave more answers than the engine", seed)
	}
	return onEngine.answers
}

// prepareForContract makes a director that stands still, with times in whole seconds as MySQL keeps them.
func (w *world) prepareForContract(engine dnsblob.Engine) {
	w.clocks.director = -w.now()
	w.deployDirector()
	w.syncDNS.loop.kill()
	w.release = release{schema: dnsblob.SchemaV269, engine: engine}
	t := &w.primary.tables
	for _, kind := range []string{cleanupTask, deployTask, cleanupTask, "vms"} {
		state := pick(w, "processing", "done", "error")
		t.tasks = append(t.tasks, task{id: take(&t.nextTask), kind: kind, state: state, checkedIn: w.directorTime()})
	}
}

func connect(w *world, a *actor) store.Database {
	r := w.newRun(repairing, onVM)
	r.actor = a
	return newDatabase(r)
}

// interview is one series of calls, with the answers.
type interview struct {
	contends bool
	answers  []string
}

// particulars differ between any two databases.
var particulars = regexp.MustCompile(
	`"Server":\{"ID":"[^"]+","Connection":\d+,|"DatabaseTime":"[^"]+"|"uuid":"[0-9a-f-]{36}"`)

func (i *interview) note(question string, answer any, err error) {
	if err != nil {
		i.noteError(question, err)
		return
	}
	text, _ := json.Marshal(answer) // these are plain rows
	i.answers = append(i.answers, question+": "+particulars.ReplaceAllString(string(text), ""))
}

var errChangedMind = errors.New("changed its mind")

func (i *interview) noteError(question string, err error) {
	_, rowsChanged := errors.AsType[store.RowsChanged](err)
	answer := fmt.Sprint(err)
	switch {
	case err == nil:
		answer = "ok"
	case rowsChanged:
		i.answers = append(i.answers, answer)
		answer = "rows changed"
	case fault.Is(err, fault.Busy):
		answer = "busy"
	}
	i.answers = append(i.answers, question+": "+answer)
}

func (i *interview) conduct(ctx context.Context, db, rival store.Database) {
	db.SetRelease("sim", "270.7.0")
	i.note("director", db.Director(), nil)
	tables := i.readAll(ctx, db)
	stale, err := db.RecordRows(ctx, dnsblob.StaleRecords(tables.Instances, tables.Records))
	i.note("stale records", stale, err)
	for _, prune := range []bool{false, true} {
		plan, err := dnsblob.NewPlan(tables, dnsblob.Options{Prune: prune, RemoveRecords: stale})
		i.noteError("plan", err)
		i.write(ctx, "write and roll back", db, rival, plan, errChangedMind)
		i.write(ctx, "write", db, rival, plan, nil)
		i.write(ctx, "write again", db, rival, plan, nil)
		i.write(ctx, "undo", db, rival, plan.Inverse(tables), nil)
	}
	for _, above := range []int64{0, 50, 50, 51, 20_000} {
		effect, err := db.RaiseCounter(ctx, above)
		i.note("raise", effect, err)
		i.readAll(ctx, db)
	}
	i.probe(ctx, db, tables)
}

func (i *interview) readAll(ctx context.Context, db store.Database) *dnsblob.Snapshot {
	moment, err := db.Now(ctx)
	i.note("now", moment, err)
	table, err := db.BlobTable(ctx)
	i.note("blob table", table, err)
	deliveries, err := db.Deliveries(ctx)
	i.note("deliveries", deliveries, err)
	all, err := db.Read(ctx)
	i.note("read", all, err)
	return &all.Tables
}

// write looks from inside the transaction, and from outside it, and then has its work return end.
func (i *interview) write(ctx context.Context, name string, db, rival store.Database, plan dnsblob.Plan, end error) {
	err := db.Locked(ctx, func(ctx context.Context, tx store.Transaction) error {
		if err := tx.Write(ctx, plan); err != nil {
			return err
		}
		inside, err := tx.Measure(ctx, plan)
		i.note("measure inside", inside, err)
		blobs, err := tx.BlobTable(ctx)
		i.note("blobs inside", blobs, err)
		records, err := tx.RecordTables(ctx)
		i.note("records inside", records, err)
		outside, err := rival.Measure(ctx, plan)
		i.note("measure outside", outside, err)
		if i.contends {
			i.contends = false
			i.noteError("rival", rival.Locked(ctx, func(context.Context, store.Transaction) error { return nil }))
		}
		return end
	})
	i.noteError(name, err)
	i.readAll(ctx, db)
}

func (i *interview) probe(ctx context.Context, db store.Database, tables *dnsblob.Snapshot) {
	for _, byName := range []bool{false, true} {
		marker := store.NewMarker(time.Unix(1, 0), 7, nil)
		rowID, err := db.AddMarker(ctx, marker)
		i.note("add marker", rowID, err)
		i.readAll(ctx, db)
		if !byName {
			marker.RowID = rowID
		}
		for range 2 {
			removed, err := db.RemoveMarker(ctx, marker)
			i.note("remove marker", removed, err)
		}
	}
	for _, vm := range tables.Receivers() {
		otherRow := vm
		otherRow.AckID++
		for _, target := range []dnsblob.VM{otherRow, vm, vm} {
			moved, err := db.MoveAck(ctx, target, vm.Acked, vm.Acked-1)
			i.note("move", moved, err)
		}
		now, err := db.Now(ctx)
		i.noteError("now", err)
		earlier := store.Server{ID: now.Server.ID, Connection: now.Server.Connection - 1}
		moved, err := db.MoveAck(ctx, vm, vm.Acked-1, vm.Acked)
		i.note("move back", moved, err)
		for _, readOn := range []store.Server{earlier, now.Server, now.Server} {
			lowered, err := db.LowerAck(ctx, vm, readOn)
			i.note("lower", lowered, err)
		}
	}
	i.readAll(ctx, db)
}
