package fleet

import (
	"crypto/sha256"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// withAddress is the status that look_ask.sh gives a reply which has an address.
const withAddress vmfacts.Status = "ANSWER"

var responseCode = regexp.MustCompile(`^[A-Z]{1,16}$`)

// tally counts what one hop said to one name.
type tally struct {
	asked, slow int
	replies     map[vmfacts.Status]int
	v4, v6      []string
	varied      bool
	// stalled is set when an earlier run of queries did not end in time.
	stalled bool
}

// add takes a line of look_ask.sh's, of five fields or more.
func (t *tally) add(fields []string) {
	isA := fields[2] == "A"
	switch {
	case fields[0] == "addresses" && isA:
		t.addAnswers(sortedAddresses(fields[4:]), fields[3] == "1")
	case fields[0] == "addresses":
		t.v6 = sortedAddresses(append(fields[4:], t.v6...))
	case fields[0] == "replies" && isA && len(fields) == 6 && responseCode.MatchString(fields[3]):
		n, _ := strconv.Atoi(fields[5])
		t.count(vmfacts.Status(fields[3]), n)
		if fields[4] == "1" {
			t.slow += max(0, min(n, t.asked))
		}
	}
}

func (t *tally) addAnswers(addresses []string, varied bool) {
	t.varied = t.varied || varied || t.v4 != nil && !slices.Equal(t.v4, addresses)
	t.v4 = sortedAddresses(append(addresses, t.v4...))
}

// count takes no more replies than there were queries.
func (t *tally) count(status vmfacts.Status, n int) {
	if t.replies == nil {
		t.replies = map[vmfacts.Status]int{}
	}
	t.replies[status] += max(0, min(n, t.asked-t.replied()))
}

func (t *tally) replied() (n int) {
	for _, count := range t.replies {
		n += count
	}
	return n
}

func (t *tally) lacksReply() bool {
	return t.replied() < t.asked || t.v4 == nil && t.replies[withAddress] > 0
}

func (t *tally) probe() vmfacts.Probe {
	probe := vmfacts.Probe{Asked: t.asked, Slow: t.slow, Varied: t.varied, Addresses: sortedAddresses(slices.Concat(t.v4, t.v6))}
	for _, status := range slices.Sorted(maps.Keys(t.replies)) {
		switch n := t.replies[status]; {
		case n == 0:
		// A name with only IPv6 addresses answers an A query with none.
		case status == withAddress && len(t.v4) > 0, status == vmfacts.NoError && len(t.v4) == 0 && len(t.v6) > 0:
			probe.Answered += n
		default:
			probe.Failures = append(probe.Failures, vmfacts.Failure{Status: status, Count: n})
		}
	}
	// A stall counts as one query, once another bears it out.
	if t.stalled && t.slow > 0 {
		probe.Slow++
	}
	if lost := t.asked - t.replied(); lost > 0 {
		if t.stalled {
			probe.Asked++
			lost++
		}
		probe.Failures = append(probe.Failures, vmfacts.Failure{Status: vmfacts.NoReply, Count: lost})
	}
	return probe
}

// sortedAddresses spells each address once, in the usual way, and drops what is none.
func sortedAddresses(texts []string) (addresses []string) {
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address.WithZone("").Unmap().String())
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// addressLists keeps one copy of each list, since every VM gets the same answers, and a large group's is long.
type addressLists struct{ known sync.Map }

func (a *addressLists) share(addresses []string) []string {
	key := sha256.Sum256([]byte(strings.Join(addresses, " ")))
	shared, _ := a.known.LoadOrStore(key, append([]string{}, addresses...))
	return shared.([]string)
}
