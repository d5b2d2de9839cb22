// Package session finds one director's database, VM and API, and reads them into a snapshot.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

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
}

// VcapRoot returns the folder that stands for /var/vcap.
func (o Options) VcapRoot() director.Root { return cmp.Or(o.Root, director.DefaultRoot) }

// NamesDatabase reports whether there is any way to a director's database.
func (o Options) NamesDatabase() bool {
	return o.DBURL != "" || o.ConfigPath != "" || o.VcapRoot().IsDirector()
}

// Session is an open connection to one director.
type Session struct {
	Store *store.Store
	VM    *director.VM  // nil without a director.yml
	API   *director.API // nil when none was named or found
	// Contact is the API's last answer.
	Contact director.Contact
	// Notes say what could not be used, and why.
	Notes []string

	link     *dbconn.Link
	config   *director.Config
	secrets  *secret.Set
	lastBlob cachedBlob
}

// Open connects to the database, which must work, and calls the API, which need not.
func Open(ctx context.Context, options Options) (*Session, error) {
	s := &Session{secrets: &secret.Set{}}
	target, err := s.locate(options)
	if err != nil {
		return nil, err
	}
	if err := s.findAPI(options); err != nil {
		return nil, err
	}
	dial, err := tunnel.New("--db-proxy", options.DBProxy, "", s.secrets)
	if err != nil {
		return nil, err
	}
	if s.link, err = dbconn.Open(ctx, target, dial, s.secrets); err != nil {
		return nil, err
	}
	if err := s.identify(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close disconnects.
func (s *Session) Close() { _ = s.link.Close() }

// Director returns who the director is.
func (s *Session) Director() dnsblob.Director { return s.Store.Director }

func (s *Session) locate(options Options) (target director.Database, err error) {
	root := options.VcapRoot()
	path := cmp.Or(options.ConfigPath, root.ConfigPath())
	_, statErr := os.Stat(path)
	absent := options.ConfigPath == "" && errors.Is(statErr, fs.ErrNotExist)
	if options.DBURL == "" {
		if absent && options.API.Environment != "" {
			return target, fault.New(fault.Failed, "There is no director config at "+path+", and the API alone cannot show the DNS tables.",
				"Also pass --db-url, with --db-proxy if need be, or run this with sudo on the director VM.")
		}
		if absent {
			return target, fault.New(fault.Failed, "There is no director config at "+path+".",
				"Run this with sudo on the director VM, or pass --db-url or --director-config.")
		}
		if s.config, err = director.LoadConfig(path, root); err != nil {
			return target, err
		}
		return s.config.Database()
	}
	if target, err = dbconn.ParseURL(options.DBURL); err != nil {
		return target, err
	}
	if target.Password == "" && target.Engine == dnsblob.Postgres {
		target.Password = options.PGPassword
	}
	if absent {
		return target, nil
	}
	return target, s.adoptConfig(path, target, options)
}

// adoptConfig keeps this VM's logs and publish script from being taken for those of the director behind --db-url.
func (s *Session) adoptConfig(path string, target director.Database, options Options) error {
	config, err := director.LoadConfig(path, options.VcapRoot())
	if err != nil && options.ConfigPath != "" {
		return err
	} else if err != nil {
		s.Notes = append(s.Notes, "Only --db-url is used. "+err.Error())
		return nil //nolint:nilerr // the operator did not ask for this file
	}
	if own, err := config.Database(); options.ConfigPath != "" || options.Root != "" || err == nil && own.SameAs(target) {
		s.config = config
	} else {
		s.Notes = append(s.Notes, "--db-url is not the database in this VM's director.yml, so nothing on this VM is used. "+
			"If it is the same director, add --vcap-root "+string(director.DefaultRoot)+".")
	}
	return nil
}

func (s *Session) findAPI(options Options) (err error) {
	access := options.API
	if s.config != nil {
		s.VM, access.Root = director.NewVM(s.config, s.secrets), options.VcapRoot()
	}
	if access.Environment != "" {
		if access.Dial, err = tunnel.New("BOSH_ALL_PROXY", options.APIProxy, options.NoProxy, s.secrets); err != nil {
			return err
		}
	}
	s.API, err = director.FindAPI(access, s.secrets)
	return err
}

func (s *Session) identify(ctx context.Context) (err error) {
	if s.Store, err = store.Open(ctx, s.link); err != nil {
		return err
	}
	who := &s.Store.Director
	if s.config != nil {
		who.Name, who.Version = s.config.Name(), s.config.Version()
	}
	if s.CallAPI(ctx); s.APIMatches() {
		who.Name, who.Version = cmp.Or(who.Name, s.Contact.Name), cmp.Or(who.Version, s.Contact.Version)
	}
	if who.AwaitsMigration() {
		return s.Store.HalfMigrated(fmt.Sprintf("the director is v%s, and its DNS tables are from before v269", who.Version))
	}
	if trouble := s.APITrouble(); trouble != "" {
		s.Notes = append(s.Notes, trouble)
	}
	return nil
}
