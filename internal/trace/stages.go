package trace

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// recordStages are those that a record passes on its way to a VM.
func (t *tracer) recordStages() []Stage {
	if why := t.bypass(); why != "" {
		return skipAll(why, StageTables, StageBlob, StageAcks, StageRecords)
	}
	if t.snapshot == nil {
		stages := skipAll("There is no director's database here.", StageTables, StageBlob, StageAcks)
		return append(stages, t.fileStages()...)
	}
	return append([]Stage{t.tablesStage(), t.blobStage(), t.acksStage()}, t.fileStages()...)
}

func skipAll(why string, names ...StageName) (stages []Stage) {
	for _, name := range names {
		stages = append(stages, skipped(name, why))
	}
	return stages
}

func (t *tracer) blobStage() Stage {
	if bad := t.finding(dnsblob.Critical, trait.LatestBlob); bad != nil {
		return lostTo(StageBlob, bad.Summary, bad)
	}
	zone := t.snapshot.Content.Zone
	waiting := t.finding(dnsblob.Warning, trait.Unpublished)
	switch {
	case zone == nil && waiting != nil && t.isNewerThanBlob():
		return lostTo(StageBlob, waiting.Summary, waiting)
	case zone == nil:
		return skipped(StageBlob, "The latest blob was not read. "+t.snapshot.Content.Detail)
	}
	next := advice.Run("bosh-dns-repair repair")
	if t.snapshot.Busy() {
		next = advice.Say("A running task may be about to publish it. Trace again when that has ended.")
	}
	return t.compare(StageBlob, fmt.Sprintf("Version %d", zone.Version), zone, next)
}

// isNewerThanBlob tells from the ids alone that the latest blob lacks one of the name's records.
func (t *tracer) isNewerThanBlob() bool {
	var newest int64
	for _, at := range t.expected.Records {
		newest = max(newest, t.snapshot.Records[at].ID)
	}
	return newest > 0 && !t.snapshot.Covers(dnsblob.Counters{HighestRecordID: newest})
}

func (t *tracer) compare(stage StageName, subject string, zone *dnsblob.Zone, next advice.Advice) Stage {
	given := t.given[zone].Addresses
	if len(given) == 0 {
		return lost(stage, subject+" lacks the name."+ignoredRecords(zone), next)
	}
	seen := found(stage, subject+" gives", given)
	if slices.Equal(given, t.expected.Addresses) {
		return seen
	}
	seen.Status = Fault
	seen.next = next
	if len(t.expected.Addresses) > 0 {
		seen.Detail += " It should give " + words.List(t.expected.Addresses) + "."
	}
	return seen
}

func ignoredRecords(zone *dnsblob.Zone) string {
	if slices.ContainsFunc(zone.Entries, func(entry dnsblob.Entry) bool { return entry.Domain == "" }) {
		return ` It has records with no "domain", which bosh-dns ignores.`
	}
	return ""
}

func (t *tracer) acksStage() Stage {
	if bad := t.finding(dnsblob.Warning, trait.Delivery); bad != nil {
		detail := bad.Summary
		if len(bad.Instances) > 0 && !bad.IsAbout(trait.VM) {
			detail += " Lagging: " + words.List(bad.Instances) + "."
		}
		return lostTo(StageAcks, detail, bad)
	}
	version := t.snapshot.NewestVersion()
	if version == 0 {
		return skipped(StageAcks, "Nothing has been published.")
	}
	var holding, all int
	for _, vm := range t.snapshot.Receivers() {
		all++
		if vm.Holds(version) {
			holding++
		}
	}
	detail := fmt.Sprintf("%d of %s acknowledged version %d.", holding, words.Count(all, "VM"), version)
	if holding < all {
		detail += " The rest have had under a minute."
	}
	return passed(StageAcks, detail)
}

// fileStages has one stage for each distinct records.json.
func (t *tracer) fileStages() (stages []Stage) {
	if len(t.held) == 0 {
		return []Stage{skipped(StageRecords, "No VM's records.json was seen. Pass --vms or --records.")}
	}
	for _, held := range t.held {
		where := words.List(held.Holders)
		switch {
		case held.State == dnsblob.ContentMissing:
			stages = append(stages, lost(StageRecords, "There is no records.json on "+where+".", t.adviceOnNoFile()))
		case held.Zone == nil:
			detail := "The records.json on " + where + " is damaged: " + held.Detail + "."
			stages = append(stages, lost(StageRecords, detail, t.adviceOnNoFile()))
		default:
			subject := fmt.Sprintf("Version %d, in %s,", held.Version, where)
			stages = append(stages, t.compare(StageRecords, subject, held.Zone, t.adviceOnFile(held)))
		}
	}
	return stages
}

func (t *tracer) adviceOnNoFile() advice.Advice {
	next := advice.Say("On the director VM, run ").Command("sudo bosh-dns-repair repair --vms").Say(".")
	if bad := t.finding(dnsblob.Warning, trait.VMFile); bad != nil {
		next = bad.next
	}
	return advice.Say("The director has not delivered a usable one.").Then(next)
}

func (t *tracer) adviceOnFile(held dnsblob.Held) advice.Advice {
	switch {
	case t.snapshot == nil && len(t.expected.Addresses) == 0:
		detail, next := t.unknownName()
		return advice.Say(detail).Then(next).Say(" If the name is right, trace it on the director VM.")
	case t.snapshot == nil:
		return advice.Say("Trace the name on the director VM, with the same --vms or --records.")
	case held.Version >= t.snapshot.NewestVersion():
		return advice.Say("The VM discards any version up to its own, as after a database restore.").
			Then(advice.Run("bosh-dns-repair check"))
	}
	next := advice.Say("Fetch it again; if it is still behind, run ").Command("bosh-dns-repair verify --probe").Say(".")
	if bad := t.finding(dnsblob.Warning, trait.VMFile); bad != nil {
		next = bad.next
	}
	return advice.Say("That file is older than the latest blob.").Then(next)
}
