package repair

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// healthy is an affected director on its own VM, with versions 6 and 7 and two VMs that hold the second.
func healthy() Facts {
	s := &dnsblob.Snapshot{
		TakenAt:  noon,
		Director: dnsblob.Director{UUID: "u", Engine: dnsblob.Postgres, Schema: dnsblob.SchemaV269, Version: "270.7.0"},
		Counters: dnsblob.Counters{HighestRecordID: 2, HighestAck: 7, NextVersion: new(int64(8))},
		SyncDNS:  &dnsblob.SyncDNS{Monit: dnsblob.MonitRunning, Last: dnsblob.LogTick},
	}
	for id := int64(1); id <= 2; id++ {
		s.Blobs = append(s.Blobs, dnsblob.Blob{BlobRow: dnsblob.BlobRow{
			ID: 5 + id, BlobID: new(id), Version: new(5 + id), CreatedAt: new(noon.Add(-time.Hour)), RecordsVersion: 2,
		}})
		s.Instances = append(s.Instances, dnsblob.Instance{ID: id, Deployment: "shop", Group: "web", UUID: fmt.Sprint("vm", id),
			VMs: []dnsblob.VM{{AgentID: fmt.Sprint("agent", id), Active: true, AckID: id, Acked: 7}}})
		s.Records = append(s.Records, dnsblob.Record{ID: id, InstanceID: id, IP: fmt.Sprint("127.0.0.", id),
			Group: "web", Network: "default", Deployment: "shop", Domain: "bosh"})
	}
	s.Content = dnsblob.Content{State: dnsblob.ContentRead, Zone: &dnsblob.Zone{Version: 7, Entries: s.TableEntries()}}
	return Facts{Snapshot: s, Now: noon, CanPublish: true, CanRestart: true}
}

type change func(*Facts, *Options)

func emptyRow(f *Facts, _ *Options) {
	f.Snapshot.Blobs = slices.Insert(f.Snapshot.Blobs, 0, dnsblob.Blob{BlobRow: dnsblob.BlobRow{ID: 3}})
}
func publishWaits(f *Facts, _ *Options) { f.Snapshot.Counters.HighestRecordID++ }
func recordLost(f *Facts, _ *Options)   { f.Snapshot.Records = f.Snapshot.Records[1:] }
func jumpbox(f *Facts, _ *Options)      { f.CanPublish, f.CanRestart = false, false }
func standby(f *Facts, _ *Options)      { f.Snapshot.Director.Standby = true }
func accept(_ *Facts, o *Options)       { o.AcceptRecordLoss = true }
func dryRun(_ *Facts, o *Options)       { o.DryRun = true }
func restart(_ *Facts, o *Options)      { o.Restart = true }
func publish(_ *Facts, o *Options)      { o.Publish = true }
func rolledBack(f *Facts, _ *Options)   { f.Snapshot.Held = []dnsblob.Held{{Version: 50}} }
func stopped(f *Facts, _ *Options)      { f.Snapshot.SyncDNS.Monit = dnsblob.MonitUnmonitored }
func allStopped(f *Facts, o *Options)   { stopped(f, o); f.Snapshot.SyncDNS.AllStopped = true }

func counterRaised(f *Facts, _ *Options) { f.Snapshot.Counters.NextVersion = new(int64(1051)) }

func latestCleanedUp(f *Facts, _ *Options) {
	f.Snapshot.Blobs = f.Snapshot.Blobs[:1]
	f.Snapshot.Content.Zone = &dnsblob.Zone{Version: 6, Entries: f.Snapshot.TableEntries()}
}

func oldFile(f *Facts, _ *Options) {
	f.Snapshot.Held = []dnsblob.Held{{Holders: []string{"shop/web/vm2"}, Version: 6, Zone: &dnsblob.Zone{Version: 6}}}
}

// oldFileWithLostName leaves the name of vm1 only in the old file of vm2.
func oldFileWithLostName(f *Facts, o *Options) {
	oldFile(f, o)
	f.Snapshot.Held[0].Zone.Entries = f.Snapshot.TableEntries()
	recordLost(f, o)
	f.Snapshot.Content.Zone.Entries = f.Snapshot.TableEntries()
}

func aheadOn(uuids ...string) change {
	return func(f *Facts, _ *Options) {
		file := dnsblob.Held{Version: 50, Zone: &dnsblob.Zone{Version: 50, Entries: f.Snapshot.TableEntries()}}
		for _, uuid := range uuids {
			file.Holders = append(file.Holders, "shop/web/"+uuid)
		}
		f.Snapshot.Held = []dnsblob.Held{file}
	}
}

func staleRecord(f *Facts, _ *Options) {
	f.Snapshot.Instances[0].VMs = nil
	f.StaleRecords = []dnsblob.RecordRow{{ID: 1, InstanceID: new(int64(1))}}
}

