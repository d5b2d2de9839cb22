package report

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Traced enters a trace, and words it.
func (d *Document) Traced(result trace.Result) {
	for i, stage := range result.Stages {
		result.Stages[i].Detail, _ = wordStage(stage, result)
	}
	result.Next = traceAdvice(result)
	result.Summary = traceSummary(result)
	if !result.Failed() && result.Critical == nil && result.Remaining > 0 {
		result.Summary += " Apart from this name, check finds " + words.Count(result.Remaining, "warning") + "."
	}
	d.Trace = &result
	d.VMs = result.VMs
	d.Summary = result.Summary
	d.Next = result.Next
	d.Warnings = append(d.Warnings, result.Warnings...)
	if result.Failed() {
		d.ExitCode = ExitCode(fault.Problems)
	}
}

func traceSummary(result trace.Result) string {
	const healthy = "The director's side is healthy."
	const noFault = "No fault was found in the stages that could be checked."
	switch result.Ending {
	case trace.Lost:
		summary := "The first stage at fault is: " + string(result.LostAt) + "."
		if result.DirectorIsHealthy && result.LostAt != trace.StageRecords {
			summary += " " + healthy
		}
		return summary
	case trace.NoVMAsked:
		return "No VM could be checked, so it is not known whether the name resolves there."
	case trace.OnNoVM:
		return "Every VM that was reached was skipped, and the name resolved on none."
	case trace.Unjudged:
		summary := "This name cannot be checked from here. It may be a job's alias, or under a job's handler, " +
			"and only the VMs have those."
		if result.Critical != nil {
			summary += " But the director has a critical finding, " + result.Critical.Check + ", which can break any alias."
		}
		return summary
	case trace.RightOnVMs, trace.RightOnJudgedVMs:
		return "The name is right on every VM that was checked."
	case trace.PassedOn:
		return whereItGoes(result) + " " + noFault
	case trace.NoFault:
	}
	if result.DirectorIsHealthy {
		return healthy
	}
	return noFault
}

// whereItGoes is for a name that bosh-dns does not answer itself.
func whereItGoes(result trace.Result) string {
	switch {
	case result.Kind == trace.HandlerName:
		return "bosh-dns gives this name to the handler for " + result.Facts.Expected.Domain + "."
	case !result.Facts.JobsKnown:
		return "This is an external name, unless a job makes it an alias. The director has no part in it."
	case result.Facts.Resolved:
		return "No record, alias or handler has this name, so systemd-resolved uses its own servers, not bosh-dns."
	}
	return "No record, alias or handler has this name, so bosh-dns treats it as an external name."
}
