package cli

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
)

func (r *run) trace(ctx context.Context, name string) error {
	held, err := r.loadRecords(r.flags.records.Value())
	if err != nil {
		return err
	}
	r.flags.where.VMs.Names = []string{name}
	seen, err := trace.Look(ctx, name, trace.Options{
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
	r.doc.Traced(trace.Judge(seen))
	return nil
}
