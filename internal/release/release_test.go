package release

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]Number{
		"270.7.0":            {270, 7},
		"v270.10.0":          {270, 10},
		"270.8.0 (00000000)": {270, 8},
		"264.1":              {264, 1},
		"262":                {262, 0},
		"270.x":              {270, 0},
		"280.1.2+dev.3":      {280, 1},
		"0.0.0":              {},
		"2.10.39-build.450":  {},
		"dev":                {},
		"":                   {},
	} {
		if got := Parse(text); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestAnUnknownReleaseIsNeitherOldNorNew(t *testing.T) {
	type sides struct{ before, since bool }
	for text, want := range map[string]sides{
		"269.9.0":  {before: true},
		"270.7.0":  {before: true},
		"270.8.0":  {since: true},
		"270.10.0": {since: true},
		"271.0.0":  {since: true},
		"0.0.0":    {},
	} {
		number := Parse(text)
		if got := (sides{number.Before(270, 8), number.Since(270, 8)}); got != want {
			t.Errorf("%q against 270.8: got %+v, want %+v", text, got, want)
		}
	}
}
