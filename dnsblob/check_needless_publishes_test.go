package dnsblob

import (
	"slices"
	"testing"
)

func TestNeedlessPublishes(t *testing.T) {
	for name, c := range map[string]struct {
		published      int64
		content        Content
		found, skipped bool
	}{
		"ten alike":               {10, Content{State: ContentRead, Repeats: 10}, true, false},
		"one of them changed":     {10, Content{State: ContentRead, Repeats: 9}, false, false},
		"alike, over a long time": {3, Content{State: ContentRead, Repeats: 10}, false, false},
		"many, and no blob":       {10, Content{State: ContentUnread}, false, true},
		"few, and no blob":        {3, Content{State: ContentUnread}, false, false},
	} {
		s := sound(publishedLately(c.published))
		s.Content = c.content
		report := runChecks([]Check{needlessPublishes}, s)
		if got := []bool{len(report.Findings) > 0, len(report.Skipped) > 0}; !slices.Equal(got, []bool{c.found, c.skipped}) {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}
