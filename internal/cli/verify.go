package cli

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

func (r *run) verify(ctx context.Context, _ string) (err error) {
	options := r.flags.repair.Verify
	options.Progress, r.doc.Verification = r.console.progress, verify.NotRun()
	if err := r.flags.checkWatchFlags("verify"); err != nil {
		return err
	}
	if options.Held, err = r.loadRecords(r.flags.records.Value()); err != nil {
		return err
	}
	s, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	if options.Probe && !r.flags.nonInteractive && !canAsk() {
		return cannotAsk()
	}
	if !r.console.json {
		r.console.text.Introduce(r.doc) // any trouble with the API should not wait for the end of the watch
	}
	result, err := verify.Run(ctx, s, options)
	r.enterAudit(result.Audit)
	if r.doc.Verification = result; result.ProbeLeft != "" {
		r.doc.Changed, r.doc.Warnings = repair.Unknown, append(r.doc.Warnings, result.ProbeLeft)
	}
	r.doc.Summary, r.doc.Next = "sync-dns delivers.", result.Next
	if result.Verdict != verify.Recovered {
		r.doc.ExitCode, r.doc.Summary = report.ExitCode(fault.NotRecovered), "Recovery was not shown."
	}
	return err
}

func (f *flags) checkWatchFlags(command string) error {
	switch watch := f.repair.Verify; {
	case watch.Timeout <= 0:
		return usage(command, "--timeout must be above zero.")
	case watch.AllowLagging < 0:
		return usage(command, "--allow-lagging cannot be negative.")
	}
	return nil
}
