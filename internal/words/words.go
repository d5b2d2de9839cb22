// Package words phrases counts and lists for messages.
package words

import (
	"fmt"
	"strconv"
	"strings"
)

const mostListed = 5

// Pick returns one when n is 1, and many otherwise.
func Pick(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Count returns "1 VM" or "3 VMs".
func Count(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, Pick(n, noun, noun+"s"))
}

// List returns "a, b and c", cut short after a few items.
func List(items []string) string {
	switch n := len(items); {
	case n > mostListed:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), n-mostListed)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// Numbered returns "row 7" or "rows 7 and 9".
func Numbered(noun string, ids []int64) string {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = strconv.FormatInt(id, 10)
	}
	return Pick(len(ids), noun, noun+"s") + " " + List(items)
}

// Clip shortens text from elsewhere to a length that fits in a message.
func Clip(text string) string {
	const most = 400
	text = strings.TrimSpace(text)
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
