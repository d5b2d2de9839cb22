package boshlogin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const clean = "environments:\n- url: https://127.0.0.1:25555\n  alias: prod\n  password: hunter2\n"

func TestAPastedConfigIsRefusedWithTheCauseAndTheLine(t *testing.T) {
	for want, text := range map[string]string{
		"":                                  clean + "- url: other\n  password: abc\u00a0\n  ca_cert: |\n    a\n    \tb\n    \u00a0c\n",
		"is not one (line 2)":               strings.Replace(clean, "25555", "25555\u00a0", 1),
		"allows only spaces (line 3)":       strings.Replace(clean, "  alias", "\talias", 1),
		"is not one (line 3)":               strings.Replace(clean, "  alias", "\u00a0\u00a0alias", 1),
		"is not one (line 4)":               strings.Replace(clean, "password: ", "password:\u00a0", 1),
		"fence, which is not YAML (line 1)": "```yaml\n" + clean + "```\n",
		"Cannot read the bosh config":       "environments: hunter2: [",
	} {
		path := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := Open(path)
		if want == "" && (err != nil || config.ResolveEnvironment("prod") != "https://127.0.0.1:25555") {
			t.Errorf("a clean config: %v", err)
		}
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
