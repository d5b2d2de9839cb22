// Package testkit is what the tests of several packages share. It is never shipped.
package testkit

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// Sample returns a file that a released version wrote. Samples are never edited.
func Sample(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// Save writes text to a new file, and returns its path.
func Save(t testing.TB, name string, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// OpensWhole fails unless everything in sample is still there when what was read from it is written out again.
func OpensWhole[T any](t *testing.T, sample []byte, read T) {
	t.Helper()
	written, err := json.Marshal(read)
	if err != nil {
		t.Fatal(err)
	}
	compare(t, "", sample, written)
}

type object map[string]json.RawMessage

func compare(t *testing.T, path string, want, got json.RawMessage) {
	var wantObject, gotObject object
	var wantList, gotList []json.RawMessage
	switch {
	case json.Unmarshal(want, &wantObject) == nil && json.Unmarshal(got, &gotObject) == nil && wantObject != nil:
		for _, key := range slices.Sorted(maps.Keys(wantObject)) {
			compare(t, path+"."+key, wantObject[key], gotObject[key])
		}
	case json.Unmarshal(want, &wantList) == nil && json.Unmarshal(got, &gotList) == nil && len(wantList) == len(gotList):
		for i := range wantList {
			compare(t, path+"[]", wantList[i], gotList[i])
		}
	case !bytes.Equal(want, got):
		t.Errorf("%s was %s, and is read as %s", path, want, got)
	}
}

// RejectsDamage checks the errors for truncated, newer and foreign files.
func RejectsDamage(t *testing.T, sample []byte, parse func([]byte) error) {
	t.Helper()
	for _, c := range [][2]string{
		{string(sample[:len(sample)/2]), "cut short"},
		{"", "empty"},
		{strings.Replace(string(sample), `"format_version": 1`, `"format_version": 2`, 1), "has format 2"},
		{`{"version": 7, "records": []}`, "some other kind of file"},
		{"name: a-manifest", "not JSON"},
		{strings.Replace(string(sample), `"id": 5418`, `"id": "5418"`, 1), "type"},
	} {
		if err := parse([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) || fault.Of(err).Hint == "" {
			t.Errorf("got %v, want an error with %q and a hint", err, c[1])
		}
	}
}
