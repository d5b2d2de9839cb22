package secret

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var controlLetters = map[rune]string{
	'\a': "a", '\b': "b", '\t': "t", '\n': "n", '\v': "v", '\f': "f", '\r': "r", '\x1b': "e",
}

// spellings returns a pattern for value as it is, and as Ruby, Go, JSON, SQL, a shell or a URL would escape it.
// An exception often quotes text that was quoted before, so any number of backslashes is accepted.
func spellings(value string) string {
	var pattern strings.Builder
	for value != "" {
		character, size := utf8.DecodeRuneInString(value)
		if isPlain(character) {
			pattern.WriteRune(character)
		} else {
			pattern.WriteString("(?:" + strings.Join(escapes(character, value[:size]), "|") + ")")
		}
		value = value[size:]
	}
	return pattern.String()
}

func isPlain(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// escapes lists the longer forms first, since the first that matches is taken.
func escapes(character rune, encoded string) []string {
	var asBytes, asUnits string
	for _, b := range []byte(encoded) {
		asBytes += fmt.Sprintf(`(?:%%|\\+x)%02x`, b)
	}
	for _, unit := range utf16.AppendRune(nil, character) {
		asUnits += fmt.Sprintf(`\\+u%04x`, unit)
	}
	forms := []string{fmt.Sprintf(`(?i:%s|%s|\\+u\{%[3]x\}|\\+u%08[3]x)`, asBytes, asUnits, character)}
	switch {
	case character == ' ':
		forms = append(forms, `\+`)
	case character == '\'':
		forms = append(forms, `''`)
	case controlLetters[character] != "":
		forms = append(forms, `\\+`+controlLetters[character])
	}
	return append(forms, `\\*`+regexp.QuoteMeta(string(character)))
}
