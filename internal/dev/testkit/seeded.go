package testkit

import (
	"flag"
	"os"
	"strings"
	"testing"

	_ "pgregory.net/rapid" // registers the flags
)

// SeededMain makes property tests try the same cases on every run.
// It is the TestMain of a package with property tests. A -rapid.* flag or a RAPID_* variable overrides it.
func SeededMain(m *testing.M) {
	for _, setting := range []struct{ name, value string }{{"seed", "269"}, {"checks", "1000"}, {"nofailfile", "true"}} {
		if _, given := os.LookupEnv("RAPID_" + strings.ToUpper(setting.name)); given {
			continue
		}
		if err := flag.Set("rapid."+setting.name, setting.value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run()) // parses the command line, so a flag wins
}
