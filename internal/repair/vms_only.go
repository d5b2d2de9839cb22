package repair

import (
	"context"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// FixVMsOnly is Repair with no database, and so with only the steps on VMs. The Job needs no Session.
func (j *Job) FixVMsOnly(ctx context.Context, vms *session.VMsOnly) Outcome {
	j.outcome = Outcome{Changed: store.None, WithoutDatabase: true, OnThisVM: vms.API == nil}
	j.outcome.Ending = EndingOf(j.fixVMsOnly(ctx, vms))
	return j.outcome
}

func (j *Job) fixVMsOnly(ctx context.Context, vms *session.VMsOnly) error {
	j.now = time.Now()
	own, damaged := j.readJournal(vms.Director)
	j.reportDamage(damaged)
	snapshot, err := vms.Look(ctx)
	if err != nil {
		return err
	}
	facts := Facts{Snapshot: snapshot, Entries: own, Now: j.now}
	decision := decideOnVMs(facts, j.Options)
	j.show(decision)
	if decision.Stop != nil {
		return decision.Stop
	}
	if !decision.Plan.HasWork() {
		return j.proveOnVMs(ctx, vms, decision, nil)
	}
	if err := j.Operator.Confirm(ctx); err != nil {
		return err
	}
	entry := j.newEntry(decision.work(facts, journal.Repair), time.Now(), vms.Director)
	entry.Serial = own.NextSerial()
	entry.Settle(journal.Applied)
	if err := j.Journal.Save(entry); err != nil {
		return err
	}
	j.outcome.JournalID = entry.ID
	surroundings := func(ctx context.Context) (*dnsblob.Snapshot, error) { return vms.Snapshot(ctx), nil }
	r := &rollout{
		Job: j, entry: entry, known: newVMFacts(facts, decision.Audit),
		visit: vms.Fleet.Visit, surroundings: surroundings, clock: time.Now,
	}
	err = j.noteFailedTurn(entry, r.run(ctx))
	if err == nil {
		err = j.proveOnVMs(ctx, vms, decision, entry)
	}
	if vms.API != nil {
		j.postEvent(ctx, vms.API, entry)
	}
	return err
}

// proveOnVMs looks at all the chosen VMs once more. entry is nil when only an earlier run's proof was missing.
func (j *Job) proveOnVMs(ctx context.Context, vms *session.VMsOnly, decision Decision, entry *journal.Entry) error {
	if j.NoVerify {
		return j.conclude(decision, entry, proof.Skipped, &Ending{Reason: NotVerified})
	}
	snapshot, err := vms.Look(ctx)
	if err != nil {
		return cutShort(err)
	}
	result := verify.JudgeLook(snapshot)
	j.outcome.Verification = &result
	j.addSkipped(result.Audit.Skipped)
	verdict, ending := judgeWatch(decision, result, dnsblob.Step{})
	return j.conclude(decision, entry, verdict, ending)
}
