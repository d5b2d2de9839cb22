package dnsblob

import (
	"regexp"
	"testing"
)

var privateWords = regexp.MustCompile(
	`(?i)\b(tick(s|ed|ing)?|canary|complete row|mend(s|ed)?|cured?|floor|blank version|straggler)\b` +
		`|\.latest|[^-]\bowed\b`)

func expectPlainWords(t *testing.T, text string) {
	t.Helper()
	if word := privateWords.FindString(text); word != "" {
		t.Errorf("an operator would not know %q in %q", word, text)
	}
}

func TestTheManualUsesPlainWords(t *testing.T) {
	for _, check := range Checks() {
		expectPlainWords(t, check.Finds+" "+check.Severity+" "+check.Remedy)
	}
}
