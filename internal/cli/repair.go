package cli

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

func (r *run) repair(ctx context.Context, _ string) (err error) {
	f := &r.flags
	r.doc.ExpectPlan()
	if err := f.checkRepairFlags(); err != nil {
		return err
	}
	options := f.repair
	options.Verify = f.proofOptions()
	options.Verify.Probe = !f.noProbe
	options.Deployments = f.where.VMs.Deployments
	options.Instances = f.where.VMs.Instances
	if options.FixVMs && f.where.OnlyVMs() {
		return r.fixVMsOnly(ctx, options)
	}
	if f.plan != "" {
		options.Saved, err = repair.LoadPlan(f.plan)
		if err != nil {
			return err
		}
	}
	options.Held, err = r.loadHeld()
	if err != nil {
		return err
	}
	return r.runJob(ctx, options, func(job *repair.Job) repair.Outcome { return job.Repair(ctx) })
}

func (f *flags) checkRepairFlags() error {
	options := f.repair
	shapesPlan := options.Out != "" || options.Prune || options.RemoveStaleRecords || options.Restart ||
		options.Publish || len(f.records.Value()) > 0 || f.minVersion != 0
	switch {
	case f.plan != "" && shapesPlan:
		return usage("repair", "--plan applies just what was saved, so it takes no flag that makes a plan.")
	case options.FixVMs && f.where.OnlyVMs() && (shapesPlan || f.plan != ""):
		return usage("repair", "With no database, repair only fixes VMs. Saved plans and the flags for the director "+
			"need --ssh or --db-url.")
	case options.RowsOnly && (options.Prune || options.RemoveStaleRecords || options.Restart || options.Publish || options.FixVMs || f.plan != ""):
		return usage("repair", "--rows-only deletes nothing and runs no step, so it takes no flag that does, and no --plan.")
	case options.Verify.Probe && f.noProbe:
		return usage("repair", "--probe and --no-probe contradict each other.")
	case options.Publish && options.NoPublish:
		return usage("repair", "--publish and --no-publish contradict each other.")
	case options.Settle < 0:
		return usage("repair", "--settle cannot be negative.")
	}
	return f.checkProofFlags("repair")
}

func (r *run) undo(ctx context.Context, id string) error {
	if id == journal.Last {
		id = ""
	}
	r.doc.ExpectPlan()
	return r.runJob(ctx, r.flags.repair, func(job *repair.Job) repair.Outcome { return job.Undo(ctx, id) })
}

func (r *run) runJob(ctx context.Context, options repair.Options, work func(*repair.Job) repair.Outcome) error {
	if options.PublishTimeout <= 0 {
		return usage(r.doc.Command, "--publish-timeout must be above zero.")
	}
	s, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	job := r.newJob(options)
	job.Session = s
	r.doc.AddOutcome(work(job), report.Setting{Journal: r.journal(), Prune: options.Prune, Out: options.Out})
	return nil
}

func (r *run) fixVMsOnly(ctx context.Context, options repair.Options) error {
	vms, err := r.openVMsOnly(ctx)
	if err != nil {
		return err
	}
	r.doc.AddOutcome(r.newJob(options).FixVMsOnly(ctx, vms), report.Setting{Journal: r.journal()})
	return nil
}

func (r *run) newJob(options repair.Options) *repair.Job {
	options.Author = journal.Operator()
	return &repair.Job{Journal: r.journal(), Operator: operator{r}, Options: options, WordEvidence: report.WordProof}
}

// operator is the console, as a repair sees it.
type operator struct{ *run }

// Preview is shown under --json too when a question follows, on stderr: nobody should agree to an unseen plan.
func (o operator) Preview(outcome repair.Outcome) {
	o.doc.AddProgress(outcome)
	asks := o.console.stdinIsTerminal && !o.flags.nonInteractive && !o.flags.repair.OnlyPreviews()
	if !o.console.json || asks {
		o.console.clearProgress()
		o.console.text.Preview(o.doc)
	}
}

func (o operator) Confirm(ctx context.Context) error {
	if o.flags.nonInteractive {
		return nil
	}
	return o.console.ask(ctx, o.doc.Question())
}

func (o operator) Progress(progress repair.Progress) {
	o.console.progress(report.RepairProgress(progress))
}

func (o operator) Acted(outcome repair.Outcome) {
	o.doc.AddProgress(outcome)
	if !o.console.json {
		o.console.clearProgress()
		o.console.text.Actions(o.doc)
	}
}
