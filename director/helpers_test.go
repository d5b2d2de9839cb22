package director

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
)

const dbPassword = "hunter2-of-the-db"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// put writes a file under the root. Every file is executable, so that a script needs no helper of its own.
func put(t *testing.T, root Root, relative, text string) string {
	t.Helper()
	path := root.Path(relative)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func putScript(t *testing.T, root Root, relative, body string) {
	t.Helper()
	put(t, root, relative, "#!/bin/sh\n"+body+"\n")
}

func load(t *testing.T, root Root, text string) (*Config, error) {
	t.Helper()
	return LoadConfig(put(t, root, "jobs/director/config/director.yml", text), root)
}

// newVM returns an empty VM whose config has these lines of YAML besides a db section.
func newVM(t *testing.T, settings string) *VM {
	t.Helper()
	return NewVM(must(load(t, Root(t.TempDir()), "db: {password: "+dbPassword+"}\n"+settings)), &secret.Set{})
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), dbPassword) {
		t.Errorf("got error %v, want one that says %q and has no secret", err, phrase)
	}
}

// savedForms returns text, which is indented by twos, as editors and shells save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	indent := func(with func(spaces int) string) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			rest := strings.TrimLeft(line, " ")
			out.WriteString(with(len(line)-len(rest)) + rest)
		}
		return out.String()
	}
	tabStops := func(width int) string {
		return indent(func(n int) string { return strings.Repeat("\t", n/width) + strings.Repeat(" ", n%width) })
	}
	return map[string]string{
		"clean":            text,
		"BOM":              "\ufeff" + text,
		"CRLF":             crlf,
		"UTF-16LE":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE":         must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)),
		"tabs":             tabStops(2),
		"tab stops of 4":   tabStops(4),
		"tab stops of 8":   tabStops(8),
		"wider indent":     indent(func(n int) string { return strings.Repeat(" ", 2*n) }),
		"shifted right":    indent(func(n int) string { return strings.Repeat(" ", n+4) }),
		"blank lines":      "\n" + text + "\n  \n\n",
		"trailing spaces":  strings.ReplaceAll(text, "\n", "  \n"),
		"no final newline": strings.TrimSpace(text),
	}
}
