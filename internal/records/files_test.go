package records

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

type row map[string]string

func sshResults(rows ...row) string {
	text, _ := json.Marshal(map[string]any{
		"Tables": []any{map[string]any{"Content": "results", "Rows": rows}}, "Blocks": nil,
		"Lines": []string{"Succeeded"},
	})
	return string(text)
}

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func savedForms(t *testing.T, text string) map[string]string {
	t.Helper()
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(text), "", "\t"); err != nil {
		t.Fatal(err)
	}
	crlf := strings.ReplaceAll(pretty.String()+"\n", "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	return map[string]string{"clean": text, "BOM": "\ufeff" + text, "tabs": pretty.String(), "CRLF": crlf,
		"UTF-16": wide, "blank lines": "\n" + text + "\n \n\n"}
}

func TestLoadReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, _ := Parse([]byte(blob("")))
	for source, clean := range map[string]string{"records.json": blob(""),
		"bosh ssh": sshResults(row{"instance": "web/1", "stdout": blob("")})} {
		for form, text := range savedForms(t, clean) {
			if got, err := Load([]string{save(t, text)}); err != nil || len(got.Held) != 1 ||
				!cmp.Equal(want, got.Held[0].Zone) {
				t.Errorf("%s, %s: got %+v, %v", source, form, got.Held, err)
			}
		}
	}
}

func TestLoadGroupsVMsAndKeepsTheirFailures(t *testing.T) {
	const gateway = "Warning: Permanently added 'gateway.test' (ED25519) to the list of known hosts.\r\n"
	const path = "/var/vcap/instance/dns/records.json"
	own := save(t, blob(""))
	got, err := Load([]string{own, save(t, sshResults(
		row{"instance": "web/1", "stdout": blob("") + "\r\n", "stderr": gateway, "exit_code": "0"},
		row{"instance": "web/2", "stdout": "sudo: {host} is unknown\r\n" + blob("") + "{bye}", "exit_code": "0"},
		row{"instance": "web/3", "stdout": strings.Replace(blob(""), `"version":7`, `"version":6`, 1),
			"exit_code": "0"},
		row{"instance": "db/1", "stdout": "cat: " + path + ": No such file or directory\r\n", "stderr": gateway,
			"exit_code": "1", "error": "failed"},
		row{"instance": "db/2", "stderr": gateway + "ssh: connect to host db: Connection refused\r\n",
			"exit_code": "255", "error": "failed"},
		row{"instance": "db/3", "exit_code": "-1", "error": "signal killed"},
		row{"instance": "db/4", "stdout": blob("")[:50], "exit_code": "0"},
		row{"instance": "db/5", "stdout": blob("")[:50], "stderr": "client_loop: Broken pipe", "exit_code": "255"},
		row{"instance": "db/6", "stdout": "cat: " + path + ": Permission denied", "exit_code": "1"},
		row{"instance": "db/7", "stdout": "cat: /var/vcap/records.json: No such file or directory", "exit_code": "1"},
		row{"instance": "db/8", "stdout": "", "exit_code": "0"},
		row{"instance": "db/9", "stdout": "\x00\x00", "exit_code": "0"},
	))})
	if err != nil {
		t.Fatal(err)
	}
	var held []string
	for _, entry := range got.Held {
		held = append(held, fmt.Sprint(entry.Version, entry.State, entry.Holders, entry.Detail))
	}
	if diff := cmp.Diff([]string{
		"7[" + own + " web/1 web/2]", "6[web/3]", "0missing[db/1]", "0corrupt[db/4]it is cut short",
		"0corrupt[db/8]it is empty",
		"0corrupt[db/9]it is not JSON (line 1)",
	}, held) + cmp.Diff([]Failure{
		{"db/2", "ssh: connect to host db: Connection refused (exit 255)"},
		{"db/3", "signal killed (exit -1)"},
		{"db/5", "client_loop: Broken pipe (exit 255)"},
		{"db/6", "cat: " + path + ": Permission denied (exit 1)"},
		{"db/7", "cat: /var/vcap/records.json: No such file or directory (exit 1)"},
	}, got.Failed); diff != "" {
		t.Error(diff)
	}
}

func TestWhatBoshSSHSaidIsQuotedWithoutCredentials(t *testing.T) {
	complaint := row{"instance": "db/1", "stderr": "profile: cannot reach nats://me:hush@mbus.test", "exit_code": "1"}
	failure := row{"instance": "db/2", "error": "running sshpass -p hush ssh", "exit_code": "-1"}
	got, err := Load([]string{save(t, sshResults(complaint, failure, row{"instance": "web/1", "stdout": blob("")}))})
	_, refusal := Load([]string{save(t, sshResults(complaint))})
	said := fmt.Sprint(got.Failed, err, refusal)
	if strings.Contains(said, "hush") || strings.Count(said, "<redacted>") != 3 {
		t.Errorf("got %s", said)
	}
}

