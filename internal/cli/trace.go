package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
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
	} else if len(sources.Held) == 0 && sources.Resolver == "" && sources.OwnRecordsProblem == "" {
		return fault.New(fault.Failed, "There is no director here, and no "+r.flags.where.VcapRoot().Path(ownRecords)+".",
			"Run this with sudo on the director or on a deployed VM, or pass --db-url, --records or --resolver.")
	}
	result := trace.Run(ctx, name, sources)
	if ctx.Err() != nil {
		return fault.Interruption()
	}
	r.doc.Trace, r.doc.Summary, r.doc.Next = &result, result.Summary, result.Next
	r.doc.Warnings = append(r.doc.Warnings, result.Warnings...)
	if result.LostAt != "" {
		r.doc.ExitCode = report.ExitCode(fault.Problems)
	}
	return nil
}

// traceFiles adds a deployed VM's own aliases, and its own records unless the operator gave others.
func (r *run) traceFiles() (sources trace.Sources, err error) {
	f, root := &r.flags, r.flags.where.VcapRoot()
	if f.resolver != "" {
		if sources.Resolver, err = trace.ParseResolver(f.resolver); err != nil {
			return sources, err
		}
	}
	if sources.Held, err = r.loadRecords(f.records.Value()); err != nil {
		return sources, err
	}
	aliasFiles := f.aliases.Value()
	sign := "instance"
	if f.where.NamesDatabase() {
		sign = ownRecords // a jumpbox can be a BOSH VM that was never meant to have records
	}
	if _, err := os.Stat(root.Path(sign)); err == nil && !root.IsDirector() {
		ownAliases, _ := filepath.Glob(root.Path("jobs/*/dns/aliases.json"))
		if aliasFiles = append(aliasFiles, ownAliases...); len(sources.Held) == 0 {
			if err := readOwnRecords(root.Path(ownRecords), &sources); err != nil {
				return sources, err
			}
		}
	}
	sources.Aliases, err = records.LoadAliases(aliasFiles)
	return sources, err
}

// readOwnRecords takes an absent or damaged file for the fault itself. Only a lack of permission is a failure to look.
func readOwnRecords(path string, sources *trace.Sources) error {
	own, err := records.Load([]string{path})
	if sources.Held = own.Held; err == nil {
		return nil
	}
	if _, readErr := os.ReadFile(path); errors.Is(readErr, fs.ErrPermission) {
		return err
	}
	sources.OwnRecordsProblem = err.Error()
	return nil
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
