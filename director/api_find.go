package director

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	boshconfig "github.com/cloudfoundry/bosh-cli/v7/cmd/config"
	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	boshsystem "github.com/cloudfoundry/bosh-utils/system"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshlogin"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

const (
	ownCertificate = "jobs/director/config/ssl/director.pem"
	monitorConfig  = "jobs/health_monitor/config/health_monitor.yml"
	natsConfig     = "jobs/nats/config/bosh_nats_sync_config.yml"
)

// Access is what the operator said about the API, in the terms of the bosh CLI.
type Access struct {
	Environment          string // URL, host or alias; empty to find the API under Root
	CACert               string // PEM, or a path
	Client, ClientSecret string
	BoshConfig           string // only ever read; empty for ~/.bosh/config
	BorrowLogin          bool
	Root                 Root // empty when this machine is not the director's VM
	// Dial reaches an API that the operator named, and may go through BOSH_ALL_PROXY.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// FindAPI works out where the API is and how to log in, without sending anything. It returns nil if there is none.
// secrets may be nil.
func FindAPI(access Access, secrets Redactor) (api *API, err error) {
	secrets = orOwnList(secrets)
	api = &API{Named: access.Environment != "", secrets: secrets}
	caCert := access.CACert
	if api.Named {
		saved, err := api.resolve(access)
		if err != nil {
			return nil, err
		}
		caCert = cmp.Or(caCert, saved)
		api.dial = access.Dial
	} else if !api.discover(access.Root) && !access.BorrowLogin {
		return nil, nil //nolint:nilnil // having no API is normal
	}
	if access.Client != "" {
		api.login.Creds = boshconfig.Creds{Client: access.Client, ClientSecret: access.ClientSecret}
	}
	if access.BorrowLogin {
		if err := api.borrowLogin(access.Root); err != nil {
			return nil, err
		}
	}
	secrets.Add(api.login.ClientSecret, api.login.AccessToken, api.login.RefreshToken)
	return api, api.trust(caCert, access.Root)
}

// resolve looks the environment up as bosh does, and returns its saved CA.
func (a *API) resolve(access Access) (caCert string, err error) {
	saved, err := boshlogin.Open(access.BoshConfig)
	if err != nil {
		return "", err
	}
	address := saved.ResolveEnvironment(access.Environment)
	at, err := boshdirector.NewConfigFromURL(address)
	if parsed, _ := url.Parse(address); err != nil && !strings.Contains(address, "/") && parsed == nil {
		at, err = boshdirector.NewConfigFromURL("https://" + address) // "10.0.0.6:25555" is no URL by itself
	}
	if err != nil {
		return "", fault.New(fault.Failed, "The environment is not a director's URL, host or alias.",
			"Use --environment https://HOST:25555, or a name that `bosh environments` lists.")
	}
	a.URL = "https://" + net.JoinHostPort(at.Host, strconv.Itoa(at.Port))
	a.login.Creds = saved.Credentials(access.Environment)
	return saved.CACert(access.Environment), nil
}

// discover takes the host from the director's certificate, since the stock one does not name 127.0.0.1.
func (a *API) discover(root Root) bool {
	hosts := root.certificateHosts()
	if len(hosts) == 0 {
		return false
	}
	port := "25555"
	for _, section := range root.apiClients() {
		if at, err := url.Parse(cmp.Or(section.at("endpoint").text, section.at("url").text)); err == nil &&
			at.Port() != "" {
			port = at.Port()
			break
		}
	}
	own := net.JoinHostPort(hosts[0], port)
	a.URL = "https://" + own
	// nginx listens on every interface, while the name in the certificate may be out of the VM's own reach.
	a.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		var dialer net.Dialer
		if address == own {
			if conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port)); err == nil {
				return conn, nil
			}
		}
		return dialer.DialContext(ctx, network, address)
	}
	return true
}

func (r Root) certificateHosts() (hosts []string) {
	if r == "" {
		return nil
	}
	text, _ := files.ReadPEM(r.Path(ownCertificate))
	block, _ := pem.Decode(text)
	if block == nil {
		return nil
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil
	}
	for _, ip := range certificate.IPAddresses {
		hosts = append(hosts, ip.String())
	}
	for _, name := range certificate.DNSNames {
		hosts = append(hosts, strings.Replace(name, "*", "director", 1))
	}
	return hosts
}

// apiClients returns the "director" sections of the other jobs on the VM that call the API.
func (r Root) apiClients() []node { return []node{r.apiClient(monitorConfig), r.apiClient(natsConfig)} }

func (r Root) apiClient(path string) node {
	text, _ := files.Config.Read(r.Path(path))
	doc, _ := parseDocument(text)
	return doc.at("director")
}

func (a *API) borrowLogin(root Root) error {
	var monitor node
	if root != "" && a.URL != "" {
		monitor = root.apiClient(monitorConfig)
	}
	a.secrets.Add(monitor.secrets()...)
	a.login.Creds = boshconfig.Creds{Client: monitor.at("client_id").text,
		ClientSecret: monitor.at("client_secret").text}
	a.login.basic = &boshconfig.Creds{Client: monitor.at("user").text, ClientSecret: monitor.at("password").text}
	if a.login.Client+a.login.basic.Client == "" {
		return fault.New(fault.Failed, "--borrow-login found no director API with a login in "+
			""+DefaultRoot.Path(monitorConfig)+".",
			"Use it with sudo on the director VM, or add --client and --client-secret.")
	}
	return nil
}

// trust uses the operator's CA alone, as bosh does. Without one it adds the VM's own files to the system's CAs.
func (a *API) trust(caCert string, root Root) (err error) {
	if caCert != "" {
		text := files.CleanPEM([]byte(caCert))
		origin := "The CA certificate"
		if !strings.Contains(caCert, "BEGIN") {
			path, _ := boshsystem.NewOsFileSystem(quiet).ExpandPath(caCert)
			text, err = files.ReadPEM(path)
			if err != nil {
				return err
			}
			origin = "The CA file " + path
		}
		a.roots = x509.NewCertPool()
		if !a.roots.AppendCertsFromPEM(text) {
			return fault.New(fault.Failed, fmt.Sprintf("%s contains no certificate.", origin),
				"Give --ca-cert the director's CA in PEM form.")
		}
		return nil
	}
	if root == "" {
		return nil
	}
	a.roots = x509.NewCertPool()
	if a.Named || a.login.given() {
		if system, err := x509.SystemCertPool(); err == nil {
			a.roots = system
		}
	}
	paths := []string{root.Path(ownCertificate), filepath.Join(filepath.Dir(root.Path(monitorConfig)), "uaa.pem")}
	for _, section := range root.apiClients() {
		for _, key := range []string{"ca_cert", "director_ca_cert", "uaa_ca_cert"} {
			paths = append(paths, root.resolve(section.at(key).text))
		}
	}
	for _, path := range paths {
		text, _ := files.ReadPEM(path) // any of them may be absent or blank
		a.roots.AppendCertsFromPEM(text)
	}
	return nil
}
