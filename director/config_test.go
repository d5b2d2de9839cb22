package director

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
)

const renderedConfig = `{"name":"lab","runtime":{"ip":null},"version":"270.7.0",` +
	`"local_dns":{"enabled":true,"include_index":false},` +
	`"dns":{"domain_name":"lab.internal"},"db":{"adapter":"postgres","host":"db.test","port":6432,"user":"dirk",` +
	`"password":"pä: #\"ss","database":"main",` +
	`"tls":{"enabled":true,"cert":{"ca":"/etc/ca.pem"},"bosh_internal":{"ca_provided":true}}}}`

const editedConfig = `# moved to the new server
name: lab
version: 270.7.0
local_dns:
  enabled: yes
  include_index: off
dns:
  domain_name: lab.internal
defaults: &defaults
  host: db.test
  user: nobody
db:
  <<: *defaults
  adapter: :postgres
  port: '6432'
  user: dirk # not the default
  password: 'pä: #"ss'
  database: main
  tls:
    enabled: True
    cert:
      ca: /etc/ca.pem
    bosh_internal:
      ca_provided: on
`

func TestConfigReadsTheSameHoweverItWasSaved(t *testing.T) {
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(renderedConfig), "", "  "); err != nil {
		t.Fatal(err)
	}
	want := []any{"lab", "270.7.0",
		dnsblob.Settings{LocalDNS: new(true), IncludeIndex: new(false), Domain: "lab.internal"}, Database{
			Engine: dnsblob.Postgres, Host: "db.test", Port: 6432, User: "dirk", Password: `pä: #"ss`, Name: "main",
			TLS: TLSVerifyFull, CAFile: "/etc/ca.pem",
		}}
	for source, clean := range map[string]string{"rendered": renderedConfig, "pretty": pretty.String(),
		"edited": editedConfig} {
		for form, text := range savedForms(clean) {
			t.Run(source+"/"+form, func(t *testing.T) {
				config, err := load(t, Root(t.TempDir()), text)
				if source == "edited" && strings.Contains(text, "\t") {
					wantError(t, err, "indented with tabs")
					return
				}
				config = must(config, err)
				if diff := cmp.Diff(want,
					[]any{config.Name(), config.Version(), config.Settings(), must(config.Database())}); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestTabsInYAMLAreRefusedByName(t *testing.T) {
	for text, line := range map[string]string{
		"db:\n\tpassword: " + dbPassword:                                     "(line 2)",
		"db:\n    connection_options:\n\tusername: inner\n    user: outer\n": "(line 3)",
		"db:\n  user: inner\n  list:\n  - a: 1\n\tb: 2\n":                    "(line 5)",
		"db:\n  tls:\n  \tenabled: true\n":                                   "(line 3)",
	} {
		_, err := load(t, Root(t.TempDir()), text)
		wantError(t, err, "it is indented with tabs, and YAML allows only spaces "+line)
	}
}

func TestATabThatYAMLAllowsIsKept(t *testing.T) {
	config := must(load(t, Root(t.TempDir()), "db:\n  user:\tdirk\n  password: |-\n    a\n    \tb\n"))
	if db := must(config.Database()); db.User != "dirk" || db.Password != "a\n\tb" {
		t.Errorf("got user %q and password %q", db.User, db.Password)
	}
}

func TestACallerNeedsNoRedactor(t *testing.T) {
	vm := NewVM(must(load(t, Root(t.TempDir()), "db: {password: "+dbPassword+"}")), nil)
	putScript(t, vm.root, "bosh/bin/monit", "echo no "+dbPassword+"; exit 1")
	_, err := vm.Process(t.Context())
	wantError(t, err, "no <redacted>")
}

func TestConfigDefaults(t *testing.T) {
	config := must(load(t, Root(t.TempDir()), `{"version":"0.0.0","db":{}}`))
	want := dnsblob.Settings{LocalDNS: new(false), IncludeIndex: new(false), Domain: "bosh"}
	if diff := cmp.Diff(want, config.Settings()); diff != "" || config.Version() != "" {
		t.Errorf("version %q, settings %s", config.Version(), diff)
	}
}

func TestPasswordKeepsItsLiteralText(t *testing.T) {
	for text, want := range map[string]string{
		`{"db":{"password":90817263544}}`:                           "90817263544",
		`{"db":{"password":123456789012345678901234567890}}`:        "123456789012345678901234567890",
		`{"db":{"password":true}}`:                                  "true",
		`{"db":{"password":null}}`:                                  "",
		`{"db":{"password":"a\/b\u0026\ud83d\ude00"}}`:              "a/b&😀",
		`{"db":{"password":"` + strings.Repeat("{", 200) + `"}}`:    strings.Repeat("{", 200),
		"db: {password: 90817263544}":                               "90817263544",
		"db: {password: 'null'}":                                    "null",
		"db: {password: '~'}":                                       "~",
		"db: {password: ~}":                                         "",
		"db: {password: ':Colon'}":                                  ":Colon",
		"---\ndb:\n  password: !binary |-\n    aMOkbHNpbmc=\n...\n": "hälsing",
	} {
		config, err := load(t, Root(t.TempDir()), text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := must(config.Database()).Password; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestUnusableConfigIsNamedButNeverQuoted(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for _, level := range "123456789" {
		bomb += "a" + string(level) + ": &a" + string(level) + " [" + strings.Repeat("*a"+string(level-1)+",", 9) +
			"]\n"
	}
	for name, test := range map[string]struct{ text, want string }{
		"empty":            {"", "it contains no settings"},
		"a password file":  {dbPassword, "it contains no settings"},
		"a list":           {`["` + dbPassword + `"]`, "it contains no settings"},
		"no db":            {"password: " + dbPassword, `it has no "db" section`},
		"db is text":       {"db: " + dbPassword, `it has no "db" section`},
		"cut short":        {`{"db":{"password":"` + dbPassword, "neither JSON nor YAML"},
		"stray colon":      {"db:\n  password: " + dbPassword + ": x\n", "neither JSON nor YAML (line 2)"},
		"read as an alias": {"db:\n  password: *" + dbPassword, "neither JSON nor YAML"},
		"wrong tag":        {"db:\n  password: !!int " + dbPassword, "neither JSON nor YAML"},
		"key set twice":    {"db:\n  password: a\n  password: " + dbPassword, "it sets a key twice (line 3)"},
		"alias loop":       {"db: &a {password: *a}", "neither JSON nor YAML"},
		"alias bomb":       {bomb + "db: {}", "neither JSON nor YAML"},
		"endless nesting":  {strings.Repeat(`{"db":`, 20_000), "neither JSON nor YAML"},
		"binary":           {"\x1f\x8b\x00" + dbPassword, "neither JSON nor YAML"},
	} {
		t.Run(name, func(t *testing.T) {
			root := Root(t.TempDir())
			_, err := load(t, root, test.text)
			wantError(t, err, test.want)
			wantError(t, err, root.ConfigPath())
		})
	}
}

func TestConfigFilesThatAreNotRead(t *testing.T) {
	root := Root(t.TempDir())
	if err := os.Truncate(put(t, root, "huge.yml", renderedConfig), 16<<20+1); err != nil {
		t.Fatal(err)
	}
	put(t, root, "director.yml.erb", renderedConfig)
	for name, want := range map[string]string{
		"huge.yml": "over the limit of 1 MiB", "director.yml.erb": "it is a template", "absent.yml": "no such file",
		".": "is a directory",
	} {
		_, err := LoadConfig(root.Path(name), root)
		wantError(t, err, want)
	}
}

func TestVMLearnsEverySecretOfTheConfig(t *testing.T) {
	var secrets secret.Set
	NewVM(must(load(t, Root(t.TempDir()), `
db: {password: 90817263544, user: dirk, tls: {cert: {private_key: /var/vcap/key.pem}}}
blobstore: {options: {secret_access_key: for-s3, json_key: for-gcs, account_key: for-azure}}
user_management: {local: {users: [{name: admin, password: for-admin}]}}
generate_vm_passwords: true`)), &secrets)
	got := secrets.Redact("90817263544 for-s3 for-gcs for-azure for-admin dirk true /var/vcap/key.pem")
	if want := strings.Repeat("<redacted> ", 5) + "dirk true /var/vcap/key.pem"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIsDirector(t *testing.T) {
	if installed, empty := newVM(t, "").root, Root(t.TempDir()); !installed.IsDirector() || empty.IsDirector() {
		t.Errorf("with the job: %v, without it: %v", installed.IsDirector(), empty.IsDirector())
	}
}
