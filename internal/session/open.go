package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
)

// Options is where the operator said that the director is. Empty fields mean "find it".
type Options struct {
	Root              director.Root
	ConfigPath        string
	DBURL, DBProxy    string
	PGPassword        string
	API               director.Access
	APIProxy, NoProxy string
	VMs               VMOptions
}

// VcapRoot returns the folder that stands for /var/vcap.
func (o Options) VcapRoot() director.Root { return cmp.Or(o.Root, director.DefaultRoot) }

// NamesDatabase reports whether there is any way to a director's database.
func (o Options) NamesDatabase() bool {
	return o.DBURL != "" || o.ConfigPath != "" || o.VcapRoot().IsDirector()
}

// opener gathers the real parts of a session.
type opener struct {
	Options
	secrets *secret.Set
	config  *director.Config // nil when no director.yml is used
	notes   []string
}

// Open connects to the database, which must work, and calls the API, which need not.
func Open(ctx context.Context, options Options) (*Session, error) {
	o := &opener{Options: options, secrets: &secret.Set{}}
	target, err := o.locate()
	if err != nil {
		return nil, err
	}
	parts, err := o.surroundings()
	if err != nil {
		return nil, err
	}
	dial, err := tunnel.New("--db-proxy", options.DBProxy, "", o.secrets)
	if err != nil {
		return nil, err
	}
	link, err := dbconn.Open(ctx, target, dial, o.secrets)
	if err != nil {
		return nil, parts.withHealth(ctx, err)
	}
	s, err := o.start(ctx, link, parts)
	if err != nil {
		_ = link.Close()
		return nil, parts.withHealth(ctx, err)
	}
	return s, nil
}

func (o *opener) start(ctx context.Context, link *dbconn.Link, parts Parts) (*Session, error) {
	tables, err := store.Open(ctx, link)
	if err != nil {
		return nil, err
	}
	parts.Store = tables
	s, err := New(ctx, parts)
	if err != nil {
		return nil, err
	}
	if who := s.Director(); who.AwaitsMigration() {
		return nil, tables.HalfMigrated(fmt.Sprintf("the director is v%s, and its DNS tables are from before v269",
			who.Version))
	}
	if err := s.requireVMLogin(); err != nil {
		return nil, err
	}
	s.connection = link
	s.Notes = append(o.notes, s.Notes...)
	return s, nil
}

func (o *opener) locate() (target director.Database, err error) {
	root := o.VcapRoot()
	path := cmp.Or(o.ConfigPath, root.ConfigPath())
	_, statErr := os.Stat(path)
	absent := o.ConfigPath == "" && errors.Is(statErr, fs.ErrNotExist)
	if o.DBURL == "" {
		if absent && o.API.Environment != "" {
			return target, fault.New(fault.Failed,
				"There is no director config at "+path+", and the API alone cannot show the DNS tables.",
				"Add --ssh USER@DIRECTOR or --db-url, or run this with sudo on the director VM.")
		}
		if absent {
			return target, fault.New(fault.Failed, "There is no director config at "+path+".",
				"From a jumpbox, add --ssh USER@DIRECTOR. Or run this with sudo on the director VM, or add --db-url "+
					"or --director-config.")
		}
		o.config, err = director.LoadConfig(path, root)
		if err != nil {
			return target, err
		}
		return o.config.Database()
	}
	target, err = dbconn.ParseURL(o.DBURL)
	if err != nil {
		return target, err
	}
	if target.Password == "" && target.Engine == dnsblob.Postgres {
		target.Password = o.PGPassword
	}
	if absent {
		return target, nil
	}
	return target, o.adoptConfig(path, target)
}

// adoptConfig keeps this VM's logs and publish script from being taken for those of the director behind --db-url.
func (o *opener) adoptConfig(path string, target director.Database) error {
	config, err := director.LoadConfig(path, o.VcapRoot())
	if err != nil && o.ConfigPath != "" {
		return err
	} else if err != nil {
		o.notes = append(o.notes, "Only --db-url is used. "+err.Error())
		return nil //nolint:nilerr // the operator did not ask for this file
	}
	if own, err := config.Database(); o.ConfigPath != "" || o.Root != "" || err == nil && own.SameAs(target) {
		o.config = config
	} else {
		o.notes = append(o.notes, "--db-url is not the database in the director VM's director.yml, so that VM's files "+
			"and logs are not used. "+
			"If it is the same director, add --vcap-root "+string(director.DefaultRoot)+".")
	}
	return nil
}

// surroundings returns every part but the database.
func (o *opener) surroundings() (parts Parts, err error) {
	parts.Now = time.Now
	access := o.API
	if o.config != nil {
		access.Root = o.VcapRoot()
		vm := director.NewVM(o.config, o.secrets)
		parts.VM = machine{vm}
		parts.Health = vm
		parts.Config = &Config{Name: o.config.Name(), Version: o.config.Version(), Settings: o.config.Settings()}
		parts.OnDirector = o.VcapRoot().IsDirector()
	}
	if access.Environment != "" && access.Dial == nil {
		access.Dial, err = tunnel.New("BOSH_ALL_PROXY", o.APIProxy, o.NoProxy, o.secrets)
		if err != nil {
			return parts, err
		}
	}
	api, err := director.FindAPI(access, o.secrets)
	parts.Fleet = o.fleet(api)
	if api != nil {
		parts.API = api
		parts.Instances = api
		parts.APIURL = api.URL
		parts.APINamed = api.Named
	}
	return parts, err
}
