// Package secret removes credentials from text that came from elsewhere: logs, drivers, servers and child processes.
//
// The tool's own sentences never pass through it, or a password such as "bosh" would garble them.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const mask = "<redacted>"

// A shorter value would match by chance all over a message, and the mask would give it away.
const shortest = 4

var (
	// login is a URL with a password, even one that lacks its scheme, a connection string in PostgreSQL's or MySQL's
	// own form, or a secret whose flag lost its dashes to a word processor.
	login = lazily(`(?i)://[^/\s:]*:\S*@|^(?:postgres|mysql)\w*://[^/\s:]*:.*@|(?:^|[?&\s])(?:ssl)?password=\S|` +
		`:.*@(?:tcp|unix)\(|^[\w.-]+:[^\s/]\S*@[\w.:-]+/\w+$|client-secret=\S`)
)

// lazily spares most runs the cost of compiling.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// HoldsLogin reports whether text is, or contains, an address with a password in it.
func HoldsLogin(text string) bool { return login().MatchString(text) }

// Set is the credentials known to this run. The zero value is ready, and it is safe for concurrent use.
type Set struct {
	mutex sync.Mutex
	known []known
}

type known struct {
	value     string
	spellings func() *regexp.Regexp
}

// Add remembers values.
func (s *Set) Add(values ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, value := range values {
		if len(value) >= shortest {
			s.known = append(s.known, known{value, lazily(spellings(value))})
		}
	}
	// Longest first, so that a secret which contains another is masked whole.
	slices.SortFunc(s.known, func(a, b known) int {
		return cmp.Or(len(b.value)-len(a.value), strings.Compare(a.value, b.value))
	})
	s.known = slices.CompactFunc(s.known, func(a, b known) bool { return a.value == b.value })
}

// Redact masks the known values, however they are escaped, and whatever has the shape of a credential.
func (s *Set) Redact(text string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, secret := range s.known {
		text = secret.spellings().ReplaceAllLiteralString(text, mask)
	}
	return maskShapes(text)
}
