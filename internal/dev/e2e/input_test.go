package e2e

import (
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestBadUsageNamesItsCauseAndChangesNothing(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	defer l.unchanged()()
	for words, cause := range map[string]string{
		"":                               "No command",
		"repiar":                         "Did you mean repair?",
		"repair -n --dryrun":             "There is no flag --dryrun. Did you mean --dry-run?",
		"repair -n -v":                   "-v is not a flag of repair",
		"repair -n dry-run":              "takes no arguments",
		"repair -n --dry-run false":      "takes no arguments",
		"repair -n --dry-run=perhaps":    "--dry-run takes true or false",
		"repair -n --out --dry-run":      "--out needs a value",
		"repair -n --out=":               "--out is empty",
		"repair -n --plan=":              "--plan is empty",
		"repair -n --plan p --prune":     "applies just what was saved",
		"repair -n --plan missing.json":  "Cannot read the plan missing.json",
		"repair -n --settle 30":          "--settle takes a duration",
		"repair -n --settle -1s":         "cannot be negative",
		"repair -n --min-version 1e9":    "--min-version takes a whole number",
		"verify --min-version -1":        "--min-version cannot be negative",
		"repair -n --timeout 0s":         "above zero",
		"repair -n --records /dev/null":  "it is empty",
		"check --prune":                  "--prune is not a flag of check",
		"check --fail-on info":           "takes warning or critical",
		"check --ignore null_version":    "Did you mean null-version?",
		"check --db-url redis://u@h/db":  "must start with postgres://",
		"check --director-config /":      "is a directory",
		"check --prometheus /no/such/x":  "Cannot write the metrics file",
		"check --snapshot " + os.DevNull: "it is empty",
		"undo a b":                       "takes one ID",
		"trace":                          "NAME is missing",
		"trace https://web.internal/":    "not a DNS name",
		"trace web --resolver a:b":       "not an address",
	} {
		if out := l.run(1, words).says(cause); out.Next == "" || out.Changed != "no" {
			t.Errorf("%q: %s", words, out.Text)
		}
		contains(t, l.text(1, words), cause, "Next: ")
	}
	newShell(t).run(1, "check --vcap-root", t.TempDir()).says("no director config", "--db-url")
}

func TestCommonFlagsWorkOnEitherSideOfTheCommand(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	bare := newShell(t).with("BOSH_DB_URL=postgres://nobody@127.0.0.1:1/none")
	before := bare.start("--json --db-url " + l.DB.URL() + " trace " + webGroup).finish(10)
	after := bare.start("trace " + webGroup + " --db-url=" + l.DB.URL() + " --json").finish(10)
	equal(t, "the output", withoutTimes(after.Stdout), withoutTimes(before.Stdout))
	l.with("BOSH_NON_INTERACTIVE=false").run(11, "repair")
	l.with("BOSH_NON_INTERACTIVE=true").run(0, "repair")
}

func TestADatabaseThatCannotBeUsedIsExplained(t *testing.T) {
	onBothEngines(t, func(t *testing.T, server *fix.Server) {
		l := newLab(t, server, fix.V270, fix.Healthy, standin.Options{})
		away, owner, address := newShell(t), l.DB.Owner, l.DB.Server.Address()
		refuses := func(url string,
			cause ...string) {
			t.Helper()
			away.run(1, "repair -n --db-url", url).says(cause...)
		}
		refuses(l.DB.URLFor(fix.Login{User: owner.User, Password: "wrong"}, address), "Check the user, password")
		refuses(l.DB.URLFor(owner, "127.0.0.1:1"), "connection refused", "--db-proxy")
		refuses(l.DB.URL()+"_typo", "Check the database name")
		mute, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer mute.Close()
		refuses(l.DB.URLFor(owner, mute.Addr().String()), "did not answer in time")

		l.StopSyncDNS()
		l.sql("ALTER TABLE local_dns_blobs DROP COLUMN aliases_version")
		refuses(l.DB.URL(), "half migrated", "aliases_version")
		l.sql("DROP TABLE agent_dns_versions")
		refuses(l.DB.URL(), "older than director v262")
		l.sql("DROP TABLE director_attributes")
		l.sql("ALTER TABLE instances DROP COLUMN state")
		refuses(l.DB.URL(), "is not a BOSH director's")

		old := newLab(t, l.DB.Server, fix.V268, fix.Healthy, standin.Options{})
		old.editConfig("268.7.0", "270.7.0")
		old.run(1, "check").says("half migrated")
	})
}

func TestAConfigAsPeopleSaveItGivesTheSameResult(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	clean, want := readFile(t, l.Path(standin.ConfigFile)), l.run(10, "check").Stdout
	saved := "\ufeff" + strings.ReplaceAll(clean, `,"`, ",\r\n\t\"") + "\r\n\r\n"
	file := tempFile(t, "director.yml", saved)
	got := l.run(10, "check --director-config", file).Stdout
	got = strings.ReplaceAll(got, " --director-config "+file, "") // the advice repeats the flag
	equal(t, "the output", withoutTimes(got), withoutTimes(want))
}

// withoutTimes drops the two lines in which any two runs differ.
func withoutTimes(document string) string {
	return regexp.MustCompile(`"(started|finished)_at": "[^"]+",`).ReplaceAllString(document, "")
}

func TestTextFromTheDatabaseStaysText(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		_, err := l.DB.AddVM("café; rm -rf $HOME", "\x1b[2J%s\nforged", 0)
		must(t, err)
		text := l.text(10, "check")
		contains(t, text, `\x1b[2J%s\nforged`, `bosh -d 'café; rm -rf $HOME' deploy`)
		if strings.Contains(text, "\x1b") {
			t.Errorf("a control character was printed: %q", text)
		}
	})
}

func TestASignalEndsARunThatIsStuckOnItsInput(t *testing.T) {
	t.Parallel()
	pipe := t.TempDir() + "/records"
	must(t, syscall.Mkfifo(pipe, 0o600))
	stuck := newShell(t).start("--json trace web.internal --records", pipe)
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	must(t, err)
	defer writer.Close()
	must(t, stuck.Process.Signal(syscall.SIGTERM))
	stuck.finish(130)
}
