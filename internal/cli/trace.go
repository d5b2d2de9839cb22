package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
)

const ownRecords = "instance/dns/records.json"

func (r *run) trace(ctx context.Context, name string) error {
	if err := trace.CheckName(name); err != nil {
		return err
	}
	sources, err := r.traceFiles()
	if err != nil {
		return err
	}
	if r.flags.where.NamesDatabase() {
		if err := r.traceDatabase(ctx, &sources); err != nil {
			return err
		}
	} else if len(sources.Held) == 0 && sources.Resolver == "" {
		return fault.New(fault.Failed, "There is no director here, and no "+r.flags.where.VcapRoot().Path(ownRecords)+".",
			"Run this with sudo on the director or on a deployed VM, or pass --db-url, --records or --resolver.")
	}
	result := trace.Run(ctx, name, sources)
	if ctx.Err() != nil {
		return fault.Interruption()
	}
	r.doc.Trace, r.doc.Summary, r.doc.Next = &result, result.Summary, result.Next
	if result.LostAt != "" {
		r.doc.ExitCode = fault.Problems
	}
	return nil
}

// traceFiles uses a deployed VM's own files, unless the operator gave records from elsewhere.
func (r *run) traceFiles() (sources trace.Sources, err error) {
	f, root := &r.flags, r.flags.where.VcapRoot()
	recordFiles, aliasFiles := f.records.Value(), f.aliases.Value()
	if _, err := os.Stat(root.Path(ownRecords)); !os.IsNotExist(err) && len(recordFiles) == 0 && !root.IsDirector() {
		ownAliases, _ := filepath.Glob(root.Path("jobs/*/dns/aliases.json"))
		recordFiles, aliasFiles = []string{root.Path(ownRecords)}, append(aliasFiles, ownAliases...)
	}
	if f.resolver != "" {
		if sources.Resolver, err = trace.ParseResolver(f.resolver); err != nil {
			return sources, err
		}
	}
	if sources.Held, err = r.loadRecords(recordFiles); err != nil {
		return sources, err
	}
	sources.Aliases, err = records.LoadAliases(aliasFiles)
	return sources, err
}

func (r *run) traceDatabase(ctx context.Context, sources *trace.Sources) error {
	s, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	if sources.Snapshot, err = s.Snapshot(ctx, sources.Held); err != nil {
		return err
	}
	sources.Tables, err = s.Store.Zone(ctx, sources.Snapshot)
	return err
}
