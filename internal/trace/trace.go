// Package trace follows one name from the director's tables to a VM's resolver, and says where it is lost.
// Only Look does I/O.
package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

func canonical(name string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimSpace(name), "."))
}

// tracer judges one name from what was seen.
type tracer struct {
	Seen
	kind     Kind
	findings []*Finding // worst first
	vms      []vm
	// jobsKnown is set when jobs has every alias and handler of a VM, so that any other name is an outside one.
	jobsKnown bool
	// resolved is set when that VM leaves outside names to systemd-resolved.
	resolved bool
	// zone is the earliest at hand, and expected is what a server with it gives for the name.
	zone     *dnsblob.Zone
	index    *boshdns.Index
	server   *boshdns.Server
	expected boshdns.Answer
	// given is what each later zone gives for it.
	given map[*dnsblob.Zone]boshdns.Answer
	// broken is set for an alias that gives no address.
	broken *boshdns.Problem
	// unrecorded is a running instance that the name would give, if it had a record.
	unrecorded string
}

func newTracer(seen Seen) *tracer {
	t := &tracer{Seen: seen, zone: seen.earliestZone()}
	if audited := cmp.Or(seen.snapshot, seen.onlyVMs); audited != nil {
		audit := dnsblob.Audit(audited)
		for _, found := range audit.Findings {
			t.findings = append(t.findings, &Finding{found, check.TraitsOf(found)})
		}
		t.enterVMs(audit.VMs)
	}
	t.index = boshdns.IndexOf(t.zone)
	t.server = t.index.Server(t.jobs)
	t.expected = t.server.ResolveOnVM(t.name)
	t.given = map[*dnsblob.Zone]boshdns.Answer{t.zone: t.expected}
	for _, zone := range seen.laterZones() {
		if _, known := t.given[zone]; !known {
			t.given[zone] = t.resolveIn(zone)
		}
	}
	if t.expected.Alias != nil && len(t.expected.Addresses) == 0 {
		t.broken = t.server.Explain(t.name)
		if loop := t.server.Loop(); loop != nil && len(t.expected.Alias.Targets) == 0 {
			t.broken = loop
		}
	}
	t.unrecorded = t.findUnrecorded()
	t.kind = t.classify()
	return t
}

func (t *tracer) resolveIn(zone *dnsblob.Zone) boshdns.Answer {
	return boshdns.IndexOf(zone).Server(t.jobs).ResolveOnVM(t.name)
}

// finding returns the worst finding on that subject that is at least that severe, or nil.
func (t *tracer) finding(least dnsblob.Severity, subject trait.Subject) *Finding {
	for _, found := range t.findings {
		if found.IsAbout(subject) && found.Severity.AtLeast(least) {
			return found
		}
	}
	return nil
}

// Judge says where the name is lost. It leaves the wording to package report.
func Judge(seen Seen) Result {
	t := newTracer(seen)
	result := Result{
		Name: t.name, Kind: t.kind, AliasOf: []string{}, Suggestions: []string{}, Warnings: t.warnings(),
		Facts: t.facts(),
	}
	if t.expected.Alias != nil {
		result.AliasOf = t.expected.Alias.Targets
	}
	for _, v := range t.vms {
		result.VMs = append(result.VMs, v.Verdict)
	}
	usual := slices.Concat(t.recordStages(), t.resolverStages())
	// These are the cause when the resolver is at fault too, so they are blamed first.
	causes := slices.Concat(t.aliasStage(), t.sourceStage())
	onVMs := t.vmStages()
	result.Paths = t.paths(onVMs)
	result.Owners = t.owners(result.Paths)
	if t.isHere() {
		onVMs = nil // the resolver's stage has said it
	}
	result.Stages = slices.Concat(usual, causes, onVMs)
	if len(t.expected.Addresses) == 0 && t.kind != HandlerName && !t.anyAddress() && len(t.aliasStage()) == 0 {
		result.Suggestions = t.nearMisses()
	}
	t.conclude(&result, slices.Concat(causes, usual, onVMs))
	return result
}

func (t *tracer) facts() Facts {
	facts := Facts{
		Expected: t.expected, Broken: t.broken, Absence: t.absence(), RootDomain: t.rootDomain(), ClaimedBy: t.claimedBy(),
		Unrecorded: t.unrecorded, Here: t.isHere(), JobsKnown: t.jobsKnown, Resolved: t.resolved, Public: isPublic(t.name),
	}
	if t.broken != nil {
		facts.LikeGroups = t.index.Groups(t.broken.Target)
	}
	if t.snapshot == nil {
		return facts
	}
	facts.HasDatabase = true
	facts.TaskIsRunning = t.snapshot.Busy()
	facts.MayBeKeptErrand = t.mayBeKeptErrand()
	facts.BlobProblem = t.snapshot.Content.Detail
	facts.NewestVersion = t.snapshot.NewestVersion()
	for _, vm := range t.snapshot.Receivers() {
		facts.Receivers++
		if vm.Holds(facts.NewestVersion) {
			facts.Acknowledged++
		}
	}
	return facts
}

func (t *tracer) warnings() (warnings []string) {
	for _, hidden := range t.server.Overruled(t.name) {
		warnings = append(warnings, hidden.Why)
	}
	isCause := t.broken != nil && t.broken.Kind == boshdns.Loop
	if loop := t.server.Loop(); loop != nil && !isCause {
		warnings = append(warnings, loop.Why)
	}
	return warnings
}
