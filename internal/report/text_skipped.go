package report

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// skipped gives one line to the checks that the command did not ask for. The others could change the answer, so each
// of them is given with its reason.
func (t *Text) skipped(skips []dnsblob.Skip) {
	var reasons, needs []string
	checks := map[string][]string{}
	unasked := 0
	for _, skip := range skips {
		if need := trait.Needs(skip.Reason); need != "" && !t.Verbose {
			needs = appendNew(needs, []string{need})
			unasked++
			continue
		}
		reasons = appendNew(reasons, []string{skip.Reason})
		checks[skip.Reason] = append(checks[skip.Reason], skip.Check)
	}
	if len(skips) > 0 {
		t.gap()
	}
	if unasked > 0 {
		slices.Sort(needs)
		t.paragraph("Skipped: ", words.Count(unasked, "check")+words.Pick(unasked, " that needs ", " that need ")+
			strings.Join(needs, " or ")+".")
	}
	for _, reason := range reasons {
		t.paragraph("Skipped: ", strings.Join(checks[reason], ", ")+": "+reason)
	}
}