func TestTheFilesOfVMsAreHeldToTheirLimits(t *testing.T) {
	sized := func(version, mebibytes int) string {
		text := strings.Replace(blob(""), `"version":7`, fmt.Sprint(`"version":`, version), 1)
		return "{" + strings.Repeat(" ", mebibytes<<20) + text[1:]
	}
	first := save(t, sized(1, 17))
	if got, err := Load([]string{first, first, save(t, sized(2, 0))}); err != nil ||
		&got.Held[0].Zone.Entries[0] != &got.Held[1].Zone.Entries[0] {
		t.Errorf("equal files count once, and equal records are shared: %v", err)
	}
	exact := sized(1, 0)
	if _, err := Load([]string{save(t, exact+strings.Repeat(" ", 24<<20-len(exact)))}); err != nil {
		t.Errorf("a file of exactly the limit: %v", err)
	}
	for want, paths := range map[string][]string{
		"Together, the records files are over the limit of 32 MiB": {first, save(t, sshResults(row{"instance": "web/1", "stdout": sized(2, 16)}))},
		"json is over the limit of 24 MiB":                         {save(t, sized(1, 24))},
	} {
		if _, err := Load(paths); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLoadAliases(t *testing.T) {
	want := map[string][]string{"api.test": {"*.web.net.shop.bosh", "b.bosh"}, "unused.test": {}}
	for form, text := range savedForms(t, `{"api.test":["*.web.net.shop.bosh","b.bosh"],"unused.test":[]}`) {
		got, err := LoadAliases([]string{save(t, text), save(t, `{"db.test":["c.bosh"]}`)})
		if err != nil || len(got) != 2 || !cmp.Equal(want, got[0].Targets) {
			t.Errorf("%s: got %+v, %v", form, got, err)
		}
	}
}

func TestUnusableFilesAreNamed(t *testing.T) {
	records := func(path string) error { _, err := Load([]string{path}); return err }
	aliases := func(path string) error { _, err := LoadAliases([]string{path}); return err }
	const vm = "web/00000000-0000-4000-8000-00000000001a"
	huge := save(t, "")
	if err := os.Truncate(huge, 512<<20+1); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		load       func(string) error
		path, want string
	}{
		{records, save(t, `{"Tables":null,"Blocks":null,"Lines":["Expected non-empty deployment name","Exit code 1"]}`), "records from no VM"},
		{records, save(t, sshResults(row{"instance": "web/1", "exit_code": "255"})), "records from no VM"},
		{records, save(t, sshResults(row{"instance": "web/1", "stdout": "up 3 days", "exit_code": "0"})),
			"not a records.json"},
		{records, save(t, sshResults(row{"instance": "web/1", "ips": "192.0.2.5"})), "records from no VM"},
		{records, save(t, sshResults(row{"instance": "web/1", "stdout": blob("")})[:200]), "it is cut short"},
		{records, save(t, sshResults(row{"instance": "web/1", "stdout": blob("")})+"}"), "it is not JSON"},
		{records, save(t, `{"Tables":7}`), "another shape"},
		{records, save(t, "Task 9. Done\n"+vm+": stdout | "+blob("")), "without --results and --json"},
		{records, save(t, `{"Tables":null,"Blocks":["`+vm+`: stdout | ","{}"]}`), "without --results."},
		{records, save(t, vm+"\t\r\n"+blob("")+"\t\r\n0\t\r\n"), "without --json"},
		{records, save(t, "Task 9. Done\n\nInstance   "+vm+"  \nStdout     "+blob("")), "without --json"},
		{records, t.TempDir(), "contains no file"},
		{records, save(t, `{"api.test":["b.bosh"]}`), `it has no "record_infos"`},
		{records, huge, "over the limit of 512 MiB"},
		{records, huge + ".absent", "no such file"},
		{aliases, save(t, blob("")), "is not a usable aliases file"},
		{aliases, save(t, ""), "it is empty"},
		{aliases, save(t, `{"":[]}`), "empty name"},
		{aliases, huge, "over the limit of 1 MiB"},
	} {
		if err := test.load(test.path); err == nil || !strings.Contains(err.Error(), test.want) ||
			!strings.Contains(err.Error(), test.path) {
			t.Errorf("got %v, want %q and the path", err, test.want)
		}
	}
}
