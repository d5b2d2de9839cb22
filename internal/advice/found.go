package advice

import "regexp"

// Found serves the texts that are not built as advice yet.
func Found(text string) Advice {
	a := Say(text)
	for _, match := range regexp.MustCompile("`((?:bosh|sudo)[^`]+)`").FindAllStringSubmatch(text, -1) {
		a = a.having(match[1:])
	}
	return a
}
