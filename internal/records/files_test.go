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

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

type row map[string]string

func sshResults(rows ...row) string {
	text, _ := json.Marshal(map[string]any{
		"Tables": []any{map[string]any{"Content": "results", "Rows": rows}}, "Blocks": nil, "Lines": []string{"Succeeded"},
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
	return map[string]string{"clean": text, "BOM": "\ufeff" + text, "tabs": pretty.String(), "CRLF": crlf, "UTF-16": wide, "blank lines": "\n" + text + "\n \n\n"}
}

func TestLoadReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, _ := Parse([]byte(blob("")))
	for source, clean := range map[string]string{"records.json": blob(""), "bosh ssh": sshResults(row{"instance": "web/1", "stdout": blob("")})} {
		for form, text := range savedForms(t, clean) {
			if got, err := Load([]string{save(t, text)}); err != nil || len(got.Held) != 1 || !cmp.Equal(want, got.Held[0].Zone) {
				t.Errorf("%s, %s: got %+v, %v", source, form, got.Held, err)
			}
		}
	}
}

func TestLoadGroupsVMsAndKeepsTheirFailures(t *testing.T) {
	const gateway = "Warning: Permanently added 'gateway.test' (ED25519) to the list of known hosts.\r\n"
	own := save(t, blob(""))
	got, err := Load([]string{own, save(t, sshResults(
		row{"instance": "web/1", "stdout": blob("") + "\r\n", "stderr": gateway, "exit_code": "0"},
		row{"instance": "web/2", "stdout": "sudo: unable to resolve host\r\n" + blob(""), "exit_code": "0"},
		row{"instance": "web/3", "stdout": strings.Replace(blob(""), `"version":7`, `"version":6`, 1), "exit_code": "0"},
		row{"instance": "db/1", "stdout": "cat: records.json: No such file or directory\r\n", "stderr": gateway, "exit_code": "1", "error": "failed"},
		row{"instance": "db/2", "stderr": gateway + "ssh: connect to host db: Connection refused\r\n", "exit_code": "255", "error": "failed"},
		row{"instance": "db/3", "exit_code": "-1", "error": "signal killed"},
		row{"instance": "db/4", "stdout": blob("")[:50], "exit_code": "0"},
	))})
	if err != nil {
		t.Fatal(err)
	}
	var held []string
	for _, entry := range got.Held {
		held = append(held, fmt.Sprint(entry.Version, entry.Holders))
	}
	if diff := cmp.Diff([]string{"7 [" + own + " web/1 web/2]", "6 [web/3]"}, held) + cmp.Diff([]Failure{
		{"db/1", "cat: records.json: No such file or directory (exit 1)"},
		{"db/2", "ssh: connect to host db: Connection refused (exit 255)"},
		{"db/3", "signal killed (exit -1)"},
		{"db/4", "its output is not a records.json: it is cut short"},
	}, got.Failed); diff != "" {
		t.Error(diff)
	}
}

func TestLoadAliases(t *testing.T) {
	want := []dnsblob.Alias{{Name: "api.test", Target: "*.web.net.shop.bosh"}, {Name: "api.test", Target: "b.bosh"}, {Name: "db.test", Target: "c.bosh"}}
	for form, text := range savedForms(t, `{"api.test":["*.web.net.shop.bosh","b.bosh"],"unused.test":[]}`) {
		got, err := LoadAliases([]string{save(t, text), save(t, `{"db.test":["c.bosh"]}`)})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", form, err, diff)
		}
	}
}

func TestUnusableFilesAreNamed(t *testing.T) {
	records := func(path string) error { _, err := Load([]string{path}); return err }
	aliases := func(path string) error { _, err := LoadAliases([]string{path}); return err }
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
		{records, save(t, "web/1: stdout | "+blob("")), "it is not JSON (line 1)"},
		{records, save(t, `{"api.test":["b.bosh"]}`), `it has no "version"`},
		{records, huge, "over the limit of 512 MiB"},
		{records, huge + ".absent", "no such file"},
		{aliases, save(t, blob("")), "is not a usable aliases file"},
		{aliases, save(t, ""), "it is empty"},
		{aliases, huge, "over the limit of 16 MiB"},
	} {
		if err := test.load(test.path); err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), test.path) {
			t.Errorf("got %v, want %q and the path", err, test.want)
		}
	}
}
