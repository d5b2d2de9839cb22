// Package secret removes credentials from text that came from elsewhere: logs, drivers, servers and child processes.
//
// The tool's own sentences never pass through it, or a password such as "bosh" would garble them.
package secret

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const mask = "<redacted>"

// A shorter value would match by chance all over a message, and the mask would give it away.
const shortest = 4

// label is what comes before a credential in a query string, JSON or a Ruby hash.
const label = `(?:password|secret|token|signature|credential|access_?key\w*|[?&](?:st|sig|md5))"?(?: ?=>|=|":) ?`

var (
	urlLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^/\s:@]*:)\S*@`) })
	quoted   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(` + label + `")(?:[^"\\\n]|\\.)+`) })
	labelled = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(` + label + `|\b(?:bearer|authorization: basic) )[^\s"&,>][^\s"&,]*`)
	})
)

// Set is the credentials known to this run. The zero value is ready, and it is safe for concurrent use.
type Set struct {
	mutex  sync.Mutex
	values []string
}

// Add remembers values, also as a URL or a quoted string would spell them.
func (s *Set) Add(values ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, value := range values {
		if len(value) >= shortest {
			escaped := strconv.Quote(value)
			s.values = append(s.values, value, url.QueryEscape(value), url.PathEscape(value), escaped[1:len(escaped)-1])
		}
	}
	// Longest first, so that a secret which contains another is masked whole.
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.values = slices.Compact(s.values)
}

// Redact masks the known values, and whatever has the shape of a credential.
func (s *Set) Redact(text string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, mask)
	}
	text = urlLogin().ReplaceAllString(text, "${1}"+mask+"@")
	text = quoted().ReplaceAllString(text, "${1}"+mask)
	return labelled().ReplaceAllString(text, "${1}"+mask)
}
