package vmfacts

import "time"

// History is what bosh-dns logged between two times of the VM's clock.
type History struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Unread says why some or all of that time is not counted.
	Unread string   `json:"unread,omitempty"`
	Series []Series `json:"series,omitempty"`
	// Starts are the times at which it started, in order. Only so many are kept.
	Starts []time.Time `json:"starts,omitempty"`
	// Orders are the boots, deploys and requests to monit, each of which a start must follow. They are read only
	// where there are several starts.
	Orders []time.Time `json:"orders,omitempty"`
}

// Event is a kind of line in the log.
type Event string

// The events, and what each has for a subject.
const (
	NoReplyFrom   Event = "no-reply" // a server
	ErrorFrom     Event = "error"    // a server
	NameFailed    Event = "name"     // a --name
	PeerLeft      Event = "peer"     // the address of one that was healthy
	Started       Event = "start"
	RecordsLoaded Event = "load"
	UpcheckMissed Event = "upcheck"
)

// Slots is the number of equal parts in which a History is counted.
const Slots = 60

// Series counts the lines of one event and subject.
type Series struct {
	Event   Event  `json:"event"`
	Subject string `json:"subject,omitempty"`
	// Counts has one for each slot.
	Counts []int `json:"counts"`
	// Names counts the distinct names in those lines, up to a limit.
	Names int `json:"names,omitempty"`
	// Last is bosh-dns's reason in the latest line.
	Last string `json:"last,omitempty"`
}

// Total counts the lines.
func (s Series) Total() (lines int) {
	for _, count := range s.Counts {
		lines += count
	}
	return lines
}

// Peers is what one bosh-dns believes about other VMs, by address. It leaves out those that it has not checked, and
// each list is cut short.
type Peers struct {
	Running []string `json:"running,omitempty"`
	Failing []string `json:"failing,omitempty"`
	Unknown []string `json:"unknown,omitempty"`
	// Reasons has what it last logged about some of the unknown ones.
	Reasons map[string]string `json:"reasons,omitempty"`
}

// UDPPorts is a VM's range of ports for outgoing queries, when next to none is free.
type UDPPorts struct {
	Used int `json:"used"`
	Of   int `json:"of"`
	// Holder is the process that has the most, if that was seen.
	Holder string `json:"holder,omitempty"`
	PID    int    `json:"pid,omitempty"`
	Held   int    `json:"held,omitempty"`
}
