package files

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
)

// These are what YAML picks up on its way through an editor, a wiki or a chat.
var (
	fence = regexp.MustCompile("(?m)^(```|~~~)")
	tab   = regexp.MustCompile(`(?m)^ *\t[ \t]*[^#\s]`)
	// Only around a key, or in a value that is a name. A password or a block of text may hold one.
	noBreakSpace = regexp.MustCompile(
		`(?m)^[ -]*(\x{a0}[ \x{a0}-]*\w+:|\w+:\x{a0}|(url|alias|client|username):[^#\n]*\x{a0})`)
)

// PasteProblem names such a mark in a file that could not be parsed, with its line, or returns nil. It quotes nothing,
// since the file may hold secrets.
func PasteProblem(yaml []byte) error {
	if bytes.HasPrefix(bytes.TrimSpace(yaml), []byte("{")) {
		return nil // JSON may be indented with anything
	}
	return cmp.Or(
		found(fence, yaml, "it has a Markdown code fence, which is not YAML"),
		found(tab, yaml, "it is indented with tabs, and YAML allows only spaces"),
		HiddenPasteProblem(yaml))
}

// HiddenPasteProblem names a mark with which a file can still be parsed, but means something else.
func HiddenPasteProblem(yaml []byte) error {
	return found(noBreakSpace, yaml, "it has a no-break space, which looks like a space and is not one")
}

func found(mark *regexp.Regexp, yaml []byte, problem string) error {
	at := mark.FindIndex(yaml)
	if at == nil {
		return nil
	}
	return fmt.Errorf("%s (line %d)", problem, 1+bytes.Count(yaml[:at[0]], []byte("\n")))
}
