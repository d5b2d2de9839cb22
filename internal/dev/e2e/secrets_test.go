package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestAMisplacedSecretIsNeverPrintedOrStored(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	defer l.unchanged()()
	l.secrets = append(l.secrets, "hunter2")
	for _, words := range []string{
		"repair -n --plan", "repair --out", "check --records", "check --snapshot", "check --prometheus",
		"check --require",
		"check --director-config", "check --vcap-root", "check --ca-cert", "check -e", "check --ssh", "check --ssh-key",
		"repair -n --state-dir", "trace a.bosh --aliases", "trace a.bosh --resolver", "trace", "undo -n",
	} {
		for _, value := range []string{"postgres://bosh:hunter2@127.0.0.1:1/bosh", "host=127.0.0.1 password=hunter2"} {
			l.run(1, words, value).says("contains a password")
		}
	}
	for _, variable := range []string{"BOSH_CA_CERT", "BOSH_ENVIRONMENT"} {
		l.with(variable+"=postgres://bosh:hunter2@127.0.0.1:1/bosh").run(1, "check").
			says(variable + " contains a password")
	}
	l.run(1, "check --records", string(l.Authority.Certificate)+"-----BEGIN RSA PRIVATE KEY-----\nhunter2")
	l.run(1, "check --ssh bbr:hunter2@127.0.0.1:1").says("with no password")
	for _, glued := range []string{
		"--client-secrethunter2", "--client-secret:hunter2", "--client_secrethunter2=x", "--client-secrthunter2",
		"--passwordhunter2", "-phunter2", "--db-urlpostgres://bosh:hunter2@127.0.0.1/bosh",
	} {
		l.run(1, "check", glued).says("There is no flag")
	}
	equal(t, "files made", sh(t, l.home, "ls -A"), "")
}

func TestAProxyPasswordIsNeverTakenForAHost(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	// The piece that would be dialled is on loopback, so that even a failure sends nothing elsewhere.
	const piece = "127.0.0.77"
	l.secrets = append(l.secrets, piece)
	for _, separator := range []string{"/", "?", "#"} {
		proxy := "socks5://me:a@" + piece + separator + "c@127.0.0.1:1"
		l.run(1, "check --db-proxy", proxy).says("percent-encode")
		l.with("BOSH_ALL_PROXY="+proxy).run(1, "check -e", l.URL).says("percent-encode")
		l.run(1, "check -e", "https://admin:a@"+piece+separator+"c@127.0.0.1:1").says("contains a password")
	}
}

func TestAPasswordThatRubyEscapedIsMasked(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.editConfig(standin.BlobstorePassword, "hunter#{2}é")
	l.secrets = append(l.secrets, "hunter")
	must(t, l.Write("jobs/director/bin/trigger-one-time-sync-dns", "#!/bin/sh\ncat <<'EOF'\n"+
		"/var/vcap/packages/director/lib/a.rb:1:in `create': bad login \"hunter\\#{2}\\u00E9\" (ArgumentError)\nEOF\n"))
	must(t, l.DB.AddTombstone())
	l.run(14, "repair -n").says("bad login", "<redacted>")
}

func TestARefusedTunnelLoginIsNotTakenForADatabaseThatIsDown(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	jumpbox := startSSHD(t)
	stranger, _ := strangersKey(t)
	l.jumpbox("--db-proxy", hopURL(jumpbox, jumpbox.KeyFile)).run(0, "check")
	out := l.jumpbox("--db-proxy", hopURL(jumpbox, stranger)).run(1, "check").says("refused the login", "private-key")
	equal(t, "advice about the database", strings.Contains(out.Text, "database is up"), false)
}

func TestOutputIsWrittenThroughLinksAndStandardOutput(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	appending := l.shell
	appending.wrapper = []string{"sh", "-c", `echo earlier >log; "$@" >>log`, "sh"}
	// A link of the test's own, so that a failure cannot replace the machine's /dev/stdout.
	must(t, os.Symlink("/proc/self/fd/1", l.home+"/stdout"))
	outputs := map[string]string{"check --prometheus": "_up 1", "repair --out": "bosh-dns-repair/plan"}
	for words, written := range outputs {
		sh(t, l.home, "rm -f link target; ln -s target link")
		for range 2 { // the target is absent, and then present
			l.run(10, words, "link")
			equal(t, "the link", sh(t, l.home, "readlink link"), "target")
			contains(t, readFile(t, l.home+"/target"), written)
		}
		contains(t, l.text(10, words, "stdout"), written, "null-version")
		appending.text(10, words, "stdout")
		contains(t, readFile(t, l.home+"/log"), "earlier", written, "Next:")
	}
}
