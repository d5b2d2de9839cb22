package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func tlsSection(skipHostVerify, mutual bool) string {
	const folder = "/var/vcap/jobs/director/config/db/"
	return fmt.Sprintf(`"tls":{"enabled":true,"skip_host_verify":%t,`+
		`"cert":{"ca":"%sca.pem","certificate":"%[2]scert.pem","private_key":"%[2]skey.pem"},`+
		`"bosh_internal":{"ca_provided":true,"mutual_tls_enabled":%t}},"connection_options":{`, skipHostVerify, folder, mutual)
}

// These use the system's two servers, because old MySQL builds have no TLS 1.2.
func TestDatabaseTLSHasTheDirectorsMeaning(t *testing.T) {
	t.Parallel()
	for _, engine := range []fix.Engine{fix.Postgres, fix.MySQL} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			ca, err := standin.NewAuthority()
			must(t, err)
			identity, err := ca.Issue("localhost")
			must(t, err)
			installation, err := fix.System(engine)
			must(t, err)
			server, err := fix.Start(installation,
				&fix.TLS{CA: ca.Certificate, Certificate: identity.Certificate, Key: identity.Key})
			must(t, err)
			t.Cleanup(server.Stop)
			tryTLSModes(t, newLab(t, server, fix.V283, fix.Healthy, standin.Options{}), ca)
		})
	}
}

func tryTLSModes(t *testing.T, l *lab, ca *standin.Authority) {
	client, err := ca.Issue("director")
	must(t, err)
	certified, err := l.DB.NewUser("73914620558", fix.Access{NeedsCertificate: true})
	must(t, err)
	stock := readFile(t, l.Path(standin.ConfigFile))
	right, wrong := string(ca.Certificate), string(l.Authority.Certificate)
	pasted := "\ufeff\t  " + strings.ReplaceAll(right, "\n", "\r\n\t  ") + "\r\n\r\n"
	for _, c := range []struct {
		name, host, ca                  string
		skipHost, mutual, needsCertUser bool
		refusal                         string
	}{
		{name: "verified", host: "localhost", ca: right},
		{name: "a CA pasted from YAML", host: "localhost", ca: pasted},
		{name: "wrong CA", host: "localhost", ca: wrong, refusal: "unknown authority"},
		{name: "blank CA", host: "localhost", ca: "\n", refusal: "contains no certificate"},
		{name: "wrong host", host: "127.0.0.1", ca: right, refusal: "127.0.0.1 because it doesn't contain any IP SANs"},
		{name: "host not verified", host: "127.0.0.1", ca: right, skipHost: true},
		{name: "host not verified, wrong CA", host: "127.0.0.1", ca: wrong, skipHost: true,
			refusal: "unknown authority"},
		{name: "mutual", host: "localhost", ca: right, mutual: true, needsCertUser: true},
		{name: "mutual not configured", host: "localhost", ca: right, needsCertUser: true, refusal: "Cannot connect"},
	} {
		t.Log(c.name)
		must(t, l.Write(standin.ConfigFile, stock))
		l.editConfig(`"connection_options":{`, tlsSection(c.skipHost, c.mutual))
		l.editConfig(`"host":"127.0.0.1"`, `"host":"`+c.host+`"`)
		if c.needsCertUser {
			l.editConfig(fmt.Sprintf(`"user":%q,"password":%q`, l.DB.Owner.User, l.DB.Owner.Password),
				fmt.Sprintf(`"user":%q,"password":73914620558`, certified.User))
		}
		for name, content := range map[string]string{"ca.pem": c.ca, "cert.pem": string(client.Certificate),
			"key.pem": string(client.Key)} {
			must(t, l.Write("jobs/director/config/db/"+name, content))
		}
		if c.refusal == "" {
			l.run(0, "check").finds("")
		} else {
			l.run(1, "check").says(c.refusal)
		}
	}
}

func TestTLSIsNeverDroppedForAServerThatLacksIt(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.editConfig(`"connection_options":{`, tlsSection(true, false))
		must(t, l.Write("jobs/director/config/db/ca.pem", string(l.Authority.Certificate)))
		l.run(1, "check").says("does not fall back to a weaker")
	})
}
