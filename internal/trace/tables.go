package trace

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/release"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

func (t *tracer) tablesStage() Stage {
	if off := t.finding(dnsblob.Warning, trait.Settings); off != nil {
		return lost(StageTables, ByFinding).blame(off)
	}
	if t.unrecorded != "" {
		return lost(StageTables, NoRecordOfInstance).blame(t.findingOn(t.unrecorded))
	}
	if len(t.expected.Addresses) == 0 {
		return t.explainAbsence()
	}
	behind := map[int64]dnsblob.Record{} // the name's records, by id
	for _, at := range t.expected.Records {
		behind[t.snapshot.Records[at].ID] = t.snapshot.Records[at]
	}
	for _, finding := range t.findings {
		// A record from an earlier VM does no harm while the address is the same.
		harmless := finding.Cause == trait.PreviousVM && finding.Severity == dnsblob.Info
		outdated := finding.IsAbout(trait.RecordAddresses) && !harmless
		at := slices.IndexFunc(finding.Rows, func(id int64) bool { return behind[id].IP != "" })
		if outdated && at >= 0 {
			stage := lost(StageTables, RecordOutlivedVM).blame(finding)
			stage.Record = behind[finding.Rows[at]]
			return stage
		}
	}
	return passed(StageTables, RecordsGive, t.expected.Addresses...)
}

func (t *tracer) mayBeKeptErrand() bool {
	mayBeErrand := func(instance dnsblob.Instance) bool {
		return instance.Name() == t.unrecorded && (instance.Errand == nil || *instance.Errand)
	}
	return t.unrecorded != "" && release.Parse(t.snapshot.Director.Version).LeavesErrandsUnnamed() &&
		slices.ContainsFunc(t.snapshot.Instances, mayBeErrand)
}

// findingOn returns the finding that says the instance has no record, or nil.
func (t *tracer) findingOn(instance string) *Finding {
	for _, finding := range t.findings {
		if _, listed := slices.BinarySearch(finding.Instances, instance); listed && finding.IsAbout(trait.MissingRecords) {
			return finding
		}
	}
	return nil
}

// findUnrecorded asks a zone of the records that running instances lack.
func (t *tracer) findUnrecorded() string {
	if t.finding(dnsblob.Info, trait.MissingRecords) == nil {
		return ""
	}
	// Only a record would say what an instance's groups and network are, so they are taken from a peer, or the name.
	type place struct{ group, deployment string }
	peers := map[place]*dnsblob.Entry{}
	for i, entry := range t.tables.Entries {
		peers[place{entry.Group, entry.Deployment}] = &t.tables.Entries[i]
	}
	lacking := &dnsblob.Zone{Aliases: t.tables.Aliases}
	var names []string
	networks := t.networksAsked()
	for _, instance := range t.snapshot.Instances {
		finding := t.findingOn(instance.Name())
		// A kept-alive errand has no record by design, which should not count against its group's name.
		if finding == nil || finding.Severity == dnsblob.Info && len(t.expected.Addresses) > 0 {
			continue
		}
		entry := dnsblob.Entry{Group: dnsblob.Label(instance.Group), Deployment: dnsblob.Label(instance.Deployment)}
		if peer := peers[place{entry.Group, entry.Deployment}]; peer != nil {
			entry = *peer
		}
		entry.UUID = instance.UUID
		entry.Index = strconv.FormatInt(instance.Index, 10)
		entry.InstanceID = strconv.FormatInt(instance.ID, 10)
		entry.Domain = t.rootDomain()
		entry.AgentID = activeAgent(instance)
		for _, network := range networks {
			entry.Network = network
			lacking.Entries = append(lacking.Entries, entry)
			lacking.Indexed = append(lacking.Indexed, dnsblob.Host{Name: entry.NameFor(entry.Index), IP: entry.IP})
			names = append(names, instance.Name())
		}
	}
	answer := t.resolveIn(lacking)
	if len(answer.Records) == 0 {
		return ""
	}
	return names[answer.Records[0]]
}

func activeAgent(instance dnsblob.Instance) string {
	for _, vm := range instance.VMs {
		if vm.Active {
			return vm.AgentID
		}
	}
	return ""
}

// networksAsked returns networks that would do for the name, or for its first few targets.
func (t *tracer) networksAsked() (networks []string) {
	for _, name := range namesBehind(t.name, t.expected) {
		network := "any"
		if labels := strings.Split(name, "."); len(labels) > 4 && labels[2] != "*" {
			network = strings.Trim(labels[2], "*")
		}
		networks = append(networks, network)
	}
	slices.Sort(networks)
	return slices.Compact(networks)
}

func (t *tracer) rootDomain() string {
	switch {
	case t.snapshot != nil && t.snapshot.Settings.Domain != "":
		return t.snapshot.Settings.Domain
	case len(t.zone.Entries) > 0:
		return t.zone.Entries[0].Domain
	}
	return "bosh"
}

func (t *tracer) explainAbsence() Stage {
	moved := t.finding(dnsblob.Warning, trait.RootDomain)
	if moved != nil && (t.kind == LinkAlias || isUnder(t.name, t.rootDomain())) {
		return lost(StageTables, RootDomainMoved).blame(moved)
	}
	existsByIndex := boshdns.StartsWithIndex(t.name) && len(t.server.ResolveOnVM("q-i"+t.name).Addresses) > 0
	switch {
	case !existsByIndex:
		return lost(StageTables, NotInRecords)
	case t.snapshot.Settings.IncludeIndex == nil && t.snapshot.Content.Zone == nil:
		return skipped(StageTables, IndexSettingUnknown)
	}
	return lost(StageTables, IndexSettingOff)
}

func (t *tracer) absence() Absence {
	root := t.rootDomain()
	switch {
	case root != strings.ToLower(root):
		return CapitalInRoot
	case t.broken != nil:
		return NoSuchTarget
	case t.kind == LinkAlias:
		return NoSuchLinkAlias
	case t.expected.Code == boshdns.FormErr:
		return Malformed
	case strings.HasPrefix(t.name, "*."):
		return LeadingStar
	}
	return NoSuchRecord
}
