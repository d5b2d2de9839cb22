package director

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
)

func newCertificate(hosts ...string) string {
	template := &x509.Certificate{}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func trustsExactly(api *API, certificates ...string) bool {
	want := x509.NewCertPool()
	want.AppendCertsFromPEM([]byte(strings.Join(certificates, "")))
	return want.Equal(api.roots)
}

func TestFindAPIOnTheVM(t *testing.T) {
	for _, test := range []struct{ hosts, file, text, want string }{
		{"director.test 127.0.0.6", monitorConfig, "", "https://127.0.0.6:25555"},
		{"::1", monitorConfig, "{broken", "https://[::1]:25555"},
		{"*.lab.test", monitorConfig, `{"director":{"endpoint":"https://127.0.0.1:4443"}}`, "https://director.lab.test:4443"},
		{"director.test", natsConfig, "director:\n  url: https://127.0.0.1:4444\n", "https://director.test:4444"},
	} {
		root := Root(t.TempDir())
		put(t, root, ownCertificate, newCertificate(strings.Fields(test.hosts)...))
		put(t, root, test.file, test.text)
		if api := must(FindAPI(Access{Root: root}, &secret.Set{})); api.URL != test.want || api.Named {
			t.Errorf("%s: got %s, named %v", test.hosts, api.URL, api.Named)
		}
	}
}

func TestNoAPIIsNormalUnlessALoginIsToBeBorrowed(t *testing.T) {
	blank := Root(t.TempDir())
	put(t, blank, ownCertificate, "\n")
	for _, root := range []Root{"", Root(t.TempDir()), blank} {
		if api, err := FindAPI(Access{Root: root}, &secret.Set{}); api != nil || err != nil {
			t.Errorf("%q: got %v, %v", root, api, err)
		}
		_, err := FindAPI(Access{Root: root, BorrowLogin: true}, &secret.Set{})
		wantError(t, err, "--borrow-login found no director API")
	}
}

func TestVMLendsItsCAsAlwaysAndItsLoginOnlyWhenAsked(t *testing.T) {
	root, own, ca := Root(t.TempDir()), newCertificate("director.test"), newCertificate("ca.test")
	put(t, root, ownCertificate, own)
	put(t, root, "ca.pem", ca)
	put(t, root, "blank.pem", "\n")
	put(t, root, monitorConfig, `{"director":{"user":"hm","password":90817263544,"client_id":"hm-client","client_secret":"for-uaa",`+
		`"director_ca_cert":"/var/vcap/ca.pem","uaa_ca_cert":"/var/vcap/blank.pem"}}`)
	var secrets secret.Set
	if api := must(FindAPI(Access{Root: root}, &secrets)); api.login.given() || !trustsExactly(api, own, ca) {
		t.Errorf("unasked: has a login %v, trusts the VM's files %v", api.login.given(), trustsExactly(api, own, ca))
	}
	api := must(FindAPI(Access{Root: root, BorrowLogin: true}, &secrets))
	got := strings.Join([]string{api.login.basic.Client, api.login.basic.ClientSecret, api.login.Client, api.login.ClientSecret}, " ")
	if got != "hm 90817263544 hm-client for-uaa" || secrets.Redact(got) != "hm <redacted> hm-client <redacted>" {
		t.Errorf("borrowed %q, redacted as %q", got, secrets.Redact(got))
	}
}

func TestFindNamedAPI(t *testing.T) {
	home, ca := Root(t.TempDir()), newCertificate("ca.test")
	t.Setenv("HOME", string(home))
	put(t, home, ".bosh/config", "environments:\n- url: https://lab.test:4443\n  alias: lab\n  username: saved\n  password: pw\n"+
		"  ca_cert: |\n    "+strings.ReplaceAll(ca, "\n", "\n    "))
	for _, test := range []struct{ environment, client, wantURL, wantClient string }{
		{"lab", "", "https://lab.test:4443", "saved"},
		{"https://lab.test:4443", "", "https://lab.test:4443", "saved"},
		{"lab", "given", "https://lab.test:4443", "given"},
		{"other.test", "", "https://other.test:25555", ""},
		{"other.test:4443", "", "https://other.test:4443", ""},
		{"127.0.0.6:4443", "", "https://127.0.0.6:4443", ""},
		{"[::1]:4443", "", "https://[::1]:4443", ""},
		{"http://other.test/info", "", "https://other.test:25555", ""},
	} {
		api := must(FindAPI(Access{Environment: test.environment, Client: test.client}, &secret.Set{}))
		if !api.Named || api.URL != test.wantURL || api.login.Client != test.wantClient || trustsExactly(api, ca) != (test.wantClient != "") {
			t.Errorf("%+v: got %s as %q", test, api.URL, api.login.Client)
		}
	}
}

func TestCAReadsTheSameHoweverItWasSaved(t *testing.T) {
	root, bundle := Root(t.TempDir()), newCertificate("one.test")+newCertificate("two.test")
	put(t, root, ownCertificate, newCertificate("director.test"))
	for form, text := range savedForms(bundle) {
		caCerts := []string{put(t, root, "ca.pem", text)}
		if !strings.HasPrefix(form, "UTF-16") {
			caCerts = append(caCerts, text)
		}
		for _, caCert := range caCerts {
			if api, err := FindAPI(Access{Root: root, CACert: caCert}, &secret.Set{}); err != nil || !trustsExactly(api, bundle) {
				t.Errorf("%s: the bundle is not what is trusted: %v", form, err)
			}
		}
	}
}

func TestFindAPIRefusals(t *testing.T) {
	root := Root(t.TempDir())
	none := root.Path("absent")
	for want, access := range map[string]Access{
		"is not a director's URL":                    {Environment: "https://admin:" + dbPassword + "@lab.test:port", BoshConfig: none},
		"Cannot read the bosh config":                {Environment: "lab", BoshConfig: put(t, root, "config", dbPassword)},
		"Cannot read the certificate":                {Environment: "lab", BoshConfig: none, CACert: none},
		"blank.pem contains no certificate":          {Environment: "lab", BoshConfig: none, CACert: put(t, root, "blank.pem", "\n")},
		"The CA certificate contains no certificate": {Environment: "lab", BoshConfig: none, CACert: "-----BEGIN " + dbPassword},
	} {
		_, err := FindAPI(access, &secret.Set{})
		wantError(t, err, want)
	}
}

func TestFindAPINeedsNoRedactor(t *testing.T) {
	api := must(FindAPI(Access{Environment: "127.0.0.1", ClientSecret: dbPassword, Client: "admin", BoshConfig: t.TempDir() + "/none"}, nil))
	if got := api.secrets.Redact("no " + dbPassword); got != "no <redacted>" {
		t.Errorf("got %q", got)
	}
}
