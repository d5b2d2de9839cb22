package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestThePageOfChecksIsCurrent(t *testing.T) {
	if page, err := os.ReadFile("../../../docs/checks.md"); err != nil || string(page) != checksPage() {
		t.Errorf("docs/checks.md is out of date: run `make docs` (%v)", err)
	}
}

func TestBashCompletes(t *testing.T) {
	for typed, want := range map[string]string{
		"re":                    "repair",
		"--json repair --pru":   "--prune",
		"check --pru":           "",
		"check --ignore null-v": "null-version",
		"check --fail-on = c":   "critical",
		"verify --db-u":         "--db-url",
		"repair --out che":      "",
	} {
		script := bashCompletion() + `COMP_WORDS=(bosh-dns-repair "$@"); COMP_CWORD=$#; _bosh_dns_repair; echo -n "${COMPREPLY[*]}"`
		got, err := exec.Command("bash", append([]string{"-c", script, "bash"}, strings.Fields(typed)...)...).CombinedOutput()
		if err != nil || string(got) != want {
			t.Errorf("%q completes to %q, want %q (%v)", typed, got, want, err)
		}
	}
}

func TestTheManPageHasCommandsFlagsAndChecksButNoVariablesValue(t *testing.T) {
	t.Setenv("BOSH_CLIENT_SECRET", "not-for-the-manual")
	page := manPage()
	for _, want := range []string{".SS trace NAME", `\-\-accept\-record\-loss`, `\-e, \-\-environment`, `.B version\-rollback`} {
		if !strings.Contains(page, want) {
			t.Errorf("it lacks %q", want)
		}
	}
	if strings.Contains(page, "manual") {
		t.Error("it has a secret from the environment")
	}
}
