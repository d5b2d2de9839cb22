package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// logLimit is how many seconds a VM may spend on its logs.
const logLimit = "4"

var unreadLogs = map[string]string{
	"slow":    "only a part could be read in " + logLimit + " s",
	"damaged": "a file of it could not be read to its end",
	"absent":  "there is none",
}

func askHistory(s *inspection, q *questions) {
	if s.BoshDNS == nil {
		return
	}
	from := s.Clock.Add(-max(cmp.Or(s.asked.Since, time.Hour), time.Second)).Truncate(time.Second)
	args := []string{fmt.Sprint(from.Unix()), fmt.Sprint(s.Clock.Unix()), fmt.Sprint(vmfacts.Slots), logLimit}
	for _, name := range s.asked.Names {
		args = append(args, absolute(name))
	}
	q.add(call("events", args...), func(frames reply) {
		s.BoshDNS.History = parseHistory(frames.one("events", ""), from, s.Clock)
	})
}

// parseHistory reads the lines of look_history.sh.
func parseHistory(f frame, from, until time.Time) *vmfacts.History {
	history := &vmfacts.History{From: from, Until: until}
	output, exit := f.result()
	if exit != 0 {
		history.Unread = fmt.Sprintf("awk ended with status %d", exit)
		return history
	}
	for line := range strings.Lines(output) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch kind {
		case "unread":
			history.Unread = unreadLogs[rest]
		case "start":
			history.Starts = append(history.Starts, parseClock(rest))
		case "order":
			history.Orders = append(history.Orders, parseClock(rest))
		case "monit":
			history.Orders = append(history.Orders, monitTime(rest, until))
		case "series":
			if series, ok := parseSeries(rest); ok {
				history.Series = append(history.Series, series)
			}
		}
	}
	slices.SortFunc(history.Starts, time.Time.Compare)
	slices.SortFunc(history.Series, func(a, b vmfacts.Series) int {
		return cmp.Or(cmp.Compare(a.Event, b.Event), cmp.Compare(a.Subject, b.Subject))
	})
	return history
}

func parseSeries(line string) (series vmfacts.Series, ok bool) {
	fields := strings.Fields(line)
	if len(fields) < 4 {
		return series, false
	}
	series.Event = vmfacts.Event(tidy(fields[0]))
	series.Subject = tidy(strings.TrimPrefix(fields[1], "-"))
	series.Names, _ = strconv.Atoi(fields[2])
	for text := range strings.SplitSeq(fields[3], ",") {
		count, _ := strconv.Atoi(text)
		series.Counts = append(series.Counts, count)
	}
	series.Last = tidy(strings.Join(fields[4:], " "))
	return series, len(series.Counts) == vmfacts.Slots
}

// monitTime reads the start of a line in monit's log, which in 5.2.5 has no year. It gives the zero time for anything else.
func monitTime(line string, now time.Time) time.Time {
	stamp, _, _ := strings.Cut(line, "]")
	if at, err := time.Parse("[2006-01-02T15:04:05-0700", stamp); err == nil {
		return at.UTC()
	}
	_, stamp, _ = strings.Cut(stamp, " ")
	at, err := time.Parse("2006 Jan _2 15:04:05", fmt.Sprint(now.Year(), " ", stamp))
	if err == nil && at.After(now.AddDate(0, 0, 1)) {
		return at.AddDate(-1, 0, 0)
	}
	return at
}
