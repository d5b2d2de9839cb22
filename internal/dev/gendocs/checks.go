package main

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

const checksIntro = `# Checks

<!-- Generated from the table of checks in dnsblob. Run "make docs" after changing one. -->

| Severity | Meaning |
|---|---|
| critical | DNS is not being delivered, or is wrong |
| warning | It will cause failures, or something else is broken |
| info | No action is needed now |

"bosh-dns-repair explain CHECK" says what each cause means.
`

func checksPage() string {
	var page strings.Builder
	page.WriteString(checksIntro)
	for _, check := range dnsblob.Checks() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", check.ID, wordwrap.WrapString(check.Finds, 120))
		var causes []string
		for _, cause := range check.Traits.Causes {
			causes = append(causes, "`"+cause.ID+"`")
		}
		items := []string{
			"- Severity: " + check.Severity + ".", "- Remedy: " + check.Remedy, "- Causes: " + strings.Join(causes, ", ") + ".",
		}
		for _, item := range items {
			page.WriteString(strings.ReplaceAll(wordwrap.WrapString(item, 118), "\n", "\n  ") + "\n")
		}
	}
	return page.String()
}
