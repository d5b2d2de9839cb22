package repair

import (
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// These end a run that writes nothing to the director.

func (j *Job) stopAtPreview(d draft) error {
	next := "Run the same command without --dry-run."
	summary := "This was a dry run. Nothing was changed."
	if j.Out != "" {
		if err := j.savePlan(d); err != nil {
			return err
		}
		summary = "The plan is saved in " + j.Out + ". Nothing was changed."
		next = fmt.Sprintf("Run `bosh-dns-repair repair --plan %s`.", shellquote.Join(j.Out))
	}
	if d.plan.RisksNames() && !j.AcceptRecordLoss {
		next = reconcileFirst
	}
	critical := slices.IndexFunc(j.outcome.Audit.Findings, func(f dnsblob.Finding) bool { return f.Severity == dnsblob.Critical })
	switch {
	case d.plan.HasWork():
		j.end(fault.Problems, summary, next)
	case d.withheld != nil:
		j.end(fault.Problems, summary, reconcileFirst)
	case critical >= 0:
		j.end(fault.Problems, "This repair has nothing to do, but a critical finding remains.", j.outcome.Audit.Findings[critical].Next)
	default:
		j.end(fault.OK, nothingSummary(d), "")
	}
	return nil
}

func nothingSummary(d draft) string {
	if d.applied {
		return "The plan is already applied. Nothing was changed."
	}
	return "There is nothing to repair. Nothing was changed."
}

func (j *Job) nothingToDo(d draft) {
	if outstanding := j.outcome.Audit.Outstanding(); len(outstanding) > 0 && !d.applied {
		j.end(fault.NotRecovered, "This repair has nothing to do, but "+outstanding[0].Check+" remains. Nothing was changed.", outstanding[0].Next)
		return
	}
	j.end(fault.OK, nothingSummary(d), "")
	if findings := j.outcome.Audit.Findings; len(findings) > 0 && findings[0].Severity == dnsblob.Warning {
		j.outcome.Next = findings[0].Next
	}
	if last := j.lastUnproven; last != nil {
		j.outcome.Summary += " The last repair's verdict was " + last.Verdict + ", and this run did not verify."
		j.outcome.Next = "Run `bosh-dns-repair verify --probe`."
	}
}

func (j *Job) leaveToOperator(plan dnsblob.Plan) {
	for _, step := range plan.Steps {
		j.leave(step)
	}
	j.end(fault.NotRecovered, "The repair cannot be made from here. Nothing was changed.", manualAdvice(plan.Steps[0].Command))
}

func manualAdvice(command string) string {
	return "On the director VM, run `" + command + "`. Then run `bosh-dns-repair verify --probe`."
}

const reconcileFirst = "First bring the tables up to date with `bosh cloud-check` and `bosh deploy`, or add --accept-record-loss."

func recordLoss(plan dnsblob.Plan) error {
	message := "Publishing the restored tables would take away every name made since the backup, and those names are not known."
	if n := len(plan.NamesAtRisk); n > 0 {
		message = "Publishing the restored tables would take away or readdress " + words.Count(n, "name") + " that VMs hold."
	}
	return fault.New(fault.Refused, message, reconcileFirst)
}
