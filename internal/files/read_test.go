package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadDecodesAndReadExactDoesNot(t *testing.T) {
	for _, raw := range []string{"é\n", "\ufeffé\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		path := save(t, raw)
		if got, err := Config.Read(path); err != nil || string(got) != "é\n" {
			t.Errorf("Read(%q) = %q, %v", raw, got, err)
		}
		if got, err := Blob.ReadExact(path); err != nil || string(got) != raw {
			t.Errorf("ReadExact(%q) = %q, %v", raw, got, err)
		}
	}
}

func TestLimit(t *testing.T) {
	small := Kind{Name: "note", LimitMiB: 1}
	full, over := save(t, strings.Repeat("x", 1<<20)), save(t, "")
	if got, err := small.Read(full); err != nil || len(got) != 1<<20 {
		t.Errorf("at the limit: %d bytes, %v", len(got), err)
	}
	if err := os.Truncate(over, 1<<20+1); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{over, "/dev/zero"} {
		if _, err := small.Read(path); err == nil || err.Error() != "The note "+path+" is over the limit of 1 MiB." {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestUnreadableFileHasAHint(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent")
	_, err := Plan.Read(path)
	got := fault.Of(err)
	if got.Message != "Cannot read the plan "+path+": no such file or directory." || got.Hint != "Check the path." {
		t.Errorf("got %+v", got)
	}
	// Root may read anything, so this error is made up.
	got = fault.Of(Plan.unreadable(path, &fs.PathError{Err: fs.ErrPermission}))
	if !strings.Contains(got.Hint, "sudo") {
		t.Errorf("got %+v", got)
	}
}

func TestReadPEM(t *testing.T) {
	const clean = "-----BEGIN X-----\nQUJD\n-----END X-----\n"
	for _, text := range []string{
		clean, "\ufeff" + clean, strings.TrimSpace(clean), "\n    " + strings.ReplaceAll(clean, "\n", " \n\t"),
		strings.ReplaceAll(clean, "\n", "\r\n\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
	} {
		if got, err := ReadPEM(save(t, text)); err != nil || string(got) != clean {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestFormatCheck(t *testing.T) {
	format := Format[Header]{File: Plan, Tag: "plan", Version: 2, Hint: advice.Say("Make another.")}
	for text, want := range map[string]string{
		`{"kind":"plan","format_version":1}`:     "<nil>",
		`{"kind":"plan","format_version":2}`:     "<nil>",
		`{"kind":"plan","format_version":3}`:     "has format 3, and this bosh-dns-repair reads up to format 2.",
		`{"kind":"snapshot","format_version":3}`: "it is some other kind of file.",
		`{"kind":"plan"}`:                        "it is some other kind of file.",
		`{"kind":7}`:                             `"kind" has a value of the wrong type.`,
		`["hunter2"]`:                            "its JSON has another shape.",
		"\n":                                     "it is empty.",
		`{"kind":`:                               "it is cut short.",
		`{"kind":nu`:                             "it is cut short.",
		"{\"kind\":\"pl\r\n\r\n":                 "it is cut short.",
		"{\n\"kind\": hunter2\n}":                "it is not JSON (line 2).",
		"{\"kind\":\"pl\nan\"}":                  "it is not JSON (line 1).",
		"{\n\"kind\":\"plan\",\n}":               "it is not JSON (line 3).",
		"{}}":                                    "it is not JSON (line 1).",
	} {
		if got := fmt.Sprint(format.Check("p.json", []byte(text))); !strings.HasSuffix(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got := format.Header(); got != (Header{"plan", 2}) {
		t.Errorf("header is %+v", got)
	}
}
