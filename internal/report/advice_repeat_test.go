package report

import (
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
)

func TestTheCommandThatWasJustRunIsNeverTheNextStep(t *testing.T) {
	after := Advice{
		Complete: func(words []string) string { return program + " " + strings.Join(words, " ") },
		WasRun:   func(words []string) bool { return words[0] == "repair" },
	}
	const repair = program + " repair"
	for want, next := range map[string]advice.Advice{
		"Start with the reasons above.":              advice.Run(repair),
		"Fix the disk, then run this command again.": advice.Say("Fix the disk, then run ").Command(repair).Say(" again."),
		"Run `bosh-dns-repair check`":                advice.Run(program + " check"),
	} {
		if got := after.apply(next).Text; !strings.HasPrefix(got, want) || strings.Contains(got, repair+"`") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
