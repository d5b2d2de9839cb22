package dnsblob

import (
	"testing"
	"time"
)

func TestWhenABrokenRowWasLeft(t *testing.T) {
	at := func(hour int) time.Time { return time.Date(2020, 3, 1, hour, 0, 0, 0, time.UTC) }
	spread := func(s *Snapshot) {
		for i := range s.Blobs {
			s.Blobs[i].CreatedAt = new(at(2 + 3*i)) // 02:00, 05:00 and 08:00
		}
	}
	upload := func(id int64, started, ended int) edit {
		return func(s *Snapshot) { s.FailedUploads = append(s.FailedUploads, FailedUpload{id, at(started), at(ended)}) }
	}
	const between = "It was left between 2020-03-01 02:00 UTC and 2020-03-01 05:00 UTC."
	const row15 = "null-version critical [15]"
	expectFindings(t, []Director{affectedPostgres}, []findingCase{
		{"oldest", all(spread, with(failed(5))), "null-version critical [5]",
			"It was left before 2020-03-01 02:00 UTC."},
		{"newest", all(spread, with(failed(35))), "null-version critical [35]",
			"It was left after 2020-03-01 08:00 UTC."},
		{"in the middle", all(spread, with(failed(15))), row15, between},
		{"close neighbours", with(failed(15)), row15, "It was left at about 2020-03-01 11:50 UTC."},
		{"several", all(spread, with(failed(15), failed(35))), "null-version critical [15 35]",
			"Row 15 was left between"},
		{"one task fits", all(spread, with(failed(15)), upload(7, 0, 1), upload(8, 1, 3), upload(9, 6, 7)), row15,
			"probably left by task 8, which failed on an upload at 2020-03-01 03:00 UTC; `bosh task 8` shows why."},
		{"two tasks fit", all(spread, with(failed(15)), upload(8, 3, 3), upload(9, 4, 4)), row15, between},
		{"no failed publish", with(unversioned(good(20))), "null-version critical [20]", "latest DNS blob. Run"},
	})
	expect(t, "the task", sound(spread, with(failed(15)), upload(7, 0, 1), upload(8, 1, 3)).FailedTask(), 8)
	expect(t, "one of two tasks", sound(spread, with(failed(15)), upload(8, 3, 3), upload(9, 4, 4)).FailedTask(), 0)
	expect(t, "a task and no empty row", sound(upload(8, 1, 3)).FailedTask(), 0)
}
