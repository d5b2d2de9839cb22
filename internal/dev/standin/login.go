package standin

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
)

// TokenPrefix starts every access token that the stand-in UAA issues.
const TokenPrefix = "stand-in-token-"

// user returns who the request is from, or "".
func (d *Director) user(r *http.Request) string {
	if !d.UAA {
		name, password, _ := r.BasicAuth()
		if name == AdminUser && password == AdminPassword || name == MonitorUser && password == MonitorPassword {
			return name
		}
		return ""
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "bearer ")
	uses, issued := d.tokens[token]
	if limit := d.TokenUses.Load(); !issued || limit > 0 && uses >= limit {
		return ""
	}
	d.tokens[token]++
	return AdminUser
}

func (d *Director) private(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if d.user(r) == "" {
			http.Error(w, "Not authorized: '"+r.URL.Path+"'", http.StatusUnauthorized)
			return
		}
		handler(w, r)
	}
}

// grantToken is the stand-in UAA.
func (d *Director) grantToken(w http.ResponseWriter, r *http.Request) {
	client, secret, _ := r.BasicAuth()
	switch grant := r.FormValue("grant_type"); {
	case grant == "client_credentials" &&
		(client == AdminUser && secret == AdminPassword || client == MonitorUser && secret == MonitorSecret):
	case grant == "refresh_token" && client == "bosh_cli" && r.FormValue("refresh_token") == RefreshToken:
	default:
		// A server may well repeat what it was sent.
		http.Error(w, fmt.Sprintf(`{"error":"unauthorized","error_description":"Bad credentials %s"}`, secret),
			http.StatusUnauthorized)
		return
	}
	token := TokenPrefix + rand.Text()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.tokens[token] = 0
	fmt.Fprintf(w, `{"token_type":"bearer","access_token":%q,"refresh_token":%q}`, token, RefreshToken)
}