func task(kind string) change {
	return func(f *Facts, _ *Options) { f.Snapshot.LiveTasks = []dnsblob.Task{{ID: 9, Type: kind}} }
}

func earlier(age time.Duration, verdict proof.Verdict, plan dnsblob.Plan) change {
	return func(f *Facts, _ *Options) {
		entry := journal.NewEntry(journal.Repair, noon.Add(-age), f.Snapshot.Director, plan)
		entry.State, entry.Verdict = journal.Applied, verdict
		f.Entries = append(f.Entries, entry)
	}
}

func steps(kinds ...dnsblob.Step) dnsblob.Plan { return dnsblob.Plan{Steps: kinds} }

// savedNow saves the plan that the facts give so far, and has the run apply it.
func savedNow(f *Facts, o *Options) {
	plan := *Decide(*f, Options{Out: "plan", Restart: o.Restart}).Plan
	*o = Options{Saved: &SavedPlan{Director: f.Snapshot.Director, Plan: plan}}
	f.Rows = plan.Measure(f.Snapshot.Blobs, nil)
}

// gist is the rows and the steps of a decision, with who runs each, and how it stops.
func gist(decision Decision) string {
	var parts []string
	if plan := decision.Plan; plan != nil {
		for _, id := range slices.Concat(plan.Blobs.IDs(), plan.Records.IDs()) {
			parts = append(parts, fmt.Sprint("row", id))
		}
		for _, step := range plan.Steps {
			parts = append(parts, fmt.Sprint(step.Kind, ":", step.By))
		}
		parts = append(parts, plan.ResendTo...)
	}
	if decision.Withheld.Exists() {
		parts = append(parts, "withheld")
	}
	for _, done := range decision.Cleared {
		parts = append(parts, fmt.Sprint("cleared:", done.Kind))
	}
	if decision.Stop != nil {
		parts = append(parts, "=> "+string(decision.Stop.Reason))
	}
	return strings.Join(parts, " ")
}

