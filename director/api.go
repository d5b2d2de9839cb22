package director

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	"github.com/cloudfoundry/bosh-utils/httpclient"
	boshlog "github.com/cloudfoundry/bosh-utils/logger"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// A repair makes contact twice, and a hung API may cost it 15 s at most.
const contactTimeout = 6 * time.Second

var quiet = boshlog.NewLogger(boshlog.LevelNone)

// API is the director's HTTP API, through bosh-cli's client.
type API struct {
	URL string
	// Named is set when the operator chose this API, rather than its being found on the VM.
	Named bool

	secrets Redactor
	roots   *x509.CertPool
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	login   login
}

// Contact is what came of calling the API once. Problem is empty if it answered.
type Contact struct {
	Problem             string
	Name, UUID, Version string
	LocalDNS            *bool  // nil before v268.2.0
	Domain              string // empty before v271.3.0
	User                string // empty unless a login was given and accepted
	LoginProblem        string
	Time                time.Time // by the director's clock, to the second; zero if the reply had no date
}

type info struct {
	Name, UUID, Version, User string
	Auth                      struct {
		Type    string
		Options struct {
			URL  string
			URLs []string
		}
	} `json:"user_authentication"`
	Features struct {
		LocalDNS *struct {
			Status bool
			Extras struct {
				Domain string `json:"domain_name"`
			}
		} `json:"local_dns"`
	}
}

// Contact asks who the API is. It sends the login only to the director whose UUID is expected.
func (a *API) Contact(ctx context.Context, expectedUUID string) Contact {
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	body, response, err := a.request(a.httpClient(ctx)).RawGet("/info", nil, nil) //nolint:bodyclose // RawGet closes it
	if err != nil {
		return Contact{Problem: a.explain(ctx, err).Error()}
	}
	var anonymous info
	if json.Unmarshal(body, &anonymous) != nil || anonymous.UUID == "" {
		return Contact{Problem: "its reply is not a director's"}
	}
	contact := Contact{Name: anonymous.Name, UUID: anonymous.UUID, Version: knownVersion(anonymous.Version)}
	contact.Time, _ = http.ParseTime(response.Header.Get("Date")) // without one it stays zero
	if feature := anonymous.Features.LocalDNS; feature != nil {
		contact.LocalDNS = &feature.Status
		contact.Domain = feature.Extras.Domain
	}
	if contact.UUID == expectedUUID && a.login.given() {
		contact.User, err = a.logIn(ctx, anonymous)
		if err != nil {
			contact.LoginProblem = a.explain(ctx, err).Error()
		}
	}
	return contact
}

// doer gives bosh-cli's client what it lacks: a deadline, a size limit, and no blind retries of a POST.
type doer struct {
	ctx    context.Context //nolint:containedctx // bosh-cli passes none, so each call makes its own doer
	client *http.Client
}

func (d doer) Do(request *http.Request) (*http.Response, error) {
	response, err := d.client.Do(request.WithContext(d.ctx))
	if err != nil {
		return nil, err
	}
	if response.ContentLength > files.Blob.Limit() {
		return nil, errors.Join(files.Blob.TooLarge(request.URL.Path), response.Body.Close())
	}
	response.Body = http.MaxBytesReader(nil, response.Body, files.Blob.Limit())
	return response, nil
}

func (a *API) httpClient(ctx context.Context) doer {
	transport := &http.Transport{
		DialContext: a.dial, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{RootCAs: a.roots, MinVersion: tls.VersionTLS12},
	}
	if a.Named {
		transport.Proxy = http.ProxyFromEnvironment
	}
	return doer{ctx, &http.Client{Transport: transport, CheckRedirect: stayOnHost}}
}

// stayOnHost follows the redirect to a task, whose Location may name an address that only nginx knows.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > 5 {
		return errors.New("too many redirects")
	}
	first := earlier[0]
	next.URL.Scheme = first.URL.Scheme
	next.URL.Host = first.URL.Host
	next.Host = ""
	next.Header = http.Header{"Authorization": first.Header.Values("Authorization")}
	return nil
}

func (a *API) request(client httpclient.Client) boshdirector.ClientRequest {
	return boshdirector.NewClientRequest(a.URL, httpclient.NewHTTPClient(client, quiet),
		boshdirector.NewNoopFileReporter(), quiet)
}

func (a *API) client(ctx context.Context) boshdirector.Client {
	return boshdirector.NewClient(a.URL, httpclient.NewHTTPClient(a.authorized(ctx), quiet),
		boshdirector.NewNoopTaskReporter(), boshdirector.NewNoopFileReporter(), quiet)
}

// explain drops the layers in which bosh-cli and net/http each repeat the URL.
func (a *API) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("it did not answer in time")
	}
	text := err.Error()
	for _, layer := range []string{`": `, "Performing GET request: ", "Performing POST request: "} {
		if strings.HasPrefix(text, "Performing ") || strings.HasPrefix(text, "Requesting ") {
			if _, cause, found := strings.Cut(text, layer); found {
				text = cause
			}
		}
	}
	return errors.New(words.Clip(a.secrets.Redact(text)))
}
