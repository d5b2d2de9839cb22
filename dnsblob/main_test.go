package dnsblob

import (
	"flag"
	"os"
	"strings"
	"testing"
)

// TestMain makes every run try the same cases. A -rapid.* flag or a RAPID_* variable overrides it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "269", "checks": "1000", "nofailfile": "true"} {
		if _, given := os.LookupEnv("RAPID_" + strings.ToUpper(name)); given {
			continue
		}
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run()) // parses the command line, so a flag wins
}