func TestWhatIsDecided(t *testing.T) {
	rollbackFix := steps(dnsblob.Step{Kind: dnsblob.RaiseCounter, Above: 1050}, dnsblob.Step{Kind: dnsblob.Publish, Above: 50})
	riskyFix := rollbackFix
	riskyFix.NamesUnknown = true
	for _, c := range []struct {
		name    string
		changes []change
		want    string
	}{
		{"healthy", nil, "=> nothing-to-do"},
		{"the founding case", []change{emptyRow}, "row3"},
		{"its preview", []change{emptyRow, dryRun}, "row3 => dry-run"},
		{"a standby", []change{emptyRow, standby}, "=> standby"},
		{"a publish waits", []change{publishWaits}, "publish:tool"},
		{"from a jumpbox", []change{publishWaits, jumpbox}, "publish:operator => left-to-operator"},
		{"with a row too", []change{emptyRow, publishWaits, jumpbox}, "row3 publish:operator"},
		{"during a deploy", []change{publishWaits, task("update_deployment")}, "=> nothing-to-do"},
		{"during an unknown task", []change{publishWaits, task("novel")}, "=> nothing-to-do"},
		{"during bosh vms", []change{publishWaits, task("vms")}, "publish:tool"},
		{"--publish", []change{publish}, "publish:tool"},
		{"a name would be lost", []change{recordLost, publish}, "publish:tool => names-would-be-lost"},
		{"though only a blob that was cleaned up had it", []change{recordLost, latestCleanedUp, publish}, "publish:tool => names-would-be-lost"},
		{"and a row needs a fix", []change{recordLost, emptyRow}, "row3 withheld"},
		{"and that is accepted", []change{recordLost, emptyRow, accept}, "row3 publish:tool"},
		{"a rollback", []change{rolledBack}, "raise-counter:tool publish:tool => names-would-be-lost"},
		{"a rollback and a row", []change{rolledBack, emptyRow}, "row3 withheld"},
		{"an old file", []change{oldFile}, "resend:tool agent2"},
		{"an old file and a publish", []change{oldFile, publishWaits}, "publish:tool"},
		{"an old file with a lost name", []change{oldFileWithLostName}, "resend:tool agent2 => names-would-be-lost"},
		{"and a publish", []change{oldFileWithLostName, publishWaits}, "publish:tool => names-would-be-lost"},
		{"and a row", []change{oldFileWithLostName, emptyRow}, "row3 withheld"},
		{"and consent", []change{oldFileWithLostName, accept}, "resend:tool agent2"},
		{"and a saved plan", []change{oldFileWithLostName, savedNow}, "resend:tool agent2 => names-would-be-lost"},
		{"a restore, with one VM seen", []change{aheadOn("vm1")}, "raise-counter:tool publish:tool => names-would-be-lost"},
		{"with both seen", []change{aheadOn("vm1", "vm2")}, "raise-counter:tool publish:tool"},
		{"a stale record", []change{staleRecord}, "row1 publish:tool"},
		{"a stale record in a deploy", []change{staleRecord, task("update_deployment")}, "row1 publish:tool => task-is-live"},
		{"a stopped process", []change{stopped}, "=> finding-remains"},
		{"its preview", []change{stopped, dryRun}, "=> critical-remains"},
		{"--restart", []change{stopped, restart}, "restart:tool"},
		{"a stopped director", []change{allStopped, restart, publishWaits}, "=> director-stopped"},
		{"a stopped director's row", []change{allStopped, restart, emptyRow}, "row3"},

		{"an interrupted restart", []change{stopped, earlier(time.Hour, proof.Failed, steps(dnsblob.Step{Kind: dnsblob.Restart}))}, "=> finding-remains"},
		{"a publish that is no longer needed", []change{earlier(time.Hour, proof.Failed, steps(dnsblob.Step{Kind: dnsblob.Publish, Above: 7}))}, "=> nothing-to-do"},
		{"a publish made since", []change{earlier(time.Hour, proof.Failed, steps(dnsblob.Step{Kind: dnsblob.Publish, Above: 6}))}, "cleared:publish => nothing-to-do"},
		{"a missing proof", []change{earlier(time.Hour, "", steps())}, ""},
		{"an interrupted rollback fix", []change{earlier(time.Hour, "", rollbackFix)}, "raise-counter:tool publish:tool"},
		{"its publish is left", []change{counterRaised, earlier(time.Hour, proof.Failed, steps(rollbackFix.Steps[1]))}, "publish:tool"},
		{"and the counter has gone back again", []change{earlier(time.Hour, proof.Failed, steps(rollbackFix.Steps[1]))}, "=> nothing-to-do"},
		{"one from last week", []change{earlier(7*24*time.Hour, "", rollbackFix)}, "=> nothing-to-do"},
		{"one that risks names", []change{earlier(time.Hour, "", riskyFix)}, "raise-counter:tool publish:tool => names-would-be-lost"},
		{"beside a restart", []change{earlier(time.Hour, "", riskyFix), stopped, restart}, "restart:tool withheld"},
		{"beside other faults", []change{earlier(time.Hour, "", riskyFix), emptyRow, publishWaits}, "row3 withheld"},
		{"accepted again", []change{earlier(time.Hour, "", riskyFix), accept}, "raise-counter:tool publish:tool"},

		{"a saved plan", []change{emptyRow, savedNow}, "row3"},
		{"gains no step", []change{emptyRow, savedNow, publishWaits}, "row3"},
		{"already applied", []change{emptyRow, savedNow, func(f *Facts, _ *Options) { f.Rows = dnsblob.Progress{After: []int64{3}} }}, "=> already-applied"},
		{"overtaken", []change{emptyRow, savedNow, func(f *Facts, _ *Options) { f.Rows = dnsblob.Progress{Other: []int64{3}} }}, "=> rows-changed"},
		{"for another director", []change{emptyRow, savedNow, func(_ *Facts, o *Options) { o.Saved.Director.UUID = "x" }}, "=> foreign-plan"},
		{"edited", []change{emptyRow, savedNow, func(_ *Facts, o *Options) { o.Saved.Plan.Blobs[0].After.Version = new(int64(99)) }}, "=> plan-not-allowed"},
		{"whose publish a task may make", []change{publishWaits, savedNow, task("update_deployment")}, "=> task-may-publish"},
		{"whose publish now loses a name", []change{publishWaits, savedNow, recordLost}, "publish:tool => names-would-be-lost"},
		{"from before a rollback", []change{publishWaits, savedNow, rolledBack}, "=> counter-behind"},
	} {
		facts, options := healthy(), Options{}
		for _, apply := range c.changes {
			apply(&facts, &options)
		}
		before, _ := json.Marshal([]any{facts, options})
		if got := gist(Decide(facts, options)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		if after, _ := json.Marshal([]any{facts, options}); !bytes.Equal(before, after) {
			t.Errorf("%s: deciding changed its input", c.name)
		}
	}
}

func TestWhichRepairIsUndone(t *testing.T) {
	rows := dnsblob.Plan{Blobs: dnsblob.Changes[dnsblob.BlobRow]{{ID: 3}}}
	entry := func(id string, kind journal.Type, state journal.State, plan dnsblob.Plan) *journal.Entry {
		return &journal.Entry{ID: id, Type: kind, State: state, Plan: plan}
	}
	older := entry("1", journal.Repair, journal.Applied, rows)
	for _, c := range []struct {
		later    *journal.Entry
		id, want string
	}{
		{entry("2", journal.Repair, journal.Applied, rows), "", "2"},
		{entry("2", journal.Repair, journal.NotApplied, rows), "", "1"},
		{entry("2", journal.FollowUp, journal.Applied, rows), "", "1"},
		{entry("2", journal.Repair, journal.Applied, steps()), "", "last-changed-no-row"},
		{entry("2", journal.Repair, journal.Overtaken, rows), "", "last-changed-no-row"},
		{entry("2", journal.Repair, journal.Applied, steps()), "1", "1"},
		{entry("2", journal.Repair, journal.Applied, steps()), "2", "changed-no-row"},
		{entry("2", journal.Undo, journal.Applied, rows), "2", "is-an-undo"},
		{older, "3", "foreign-repair"},
		{older, "4", "no-such-repair"},
	} {
		own := journal.Entries{older, c.later}
		chosen, err := ChooseRepair(own, append(own, entry("3", journal.Repair, journal.Applied, rows)), nil, c.id)
		got := string(EndingOf(err).Reason)
		if err == nil {
			got = chosen.ID
		}
		if got != c.want {
			t.Errorf("undo %q after %+v: got %s, want %s", c.id, c.later, got, c.want)
		}
	}
}

func TestWhatAnUndoDecides(t *testing.T) {
	removed := func() (Facts, *journal.Entry) {
		facts := healthy()
		staleRecord(&facts, nil)
		repair := journal.NewEntry(journal.Repair, noon, facts.Snapshot.Director, *Decide(facts, Options{}).Plan)
		recordLost(&facts, nil)
		facts.Rows.Before = []int64{1}
		return facts, repair
	}
	for want, apply := range map[string]change{
		"row1 publish:tool":            func(*Facts, *Options) {},
		"row1 publish:tool => dry-run": dryRun,
		"row1 withheld":                recordLost,
		"row1":                         allStopped,
		"=> standby":                   standby,
		"=> task-is-live":              task("update_deployment"),
		"=> already-undone":            func(f *Facts, _ *Options) { f.Rows = dnsblob.Progress{After: []int64{1}} },
		"=> rows-moved-on":             func(f *Facts, _ *Options) { f.Rows = dnsblob.Progress{Other: []int64{1}} },
		"=> instance-gone":             func(f *Facts, _ *Options) { f.Snapshot.Instances = f.Snapshot.Instances[1:] },
		"=> instance-has-vm":           func(f *Facts, _ *Options) { f.Snapshot.Instances[0].VMs = []dnsblob.VM{{}} },
		"=> instance-named":            func(f *Facts, _ *Options) { f.Snapshot.Records[0].InstanceID = 1 },
		"=> older-than-record":         func(f *Facts, _ *Options) { f.Snapshot.Counters.HighestRecordID = 0 },
	} {
		facts, repair := removed()
		var options Options
		apply(&facts, &options)
		if got := gist(DecideUndo(facts, options, repair)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoEndingDeniesAChange(t *testing.T) {
	for reason, want := range map[Reason][2]fault.Kind{
		Recovered:     {fault.OK, fault.OK},
		RolledBack:    {fault.Failed, fault.NotRecovered},
		Standby:       {fault.Refused, fault.NotRecovered},
		RowMayBeInUse: {fault.Busy, fault.NotRecovered},
	} {
		for changed, kind := range map[store.Effect]fault.Kind{store.None: want[0], store.Made: want[1], store.Maybe: want[1]} {
			if got := (Outcome{Ending: Ending{Reason: reason}, Changed: changed}).Kind(); got != kind {
				t.Errorf("%s with changed %s is of kind %d, want %d", reason, changed, got, kind)
			}
		}
	}
}

func TestRowsOnlyNeverDeletesOrRunsAStep(t *testing.T) {
	onlyEmptyRow := func(f *Facts, o *Options) { f.Snapshot.Blobs = nil; emptyRow(f, o) }
	for name, c := range map[string]struct {
		changes []change
		updates int
	}{
		"a publish waits":  {[]change{emptyRow, publishWaits}, 1},
		"after a restore":  {[]change{emptyRow, rolledBack, accept}, 1},
		"a row has to go":  {[]change{onlyEmptyRow}, 0},
		"no row is broken": {[]change{publishWaits}, 0},
	} {
		facts, options := healthy(), Options{}
		for _, change := range c.changes {
			change(&facts, &options)
		}
		if whole := Decide(facts, options).Plan; len(whole.Steps) == 0 && len(whole.Blobs) == c.updates {
			t.Errorf("%s: the whole plan does no more", name)
		}
		options.RowsOnly = true
		if plan := Decide(facts, options).Plan; len(plan.Steps) > 0 || len(plan.Blobs) != c.updates {
			t.Errorf("%s: the plan is %+v", name, plan)
		}
	}
}
