// Package vmcheck is the diagnosis of deployed VMs, from what a look at them saw. It does no I/O and reads no clock.
package vmcheck

import (
	"cmp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// checks is in the order that their findings are listed.
var checks = []Check{
	vmRecords,
	vmResolver,
	vmLookup,
	vmHealth,
	vmHistory,
	aliasBroken,
	vmUnreachable,
}

// Check is one audit of the VMs, with its entry in the manual. Only ID and one way to find something are needed.
type Check struct {
	ID       string
	Finds    string
	Severity string
	Remedy   string
	Traits   trait.Traits

	// onEach is called for each VM that was seen. VMs with the same problem share a finding.
	onEach func(*vm) []problem
	// onAll finds what is not about one VM that was seen.
	onAll func(*Fleet) []Finding
	// lacks says why the check cannot run. Without it, the check needs a VM that was seen.
	lacks func(*Fleet) string
	// leftOut says what a check that ran could not judge.
	leftOut func(*Fleet) string
}

// Checks lists the checks. None needs the director's tables.
func Checks() []Check {
	all := slices.Clone(checks)
	for i := range all {
		all[i].Traits.WithoutTables = true
		all[i].Traits.About = cmp.Or(all[i].Traits.About, trait.VM)
	}
	return all
}

// Severity is one of dnsblob's.
type Severity string

const (
	critical Severity = "critical"
	warning  Severity = "warning"
	info     Severity = "info"
)

// Finding is a problem, with the VMs that have it.
type Finding struct {
	Severity             Severity
	Cause                string
	Hop                  vmfacts.Hop
	Instances            []string
	Summary, Why, Impact string
	Next                 advice.Advice
	// Timeline is lines of a picture, which must not be wrapped.
	Timeline []string
}

// Lacks says why the check cannot run, if that is so.
func (c Check) Lacks(f *Fleet) string {
	if c.lacks != nil {
		return c.lacks(f)
	}
	return lacksSeenVM(f)
}

// LeftOut says what the check could not judge, if anything.
func (c Check) LeftOut(f *Fleet) string {
	if c.leftOut == nil {
		return ""
	}
	return c.leftOut(f)
}

// Find runs a check that lacks nothing.
func (c Check) Find(f *Fleet) (findings []Finding) {
	if c.onEach != nil {
		findings = f.gather(f.seen, c.onEach)
	}
	if c.onAll != nil {
		findings = append(findings, c.onAll(f)...)
	}
	return findings
}

func lacksLook(f *Fleet) string {
	if f.look == nil {
		return trait.NoVMs
	}
	return ""
}

func lacksSeenVM(f *Fleet) string {
	if f.look != nil && len(f.seen) == 0 {
		return "None of the VMs could be checked."
	}
	return lacksLook(f)
}

func sortedUnique(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}
