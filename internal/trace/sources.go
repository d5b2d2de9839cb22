package trace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

const ownRecords = "instance/dns/records.json"

// Options is what the operator gave.
type Options struct {
	Where      session.Options
	Held       []dnsblob.Held
	AliasFiles []string
	Resolver   string
	// Connect is called only if Where names a database.
	Connect func(context.Context) (*session.Session, error)
}

// Run traces name through everything that can be seen from here.
func Run(ctx context.Context, name string, options Options) (Result, error) {
	if err := checkName(name); err != nil {
		return Result{}, err
	}
	seen, err := gather(ctx, options)
	if err != nil {
		return Result{}, err
	}
	result := follow(ctx, name, seen)
	if ctx.Err() != nil {
		return Result{}, fault.Interruption()
	}
	return result, nil
}

func gather(ctx context.Context, options Options) (seen Sources, err error) {
	seen.Held = options.Held
	if options.Resolver != "" {
		seen.Resolver, err = parseResolver(options.Resolver)
		if err != nil {
			return seen, err
		}
	}
	root := options.Where.VcapRoot()
	aliasFiles := options.AliasFiles
	if isDeployedVM(options.Where) {
		own, _ := filepath.Glob(root.Path("jobs/*/dns/aliases.json"))
		aliasFiles = slices.Concat(aliasFiles, own)
		if err := seen.readOwnRecords(root); err != nil {
			return seen, err
		}
	}
	seen.Aliases, err = records.LoadAliases(aliasFiles)
	if err != nil {
		return seen, err
	}
	if options.Where.NamesDatabase() {
		err = seen.readDirector(ctx, options)
		return seen, err
	}
	if len(seen.Held) == 0 && seen.Resolver == "" && seen.OwnRecordsProblem == "" {
		return seen, fault.New(fault.Failed, "There is no director here, and no "+root.Path(ownRecords)+".",
			"Run this with sudo on the director or on a deployed VM, or pass --db-url, --records or --resolver.")
	}
	return seen, nil
}

func isDeployedVM(where session.Options) bool {
	sign := "instance"
	if where.NamesDatabase() {
		sign = ownRecords // a jumpbox can be a BOSH VM that was never meant to have records
	}
	_, err := os.Stat(where.VcapRoot().Path(sign))
	return err == nil && !where.VcapRoot().IsDirector()
}

// readOwnRecords takes an absent or damaged file for the fault itself. Only a lack of permission is a failure to look.
func (s *Sources) readOwnRecords(root director.Root) error {
	if len(s.Held) > 0 {
		return nil
	}
	own, err := records.Load([]string{root.Path(ownRecords)})
	switch {
	case errors.Is(err, fs.ErrPermission):
		return err
	case err != nil:
		s.OwnRecordsProblem = err.Error()
	}
	s.Held = own.Held
	return nil
}

func (s *Sources) readDirector(ctx context.Context, options Options) error {
	open, err := options.Connect(ctx)
	if err != nil {
		return err
	}
	defer open.Close()
	s.Snapshot, err = open.Snapshot(ctx, s.Held)
	if err != nil {
		return err
	}
	s.Tables, err = open.Store.Zone(ctx, s.Snapshot)
	return err
}
