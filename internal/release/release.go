// Package release reads the version of a BOSH director.
package release

import (
	"strings"

	"github.com/cppforlife/go-semi-semantic/version"
)

// No director before this one has tables that we can read, so a lower number is some vendor's own.
const firstUnderstood = 262

// Number is the part of a version that decides how a director behaves. The zero value is an unknown release.
type Number struct{ major, minor int }

// Parse reads "270.7.0", also with a leading "v" or with the revision that the API appends.
// Anything else is unknown, as are the "0.0.0" that some builds carry and a vendor's "2.10.39-build.450".
func Parse(text string) Number {
	text, _, _ = strings.Cut(strings.TrimPrefix(text, "v"), " ")
	parsed, err := version.NewVersionFromString(text)
	if err != nil {
		return Number{}
	}
	if component(parsed, 0) < firstUnderstood {
		return Number{}
	}
	return Number{major: component(parsed, 0), minor: component(parsed, 1)}
}

// component reads an absent or odd part as 0, which is on the cautious side of any fix.
func component(parsed version.Version, position int) int {
	if position >= len(parsed.Release.Components) {
		return 0
	}
	number, _ := parsed.Release.Components[position].(version.VerSegCompInt)
	return number.I
}

// Known reports whether the version named a release.
func (n Number) Known() bool { return n.major > 0 }

// Before reports whether the release is known to be older than major.minor.
func (n Number) Before(major, minor int) bool {
	return n.Known() && (n.major < major || n.major == major && n.minor < minor)
}

// Since reports whether the release is known to be major.minor or later.
func (n Number) Since(major, minor int) bool { return n.Known() && !n.Before(major, minor) }

// LeavesErrandsUnnamed reports whether an errand run with --keep-alive gets no record.
func (n Number) LeavesErrandsUnnamed() bool { return n.Since(268, 4) && n.Before(270, 11) }

// OnlyDeploysPublish reports whether the director's one-time sync merely sends the existing blob again.
func (n Number) OnlyDeploysPublish() bool {
	return n.Before(264, 0) && n != Number{major: 263, minor: 1}
}
