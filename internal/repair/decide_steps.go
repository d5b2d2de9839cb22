package repair

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// finishSteps holds the steps, wherever they came from, to the rules that every step must pass.
func (d *draft) finishSteps() {
	if d.directorIsStopped() && (len(d.plan.Steps) > 0 || d.plan.HasChanges()) {
		// Someone stopped it on purpose, as for a backup. With its blobstore down, a publish would only leave a new row.
		d.plan.Steps = nil
		d.remarks = append(d.remarks, Remark{About: DirectorIsStopped})
	}
	if d.plan.Has(dnsblob.Publish) {
		lost := slices.Concat(d.plan.NamesAtRisk, d.Snapshot.NamesLostByPublish())
		d.plan.NamesAtRisk = slices.Compact(slices.Sorted(slices.Values(lost)))
	}
	if !d.plan.Has(dnsblob.Resend) {
		d.plan.ResendTo = nil
	}
	d.plan.Steps = slices.Clone(d.plan.Steps)
	for i, step := range d.plan.Steps {
		d.plan.Steps[i] = d.assign(step)
	}
}

func (d *draft) directorIsStopped() bool { return showsAllStopped(d.Snapshot.SyncDNS) }

func showsAllStopped(process *dnsblob.SyncDNS) bool { return process != nil && process.AllStopped }

// assign gives the operator each step that cannot or may not run from here.
func (d *draft) assign(step dnsblob.Step) dnsblob.Step {
	step.By = dnsblob.ByOperator
	switch {
	case step.Kind == dnsblob.Publish && (d.options.NoPublish || !d.CanPublish):
		step.Command = director.PublishCommand(d.Snapshot.Director.Version)
	case step.Kind == dnsblob.Restart && !d.CanRestart:
		step.Command = director.RestartCommand
	default:
		step.By = dnsblob.ByTool
		step.Command = ""
	}
	return step
}

func (d *draft) unacceptedLoss() Loss {
	if d.options.AcceptRecordLoss {
		return Loss{}
	}
	return Loss{Names: d.plan.NamesAtRisk, Unknown: d.plan.NamesUnknown, Restored: d.rollback,
		Forgotten: d.Snapshot.ForgottenVMs(), Ignored: ignoredWithoutRecord(d.Snapshot)}
}

func ignoredWithoutRecord(snapshot *dnsblob.Snapshot) (ignored []*dnsblob.Instance) {
	for instance := range snapshot.Receivers() {
		isItsRecord := func(record dnsblob.Record) bool { return record.InstanceID == instance.ID }
		if instance.Ignored && !slices.ContainsFunc(snapshot.Records, isItsRecord) {
			ignored = append(ignored, instance)
		}
	}
	return ignored
}

// withholdPublish lets the row fixes go ahead without a publish that would take names away. The counter stays too:
// once that is raised, any deploy takes them.
func (d *draft) withholdPublish() Loss {
	loss := d.unacceptedLoss()
	if !loss.exists() || !d.plan.HasChanges() || !d.plan.Has(dnsblob.Publish) {
		return Loss{}
	}
	d.plan.Steps = slices.DeleteFunc(d.plan.Steps, func(step dnsblob.Step) bool {
		return step.Kind == dnsblob.Publish || step.Kind == dnsblob.RaiseCounter
	})
	d.remarks = append(d.remarks, Remark{About: PublishHeldBack})
	return loss
}

// vetPublish judges a publish again just before it runs, since the operator may have taken a while to answer.
func vetPublish(now *dnsblob.Snapshot, options Options) *Ending {
	if now.Director.Standby {
		return &Ending{Reason: Standby}
	}
	if showsAllStopped(now.SyncDNS) {
		return &Ending{Reason: JobsWereStopped}
	}
	if lost := now.NamesLostByPublish(); len(lost) > 0 && !options.AcceptRecordLoss {
		return &Ending{Reason: NamesWouldBeLost, Loss: Loss{Names: lost, Ignored: ignoredWithoutRecord(now)}}
	}
	return nil
}
