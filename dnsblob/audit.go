package dnsblob

import (
	"cmp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// checks is in pipeline order, which is also the order of findings that are equally severe.
var checks = slices.Concat([]Check{
	diskFull,
	certificateExpiry,
	directorProcessDown,
	nullVersion,
	nullCreatedAt,
	bloblessRow,
	cleanupBlocked,
	syncDNSDown,
	localDNSOff,
	blobUnreadable,
	blobOutdated,
	versionRollback,
	publishOwed,
	needlessPublishes,
	laggingAgents,
}, vmChecks(), []Check{
	wrongAddress,
	staleRecord,
	missingRecord,
	domainMismatch,
	backlog,
})

var runRepair = advice.Run("bosh-dns-repair repair")

// Severity says how much a finding matters.
type Severity string

// The severities, worst first.
const (
	Critical Severity = "critical" // DNS is not being delivered, or is wrong
	Warning  Severity = "warning"  // it will bite, or something else is broken
	Info     Severity = "info"     // tidy-up
)

// AtLeast reports whether s is as bad as other, or worse.
func (s Severity) AtLeast(other Severity) bool { return s.rank() <= other.rank() }

func (s Severity) rank() int { return slices.Index([]Severity{Critical, Warning, Info}, s) }

// Finding is one problem. Rows are ids in the table that the check is about.
type Finding struct {
	Check     string   `json:"check"`
	Severity  Severity `json:"severity"`
	Rows      []int64  `json:"rows"`
	Instances []string `json:"instances"`
	Summary   string   `json:"summary"`
	Impact    string   `json:"impact"`
	Next      string   `json:"next"`
	// Why is the cause in words, where Summary gives only the symptom.
	Why string `json:"why,omitempty"`
	// Cause is a stable id for the kind of fault within its check, and Commands are those in Next. A finding that an
	// older release stored has neither.
	Cause    string   `json:"cause,omitempty"`
	Commands []string `json:"commands,omitzero"`
	// Hop is where on a VM a lookup fails, for a finding about one.
	Hop string `json:"hop,omitempty"`
	// Timeline is the lines of a small picture of when it happened, for a finding about the past.
	Timeline []string `json:"timeline,omitempty"`
}

func (f Finding) advise(next advice.Advice) Finding {
	f.Next = next.Text
	f.Commands = next.Commands
	return f
}

// Skip is a check that lacked its evidence, and so did not pass.
type Skip struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// Report is the outcome of every check, with the worst finding first.
type Report struct {
	Findings []Finding
	Skipped  []Skip
	Notes    []string
	// VMs is the one judgement of each deployed VM that was asked. It is nil without a look at them.
	VMs []vmcheck.Verdict
}

// Check is one audit, with its entry in the manual.
type Check struct {
	ID       string
	Finds    string
	Severity string
	Remedy   string
	Traits   trait.Traits

	lacks func(*Snapshot) string // why the check cannot run, if so; may be nil
	find  func(*Snapshot) []Finding
	// leftOut says what a check that ran could not judge, and lists it as skipped beside its findings. May be nil.
	leftOut func(*Snapshot) string
	// onVMs takes the place of those three for a check of deployed VMs.
	onVMs *vmcheck.Check
}

// Checks lists every check.
func Checks() []Check { return slices.Clone(checks) }

// Audit runs every check.
func Audit(s *Snapshot) Report {
	report := runChecks(checks, s)
	if note := s.releaseNote(); note != "" && !s.lacksTables() {
		report.Notes = append(report.Notes, note)
	}
	if note := s.forgottenNote(); note != "" {
		report.Notes = append(report.Notes, note)
	}
	return report
}

func runChecks(selected []Check, s *Snapshot) Report {
	var report Report
	fleet := s.fleet()
	for _, check := range selected {
		findings, skipped := check.run(s, fleet)
		if skipped != "" {
			report.Skipped = append(report.Skipped, Skip{Check: check.ID, Reason: skipped})
		}
		for _, finding := range findings {
			finding.Check = check.ID
			finding.Cause = cmp.Or(finding.Cause, trait.UnknownCause)
			finding.Commands = append([]string{}, finding.Commands...)
			finding.Rows = append([]int64{}, finding.Rows...)
			finding.Instances = append([]string{}, sortedUnique(finding.Instances)...)
			report.Findings = append(report.Findings, finding)
		}
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return a.Severity.rank() - b.Severity.rank() })
	report.VMs = fleet.Verdicts(blames(report.Findings))
	return report
}

// run also says why the check was skipped, whole or in part.
func (c Check) run(s *Snapshot, fleet *vmcheck.Fleet) (findings []Finding, skipped string) {
	if c.onVMs != nil {
		return runOnVMs(c.onVMs, fleet)
	}
	if reason := c.skipReason(s); reason != "" {
		return nil, reason
	}
	if c.leftOut != nil {
		skipped = c.leftOut(s)
	}
	return c.find(s), skipped
}

// Outstanding returns the findings that rule out a recovery: the critical ones, a publish that is waiting,
// and any fault in a VM's file.
func (r Report) Outstanding() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
		return f.Severity != Critical && !traitsOf(f).RulesOutRecovery
	})
}

func traitsOf(finding Finding) trait.Traits {
	for _, check := range checks {
		if check.ID == finding.Check {
			return check.Traits
		}
	}
	return trait.Traits{}
}

func (c Check) skipReason(s *Snapshot) string {
	if s.lacksTables() && (!c.Traits.WithoutTables || !c.Traits.IsAbout(trait.VM)) {
		return trait.NoDatabase
	}
	if c.lacks == nil {
		return ""
	}
	return c.lacks(s)
}

func (c Check) fires(s *Snapshot) bool { return c.skipReason(s) == "" && len(c.find(s)) > 0 }

func lacksLocalDNS(s *Snapshot) string {
	if s.Settings.LocalDNSOff() {
		return "Local DNS is off."
	}
	return ""
}

// about returns the finding for rows, or nothing if there are none. Its summary continues "Row 7 has".
func (f Finding) about(rows []int64) []Finding {
	if len(rows) == 0 {
		return nil
	}
	f.Rows = rows
	f.Summary = words.Numbered("Row", rows) + words.Pick(len(rows), " has ", " have ") + f.Summary
	return []Finding{f}
}
