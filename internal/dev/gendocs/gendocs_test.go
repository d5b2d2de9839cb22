package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestThePageOfChecksIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../../docs/checks.md")
	if err != nil || string(page) != checksPage() {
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
		script := bashCompletion() +
			`COMP_WORDS=(bosh-dns-repair "$@"); COMP_CWORD=$#; _bosh_dns_repair; echo -n "${COMPREPLY[*]}"`
		args := append([]string{"-c", script, "bash"}, strings.Fields(typed)...)
		got, err := exec.Command("bash", args...).CombinedOutput()
		if err != nil || string(got) != want {
			t.Errorf("%q completes to %q, want %q (%v)", typed, got, want, err)
		}
	}
}

func TestTheManPageHasCommandsFlagsAndChecksButNoVariablesValue(t *testing.T) {
	t.Setenv("BOSH_CLIENT_SECRET", "not-for-the-manual")
	page, err := manPage()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"trace NAME", "--accept-record-loss", "--environment, -e", "version-rollback", "EXIT STATUS",
		"It asks before it changes anything",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("it lacks %q", want)
		}
	}
	if n := strings.Count(page, "Print no colour"); n != 1 {
		t.Errorf("a common flag is described %d times", n)
	}
	if strings.Contains(page, "not-for-the-manual") {
		t.Error("it has a secret from the environment")
	}
}
