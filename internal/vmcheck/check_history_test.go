package vmcheck_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func series(event vmfacts.Event, subject string, lines, names int) vmfacts.Series {
	counts := make([]int, vmfacts.Slots)
	counts[30] = lines
	return vmfacts.Series{Event: event, Subject: subject, Counts: counts, Names: names}
}

func withHistory(s *dnsblob.Snapshot, vm int, all ...vmfacts.Series) *vmfacts.History {
	history := &vmfacts.History{From: noon.Add(-time.Hour), Until: noon, Series: all}
	s.VMs.VMs[vm].BoshDNS.History = history
	return history
}

func TestWhatStandsOutInALog(t *testing.T) {
	for _, tc := range []struct {
		series vmfacts.Series
		want   string
	}{
		{series(vmfacts.NoReplyFrom, "a:53", 10, 3), "warning  timeouts [shop/web/0] On 1 VM, a:53 left queries unanswered in the last 1h."},
		{series(vmfacts.NoReplyFrom, "a:53", 9, 9), ""},
		{series(vmfacts.NoReplyFrom, "a:53", 500, 2), "info  timeouts"},
		{series(vmfacts.ErrorFrom, "a:53", 500, 9), "info  server-errors"},
		{series(vmfacts.NameFailed, "www.test.", 1, 0), "info  name-failed"},
		{series(vmfacts.PeerLeft, "127.0.1.2", 3, 0), "shop/web/b (127.0.1.2) came and went"},
		{series(vmfacts.PeerLeft, "127.0.1.2", 2, 0), ""},
		{series(vmfacts.UpcheckMissed, "", 2, 0), "info  missed-upchecks"},
		{series(vmfacts.RecordsLoaded, "", 500, 0), ""},
	} {
		s := lookedAt(1)
		withHistory(s, 0, tc.series)
		expectOne(t, string(tc.series.Event), found(t, s, "vm-history"), tc.want)
		if outstanding := audit(t, s).Outstanding(); len(outstanding) > 0 {
			t.Errorf("the past rules out a recovery: %+v", outstanding)
		}
	}
}

func TestAnOrderExplainsOnlyTheNextStart(t *testing.T) {
	// Each letter is a minute, with a start or an order.
	for minutes, want := range map[string]string{
		"ss": "2 of its 2", "s": "", "oss": "", "ososos": "", "ooosss": "2 of its 3", "sso": "2 of its 2",
	} {
		s := lookedAt(1)
		history := withHistory(s, 0, series(vmfacts.Started, "", strings.Count(minutes, "s"), 0))
		for i, letter := range minutes {
			list := map[rune]*[]time.Time{'s': &history.Starts, 'o': &history.Orders}[letter]
			*list = append(*list, history.From.Add(time.Duration(i)*time.Minute))
		}
		history.Orders = append(history.Orders, noon.Add(-24*time.Hour))
		expectOne(t, minutes, found(t, s, "vm-history"), want)
	}
}

func TestTheTimelineOfTheWorstVMComesFirst(t *testing.T) {
	s := lookedAt(3)
	withHistory(s, 0, series(vmfacts.NoReplyFrom, "a:53", 10, 3))
	withHistory(s, 1, series(vmfacts.RecordsLoaded, "", 2, 0), series(vmfacts.NoReplyFrom, "a:53", 40, 3))
	withHistory(s, 2).Unread = "it was slow"
	report := audit(t, s)
	const want = `shop/web/1
  no reply     ..............................#.............................
  record loads ..............................2.............................
               11:00              (UTC; # is 10 or more)              12:00
shop/web/0
`
	if got := strings.Join(report.Findings[0].Timeline, "\n"); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	expectOne(t, "skipped", skipped(report, "vm-history")+"\n", "on shop/web/2: it was slow")
}
