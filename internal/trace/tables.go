package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

func (t *tracer) tablesStage() Stage {
	if off := t.finding(dnsblob.Warning, "local-dns-off"); off != nil {
		return lost(StageTables, off.Summary, off.Next)
	}
	if missing := t.finding(dnsblob.Warning, "missing-record"); missing != nil {
		for _, instance := range t.Snapshot.Instances {
			if _, listed := slices.BinarySearch(missing.Instances, instance.Name()); listed && t.wouldName(instance) {
				return lost(StageTables, instance.Name()+" is running, but has no record.", missing.Next)
			}
		}
	}
	if len(t.expected) == 0 {
		return t.explainAbsence()
	}
	for _, finding := range t.audit.Findings {
		if finding.Check != "stale-record" {
			continue
		}
		for i, record := range t.Snapshot.Records {
			if slices.Contains(finding.Rows, record.ID) && t.covers(t.Tables.Entries[i]) {
				return lost(StageTables, fmt.Sprintf("It gives %s, by record %d, which has outlived its VM.", record.IP, record.ID), finding.Next)
			}
		}
	}
	return found(StageTables, "The records give", t.expected)
}

func (t *tracer) covers(entry dnsblob.Entry) bool {
	return slices.Contains(t.expected, entry.IP) && (strings.EqualFold(entry.NameFor(entry.Index), t.name) ||
		slices.ContainsFunc(t.queries, func(name string) bool { return matches(name, entry) }))
}

func (t *tracer) explainAbsence() Stage {
	if moved := t.finding(dnsblob.Warning, "domain-mismatch"); moved != nil && strings.HasSuffix(t.name, "."+canonical(t.Snapshot.Settings.Domain)) {
		return lost(StageTables, "No record has this name. "+moved.Summary, moved.Next)
	}
	if first, _, _ := strings.Cut(t.name, "."); strings.Trim(first, "0123456789") == "" && len(t.truth.addresses("q-i"+t.name)) > 0 {
		const needs = "Names that start with an index exist only with local_dns.include_index, "
		if t.Snapshot.Settings.IncludeIndex == nil && t.Snapshot.Content.Zone == nil {
			return skipped(StageTables, needs+"and only director.yml or the blob shows whether that is on.")
		}
		return lost(StageTables, needs+"which is off.", "Use q-i"+t.name+", or the instance's UUID.")
	}
	detail, next := t.unknownName()
	return lost(StageTables, detail, next)
}

// wouldName reports whether the name would give the instance, if it had a record.
func (t *tracer) wouldName(instance dnsblob.Instance) bool {
	entry := dnsblob.Entry{
		UUID: instance.UUID, Index: strconv.FormatInt(instance.Index, 10), InstanceID: strconv.FormatInt(instance.ID, 10),
		Group: dnsblob.Label(instance.Group), Deployment: dnsblob.Label(instance.Deployment), Domain: t.truth.domain(),
	}
	// Only a record would say what its groups and network are, so they are taken from its peers, or from the name.
	for _, peer := range t.Tables.Entries {
		if peer.Group == entry.Group && peer.Deployment == entry.Deployment {
			entry.GroupIDs, entry.NetworkID, entry.AZID = peer.GroupIDs, peer.NetworkID, peer.AZID
		}
	}
	return slices.ContainsFunc(t.queries, func(name string) bool {
		if labels := strings.Split(name, "."); len(labels) > 4 {
			entry.Network = labels[2]
		}
		return matches(name, entry) || name == entry.NameFor(entry.Index)
	})
}

func (t *tracer) unknownName() (detail, next string) {
	if _, loops := t.truth.expand(t.name); loops {
		return "Its aliases lead back to themselves.", "Break the loop in the jobs' aliases.json, which bosh-dns refuses to load."
	}
	if targets := t.truth.targets(t.name); len(targets) > 0 {
		return "It is an alias of " + words.List(targets) + ", which no record matches.",
			"Check that the alias names an instance group, network and deployment that exist."
	}
	if !strings.HasSuffix(t.name, "."+t.truth.domain()) {
		next = "If a job defines it, pass that job's /var/vcap/jobs/JOB/dns/aliases.json with --aliases."
		if len(t.Aliases) > 0 {
			next = "Check that the job or link which should define it is deployed."
		}
		return "No record or alias has this name, and it is not under the root domain " + t.truth.domain() + ".", next
	}
	return "No record has this name.", "Compare it with `bosh instances`. A name is UUID.GROUP.NETWORK.DEPLOYMENT.DOMAIN."
}
