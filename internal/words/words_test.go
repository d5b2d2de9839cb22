package words

import (
	"strings"
	"testing"
)

func TestPhrases(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Count(0, "VM"), "0 VMs"},
		{Count(1, "VM"), "1 VM"},
		{Pick(2, "is", "are"), "are"},
		{List(nil), ""},
		{List([]string{"a"}), "a"},
		{List(strings.Fields("a b")), "a and b"},
		{List(strings.Fields("a b c d e")), "a, b, c, d and e"},
		{List(strings.Fields("a b c d e f g")), "a, b, c, d, e and 2 more"},
		{Numbered("row", []int64{7}), "row 7"},
		{Numbered("row", []int64{7, 9}), "rows 7 and 9"},
		{Clip(" short\n"), "short"},
		{Clip(strings.Repeat("x", 400)), strings.Repeat("x", 400)},
		{Clip(strings.Repeat("x", 399) + "é"), strings.Repeat("x", 399) + "..."},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}
