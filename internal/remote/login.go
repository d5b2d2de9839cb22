package remote

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	boshlogger "github.com/cloudfoundry/bosh-utils/logger"
	boshsystem "github.com/cloudfoundry/bosh-utils/system"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshlogin"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
)

// Login is the operator's bosh login, with nothing left in it that refers to a file of theirs.
type Login struct {
	Environment, CACert  string
	Client, ClientSecret string
	Saved                savedEnvironment
}

// savedEnvironment is an entry of ~/.bosh/config. Only the one that was named goes along.
type savedEnvironment struct {
	URL             string `json:"url"`
	Alias           string `json:"alias"`
	CACert          string `json:"ca_cert"`
	Username        string `json:"username"`
	Password        string `json:"password"`
	AccessTokenType string `json:"access_token_type"`
	AccessToken     string `json:"access_token"`
	RefreshToken    string `json:"refresh_token"`
}

// PackLogin reads what access refers to on the operator's machine.
func PackLogin(access director.Access) (Login, error) {
	disk := boshsystem.NewOsFileSystem(boshlogger.NewLogger(boshlogger.LevelNone))
	login := Login{Environment: access.Environment, Client: access.Client, ClientSecret: access.ClientSecret}
	var err error
	if access.Environment != "" {
		login.Saved, err = readSaved(access)
		if err != nil {
			return Login{}, err
		}
	}
	login.CACert, err = certificateText(cmp.Or(access.CACert, login.Saved.CACert), disk)
	return login, err
}

func readSaved(access director.Access) (savedEnvironment, error) {
	config, err := boshlogin.Open(access.BoshConfig)
	if err != nil {
		return savedEnvironment{}, err
	}
	name := access.Environment
	saved := savedEnvironment{URL: config.ResolveEnvironment(name), Alias: name, CACert: config.CACert(name)}
	if access.Client != "" {
		return saved, nil // the saved login would not be used
	}
	creds := config.Credentials(name)
	saved.Username = creds.Client
	saved.Password = creds.ClientSecret
	saved.AccessTokenType = creds.AccessTokenType
	saved.AccessToken = creds.AccessToken
	saved.RefreshToken = creds.RefreshToken
	return saved, nil
}

func certificateText(value string, disk boshsystem.FileSystem) (string, error) {
	if value == "" || strings.Contains(value, "BEGIN") {
		return value, nil
	}
	path, _ := disk.ExpandPath(value) // on failure, reading it says what is wrong
	text, err := files.ReadPEM(path)
	if err == nil && !x509.NewCertPool().AppendCertsFromPEM(text) {
		return "", failure("The CA file "+value+" contains no certificate.",
			"Give --ca-cert the director's CA in PEM form.")
	}
	return string(text), err
}

// Unpack puts the login into access, on the director.
func (l Login) Unpack(access director.Access) (director.Access, error) {
	access.Environment = l.Environment
	access.CACert = l.CACert
	access.Client = l.Client
	access.ClientSecret = l.ClientSecret
	if l.Environment == "" {
		return access, nil
	}
	config, err := json.Marshal(struct {
		Environments []savedEnvironment `json:"environments"`
	}{[]savedEnvironment{l.Saved}})
	if err == nil {
		access.BoshConfig, err = inMemory(config) // bosh-cli reads a config only by its path
	}
	if err != nil {
		return access, fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot keep the bosh login in memory: %v.", err),
			"Unset BOSH_ENVIRONMENT, and use BOSH_CLIENT and BOSH_CLIENT_SECRET, or --borrow-login.")
	}
	access.Dial = orLoopback(hostOf(l.Saved.URL), tunnel.Direct())
	return access, nil
}

func hostOf(address string) string {
	at, err := url.Parse("https://" + strings.TrimPrefix(address, "https://"))
	if err != nil {
		return ""
	}
	return at.Hostname()
}

// orLoopback serves a director that cannot reach the public address or the name by which the operator knows it.
// TLS still holds whatever answers to that name.
func orLoopback(apiHost string, dial tunnel.Dialer) tunnel.Dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(address)
		if host != apiHost {
			return dial(ctx, network, address)
		}
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		conn, err := dial(brief, network, address)
		if err == nil {
			return conn, nil
		}
		conn, loopbackErr := dial(ctx, network, net.JoinHostPort("127.0.0.1", port))
		if loopbackErr != nil {
			return nil, err
		}
		return conn, nil
	}
}
