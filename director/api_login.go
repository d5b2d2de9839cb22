package director

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	boshconfig "github.com/cloudfoundry/bosh-cli/v7/cmd/config"
	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	boshuaa "github.com/cloudfoundry/bosh-cli/v7/uaa"
	"github.com/cloudfoundry/bosh-utils/httpclient"
)

// login holds a user and password, a UAA client, or a saved user's tokens. Fresh tokens live only here, so the
// operator's bosh config is never rewritten.
type login struct {
	boshconfig.Creds
	basic *boshconfig.Creds // the health monitor has another account for basic auth

	mutex  sync.Mutex
	uaaURL string // empty for basic auth
}

func (l *login) given() bool { return l.Client != "" || l.RefreshToken != "" || l.basic != nil }

// logIn returns the user's name. /info answers a bad login with 200 and no user.
func (a *API) logIn(ctx context.Context, anonymous info) (string, error) {
	if options := anonymous.Auth.Options; anonymous.Auth.Type == "uaa" {
		a.login.mutex.Lock()
		a.login.uaaURL = strings.TrimSuffix(cmp.Or(append([]string{options.URL}, options.URLs...)...), "/")
		a.login.mutex.Unlock()
	}
	for attempt := range 2 {
		if attempt > 0 {
			// The token may simply have expired.
			if _, err := a.token(ctx, true); err != nil {
				return "", err
			}
		}
		var known info
		if err := a.request(a.authorized(ctx)).Get("/info", &known); err != nil || known.User != "" {
			return known.User, err
		}
		if anonymous.Auth.Type != "uaa" {
			break
		}
	}
	return "", errors.New("the director refused it")
}

// authorized logs each request in, and tries once more with a fresh token after a 401.
func (a *API) authorized(ctx context.Context) httpclient.Client {
	a.login.mutex.Lock()
	defer a.login.mutex.Unlock()
	basic := cmp.Or(a.login.basic, &a.login.Creds)
	adjustment := boshdirector.NewAuthRequestAdjustment(nil, basic.Client, basic.ClientSecret)
	if a.login.uaaURL != "" {
		token := func(expired bool) (string, error) { return a.token(ctx, expired) }
		adjustment = boshdirector.NewAuthRequestAdjustment(token, "", "")
	}
	return boshdirector.NewAdjustableClient(a.httpClient(ctx), adjustment)
}

func (a *API) token(ctx context.Context, expired bool) (string, error) {
	l := &a.login
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if expired || l.AccessToken == "" {
		if !strings.HasPrefix(l.uaaURL, "https://") {
			return "", errors.New("the director's UAA does not use https")
		}
		uaa := boshuaa.NewClient(l.uaaURL, cmp.Or(l.Client, "bosh_cli"), l.ClientSecret,
			httpclient.NewHTTPClient(a.httpClient(ctx), quiet), quiet)
		grant := uaa.ClientCredentialsGrant
		if l.Client == "" {
			grant = func() (boshuaa.TokenResp, error) { return uaa.RefreshTokenGrant(l.RefreshToken) }
		}
		fresh, err := grant()
		if err != nil {
			return "", err
		}
		a.secrets.Add(fresh.AccessToken, fresh.RefreshToken)
		l.AccessTokenType = fresh.Type
		l.AccessToken = fresh.AccessToken
		l.RefreshToken = cmp.Or(fresh.RefreshToken, l.RefreshToken)
	}
	return cmp.Or(l.AccessTokenType, "bearer") + " " + l.AccessToken, nil
}
