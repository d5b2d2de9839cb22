package fleet

import (
	"encoding/json"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const httpQueries = 12

var curlStatus = regexp.MustCompile(`\n@@ (\d{3})\n`)

// askOverHTTP asks a handler's source as bosh-dns does. With no name for it, it only tries the port.
func (h *hop) askOverHTTP(q *questions) {
	label := q.nextLabel()
	host, port, _ := net.SplitHostPort(h.address)
	q.add(call("connect", label, host, port), func(frames reply) {
		_, exit := frames.one("connect", label).result()
		h.unreachable = exit == 1
		h.closed = h.unreachable || exit == timedOut
	})
	for _, name := range h.often {
		label := q.nextLabel()
		question := url.Values{"type": {"1"}, "name": {name}}
		line := "url = " + strconv.Quote(h.url+"/?"+question.Encode()) + "\n"
		times := max(leastQueries, httpQueries/len(h.often))
		q.add(call("fetch", label, strings.Repeat(line, times)), func(frames reply) {
			output, exit := frames.one("fetch", label).result()
			if exit == notInstalled {
				h.notAsked = "curl is not installed"
			}
			h.tally(name).addHTTP(output)
		})
	}
}

// addHTTP counts only the requests that ended, since curl may have run out of time for the rest.
func (t *tally) addHTTP(output string) {
	bodies := curlStatus.Split(output, -1)
	for i, status := range curlStatus.FindAllStringSubmatch(output, httpQueries) {
		t.asked++
		if status[1] == "000" {
			continue
		}
		var body struct{ Answer []struct{ Data string } }
		if json.Unmarshal([]byte(bodies[i]), &body) != nil || status[1] != "200" {
			t.count("SERVFAIL", 1) // which is what bosh-dns makes of it
			continue
		}
		var given []string
		for _, answer := range body.Answer {
			given = append(given, answer.Data)
		}
		if addresses := sortedAddresses(given); len(addresses) > 0 {
			t.addAnswers(addresses, false)
			t.count(withAddress, 1)
		} else {
			t.count(vmfacts.NoError, 1)
		}
	}
}
