package repair

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// idsAreSpent refuses a row whose id the director would hand out again, and fail on, as after a database restore.
// MySQL moves its counter past an inserted id by itself.
func idsAreSpent(plan dnsblob.Plan, now *dnsblob.Snapshot) error {
	next := now.Counters.NextVersion
	for _, change := range plan.Blobs {
		if change.Before == nil && now.Director.Engine == dnsblob.Postgres && next != nil && change.ID >= *next {
			return cannotUndo(fmt.Sprintf("the database is older than row %d, so it has been restored since", change.ID))
		}
	}
	for _, change := range plan.Records {
		if change.ID > now.Counters.HighestRecordID {
			return cannotUndo(fmt.Sprintf("the database is older than record %d, so it has been restored since", change.ID))
		}
	}
	return nil
}

func cannotUndo(why string) error {
	return fault.New(fault.Refused, "The repair cannot be undone: "+why+".", "Run `bosh-dns-repair check` to see how things stand now.")
}

// restorable refuses to bring back a record for an instance that has moved on.
func restorable(plan dnsblob.Plan, now *dnsblob.Snapshot) error {
	for _, change := range plan.Records {
		id := *change.After.InstanceID
		at := slices.IndexFunc(now.Instances, func(instance dnsblob.Instance) bool { return instance.ID == id })
		switch {
		case at < 0:
			return cannotUndo(fmt.Sprintf("the instance of record %d is gone", change.ID))
		case len(now.Instances[at].VMs) > 0:
			return cannotUndo(now.Instances[at].Name() + " has a VM")
		case slices.ContainsFunc(now.Records, func(record dnsblob.Record) bool { return record.InstanceID == id }):
			return cannotUndo(now.Instances[at].Name() + " has a record again")
		}
	}
	return requireIdleForRecords(plan, now)
}

func (j *Job) warnOfReturningFaults(d *draft) {
	after := d.plan.Preview(d.snapshot)
	after.Records, after.Content = slices.Clone(after.Records), dnsblob.Content{}
	for _, change := range d.plan.Records {
		record := dnsblob.Record{ID: change.ID, InstanceID: *change.After.InstanceID, IP: change.After.IP}
		if change.After.Network != nil {
			record.Network = *change.After.Network
		}
		after.Records = append(after.Records, record)
	}
	for _, finding := range dnsblob.Audit(after).Findings {
		known := slices.ContainsFunc(j.outcome.Audit.Findings, func(old dnsblob.Finding) bool {
			return old.Check == finding.Check && old.Summary == finding.Summary
		})
		if !known && finding.Severity.AtLeast(dnsblob.Warning) {
			j.warn(fmt.Sprintf("This brings back a fault: %s (%s). %s %s", finding.Check, finding.Severity, finding.Summary, finding.Impact))
		}
	}
}
