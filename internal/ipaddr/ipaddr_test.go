package ipaddr

import "testing"

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		"127.0.1.2":    "127.0.1.2",
		"127.0.1.2/32": "127.0.1.2",
		"2130706690":   "127.0.1.2",
		"2001:0db8:0000:0000:0000:0000:0000:000A": "2001:db8::a",
		"2001:db8::a/128":                         "2001:db8::a",
		"42540766411282592856903984951653826570":  "2001:db8::a",
		"340282366920938463463374607431768211456": "340282366920938463463374607431768211456",
		"-1":          "-1",
		"x-tombstone": "x-tombstone",
		"":            "",
	} {
		if got := Canonical(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
