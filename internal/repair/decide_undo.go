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
	d := &draft{Facts: facts, options: options, audit: dnsblob.Audit(facts.Snapshot)}
	if stop := d.makeInverse(repair); stop != nil {
		return Decision{Audit: d.audit, Stop: stop}
	}
	d.finishSteps()
	d.warnOfReturningFaults()
	if len(repair.Plan.Steps) > 0 {
		d.remarks = append(d.remarks, Remark{About: StepsStay})
	}
	decision := Decision{Audit: d.audit}
	switch {
	case options.DryRun:
		decision.Stop = &Ending{Reason: DryRun, Loss: d.unacceptedLoss()}
	case !d.plan.HasWork():
		decision.Stop = &Ending{Reason: DirectorStopped}
	case !d.plan.HasChanges() && d.unacceptedLoss().exists():
		decision.Stop = &Ending{Reason: NamesWouldBeLost, Loss: d.unacceptedLoss()}
	default:
		decision.Withheld = d.withholdPublish()
	}
	decision.Plan = new(d.plan)
	decision.Remarks = d.remarks
	return decision
}

func (d *draft) makeInverse(repair *journal.Entry) *Ending {
	earlier := d.Entries.UndoOf(repair.ID)
	switch {
	case d.Snapshot.Director.Standby:
		return &Ending{Reason: Standby}
	case earlier != nil || len(d.Rows.Before)+len(d.Rows.Other) == 0:
		return d.finishUndo(repair, earlier)
	case len(d.Rows.After)+len(d.Rows.Other) > 0:
		return &Ending{Reason: RowsMovedOn, Rows: slices.Concat(d.Rows.Other, d.Rows.After)}
	}
	d.plan = repair.Plan.Inverse(d.Snapshot)
	return cmp.Or(
		requireRestorable(d.plan, d.Snapshot.Instances, d.Snapshot.Records),
		requireIdleForRecords(d.plan, d.Snapshot.LiveTasks),
		requireSpentIDs(d.plan, d.Snapshot))
}

// finishUndo plans the publish that an earlier undo, which may be nil, has left, if the tables still wait for one.
func (d *draft) finishUndo(repair, earlier *journal.Entry) *Ending {
	newest := d.Snapshot.Newest()
	publishedSince := earlier != nil && newest != nil && newest.ID > earlier.Plan.HighestRow
	if earlier != nil && !publishedSince && !d.Snapshot.Covers(d.Snapshot.Counters) {
		d.plan.HighestRow = d.Snapshot.HighestRow()
		for _, step := range repair.Plan.Inverse(d.Snapshot).Steps {
			d.plan.AddStep(resumed(step, earlier))
		}
	}
	if len(d.plan.Steps) == 0 {
		return &Ending{Reason: AlreadyUndone, Name: repair.ID}
	}
	return nil
}

// requireSpentIDs refuses a row whose id the director would hand out again, and fail on, as after a database restore.
// MySQL moves its counter past an inserted id by itself.
func requireSpentIDs(plan dnsblob.Plan, now *dnsblob.Snapshot) *Ending {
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

func (d *draft) warnOfReturningFaults() {
	after := d.plan.Preview(d.Snapshot)
	after.Content = dnsblob.Content{}
	after.Records = slices.Clone(after.Records)
	for _, change := range d.plan.Records {
		record := dnsblob.Record{ID: change.ID, InstanceID: *change.After.InstanceID, IP: change.After.IP}
		if change.After.Network != nil {
			record.Network = *change.After.Network
		}
		after.Records = append(after.Records, record)
	}
	for _, finding := range dnsblob.Audit(after).Findings {
		known := slices.ContainsFunc(d.audit.Findings, func(old dnsblob.Finding) bool {
			return isSameFault(old, finding)
		})
		if !known && finding.Severity.AtLeast(dnsblob.Warning) {
			d.remarks = append(d.remarks, Remark{About: FaultReturns, Finding: finding})
		}
	}
}

func isSameFault(a, b dnsblob.Finding) bool {
	return a.Check == b.Check && a.Severity == b.Severity && slices.Equal(a.Rows, b.Rows) &&
		slices.Equal(a.Instances, b.Instances)
}
