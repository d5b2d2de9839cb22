package director

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

func FuzzConfig(f *testing.F) {
	for _, seed := range []string{renderedConfig, editedConfig, savedForms(editedConfig)["tabs"], "db: &a [*a]",
		"db: {port: !binary MQ==}"} {
		f.Add(seed)
	}
	// Only fixed sentences are allowed, so none can hold a secret.
	refusal := regexp.MustCompile(`^director.yml is not a usable director config: ` +
		`it (is neither JSON nor YAML|sets a key twice|holds no settings|has no "db" section|` +
		`is indented with tabs, and YAML allows only spaces)( \(line \d+\))?\.$`)
	f.Fuzz(func(t *testing.T, text string) {
		config, err := parseConfig([]byte(text), "director.yml", "/vm")
		if err != nil {
			if !refusal.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		if db, err := config.Database(); err == nil &&
			(db.Engine == "" || db.Host == "" || db.Port == 0 || db.TLS == "") {
			t.Errorf("incomplete: %#v", db)
		}
		if _, err := json.Marshal(config.doc); err != nil {
			t.Errorf("a blobstore CLI could not be given this: %v", err)
		}
	})
}

func FuzzMonitStatus(f *testing.F) {
	f.Add(monitStatus(oldMonit, "running", 200))
	f.Add(monitStatus(newMonit, "\x1b[0;91mDoes not exist\x1b[0m", 0))
	f.Add("Monit: the monit daemon is not running\n")
	f.Fuzz(func(t *testing.T, status string) {
		services, err := parseMonitStatus(status)
		process := syncDNSAmong(services)
		overlooked := process.State == dnsblob.MonitUnlisted && strings.Contains(status, syncService)
		if err == nil && (process.State == "" || overlooked) {
			t.Errorf("got %v, %v", process, err)
		}
	})
}

func FuzzLog(f *testing.F) {
	for _, lines := range []string{
		oneCrash + started + goodPass + stopped, started + blankBegun + announced + emptyPass,
		goodPass + sendingTo(2) + attempted(0, 0, 2) + passEnded,
		"WARN agent_broadcaster: sync_dns: no response received for 2 agent(s): [a, b]\n",
		"ERROR agent_broadcaster: sync_dns[a]: received unexpected response {\"message\"=>\"x\"}}\n",
	} {
		f.Add(stamped("2020-01-02T03:04:05.678", lines) + backtrace)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var whole, followed logParser
		whole.read(text)
		for line := range strings.Lines(text) {
			followed.read(line)
		}
		if !slices.Equal(whole.events, followed.events) || !slices.Equal(whole.troubles, followed.troubles) ||
			whole.delivery != followed.delivery {
			t.Errorf("read whole: %+v, line by line: %+v", whole, followed)
		}
		if whole.last == dnsblob.LogTick && whole.crashes > 0 || whole.last == dnsblob.LogCrash && whole.crashes == 0 {
			t.Errorf("%d crashes after a %s", whole.crashes, whole.last)
		}
		if exception := lastException(text); strings.Contains(exception, "\n") || !strings.Contains(text, exception) {
			t.Errorf("exception %q is not part of a line", exception)
		}
	})
}
