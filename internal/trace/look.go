package trace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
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

// Seen is what there is to judge by. snapshot and tables are nil away from the director's database.
type Seen struct {
	name     string
	snapshot *dnsblob.Snapshot
	tables   *dnsblob.Zone // its entries are in the order of the snapshot's records
	held     []dnsblob.Held
	jobs     boshdns.Config
	// heard is the reply to --resolver, or nil.
	heard *Reply
	// look is nil if no VM was asked. onlyVMs is the snapshot that holds it, if there is no database.
	look    *vmfacts.Look
	onlyVMs *dnsblob.Snapshot
}

// Look gathers all that can be seen of name from here.
func Look(ctx context.Context, name string, options Options) (seen Seen, err error) {
	if err := checkName(name, options.Where); err != nil {
		return seen, err
	}
	seen = Seen{name: canonical(name), held: options.Held}
	var resolver string
	if options.Resolver != "" {
		resolver, err = parseResolver(options.Resolver)
		if err != nil {
			return seen, err
		}
	}
	seen.jobs.AliasFiles, err = records.LoadAliases(options.AliasFiles)
	if err != nil {
		return seen, err
	}
	if err := seen.read(ctx, options); err != nil {
		return seen, err
	}
	if resolver != "" {
		seen.heard = new(askDNS(ctx, resolver, seen.name))
	}
	if ctx.Err() != nil {
		return seen, fault.Interruption()
	}
	return seen, nil
}

// checkName rejects what no resolver could be asked.
func checkName(name string, where session.Options) error {
	_, valid := dns.IsDomainName(name)
	switch {
	case !valid || canonical(name) == "" || strings.ContainsAny(name, " /:@\\"):
		return fault.New(fault.Failed, "That is not a DNS name.",
			"Give the name alone, such as q-s0.web.default.shop.bosh, with no scheme or port.")
	case where.VMs.Ask && !fleet.IsName(name):
		return fault.New(fault.Failed, "--vms can look up only a name of letters, digits, - and _.",
			"Write q-s0 for a leading *, or leave out --vms.")
	}
	return nil
}

func (s *Seen) read(ctx context.Context, options Options) (err error) {
	where := options.Where
	onVM := !where.VMs.Ask && fleet.IsDeployedVM(where.VcapRoot())
	if onVM {
		if err := s.readThisVM(ctx, where); err != nil {
			return err
		}
	}
	switch {
	case where.NamesDatabase():
		return s.readDirector(ctx, options)
	case where.VMs.Ask:
		s.onlyVMs, err = options.LookAtVMs(ctx, s.held)
		if err != nil {
			return err
		}
		s.enterLook(s.onlyVMs)
	case !onVM && len(s.held) == 0 && options.Resolver == "":
		return fault.New(fault.Failed,
			"There is no director here, and no "+where.VcapRoot().Path("instance/dns/records.json")+".",
			"Run this with sudo on the director or on a deployed VM, or add --vms, --db-url, --records or --resolver.")
	}
	return nil
}

// readThisVM takes only the aliases and handlers of a jumpbox, which need not have the name. A VM is one when a
// database or others' records are given.
func (s *Seen) readThisVM(ctx context.Context, where session.Options) error {
	isJumpbox := where.NamesDatabase() || len(s.held) > 0
	asked := where.VMs.Questions
	if isJumpbox || !fleet.IsName(s.name) {
		asked = fleet.Questions{}
	}
	result, err := fleet.AskHere(ctx, where.VcapRoot(), asked, nil)
	if err != nil && isJumpbox {
		return nil // it is not what the operator asked about
	}
	if err != nil {
		return err
	}
	vm := result.Look.VMs[0]
	job := cmp.Or(vm.BoshDNS, &vmfacts.BoshDNS{AliasFiles: vm.UnusedAliases})
	config, malformed := job.Config()
	for _, file := range append(malformed, job.BadHandlers...) {
		return fault.New(fault.Failed, file.Path+" is not a usable file: "+file.Problem+".",
			"bosh-dns cannot start with it, so do not restart bosh-dns. Correct the job's properties, and deploy.")
	}
	if len(asked.Names) == 0 {
		s.addJobs(config)
	}
	if !isJumpbox {
		result.Look.WithoutDatabase = true
		s.onlyVMs = &dnsblob.Snapshot{TakenAt: time.Now().UTC(), Content: dnsblob.Content{State: dnsblob.ContentUnread}}
		result.Enter(s.onlyVMs)
		s.enterLook(s.onlyVMs)
	}
	return nil
}

func (s *Seen) addJobs(config boshdns.Config) {
	s.jobs.AliasFiles = slices.Concat(s.jobs.AliasFiles, config.AliasFiles)
	s.jobs.Handlers = config.Handlers
}

func (s *Seen) readDirector(ctx context.Context, options Options) error {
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

func (s *Seen) enterLook(snapshot *dnsblob.Snapshot) {
	s.held = snapshot.Held
	s.look = snapshot.VMs
}

// earliestZone is the one nearest to the source: the tables, or else the newest file.
func (s *Seen) earliestZone() *dnsblob.Zone {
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
func (s *Seen) laterZones() (zones []*dnsblob.Zone) {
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
