package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestEveryGuardIsStillThere fails as soon as a change moves a guard, long before anybody runs the mutants.
func TestEveryGuardIsStillThere(t *testing.T) {
	if _, err := writeOverlay("../../..", t.TempDir(), allGuards()); err != nil {
		t.Error(err)
	}
	names := map[string]bool{}
	for _, g := range allGuards() {
		if names[g.String()] {
			t.Errorf("two guards are called %q", g)
		}
		names[g.String()] = true
	}
}

var toy = map[string]string{
	"go.mod": "module toy\n\ngo 1.24\n",
	"door/door.go": `package door

func opens(key *int, open bool) bool {
	if key == nil {
		return false
	}
	return *key == 7 && !open
}

func query() string { return "DELETE FROM t WHERE id = 1" }
`,
	"door/door_test.go": `package door

import "testing"

func TestKey(t *testing.T) {
	if opens(new(int), false) || opens(nil, false) {
		t.Fail()
	}
}

func TestQuery(t *testing.T) {
	if len(query()) < 20 {
		t.Fail()
	}
}

func TestBroken(t *testing.T) { t.Fail() }

func TestSlow(t *testing.T) { t.Skip() }

func TestSimulation(t *testing.T) { TestKey(t) }
`,
}

func TestOnlyAFailureOfADirectedTestCounts(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "door"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range toy {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	key := func(by test) guard { return guard{string(by), "door.opens", "*key==7", "true", by} }
	for _, c := range []struct {
		guards     []guard
		complaints []string
	}{
		{[]guard{
			key("door.TestKey"),
			{"around the key", "door.opens", "*key == 7 && !open", "true", "door.TestKey"},
			{"a part of a string", "door.query", " WHERE id = 1", "", "door.TestQuery"},
		}, nil},
		{[]guard{
			{"untested", "door.opens", "!open", "true", "door.TestKey"},
			{"a crash", "door.opens", "if key == nil", leftOut, "door.TestKey"},
		}, []string{"fails only 0 times of 1", "panics or hangs"}},
		{[]guard{key("door.TestBroken"), key("door.TestSlow"), key("door.TestGone"), key("door.TestSimulation")},
			[]string{"[door.TestBroken door.TestSlow door.TestGone door.TestSimulation] must be"}},
		{[]guard{
			{"moved", "door.opens", "*key == 8", "true", "door.TestKey"},
			{"ambiguous", "door.opens", "key", "nil", "door.TestKey"},
		}, []string{"function 0 times", "function 2 times"}},
		{[]guard{{"mistyped", "door.opens", "!open", "7", "door.TestKey"}}, []string{"does not compile"}},
	} {
		err := try(t.Context(), root, c.guards, false, io.Discard)
		if (err == nil) != (c.complaints == nil) {
			t.Fatalf("%v: got %v, want %q", c.guards, err, c.complaints)
		}
		for _, complaint := range c.complaints {
			if !strings.Contains(err.Error(), complaint) {
				t.Errorf("%q is not in:\n%v", complaint, err)
			}
		}
	}
}
