package fleet

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	// A server that loses one query in four gets through 20 without a loss in 0.3% of runs.
	quickQueries = 20
	// Each query waits 2 s for its reply. A quick run is one process, which is ended after quickLimit seconds.
	quickLimit = "4"
	// A thorough run is several processes side by side, each with so few queries that it ends within its limit.
	// It must stand alone, since a quick run that loses two queries is cut short and not counted. Of 30 queries, a server
	// that loses one in four loses fewer than two in 0.2% of runs.
	thoroughProcesses = 10
	queriesPerProcess = 3
	thoroughLimit     = "7"

	systemLookups   = 12
	thoroughLookups = 6
	// The C library waits 5 s for a nameserver before it tries the next.
	slowSystemSeconds = 4
)

// hop is one server on a VM's paths, with the names to ask it and what it said.
type hop struct {
	kind      vmfacts.Hop
	address   string    // host:port; empty for the system's resolver, which has a hop for each name
	url       string    // of a handler that is asked over HTTP
	container container // that asks it, for the hop container
	// often are the names that share its queries. seldom are asked just enough to see that they work.
	often, seldom []string
	// lookups is how often the system's resolver is asked, and 0 for a server.
	lookups int

	heard     map[string]*tally
	cutShort  bool
	notAsked  string
	canonical string // the name that the system's resolver answered for
	// closed is set for a handler's HTTP port that takes no connection, and unreachable for a DNS port.
	closed, unreachable bool
}

func (h *hop) add(name string, often bool) {
	switch {
	case slices.Contains(h.often, name):
	case often:
		h.often = append(h.often, name)
		h.seldom = slices.DeleteFunc(h.seldom, func(other string) bool { return other == name })
	case !slices.Contains(h.seldom, name):
		h.seldom = append(h.seldom, name)
	}
}

// deal spreads at least that many queries over the names.
func (h *hop) deal(queries, leastEach int) (names []string) {
	often, seldom := h.often, h.seldom
	if len(often) == 0 {
		often, seldom = seldom[:1], seldom[1:]
	}
	for range leastEach {
		names = slices.Concat(names, often, seldom)
	}
	for len(names) < queries {
		names = append(names, often[len(names)%len(often)])
	}
	return names
}

func (h *hop) askQuickly(q *questions) {
	h.heard = map[string]*tally{}
	switch {
	case h.notAsked != "":
	case h.lookups > 0:
		h.askSystem(q, quickLimit, h.lookups)
	case h.url != "":
		h.askOverHTTP(q)
	default:
		h.askServer(q, quickLimit, h.deal(quickQueries+len(h.seldom), leastQueries), slices.Concat(h.often, h.seldom))
	}
}

// It takes two failures to show that a hop fails now and then.
const leastQueries = 2

// askThoroughly adds to the count. A run that was cut short has told only that something took long, which may have
// been a busy VM, and a first answer may be slow by right.
func (h *hop) askThoroughly(q *questions) {
	for name, heard := range h.heard {
		heard.slow = 0
		if h.cutShort {
			h.heard[name] = &tally{stalled: true}
		}
	}
	if h.lookups > 0 {
		for range min(h.lookups, thoroughLookups) {
			h.askSystem(q, thoroughLimit, 1)
		}
		return
	}
	for names := range slices.Chunk(h.deal(thoroughProcesses*queriesPerProcess, 1), queriesPerProcess) {
		h.askServer(q, thoroughLimit, names, nil)
	}
	h.askServer(q, thoroughLimit, nil, slices.Concat(h.often, h.seldom))
}

// isUneven reports whether a query was lost or slow, or a name had an address only some of the time.
func (h *hop) isUneven() bool {
	if h.url != "" || h.notAsked != "" {
		return false
	}
	for _, heard := range h.heard {
		if probe := heard.probe(); probe.Lost()+probe.Slow > 0 || probe.Answered > 0 && probe.Answered < probe.Asked {
			return true
		}
	}
	return h.cutShort
}

func (h *hop) tally(name string) *tally {
	if h.heard[name] == nil {
		h.heard[name] = &tally{}
	}
	return h.heard[name]
}

