package dnsblob

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
)

// The checks of deployed VMs are in package vmcheck. This file gives them what the director knows.

func vmChecks() (adapted []Check) {
	for _, check := range vmcheck.Checks() {
		adapted = append(adapted, Check{
			ID: check.ID, Finds: check.Finds, Severity: check.Severity, Remedy: check.Remedy, Traits: check.Traits,
			onVMs: &check,
		})
	}
	return adapted
}

func runOnVMs(check *vmcheck.Check, fleet *vmcheck.Fleet) (findings []Finding, skipped string) {
	if lacking := check.Lacks(fleet); lacking != "" {
		return nil, lacking
	}
	for _, found := range check.Find(fleet) {
		findings = append(findings, Finding{
			Severity: Severity(found.Severity), Cause: found.Cause, Hop: string(found.Hop), Instances: found.Instances,
			Summary: found.Summary, Why: found.Why, Impact: found.Impact, Timeline: found.Timeline,
		}.advise(found.Next))
	}
	return findings, check.LeftOut(fleet)
}

// blames lists every warning or worse, so that no finding and its VM's status can disagree. Only trouble with this
// tool's own access says nothing about a VM's DNS.
func blames(findings []Finding) (blamed []vmcheck.Blame) {
	for _, finding := range findings {
		if finding.Severity.AtLeast(Warning) && !traitsOf(finding).IsAbout(trait.Access) {
			blamed = append(blamed, vmcheck.Blame{Check: finding.Check, Instances: finding.Instances})
		}
	}
	return blamed
}

// lacksTables reports whether the snapshot is a look at VMs and nothing else.
func (s *Snapshot) lacksTables() bool { return s.VMs != nil && s.VMs.WithoutDatabase }

func (s *Snapshot) fleet() *vmcheck.Fleet { return vmcheck.NewFleet(s.VMs, s.files(), s.deploying) }

// files holds the VMs' files against the director's.
func (s *Snapshot) files() *vmcheck.Files {
	if s.lacksTables() {
		return vmcheck.NewFiles(s.Held, nil, s.Settings.LocalDNSOff())
	}
	director := &vmcheck.Director{Published: s.Newest() != nil, Newest: s.NewestVersion(), Blob: s.Content.Zone}
	if len(s.Held) == 0 {
		return vmcheck.NewFiles(nil, director, s.Settings.LocalDNSOff())
	}
	director.TablesMovedOn = s.Busy() || !s.Covers(s.Counters)
	director.Tables = func(file *Zone) *Zone {
		return &Zone{Entries: s.tableEntries(s.rootDomain(file)), Aliases: s.Aliases}
	}
	_, director.Overdue = s.Overdue()
	for instance, vm := range s.Receivers() {
		director.Receivers = append(director.Receivers, vmcheck.Receiver{
			Instance: instance.Name(), AgentID: vm.AgentID, HasAck: vm.AckID != 0, Acked: vm.Acked,
		})
	}
	return vmcheck.NewFiles(s.Held, director, s.Settings.LocalDNSOff())
}
