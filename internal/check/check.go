// Package check judges an audit by what the operator asked of it.
package check

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

// Options are the operator's choices.
type Options struct {
	// FailOn is the least severity that counts as a problem.
	FailOn dnsblob.Severity
	// Require and Ignore hold the ids of checks.
	Require, Ignore []string
}

// Result is an audit and what it comes to.
type Result struct {
	Director dnsblob.Director
	TakenAt  time.Time
	// WithoutDatabase is set when the snapshot holds only a look at VMs.
	WithoutDatabase bool
	Audit           dnsblob.Report
	Figures         Figures
	Ignored         []string
	// Counted are the findings that are not ignored, worst first.
	Counted []dnsblob.Finding
	// Unmet is a required check that was skipped, or nil.
	Unmet  *dnsblob.Skip
	Ending fault.Kind
}

// Judge audits a snapshot.
func Judge(snapshot *dnsblob.Snapshot, options Options) Result {
	result := Result{Director: snapshot.Director, TakenAt: snapshot.TakenAt, Audit: dnsblob.Audit(snapshot),
		Figures: figuresOf(snapshot), Ignored: options.Ignore}
	result.WithoutDatabase = snapshot.VMs != nil && snapshot.VMs.WithoutDatabase
	for _, finding := range result.Audit.Findings {
		if !slices.Contains(options.Ignore, finding.Check) {
			result.Counted = append(result.Counted, finding)
		}
	}
	if len(result.Counted) > 0 && result.Counted[0].Severity.AtLeast(options.FailOn) {
		result.Ending = fault.Problems
	}
	for _, skip := range result.Audit.Skipped {
		if slices.Contains(options.Require, skip.Check) {
			result.Unmet = &skip
			result.Ending = fault.Failed
			break
		}
	}
	return result
}

// Count returns how many counted findings have that severity.
func (r Result) Count(severity dnsblob.Severity) (n int) {
	for _, finding := range r.Counted {
		if finding.Severity == severity {
			n++
		}
	}
	return n
}

// Skipped reports whether that check lacked its evidence, whole or in part.
func Skipped(skips []dnsblob.Skip, id string) bool {
	return slices.ContainsFunc(skips, func(skip dnsblob.Skip) bool { return skip.Check == id })
}

// IDs lists the id of every check.
func IDs() (ids []string) {
	for _, check := range dnsblob.Checks() {
		ids = append(ids, check.ID)
	}
	return ids
}

// TraitsOf returns what the check behind a finding says about itself.
func TraitsOf(finding dnsblob.Finding) trait.Traits {
	for _, check := range dnsblob.Checks() {
		if check.ID == finding.Check {
			return check.Traits
		}
	}
	return trait.Traits{}
}

// Next returns a finding's advice.
func Next(finding dnsblob.Finding) advice.Advice {
	return advice.Advice{Text: finding.Next, Commands: finding.Commands}
}
