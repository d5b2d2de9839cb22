package secret

import (
	"regexp"
	"strings"
)

const (
	// passwordWord and secretWord end the name of a credential. The second kind are also common in prose.
	passwordWord = `pass(?:word|wd|phrase)|[_-]pwd|[_.-]pass|(?:api|private|secret|access|account)[_-]?key\w*|` +
		`[_-](?:secret|token)`
	secretWord = `secret|token|signature|credentials?|\bpwd|\bpass|[?&](?:st|sig|md5)`
	anyWord    = `(?:` + passwordWord + `|` + secretWord + `)`

	// label is what comes before a credential in a query string, a setting, JSON, a Ruby hash or a command line.
	// A log often holds JSON inside a string, with its quotes escaped.
	label = `(?:` + anyWord + `(?:\\*["'])?(?: ?=>| ?=) ?|` + anyWord + `\\*["'] ?: ?|(?:` + passwordWord + `): ?|` +
		`(?:^|\s)--?[\w-]*` + anyWord + ` +|\bsshpass +-p *)`
	scheme = `\bbearer +|\bauthorization\W{1,8}(?:basic|token|negotiate) +`
	word   = `[^\s"'&,>\\][^\s"&,]*`
)

// shape finds a credential as its second group. The first is what leads up to it.
type shape struct {
	pattern func() *regexp.Regexp
	// harmless, if set, matches what only looks like a credential.
	harmless func() *regexp.Regexp
}

// shapes are applied in order.
var shapes = []shape{
	{pattern: lazily(`(-----BEGIN [A-Z ]*PRIVATE KEY-----)([^<]*?-----END [A-Z ]*PRIVATE KEY-----|[^<]+)`)},
	{pattern: lazily(`(://[^/\s:@]*:)(\S*)@`)},
	// The director cuts a task's result short, even in the middle of a URL's login.
	{pattern: lazily(`(://[^/\s:@\[]*:)([^\s/@]+)\.\.\.`), harmless: lazily(`^\d+\W*$`)},
	{pattern: lazily(`([\w-]:)([^\s:]+)@(?:tcp|unix)\(`)},
	{pattern: lazily(`()(\beyJ[\w-]+\.[\w-]+\.[\w-]*)`)}, // a JSON web token
	{pattern: lazily(`(?i)(` + label + `")((?:[^"\\\n]|\\.)+)`)},
	{pattern: lazily(`(?i)(` + label + `\\+")((?:[^"\\\n]|\\[^"])+)`)},
	{pattern: lazily(`(?i)(` + label + `')((?:[^'\\\n]|\\.)+)`)},
	// MySQL says "(using password: YES)".
	{pattern: lazily(`(?i)(` + label + `|` + scheme + `)(` + word + `)`), harmless: lazily(`^(?:YES|NO)\)`)},
	// After "token:" there is often a reason, as in "invalid token: expired".
	{pattern: lazily(`(?i)((?:` + secretWord + `): ?)(` + word + `)`), harmless: lazily(`^[A-Za-z][a-z]{0,11}\W?$`)},
}

// maskShapes masks whatever has the shape of a credential.
func maskShapes(text string) string {
	// Most texts are one name or path, and each shape needs one of these. The patterns would be most of a VM's cost.
	if !strings.ContainsAny(text, " :=") && !strings.Contains(text, "eyJ") {
		return text
	}
	for _, shape := range shapes {
		text = shape.maskIn(text)
	}
	return text
}

func (s shape) maskIn(text string) string {
	var masked strings.Builder
	copied := 0
	for _, match := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
		start, end := match[4], match[5]
		if s.harmless == nil || !s.harmless().MatchString(text[start:end]) {
			masked.WriteString(text[copied:start] + mask)
			copied = end
		}
	}
	return masked.String() + text[copied:]
}