// askServer counts the A queries. An AAAA query only adds addresses.
func (h *hop) askServer(q *questions, limit string, forA, forAAAA []string) {
	label := q.nextLabel()
	host, port, _ := net.SplitHostPort(h.address)
	args := []string{label, limit, host, port}
	for _, name := range forA {
		args = append(args, name, "A")
		h.tally(name).asked++
	}
	for _, name := range forAAAA {
		args = append(args, name, "AAAA")
	}
	asking := call("query", args...)
	if h.kind == vmfacts.HopContainer {
		asking = call("query_from", append([]string{h.container.pid}, args...)...)
	}
	q.add(asking, func(frames reply) {
		output, exit := frames.one("query", label).result()
		h.noteExit("dig", output, exit, digNoReply)
		for line := range strings.Lines(output) {
			h.unreachable = h.unreachable || strings.TrimSpace(line) == "unreachable"
			h.hear(strings.Fields(line), forA)
		}
	})
}

// hear takes a line of look_ask.sh's. A refusal may repeat no question, and is then given to a name that lacks a reply.
func (h *hop) hear(fields, asked []string) {
	if len(fields) < 5 {
		return
	}
	name := fields[1]
	if at := slices.IndexFunc(asked, func(name string) bool { return h.heard[name].lacksReply() }); name == "-" && at >= 0 {
		name = asked[at]
	}
	if heard := h.heard[name]; heard != nil {
		heard.add(fields)
	}
}

func (h *hop) askSystem(q *questions, limit string, times int) {
	label := q.nextLabel()
	name := h.often[0]
	heard := h.tally(name)
	heard.asked += times
	q.add(call("system", append([]string{label, limit}, slices.Repeat(h.often, times)...)...), func(frames reply) {
		output, exit := frames.one("query", label).result()
		h.noteExit("getent", output, exit, getentNotFound)
		before := heard.replied()
		for line := range strings.Lines(output) {
			fields := strings.Fields(line)
			h.hear(fields, h.often)
			h.hearSystem(fields, heard, times)
		}
		if exit == getentNotFound {
			heard.count(vmfacts.NotFound, times-(heard.replied()-before))
		}
	})
}

func (h *hop) hearSystem(fields []string, heard *tally, times int) {
	if len(fields) != 2 {
		return
	}
	seconds, _ := strconv.Atoi(fields[1])
	switch {
	case fields[0] == "canonical":
		h.canonical = tidy(strings.ToLower(fields[1]))
	case fields[0] == "seconds" && times == 1 && seconds >= slowSystemSeconds:
		heard.slow++
	}
}

// helperTool picks out what dig and getent are run with, from a complaint that it is missing.
var helperTool = regexp.MustCompile(`\bawk\b|'nsenter'`)

// noteExit tells a tool that could not run from one that got no answer.
func (h *hop) noteExit(tool, output string, exit, noAnswer int) {
	// With no free port the query was tried, and failed. Releases of dig differ in their status for that.
	if exit != timedOut && strings.Contains(output, "address in use") {
		return
	}
	switch exit {
	case 0, noAnswer:
	case timedOut:
		h.cutShort = true
	case notInstalled:
		h.notAsked = cmp.Or(strings.Trim(helperTool.FindString(output), "'"), tool) + " is not installed"
	default:
		complaint, _, _ := strings.Cut(output, "\n")
		h.notAsked = tidy(fmt.Sprintf("%s ended with status %d: %s", tool, exit, complaint))
	}
}

// probe is what the hop said to one name.
func (h *hop) probe(name string) vmfacts.Probe {
	probe := vmfacts.Probe{NotAsked: h.notAsked}
	if heard := h.heard[name]; heard != nil && h.notAsked == "" {
		probe = heard.probe()
	}
	probe.Unreachable = h.unreachable
	probe.Hop = h.kind
	probe.Server = h.address
	probe.Container = h.container.Name
	return probe
}

// sumUp enters what all queries showed of the server. A name that never gets a reply, while others do, is that
// name's fault.
func (h *hop) sumUp(server *vmfacts.Upstream) {
	replied := 0
	for name := range h.heard {
		probe := h.probe(name)
		replied += probe.Asked - probe.Lost()
		if probe.Lost() < probe.Asked || probe.Asked < queriesPerProcess {
			server.Asked += probe.Asked
			server.Lost += probe.Lost()
		}
	}
	server.Dead = h.closed || len(h.heard) > 0 && h.notAsked == "" && replied == 0
}
