package trace

import (
	"fmt"
	"slices"
	"strings"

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

func (t *tracer) tablesStage() Stage {
	if off := t.finding(dnsblob.Warning, "local-dns-off"); off != nil {
		return lost(StageTables, off.Summary, off.Next)
	}
	if len(t.expected) == 0 {
		return t.explainAbsence()
	}
	for _, finding := range t.audit.Findings {
		for i, record := range t.Snapshot.Records {
			if finding.Check == "stale-record" && slices.Contains(finding.Rows, record.ID) && t.covers(t.Tables.Entries[i]) {
				return lost(StageTables, fmt.Sprintf("It gives %s, by record %d, which has outlived its VM.", record.IP, record.ID), finding.Next)
			}
		}
	}
	return found(StageTables, "The records give", t.expected)
}

func (t *tracer) covers(entry dnsblob.Entry) bool {
	return slices.Contains(t.expected, entry.IP) && (strings.EqualFold(entry.NameFor(entry.Index), t.name) ||
		slices.ContainsFunc(append(t.truth.targets(t.name), t.name), func(name string) bool { return matches(name, entry) }))
}

func (t *tracer) explainAbsence() Stage {
	if missing := t.finding(dnsblob.Warning, "missing-record"); missing != nil {
		for _, instance := range missing.Instances {
			if t.wouldName(instance) {
				return lost(StageTables, instance+" is running, but has no record.", missing.Next)
			}
		}
	}
	if moved := t.finding(dnsblob.Warning, "domain-mismatch"); moved != nil && strings.HasSuffix(t.name, "."+canonical(t.Snapshot.Settings.Domain)) {
		return lost(StageTables, "No record has this name. "+moved.Summary, moved.Next)
	}
	if t.Snapshot.Settings.IncludeIndex != nil && !*t.Snapshot.Settings.IncludeIndex && len(t.truth.addresses("q-i"+t.name)) > 0 {
		return lost(StageTables, "Names that start with an index exist only with local_dns.include_index, which is off.",
			"Use q-i"+t.name+", or the instance's UUID.")
	}
	detail, next := t.unknownName()
	return lost(StageTables, detail, next)
}

// wouldName reports whether the name would give the instance, written deployment/group/uuid, if it had a record.
func (t *tracer) wouldName(instance string) bool {
	parts := strings.Split(instance, "/")
	return slices.ContainsFunc(append(t.truth.targets(t.name), t.name), func(name string) bool {
		labels := strings.SplitN(name, ".", 5)
		return len(labels) == 5 && len(parts) == 3 && matches(name, dnsblob.Entry{
			UUID: parts[2], Group: dnsblob.Label(parts[1]), Network: labels[2], Deployment: dnsblob.Label(parts[0]), Domain: labels[4],
		})
	})
}

func (t *tracer) unknownName() (detail, next string) {
	if targets := t.truth.targets(t.name); len(targets) > 0 {
		return "It is an alias of " + words.List(targets) + ", which no record matches.",
			"Check that the alias names an instance group, network and deployment that exist."
	}
	if !strings.HasSuffix(t.name, "."+t.truth.domain()) {
		return "No record or alias has this name, and it is not under the root domain " + t.truth.domain() + ".",
			"If a job defines it, pass that job's /var/vcap/jobs/JOB/dns/aliases.json with --aliases."
	}
	return "No record has this name.", "Compare it with `bosh instances`. A name is UUID.GROUP.NETWORK.DEPLOYMENT.DOMAIN."
}

func (t *tracer) blobStage() Stage {
	if bad := t.finding(dnsblob.Critical, "null-version", "blobless-row", "blob-unreadable"); bad != nil {
		return lost(StageBlob, bad.Summary, bad.Next)
	}
	zone, owed := t.Snapshot.Content.Zone, t.finding(dnsblob.Warning, "publish-owed")
	switch {
	case zone == nil && owed != nil:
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
	version, holding, all := t.Snapshot.NewestVersion(), 0, 0
	if version == 0 {
		return skipped(StageAcks, "Nothing has been published.")
	}
	for _, vm := range t.Snapshot.Receivers() {
		if all++; vm.Holds(version) {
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
