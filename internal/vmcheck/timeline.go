package vmcheck

import (
	"fmt"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// A label and the slots fit 80 columns, with the report's indent.
const (
	labelWidth    = 14
	timelineWidth = labelWidth + vmfacts.Slots
)

var eventLabels = map[vmfacts.Event]string{
	vmfacts.NoReplyFrom: "no reply", vmfacts.ErrorFrom: "errors", vmfacts.NameFailed: "this name",
	vmfacts.PeerLeft: "peer left", vmfacts.Started: "starts", vmfacts.RecordsLoaded: "record loads",
	vmfacts.UpcheckMissed: "own check",
}

// timeline draws one series, above what may explain it.
func (v *vm) timeline(series vmfacts.Series) []string {
	history := v.BoshDNS.History
	title := v.Instance
	if len(title) > timelineWidth {
		title = "..." + strings.ToValidUTF8(title[len(title)-timelineWidth+3:], "")
	}
	lines := []string{title, timelineRow(series)}
	for _, event := range []vmfacts.Event{vmfacts.UpcheckMissed, vmfacts.Started, vmfacts.RecordsLoaded} {
		for _, beside := range history.Series {
			if beside.Event == event && event != series.Event {
				lines = append(lines, timelineRow(beside))
			}
		}
	}
	return append(lines, timelineAxis(history))
}

func timelineRow(series vmfacts.Series) string {
	const marks = ".123456789#"
	row := fmt.Sprintf("  %-*s", labelWidth-2, eventLabels[series.Event]) + " "
	for _, count := range series.Counts {
		row += string(marks[min(max(count, 0), len(marks)-1)])
	}
	return row
}

func timelineAxis(history *vmfacts.History) string {
	layout := "15:04"
	if history.Until.Sub(history.From) > 12*time.Hour {
		layout = "Jan 2 15:04"
	}
	from, until := history.From.UTC().Format(layout), history.Until.UTC().Format(layout)
	const legend = "(UTC; # is 10 or more)"
	room := vmfacts.Slots - len(from) - len(legend) - len(until)
	return strings.Repeat(" ", labelWidth+1) + from + strings.Repeat(" ", room/2) + legend +
		strings.Repeat(" ", room-room/2) + until
}
