package trace

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const runRepair = "Run `bosh-dns-repair repair`."

func (t *tracer) directorStages() []Stage {
	if t.Snapshot == nil {
		const why = "There is no director's database here."
		return []Stage{skipped(StageTables, why), skipped(StageBlob, why), skipped(StageAcks, why)}
	}
	t.audit = dnsblob.Audit(t.Snapshot)
	return []Stage{t.tablesStage(), t.blobStage(), t.acksStage()}
}

// finding returns the worst finding of any of those checks that is at least that severe.
func (t *tracer) finding(least dnsblob.Severity, checks ...string) *dnsblob.Finding {
	for _, finding := range t.audit.Findings {
		if slices.Contains(checks, finding.Check) && finding.Severity.AtLeast(least) {
			return &finding
		}
	}
	return nil
}

func (t *tracer) blobStage() Stage {
	if bad := t.finding(dnsblob.Critical, "null-version", "blobless-row", "blob-unreadable"); bad != nil {
		return lost(StageBlob, bad.Summary, bad.Next)
	}
	zone := t.Snapshot.Content.Zone
	owed := t.finding(dnsblob.Warning, "publish-owed")
	switch {
	case zone == nil && owed != nil && t.isNewerThanBlob():
		return lost(StageBlob, owed.Summary, owed.Next)
	case zone == nil:
		return skipped(StageBlob, "The latest blob was not read. "+t.Snapshot.Content.Detail)
	}
	next := runRepair
	if t.Snapshot.Busy() {
		next = "A running task may be about to publish it. Trace again when that has ended."
	}
	return t.compare(StageBlob, fmt.Sprintf("Version %d", zone.Version), zone, next)
}

// isNewerThanBlob tells from the ids alone that the latest blob lacks one of the name's records.
func (t *tracer) isNewerThanBlob() bool {
	for i, record := range t.Snapshot.Records {
		if t.covers(t.Tables.Entries[i]) && !t.Snapshot.Covers(dnsblob.Counters{HighestRecordID: record.ID}) {
			return true
		}
	}
	return false
}

func (t *tracer) compare(stage StageName, subject string, zone *dnsblob.Zone, next string) Stage {
	given := names{zone, t.Aliases}.addresses(t.name)
	switch {
	case len(given) == 0:
		return lost(stage, subject+" lacks the name.", next)
	case !slices.Equal(given, t.expected):
		wrong := found(stage, subject+" gives", given)
		wrong.Status, wrong.next = Fault, next
		if len(t.expected) > 0 {
			wrong.Detail += " It should give " + words.List(t.expected) + "."
		}
		return wrong
	}
	return found(stage, subject+" gives", given)
}

func (t *tracer) acksStage() Stage {
	if bad := t.finding(dnsblob.Warning, dnsblob.SyncDNSDown, dnsblob.VersionRollback, "lagging-agents"); bad != nil {
		detail := bad.Summary
		if bad.Check == "lagging-agents" {
			detail += " Lagging: " + words.List(bad.Instances) + "."
		}
		return lost(StageAcks, detail, bad.Next)
	}
	version := t.Snapshot.NewestVersion()
	var holding, all int
	if version == 0 {
		return skipped(StageAcks, "Nothing has been published.")
	}
	for _, vm := range t.Snapshot.Receivers() {
		all++
		if vm.Holds(version) {
			holding++
		}
	}
	detail := fmt.Sprintf("%d of %s acknowledged version %d.", holding, words.Count(all, "VM"), version)
	if holding < all {
		detail += " The rest have had under a minute."
	}
	return Stage{Stage: StageAcks, Status: OK, Detail: detail, Addresses: []string{}}
}

func (t *tracer) recordsStages() (stages []Stage) {
	if t.OwnRecordsProblem != "" {
		return []Stage{lost(StageRecords, "This VM has no usable records. "+t.OwnRecordsProblem,
			"The director has not delivered them. On the director VM, run `bosh-dns-repair check`.")}
	}
	if len(t.Held) == 0 {
		return []Stage{skipped(StageRecords, "No VM's records.json was given. Pass --records.")}
	}
	for _, held := range t.Held {
		subject := fmt.Sprintf("Version %d, in %s,", held.Version, words.List(held.Holders))
		stages = append(stages, t.compare(StageRecords, subject, held.Zone, t.adviceOnRecords(held)))
	}
	return stages
}

func (t *tracer) adviceOnRecords(held dnsblob.Held) string {
	switch {
	case t.Snapshot == nil && len(t.expected) == 0:
		detail, next := t.unknownName()
		return detail + " " + next + " If the name is right, trace it on the director VM."
	case t.Snapshot == nil:
		return "Trace the name on the director VM, with the same --records."
	case held.Version < t.Snapshot.NewestVersion():
		return "That file is older than the latest blob. Fetch it again; if it is still behind, run `bosh-dns-repair verify --probe`."
	}
	return "The VM discards any version up to its own, as after a database restore. Run `bosh-dns-repair check` with the same --records."
}
