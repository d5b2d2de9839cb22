package fleet

import (
	"regexp"
	"slices"
	"strconv"
)

// plainName is what dig and getent take for a name and nothing else.
var plainName = regexp.MustCompile(`^[A-Za-z0-9_*][A-Za-z0-9_*-]{0,62}(\.[A-Za-z0-9_*-]{1,63})*\.?$`)

// IsName reports whether a VM can be asked for this.
func IsName(name string) bool { return len(name) <= 253 && plainName.MatchString(name) }

// fact adds the calls that learn one thing about a VM.
type fact func(*inspection, *questions)

// factsBeforeQueries decide whom to ask. They are asked while bosh-dns's files are read, and so know only its config.
var factsBeforeQueries = []fact{
	askLinks,
	askForContainers,
}

// facts are asked of every VM, beside the first queries.
var facts = []fact{
	askProcesses,
	askHistory,
}

// factsAfterQueries are asked of every VM once the first queries have made bosh-dns check its peers.
var factsAfterQueries = []fact{
	askWhatIsServed,
}

// followUps are asked last. They ask nothing of a healthy VM.
var followUps = []fact{
	askWhyPeersAreUnknown,
	askWhatARestartMeets,
}

// factsOnFailure are asked after the queries, on a VM where bosh-dns failed one.
var factsOnFailure = []fact{
	askProcesses,
	askWhyItIsDown,
	askAboutUDPPorts,
	askAboutLinkAliases,
}

// questions is a batch of calls that the VM runs side by side, each with the reader of its result.
type questions struct {
	calls   []string
	readers []func(reply)
}

func (q *questions) add(call string, read func(reply)) {
	q.calls = append(q.calls, call)
	q.readers = append(q.readers, read)
}

func (q *questions) nextLabel() string { return strconv.Itoa(len(q.calls)) }

// put makes every call at once, so that a VM on which all of them time out costs one timeout.
func (q *questions) put(sh *shell) error {
	if len(q.calls) == 0 {
		return nil
	}
	frames, err := sh.run(q.calls...)
	if err != nil {
		return err
	}
	for _, read := range q.readers {
		read(frames)
	}
	return nil
}

func (s *inspection) questionsFor(facts []fact) *questions {
	q := &questions{}
	for _, ask := range facts {
		ask(s, q)
	}
	return q
}

// ask sends each hop a quick run of queries, and asks again, with more patience, where the replies were uneven.
func (i *inspector) ask(sh *shell, s *inspection) error {
	routes := s.planRoutes(i.Names)
	routes.addNeighbours()
	quick := s.questionsFor(facts)
	routes.askHosts(quick)
	for _, hop := range routes.hops {
		hop.askQuickly(quick)
	}
	if err := quick.put(sh); err != nil {
		return err
	}
	thorough := s.questionsFor(factsAfterQueries)
	for _, hop := range routes.hops {
		if hop.isUneven() {
			hop.askThoroughly(thorough)
		}
	}
	if err := thorough.put(sh); err != nil {
		return err
	}
	routes.enter(&i.addresses)
	s.ownNameFailed = routes.ownNameFailed()
	if s.BoshDNS == nil {
		return nil
	}
	if peers := s.BoshDNS.Peers; peers != nil {
		peers.Running = i.addresses.share(peers.Running)
	}
	if s.BoshDNS.Answers() && !s.ownNameFailed {
		return s.questionsFor(followUps).put(sh)
	}
	return s.questionsFor(slices.Concat(followUps, factsOnFailure)).put(sh)
}
