package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// AddAudit enters the findings.
func (d *Document) AddAudit(audit dnsblob.Report) {
	d.Findings = audit.Findings
	d.Skipped = audit.Skipped
	d.VMs = audit.VMs
	d.Note(audit.Notes...)
}

func (d *Document) addSnapshot(snapshot *dnsblob.Snapshot, audit dnsblob.Report) {
	d.AddAudit(audit)
	d.noteStandby(snapshot.Director.Standby)
	if look := snapshot.VMs; look != nil && look.WithoutDatabase && !look.Local && snapshot.LiveTasks == nil {
		d.Note("The director's running tasks could not be read, so a VM that is being deployed may be shown as a fault.")
	}
	if snapshot.SyncDNS != nil && !snapshot.Settings.LocalDNSOff() {
		d.SyncDNS, _ = snapshot.SyncDNS.Judge()
	}
}

// AddCheck enters the result of the check command.
func (d *Document) AddCheck(snapshot *dnsblob.Snapshot, result check.Result) {
	d.addSnapshot(snapshot, result.Audit)
	d.Ignored = result.Ignored
	if skip := result.Unmet; skip != nil {
		d.Fail(fault.New(result.Ending, wordUnmet(*skip), "Add what that check needs, or remove that --require."))
		return
	}
	d.End(result.Ending, tally(result)+" "+coverage(result), firstStep(result.Counted))
	d.textSummary = tally(withoutRepairedRows(result)) + " " + coverage(result)
}

// firstStep is the advice of the worst finding, or of a quicker one that is as bad.
func firstStep(findings []dnsblob.Finding) advice.Advice {
	if len(findings) == 0 || !findings[0].Severity.AtLeast(dnsblob.Warning) {
		return noAdvice
	}
	return check.Next(quickest(findings, findings[0]))
}

// quickest prefers a finding that --fix-vms cures to one that is no worse, and that repair cannot cure.
func quickest(findings []dnsblob.Finding, worst dnsblob.Finding) dnsblob.Finding {
	if slices.ContainsFunc(worst.Commands, func(command string) bool { return strings.HasPrefix(command, program+" repair") }) {
		return worst
	}
	for _, finding := range findings {
		isFixed := slices.Contains(finding.Commands, vmcheck.FixCommand(true)) || slices.Contains(finding.Commands, vmcheck.FixCommand(false))
		if isFixed && finding.Severity.AtLeast(worst.Severity) {
			return finding
		}
	}
	return worst
}

func withoutRepairedRows(result check.Result) check.Result {
	result.Counted = slices.DeleteFunc(slices.Clone(result.Counted), isRepairedRow)
	result.Audit.Findings = slices.DeleteFunc(slices.Clone(result.Audit.Findings), isRepairedRow)
	return result
}

func wordUnmet(skip dnsblob.Skip) string {
	return fmt.Sprintf("The required check %s was skipped. %s", skip.Check, skip.Reason)
}

func tally(result check.Result) string {
	var counts []string
	for _, severity := range []dnsblob.Severity{dnsblob.Critical, dnsblob.Warning, dnsblob.Info} {
		if n := result.Count(severity); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", severity))
		}
	}
	if ignored := len(result.Audit.Findings) - len(result.Counted); ignored > 0 {
		counts = append(counts, fmt.Sprint(ignored, " ignored"))
	}
	where := ""
	if result.Director.Standby {
		where = " on this standby"
	}
	if len(counts) == 0 {
		return "No findings" + where + "."
	}
	return "Findings" + where + ": " + strings.Join(counts, ", ") + "."
}

func coverage(result check.Result) string {
	skipped := len(result.Audit.Skipped)
	ran := words.Count(len(dnsblob.Checks())-skipped, "check") + " ran"
	if skipped == 0 {
		return ran + "."
	}
	return fmt.Sprintf("%s, and %d %s skipped.", ran, skipped, words.Pick(skipped, "was", "were"))
}

// AddRecordFailures enters the VMs that a file of many VMs' records says nothing about.
func (d *Document) AddRecordFailures(failed []records.Failure) {
	d.RecordsFailed = failed
	if len(failed) == 0 {
		return
	}
	var failures []string
	for _, failure := range failed {
		failures = append(failures, failure.Instance+" ("+words.Clip(failure.Reason)+")")
	}
	d.Warn(fmt.Sprintf("No records came from %s, which may have another version: %s.",
		words.Count(len(failures), "VM"), words.List(failures)))
}
