package vmcheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	manyFailures = 10
	// Failures for fewer names may be those names' fault, and not the server's.
	manyNames      = 3
	manyRestarts   = 2
	manyDepartures = 3
	mostTimelines  = 3
	// orderReach is how long before the logs begin an order may still be waiting for its start.
	orderReach = 10 * time.Minute
)

var vmHistory = Check{
	ID: "vm-history",
	Finds: "What bosh-dns logged on a VM in the last hour, or in `--since`: servers that gave no reply or errors, " +
		"restarts, peers that came and went, and failures of a `--name`. A timeline shows when. Needs `--vms`.",
	Severity: "warning when one server left 10 queries for 3 or more names unanswered, or after 2 restarts that no " +
		"deploy, boot or request to monit explains; otherwise info",
	Remedy: "It is about the past, so it stays until it is older than `--since`. It does not change the verdict of a repair.",
	Traits: trait.Traits{Causes: []trait.Cause{
		{ID: "timeouts", Meaning: "An upstream server or a handler gave no reply"},
		{ID: "server-errors", Meaning: "It replied with errors"},
		{ID: "restarts", Meaning: "bosh-dns started again, and nobody had requested that"},
		{ID: "missed-upchecks", Meaning: "bosh-dns failed its own check"},
		{ID: "peer-flaps", Meaning: "A peer came and went"},
		{ID: "name-failed", Meaning: "The log has failures of a --name"},
	}},
	leftOut: unreadLogs,
	onAll:   findEpisodes,
}

func unreadLogs(f *Fleet) string {
	where := map[string][]string{}
	for _, v := range f.seen {
		if v.BoshDNS == nil || v.excused != "" {
			continue
		}
		history := cmp.Or(v.BoshDNS.History, &vmfacts.History{Unread: "the snapshot does not have it"})
		if history.Unread != "" {
			where[history.Unread] = append(where[history.Unread], v.Instance)
		}
	}
	var sentences []string
	for _, why := range slices.Sorted(maps.Keys(where)) {
		sentences = append(sentences, "bosh-dns's log was not read in full on "+words.List(where[why])+": "+why+".")
	}
	return strings.Join(sentences, " ")
}

// episode is a series that stands out on one VM.
type episode struct {
	problem
	vm     *vm
	series vmfacts.Series
}

// findEpisodes makes one finding of each server, peer or name, with the timelines of the VMs that it hit hardest.
func findEpisodes(f *Fleet) (findings []Finding) {
	alike := map[string][]episode{}
	for _, v := range f.seen {
		if v.BoshDNS == nil || v.BoshDNS.History == nil {
			continue
		}
		for _, series := range v.BoshDNS.History.Series {
			if p := v.judgeSeries(series); p != nil {
				key := p.what + string(p.severity)
				alike[key] = append(alike[key], episode{*p, v, series})
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(alike)) {
		episodes := alike[key]
		slices.SortStableFunc(episodes, func(a, b episode) int { return b.series.Total() - a.series.Total() })
		on := place{isHere: f.look.Local}
		for _, e := range episodes {
			on.vms = append(on.vms, e.vm)
		}
		finding := episodes[0].finding(on)
		for _, e := range episodes[:min(len(episodes), mostTimelines)] {
			finding.Timeline = append(finding.Timeline, e.vm.timeline(e.series)...)
		}
		if len(episodes) == 1 {
			finding.Timeline = finding.Timeline[1:] // the finding names its one VM already
		}
		findings = append(findings, finding)
	}
	return findings
}

// judgeSeries returns nil for one that a healthy VM may have.
func (v *vm) judgeSeries(series vmfacts.Series) *problem {
	history := v.BoshDNS.History
	total := series.Total()
	p := &problem{severity: info, measured: "The log has " + words.Count(total, "such line") + forNames(series) + "."}
	if series.Last != "" {
		p.measured += " The last says: " + strings.TrimSuffix(series.Last, ".") + "."
	}
	switch event := series.Event; {
	case event == vmfacts.NoReplyFrom && total >= manyFailures:
		p.cause, p.what = "timeouts", series.Subject+" left queries unanswered"
		p.impact = "Those lookups were slow, or failed. Programs are then told that the name does not exist."
		p.remedy = say("Check that server at those times: its load, its rate limits, and the network to it.")
		if series.Names >= manyNames {
			p.severity = warning
		}
	case event == vmfacts.ErrorFrom && total >= manyFailures:
		p.cause, p.what = "server-errors", series.Subject+" replied with errors"
		p.impact = "Unless another server answered, programs were told that the name does not exist."
		p.remedy = searchLog("To see for which names, run ", "-e recursing -e successful")
	case event == vmfacts.NameFailed:
		p.cause, p.what = "name-failed", "bosh-dns logged failures for "+strings.TrimSuffix(series.Subject, ".")
		p.impact = "Those lookups were slow, or failed."
		p.remedy = say("Compare those times with the times at which programs failed.")
	case event == vmfacts.PeerLeft && total >= manyDepartures:
		p.cause, p.what = "peer-flaps", v.fleet.peerAt(series.Subject).title()+" came and went"
		p.impact = "Each time, it was left out of the answers for its group."
		p.remedy = say("Check that instance's jobs at those times, and the network to it.")
	case event == vmfacts.UpcheckMissed && total > 1 && unorderedStarts(history) < manyRestarts:
		p.cause, p.what = "missed-upchecks", "bosh-dns failed its own check"
		p.impact = "It may have answered no query at those times. It exits after five misses in a row."
		p.remedy = say("Check the VM's load, memory and free UDP ports at those times.")
	case event == vmfacts.Started && unorderedStarts(history) >= manyRestarts && v.excused == "":
		p.severity = warning
		p.cause, p.what = "restarts", "bosh-dns restarted"
		p.measured = fmt.Sprintf("No deploy, boot or request to monit explains %d of its %d starts.",
			unorderedStarts(history)+total-len(history.Starts), total)
		p.impact = "Each time, lookups failed until it was back, and it forgot its cache and its peers' health."
		p.remedy = searchLog("To see why it ended, run ", "-e 'upcheck failed' -e 'main.*ERROR' -e panic -e fatal")
	default:
		return nil
	}
	p.what += " in the last " + brief(history.Until.Sub(history.From))
	return p
}

func forNames(series vmfacts.Series) string {
	const mostCounted = 100
	switch {
	case series.Names >= mostCounted:
		return fmt.Sprintf(", for %d names or more", series.Names)
	case series.Names > 0:
		return ", for " + words.Count(series.Names, "name")
	}
	return ""
}

func searchLog(before, patterns string) remedy {
	return readLog(before, "sudo grep -r -h "+patterns+" "+logFolder+" | tail -n 20", ".")
}

// unorderedStarts counts the starts that were not the first after some order.
func unorderedStarts(history *vmfacts.History) (starts int) {
	previous := history.From.Add(-orderReach)
	for _, start := range history.Starts {
		isDue := func(order time.Time) bool { return order.After(previous) && !order.After(start) }
		if !slices.ContainsFunc(history.Orders, isDue) {
			starts++
		}
		previous = start
	}
	return starts
}

// brief gives 1h for 1h0m0s.
func brief(span time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(span.String())
}
