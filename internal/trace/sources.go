package trace

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Options is what the operator gave.
type Options struct {
	Where      session.Options
	Held       []dnsblob.Held
	AliasFiles []string
	Resolver   string
	// Connect is called only if Where names a database.
	Connect func(context.Context) (*session.Session, error)
	// LookAtVMs is called in its place if Where asks for the VMs. Either way, the name must be their only one.
	LookAtVMs func(context.Context, []dnsblob.Held) (*dnsblob.Snapshot, error)
}

// sources are what there is to look at. snapshot and tables are nil away from the director's database.
type sources struct {
	snapshot *dnsblob.Snapshot
	tables   *dnsblob.Zone // its entries are in the order of the snapshot's records
	held     []dnsblob.Held
	jobs     boshdns.Config
	// jobsKnown is set when jobs has every alias and handler of a VM, so that any other name is an outside one.
	jobsKnown bool
	own       ownVM
	resolver  string
	// look is nil without --vms. onlyVMs is the snapshot that holds it, if there is no database.
	look    *vmfacts.Look
	onlyVMs *dnsblob.Snapshot
}

func gather(ctx context.Context, options Options) (seen sources, err error) {
	seen.held = options.Held
	if options.Resolver != "" {
		seen.resolver, err = parseResolver(options.Resolver)
		if err != nil {
			return seen, err
		}
	}
	seen.jobs.AliasFiles, err = records.LoadAliases(options.AliasFiles)
	if err != nil {
		return seen, err
	}
	root := options.Where.VcapRoot()
	if !options.Where.VMs.Ask && isDeployedVM(options.Where) {
		if err := seen.readOwnVM(root); err != nil {
			return seen, err
		}
		// With a database or others' records, this is a jumpbox, and the name may be an alias elsewhere.
		seen.jobsKnown = !options.Where.NamesDatabase() && len(options.Held) == 0
	}
	if options.Where.NamesDatabase() {
		err = seen.readDirector(ctx, options)
		return seen, err
	}
	if options.Where.VMs.Ask {
		seen.onlyVMs, err = options.LookAtVMs(ctx, seen.held)
		if err == nil {
			seen.enterLook(seen.onlyVMs)
		}
		return seen, err
	}
	if len(seen.held) == 0 && seen.resolver == "" {
		return seen, fault.New(fault.Failed, "There is no director here, and no "+root.Path(ownRecords)+".",
			"Run this with sudo on the director or on a deployed VM, or pass --vms, --db-url, --records or --resolver.")
	}
	return seen, nil
}

func (s *sources) readDirector(ctx context.Context, options Options) error {
	open, err := options.Connect(ctx)
	if err != nil {
		return err
	}
	defer open.Close()
	s.snapshot, err = open.Snapshot(ctx, s.held)
	if err != nil {
		return err
	}
	s.tables, err = open.Store.Zone(ctx, s.snapshot)
	if err != nil {
		return err
	}
	if err := open.AskVMs(ctx, s.snapshot); err != nil {
		return err
	}
	s.enterLook(s.snapshot)
	return nil
}

func (s *sources) enterLook(snapshot *dnsblob.Snapshot) {
	s.held = snapshot.Held
	s.look = snapshot.VMs
}

// earliestZone is the one nearest to the source: the tables, or else the newest file.
func (s *sources) earliestZone() *dnsblob.Zone {
	if s.tables != nil {
		zone := *s.tables
		// Before v269 no table holds the aliases.
		if blob := s.snapshot.Content.Zone; blob != nil && s.snapshot.Director.Schema == dnsblob.SchemaV262 {
			zone.Aliases = blob.Aliases
		}
		return &zone
	}
	newest := &dnsblob.Zone{Version: -1}
	for _, zone := range s.laterZones() {
		if zone.Version > newest.Version {
			newest = zone
		}
	}
	return newest
}

// laterZones are the blob and the VMs' files, as far as they could be read.
func (s *sources) laterZones() (zones []*dnsblob.Zone) {
	if s.snapshot != nil && s.snapshot.Content.Zone != nil {
		zones = append(zones, s.snapshot.Content.Zone)
	}
	for _, held := range s.held {
		if held.Zone != nil {
			zones = append(zones, held.Zone)
		}
	}
	return zones
}
