package repair

import (
	"cmp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// ChooseRepair finds the entry called id, or the director's last repair if id is empty. It never passes over a later
// repair for an older one, whose undo could bring back an outage that the operator has forgotten.
func ChooseRepair(own, all journal.Entries, damaged []journal.Damage, id string) (*journal.Entry, error) {
	var chosen *journal.Entry
	for _, entry := range own {
		isLater := chosen == nil || entry.Serial == 0 || entry.Serial >= chosen.Serial
		if entry.ID == id || id == "" && entry.Type == journal.Repair && entry.State != journal.NotApplied && isLater {
			chosen = entry
		}
	}
	for _, damage := range damaged {
		if damage.ID == id || id == "" && (chosen == nil || damage.ID > chosen.ID) {
			return nil, damage.Err
		}
	}
	switch {
	case chosen == nil && slices.ContainsFunc(all, func(entry *journal.Entry) bool { return entry.ID == id }):
		return nil, &Ending{Reason: ForeignRepair, Name: id}
	case chosen == nil && id != "":
		return nil, &Ending{Reason: NoSuchRepair}
	case chosen == nil:
		return nil, &Ending{Reason: NoRepairToUndo}
	case chosen.Type == journal.Undo:
		return nil, &Ending{Reason: IsAnUndo, Name: id}
	case chosen.State == journal.Applied && chosen.Plan.HasChanges():
		return chosen, nil
	case id == "":
		return nil, &Ending{Reason: LastChangedNoRow, Name: chosen.ID}
	}
	return nil, &Ending{Reason: ChangedNoRow, Name: id}
}

// DecideUndo makes the plan that reverses a repair, or refuses. Facts.Rows measures the inverse of its plan.
func DecideUndo(facts Facts, options Options, repair *journal.Entry) Decision {
	audit := dnsblob.Audit(facts.Snapshot)
	inverse, stop := gatherInverse(facts, repair)
	if stop != nil {
		return Decision{Audit: audit, Stop: stop}
	}
	after := inverse.Preview(facts.Snapshot)
	g := gate(proposal{plan: inverse}, facts, options)
	decision := Decision{
		Audit: audit, Plan: new(g.plan), Withheld: g.withheldLoss(),
		Remarks: slices.Concat(g.remarks, returningFaults(audit, after, inverse.Records)),
	}
	if len(repair.Plan.Steps) > 0 {
		decision.Remarks = append(decision.Remarks, Remark{About: StepsStay})
	}
	switch {
	case options.DryRun:
		decision.Stop = &Ending{Reason: DryRun, Loss: g.unaccepted}
	case !g.plan.HasWork():
		decision.Stop = &Ending{Reason: DirectorStopped}
	default:
		decision.Stop = g.refusal()
	}
	return decision
}

func gatherInverse(facts Facts, repair *journal.Entry) (dnsblob.Plan, *Ending) {
	now, rows := facts.Snapshot, facts.Rows
	earlier := facts.Entries.UndoOf(repair.ID)
	switch {
	case now.Director.Standby:
		return dnsblob.Plan{}, &Ending{Reason: Standby}
	case earlier != nil || len(rows.Before)+len(rows.Other) == 0:
		return finishUndo(repair, earlier, now)
	case len(rows.After)+len(rows.Other) > 0:
		return dnsblob.Plan{}, &Ending{Reason: RowsMovedOn, Rows: slices.Concat(rows.Other, rows.After)}
	}
	plan := repair.Plan.Inverse(now)
	return plan, cmp.Or(
		requireRestorable(plan, now.Instances, now.Records),
		requireIdleForRecords(plan, now.LiveTasks),
		requireUsedIDs(plan, now))
}

// finishUndo plans the publish that an earlier undo, which may be nil, has left, if the tables still wait for one.
func finishUndo(repair, earlier *journal.Entry, now *dnsblob.Snapshot) (dnsblob.Plan, *Ending) {
	plan := dnsblob.Plan{HighestRow: now.HighestRow()}
	newest := now.Newest()
	publishedSince := earlier != nil && newest != nil && newest.ID > earlier.Plan.HighestRow
	if earlier != nil && !publishedSince && !now.Covers(now.Counters) {
		for _, step := range repair.Plan.Inverse(now).Steps {
			plan.AddStep(resumed(step, earlier))
		}
	}
	if !plan.HasWork() {
		return plan, &Ending{Reason: AlreadyUndone, Name: repair.ID}
	}
	return plan, nil
}

// requireUsedIDs refuses a row whose id the director would hand out again, and fail on, as after a database restore.
// MySQL moves its counter past an inserted id by itself.
func requireUsedIDs(plan dnsblob.Plan, now *dnsblob.Snapshot) *Ending {
	next := now.Counters.NextVersion
	for _, change := range plan.Blobs {
		if change.Before == nil && now.Director.Engine == dnsblob.Postgres && next != nil && change.ID >= *next {
			return &Ending{Reason: OlderThanRow, Rows: []int64{change.ID}}
		}
	}
	for _, change := range plan.Records {
		if change.ID > now.Counters.HighestRecordID {
			return &Ending{Reason: OlderThanRecord, Rows: []int64{change.ID}}
		}
	}
	return nil
}

// requireRestorable refuses to bring back a record for an instance that has moved on.
func requireRestorable(plan dnsblob.Plan, instances []dnsblob.Instance, records []dnsblob.Record) *Ending {
	byID := make(map[int64]*dnsblob.Instance, len(instances))
	for i := range instances {
		byID[instances[i].ID] = &instances[i]
	}
	named := make(map[int64]bool, len(records))
	for _, record := range records {
		named[record.InstanceID] = true
	}
	for _, change := range plan.Records {
		instance := byID[*change.After.InstanceID]
		switch {
		case instance == nil:
			return &Ending{Reason: InstanceGone, Rows: []int64{change.ID}}
		case len(instance.VMs) > 0:
			return &Ending{Reason: InstanceHasVM, Name: instance.Name()}
		case named[instance.ID]:
			return &Ending{Reason: InstanceNamed, Name: instance.Name()}
		}
	}
	return nil
}

// returningFaults takes the snapshot as it will be once the blob rows are put back, and adds the restored records.
func returningFaults(before dnsblob.Report, after *dnsblob.Snapshot, restored dnsblob.Changes[dnsblob.RecordRow]) (remarks []Remark) {
	after.Content = dnsblob.Content{}
	after.Records = slices.Clone(after.Records)
	for _, change := range restored {
		record := dnsblob.Record{ID: change.ID, InstanceID: *change.After.InstanceID, IP: change.After.IP}
		if change.After.Network != nil {
			record.Network = *change.After.Network
		}
		after.Records = append(after.Records, record)
	}
	for _, finding := range dnsblob.Audit(after).Findings {
		known := slices.ContainsFunc(before.Findings, func(old dnsblob.Finding) bool {
			return isSameFault(old, finding)
		})
		if !known && finding.Severity.AtLeast(dnsblob.Warning) {
			remarks = append(remarks, Remark{About: FaultReturns, Finding: finding})
		}
	}
	return remarks
}

func isSameFault(a, b dnsblob.Finding) bool {
	return a.Check == b.Check && a.Severity == b.Severity && slices.Equal(a.Rows, b.Rows) &&
		slices.Equal(a.Instances, b.Instances)
}
