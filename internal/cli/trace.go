package cli

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
)

func (r *run) trace(ctx context.Context, name string) error {
	held, err := r.loadRecords(r.flags.records.Value())
	if err != nil {
		return err
	}
	r.flags.where.VMs.Names = []string{name}
	result, err := trace.Run(ctx, name, trace.Options{
		Where:      r.flags.where,
		Held:       held,
		AliasFiles: r.flags.aliases.Value(),
		Resolver:   r.flags.resolver,
		Connect:    r.connect,
		LookAtVMs:  r.lookAtVMs,
	})
	if err != nil {
		return err
	}
	r.doc.Trace = &result
	r.doc.VMs = result.VMs
	r.doc.Summary, r.doc.Next = result.Summary, result.Next
	r.doc.Warnings = append(r.doc.Warnings, result.Warnings...)
	if result.Failed {
		r.doc.ExitCode = report.ExitCode(fault.Problems)
	}
	return nil
}
