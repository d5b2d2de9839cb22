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
| warning | It will bite, or something else is broken |
| info | Tidy-up |

A check that lacks its evidence is listed as skipped, never as passed.
`

func checksPage() string {
	var page strings.Builder
	page.WriteString(checksIntro)
	for _, check := range dnsblob.Checks() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", check.ID, wordwrap.WrapString(check.Finds, 120))
		for _, item := range []string{"- Severity: " + check.Severity + ".", "- Remedy: " + check.Remedy} {
			page.WriteString(strings.ReplaceAll(wordwrap.WrapString(item, 118), "\n", "\n  ") + "\n")
		}
	}
	return page.String()
}
