package trace

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

// recordStages are those that a record passes on its way to a VM.
func (t *tracer) recordStages() []Stage {
	if !t.needsRecords() {
		return skipAll(NotOnPath, StageTables, StageBlob, StageAcks, StageRecords)
	}
	if t.snapshot == nil {
		return append(skipAll(NoDatabase, StageTables, StageBlob, StageAcks), t.fileStages()...)
	}
	return append([]Stage{t.tablesStage(), t.blobStage(), t.acksStage()}, t.fileStages()...)
}

func skipAll(why Reason, names ...StageName) (stages []Stage) {
	for _, name := range names {
		stages = append(stages, skipped(name, why))
	}
	return stages
}

func (t *tracer) blobStage() Stage {
	if bad := t.finding(dnsblob.Critical, trait.LatestBlob); bad != nil {
		return lost(StageBlob, ByFinding).blame(bad)
	}
	zone := t.snapshot.Content.Zone
	waiting := t.finding(dnsblob.Warning, trait.Unpublished)
	switch {
	case zone == nil && waiting != nil && t.isNewerThanBlob():
		return lost(StageBlob, ByFinding).blame(waiting)
	case zone == nil:
		return skipped(StageBlob, BlobNotRead)
	}
	stage := t.compare(StageBlob, zone)
	stage.Copy.Version = zone.Version
	return stage
}

// isNewerThanBlob tells from the ids alone that the latest blob lacks one of the name's records.
func (t *tracer) isNewerThanBlob() bool {
	var newest int64
	for _, at := range t.expected.Records {
		newest = max(newest, t.snapshot.Records[at].ID)
	}
	return newest > 0 && !t.snapshot.Covers(dnsblob.Counters{HighestRecordID: newest})
}

func (t *tracer) compare(name StageName, zone *dnsblob.Zone) Stage {
	given := t.given[zone].Addresses
	switch {
	case len(given) == 0:
		stage := lost(name, CopyLacks)
		stage.Copy.HasIgnoredRecords = slices.ContainsFunc(zone.Entries, func(entry dnsblob.Entry) bool { return entry.Domain == "" })
		return stage
	case slices.Equal(given, t.expected.Addresses):
		return passed(name, CopyGives, given...)
	}
	return passed(name, CopyDiffers, given...).blame(nil)
}

func (t *tracer) acksStage() Stage {
	if bad := t.finding(dnsblob.Warning, trait.Delivery); bad != nil {
		return lost(StageAcks, ByFinding).blame(bad)
	}
	if t.snapshot.NewestVersion() == 0 {
		return skipped(StageAcks, NothingPublished)
	}
	return passed(StageAcks, Acknowledged)
}

// fileStages has one stage for each distinct records.json.
func (t *tracer) fileStages() (stages []Stage) {
	if len(t.held) == 0 {
		return []Stage{skipped(StageRecords, NoFileSeen)}
	}
	for _, held := range t.held {
		stage := t.judgeFile(held)
		stage.Copy.Version = held.Version
		stage.Copy.Holders = held.Holders
		stage.Copy.Damage = held.Detail
		stage.Finding = t.finding(dnsblob.Warning, trait.VMFile)
		stages = append(stages, stage)
	}
	return stages
}

func (t *tracer) judgeFile(held dnsblob.Held) Stage {
	switch {
	case held.State == dnsblob.ContentMissing:
		return lost(StageRecords, FileMissing)
	case held.Zone == nil:
		return lost(StageRecords, FileDamaged)
	}
	return t.compare(StageRecords, held.Zone)
}
