package repair

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

func TestWhichTasksMayOwnARow(t *testing.T) {
	deploy := dnsblob.Task{ID: 9, Type: "update_deployment"}
	checkedIn := func(ago time.Duration) store.Moment {
		return store.Moment{Tasks: []store.RunningTask{{Task: deploy, CheckedIn: noon.Add(-ago)}}}
	}
	for name, c := range map[string]struct {
		liveAtPlan []dnsblob.Task
		first, now store.Moment
		owners     int
	}{
		"its worker is long dead":                {nil, checkedIn(time.Hour), checkedIn(time.Hour), 0},
		"it began after the row was seen":        {nil, store.Moment{}, checkedIn(0), 0},
		"it checked in lately":                   {nil, checkedIn(time.Minute), checkedIn(time.Minute), 1},
		"it checks in, by a clock that is wrong": {nil, checkedIn(time.Hour), checkedIn(59 * time.Minute), 1},
		"it was live at the preview":             {[]dnsblob.Task{deploy}, checkedIn(time.Hour), checkedIn(time.Hour), 1},
	} {
		if owners := possibleOwners(c.liveAtPlan, c.first, c.now, session.Clock{Now: noon}); len(owners) != c.owners {
			t.Errorf("%s: the owners are %v", name, owners)
		}
	}
}

func TestNoVerdictVouchesForARestoreThatIsNotRepaired(t *testing.T) {
	entry := &journal.Entry{StepsLeft: []dnsblob.Step{{Kind: dnsblob.RaiseCounter}, {Kind: dnsblob.Publish}}}
	if takesVerdict(entry, proof.Recovered) {
		t.Error("it is recovered before its counter is raised")
	}
	if entry.StepsLeft = nil; !takesVerdict(entry, proof.Recovered) {
		t.Error("it takes no verdict once its steps are done")
	}
}

func TestAPlanThatDeletesAPublishedRowIsNotRead(t *testing.T) {
	read := func(row dnsblob.BlobRow) error {
		saved := SavedPlan{Header: planFormat.Header(), Director: dnsblob.Director{UUID: "u"}}
		saved.Plan.Blobs = dnsblob.Changes[dnsblob.BlobRow]{{Table: dnsblob.BlobsTable, ID: row.ID, Before: &row}}
		text, err := json.Marshal(&saved)
		if err != nil {
			t.Fatal(err)
		}
		_, err = ParsePlan("plan.json", text)
		return err
	}
	if err := read(dnsblob.BlobRow{ID: 7}); err != nil {
		t.Errorf("the delete of an empty row: %v", err)
	}
	if err := read(dnsblob.BlobRow{ID: 7, BlobID: new(int64(1))}); !fault.Is(err, fault.Refused) {
		t.Errorf("the delete of a published row: %v", err)
	}
}

func TestAnUndoPassesOverNoLaterRepair(t *testing.T) {
	repaired := func(id string, serial int) *journal.Entry {
		plan := dnsblob.Plan{Blobs: dnsblob.Changes[dnsblob.BlobRow]{{ID: 7}}}
		return &journal.Entry{ID: id, Serial: serial, Type: journal.Repair, State: journal.Applied, Plan: plan}
	}
	// The clock was set back between the two, so the later one sorts first.
	entries := journal.Entries{repaired("a", 2), repaired("b", 1)}
	if chosen, err := ChooseRepair(entries, entries, nil, ""); chosen != entries[0] {
		t.Errorf("after a jump of the clock it chooses %+v: %v", chosen, err)
	}
	damage := journal.Damage{ID: "c", Err: errors.New("cut short")}
	if _, err := ChooseRepair(entries, entries, []journal.Damage{damage}, ""); !errors.Is(err, damage.Err) {
		t.Errorf("it passes over a later entry that is damaged: %v", err)
	}
}

func TestAnUndoInsertsNoRowAtAnIDThatIsStillToCome(t *testing.T) {
	now := &dnsblob.Snapshot{
		Director: dnsblob.Director{Engine: dnsblob.Postgres}, Counters: dnsblob.Counters{NextVersion: new(int64(8))},
	}
	for id, refused := range map[int64]bool{7: false, 8: true} {
		plan := dnsblob.Plan{Blobs: dnsblob.Changes[dnsblob.BlobRow]{{ID: id, After: &dnsblob.BlobRow{ID: id}}}}
		if refusal := requireUsedIDs(plan, now); (refusal != nil) != refused {
			t.Errorf("row %d: %+v", id, refusal)
		}
	}
}
