package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var staleRecord = Check{
	ID: "stale-record",
	Finds: "Rows of `local_dns_records` for a compilation instance, or for an instance that has no VM. One that was " +
		"stopped with `--hard` counts only once its address is reused. A deployment with a running task is skipped.",
	Severity: "critical when a running VM now has that address on that network; warning for a compilation " +
		"instance; otherwise info, since finished errands leave these before v277.3.3",
	Remedy: "`repair --remove-stale-records`. The next deploy writes a stopped instance's record again, so for a " +
		"lasting fix start that instance, or take it out of the manifest.",
	Traits: trait.Traits{
		About: trait.RecordAddresses,
		Causes: []trait.Cause{
			{ID: "address-reused", Meaning: "Another VM now has the address"},
			{ID: "compilation", Meaning: "The record is for a compilation instance"},
			{ID: "no-vm", Meaning: "Its instance has no VM"},
		},
	},
	leftOut: leftToTasks(findStaleRecords, "a record that may be stale"),
	find:    findStaleRecords,
}

const removeStale = "bosh-dns-repair repair --remove-stale-records"

// StaleRecords returns the ids of the records that have outlived their VM. Unlike the check, it includes those of
// a deployment with a live task, whose VMs may be about to return: the caller must not remove them until it ends.
func (s *Snapshot) StaleRecords() (ids []int64) { return StaleRecords(s.Instances, s.Records) }

// StaleRecords is Snapshot.StaleRecords for a caller that has read only those two tables.
func StaleRecords(instances []Instance, records []Record) (ids []int64) {
	stale, _ := recordTables{instances, records}.stale()
	for _, record := range stale {
		ids = append(ids, record.ID)
	}
	return ids
}

func (t recordTables) stale() ([]namedRecord, map[Address]*Instance) {
	records := t.where(func(_ Record, i *Instance) bool { return i.Compilation || len(i.VMs) == 0 })
	occupants := t.occupantsOf(records)
	return slices.DeleteFunc(records, func(record namedRecord) bool {
		return record.instance.isHardStopped() && occupants[record.address()] == nil
	}), occupants
}

func (i *Instance) isHardStopped() bool { return i.Detached && !i.Compilation }

func findStaleRecords(s *Snapshot) []Finding {
	stale, occupants := s.recordTables().stale()
	var reused, stopped, compiling, leftover []namedRecord
	for _, record := range stale {
		switch {
		case s.deploying(record.instance.Deployment):
			// A deploy deletes a VM some time before it replaces the record.
		case record.instance.isHardStopped():
			stopped = append(stopped, record)
		case occupants[record.address()] != nil:
			reused = append(reused, record)
		case record.instance.Compilation:
			compiling = append(compiling, record)
		default:
			leftover = append(leftover, record)
		}
	}
	return slices.Concat(
		addressReused(reused, occupants).aboutRecords(reused),
		stoppedAddressReused(stopped, occupants),
		Finding{
			Severity: Warning,
			Cause:    "compilation",
			Summary:  staleRecordsPoint(compiling) + " to a compilation instance.",
			Impact:   "Such a record can keep the instance from being deleted, which blocks deploys.",
		}.advise(advice.Run(removeStale)).aboutRecords(compiling),
		Finding{
			Severity: Info,
			Cause:    "no-vm",
			Summary:  staleRecordsPoint(leftover) + " to an instance that has no VM.",
			Impact:   "The name resolves to an address that nothing answers on, until that address is reused.",
		}.advise(advice.Run(removeStale)).aboutRecords(leftover))
}

func staleRecordsPoint(records []namedRecord) string {
	return words.Count(len(records), "stale record") + words.Pick(len(records), " points", " point")
}

func addressReused(records []namedRecord, occupants map[Address]*Instance) Finding {
	details := make([]string, len(records))
	for i, record := range records {
		details[i] = nowBelongsTo(record, occupants[record.address()])
	}
	return Finding{
		Severity: Critical,
		Cause:    "address-reused",
		Summary:  staleRecordsPoint(records) + " to another VM's address: " + words.List(details) + ".",
		Impact:   "Traffic for the old name reaches another instance, perhaps in another deployment.",
	}.advise(advice.Run(removeStale))
}

// stoppedAddressReused has its own advice, since a deploy restores a stopped instance's record from its old settings.
func stoppedAddressReused(records []namedRecord, occupants map[Address]*Instance) []Finding {
	if len(records) == 0 {
		return nil
	}
	instances := instancesOf(records)
	finding := addressReused(records, occupants)
	finding.Summary += words.Pick(len(instances), " Its instance was", " Their instances were") +
		" stopped with --hard, which keeps the record and frees the address."
	start := advice.Say("Run ").Command(onEach(instances, "start")...).
		Say(", which gives it a new address. If it must stay stopped, run ").Command(removeStale).
		Say(", and again after each deploy, which brings the record back.")
	return finding.advise(unignoreFirst(instances).Then(start)).aboutRecords(records)
}
