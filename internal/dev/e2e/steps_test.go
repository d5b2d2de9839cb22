package e2e

import (
	"strings"
	"sync"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

// A stand-in's sync-dns runs only while its test runs a command, or waits in eventually. In between it stands still,
// so a test can plant a fault in several steps.

// steppedDirectors holds the name of the test that made each one.
var steppedDirectors sync.Map

func enlist(t testing.TB, director *standin.Director) {
	steppedDirectors.Store(director, t.Name())
	t.Cleanup(func() { steppedDirectors.Delete(director) })
}

// letDirectorsRun has those of this test and of its parents make one pass, and go on until pause is called.
func letDirectorsRun(t testing.TB) (pause func()) {
	var pauses []func()
	for key, owner := range steppedDirectors.Range {
		if strings.HasPrefix(t.Name()+"/", owner.(string)+"/") {
			director := key.(*standin.Director)
			director.Step()
			pauses = append(pauses, director.LetRun())
		}
	}
	return func() {
		for _, pause := range pauses {
			pause()
		}
	}
}
