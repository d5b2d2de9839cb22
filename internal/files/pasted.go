package files

import (
	"bytes"
	"fmt"
	"regexp"
)

// pasteMarks are what YAML picks up on its way through an editor, a wiki or a chat.
var pasteMarks = []struct {
	pattern *regexp.Regexp
	problem string
}{
	{regexp.MustCompile("(?m)^(```|~~~)"), "it has a Markdown code fence, which is not YAML"},
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^#\s]`), "it is indented with tabs, and YAML allows only spaces"},
	{
		regexp.MustCompile(`(?m)^[ -]*(\w+: *)?\x{a0}|^[^#\n]*\x{a0} *\r?$`),
		"it has a no-break space, which looks like a space and is not one",
	},
}

// PasteProblem names such a mark and its line, or returns nil. It quotes nothing, since the file may hold secrets.
func PasteProblem(yaml []byte) error {
	if bytes.HasPrefix(bytes.TrimSpace(yaml), []byte("{")) {
		return nil // JSON may be indented with anything
	}
	for _, mark := range pasteMarks {
		if at := mark.pattern.FindIndex(yaml); at != nil {
			return fmt.Errorf("%s (line %d)", mark.problem, 1+bytes.Count(yaml[:at[0]], []byte("\n")))
		}
	}
	return nil
}
