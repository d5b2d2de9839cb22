package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/release"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

func (t *tracer) tablesStage() Stage {
	if off := t.finding(dnsblob.Warning, trait.Settings); off != nil {
		return lostTo(StageTables, off.Summary, off)
	}
	if t.unrecorded != "" {
		return lostTo(StageTables, t.describeUnrecorded(), t.findingOn(t.unrecorded))
	}
	if len(t.expected.Addresses) == 0 {
		return t.explainAbsence()
	}
	behind := map[int64]string{} // the addresses of the name's records, by id
	for _, at := range t.expected.Records {
		behind[t.snapshot.Records[at].ID] = t.snapshot.Records[at].IP
	}
	for _, finding := range t.findings {
		// A record from an earlier VM does no harm while the address is the same.
		harmless := finding.Cause == "previous-vm" && finding.Severity == dnsblob.Info
		outdated := finding.IsAbout(trait.RecordAddresses) && !harmless
		at := slices.IndexFunc(finding.Rows, func(id int64) bool { return behind[id] != "" })
		if outdated && at >= 0 {
			id := finding.Rows[at]
			detail := fmt.Sprintf("It gives %s, by record %d, which has outlived its VM.", behind[id], id)
			return lostTo(StageTables, detail, finding)
		}
	}
	return found(StageTables, "The records give", t.expected.Addresses)
}

func (t *tracer) describeUnrecorded() string {
	detail := t.unrecorded + " is running, but has no record."
	mayBeErrand := func(instance dnsblob.Instance) bool {
		return instance.Name() == t.unrecorded && (instance.Errand == nil || *instance.Errand)
	}
	if release.Parse(t.snapshot.Director.Version).LeavesErrandsUnnamed() &&
		slices.ContainsFunc(t.snapshot.Instances, mayBeErrand) {
		detail += " On this release that is normal for an errand run with --keep-alive."
	}
	return detail
}

// findingOn returns the finding that says the instance has no record, or nil.
func (t *tracer) findingOn(instance string) *finding {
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
		return lostTo(StageTables, "No record has this name. "+moved.Summary, moved)
	}
	if boshdns.StartsWithIndex(t.name) && len(t.server.ResolveOnVM("q-i"+t.name).Addresses) > 0 {
		const needs = "Names that start with an index exist only with local_dns.include_index, "
		if t.snapshot.Settings.IncludeIndex == nil && t.snapshot.Content.Zone == nil {
			return skipped(StageTables, needs+"and only director.yml or the blob shows whether that is on.")
		}
		return lost(StageTables, needs+"which is off.", advice.Say("Use q-i"+t.name+", or the instance's UUID."))
	}
	detail, next := t.unknownName()
	// missing-record stands down during a deploy, so a VM that has just booted ends up here.
	if t.snapshot.Busy() && t.expected.Code == boshdns.NXDomain {
		next = next.Say(" If a running task is still adding it, trace again when that has ended.")
	}
	return lost(StageTables, detail, next)
}

// unknownName says why the records do not give a name that bosh-dns looks for in them.
func (t *tracer) unknownName() (detail string, next advice.Advice) {
	const shape = "A name is UUID.GROUP.NETWORK.DEPLOYMENT.DOMAIN."
	root := t.rootDomain()
	switch {
	case root != strings.ToLower(root):
		return "The root domain " + root + " has a capital letter, and bosh-dns compares it with names in lower case.",
			advice.Say("Write dns.domain_name in lower case, redeploy the director, and then deploy each deployment.")
	case t.broken != nil:
		return t.broken.Why + t.groupsLike(t.broken.Target),
			advice.Say("Check that the alias names an instance group, network and deployment that exist.")
	case t.kind == LinkAlias:
		return "No link alias has this name.", advice.Say("Check that the link which should define it is deployed, " +
			"and that any UUID in the name is of an instance in the link's group.")
	case t.expected.Code == boshdns.FormErr:
		return "bosh-dns answers FORMERR, because " + t.expected.Flaw + ".", advice.Say(shape)
	case strings.HasPrefix(t.name, "*."):
		return `No record has this name. A leading "*" means all instances only in an alias's target.`,
			advice.Say("Use q-s0" + t.name[1:] + ".")
	}
	return "No record has this name.", advice.Say("Compare it with ").Command("bosh instances").Say(". " + shape)
}

func (t *tracer) groupsLike(target string) string {
	groups := t.index.Groups(target)
	if len(groups) == 0 {
		return ""
	}
	return words.Pick(len(groups), " The only group is ", " The groups are ") + words.List(groups) + "."
}
