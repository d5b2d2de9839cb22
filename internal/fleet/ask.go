package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	mostSamples   = 6
	mostUpstreams = 16
	// A recursor can answer this by itself, so its silence is its own and not the internet's.
	recursorProbe = "localhost"
)

// plainName is what dig and getent take for a name and nothing else.
var plainName = regexp.MustCompile(`^[A-Za-z0-9_*][A-Za-z0-9_*-]{0,62}(\.[A-Za-z0-9_*-]{1,63})*\.?$`)

// IsName reports whether a VM can be asked for this.
func IsName(name string) bool { return len(name) <= 253 && plainName.MatchString(name) }

// questions is a batch of calls that the VM runs side by side, each with the reader of its result.
type questions struct {
	calls   []string
	readers []func(reply) error
}

func (q *questions) add(call string, read func(reply) error) {
	q.calls = append(q.calls, call)
	q.readers = append(q.readers, read)
}

func (q *questions) nextLabel() string { return strconv.Itoa(len(q.calls)) }

// ask makes every query at once, so that a VM on which all of them time out costs one timeout.
func (s *sighting) ask(sh *shell, names []string) error {
	var q questions
	s.Lookups = make([]vmfacts.Lookup, len(names))
	for i, name := range names {
		s.Lookups[i].Name = name
		q.askSystem(&s.Lookups[i])
		if s.BoshDNS != nil {
			q.askBoshDNS(s.config, &s.Lookups[i])
		}
	}
	if s.BoshDNS != nil {
		s.askAboutJob(&q)
		s.askAboutUpstreams(&q)
	}
	frames, err := sh.run(q.calls...)
	if err != nil {
		return err
	}
	for _, read := range q.readers {
		if err := read(frames); err != nil {
			return err
		}
	}
	return nil
}

func (s *sighting) askAboutJob(q *questions) {
	job := s.BoshDNS
	// Without an upcheck domain the usual one still draws a reply of some kind, which shows that it listens.
	job.Upcheck.Name = "upcheck.bosh-dns."
	hasUpcheck := len(s.config.UpcheckDomains) > 0 && IsName(s.config.UpcheckDomains[0])
	if hasUpcheck {
		job.Upcheck.Name = s.config.UpcheckDomains[0]
	}
	job.Samples = s.samples()
	own := []*vmfacts.Lookup{&job.Upcheck}
	for i := range job.Samples {
		own = append(own, &job.Samples[i])
	}
	q.askBoshDNS(s.config, own...)
	if hasUpcheck && len(s.System.Nameservers) > 0 && s.System.Nameservers[0] == job.Address {
		q.askSystem(&job.Upcheck)
	}
	q.add(call("processes"), func(frames reply) error {
		job.Monit = parseMonit(frames.one("monit", ""))
		return nil
	})
	if job.Resolved {
		q.add(call("link"), func(frames reply) error {
			s.System.LinkServers = parseLink(frames.one("link-servers", ""))
			s.System.LinkDomains = parseLink(frames.one("link-domains", ""))
			return nil
		})
	}
	if s.config.API.Port != 0 && s.file.zone != nil {
		q.add(call("served", fmt.Sprint(s.config.API.Port)), func(frames reply) error {
			output, exit := frames.one("served", "").result()
			job.Stale = exit == 0 && !strings.HasPrefix(output, s.file.served)
			return nil
		})
	}
}

// samples picks the newest record, and some aliases from files that were written after bosh-dns started.
func (s *sighting) samples() (samples []vmfacts.Lookup) {
	var names []string
	if zone := s.file.zone; zone != nil && len(zone.Entries) > 0 {
		names = append(names, zone.Entries[len(zone.Entries)-1].Name())
	}
	for _, text := range s.changedAliases {
		var targets map[string][]string
		_ = json.Unmarshal([]byte(text), &targets) // alias-broken reports a malformed file
		names = append(names, slices.Sorted(maps.Keys(targets))...)
	}
	for _, name := range names {
		if IsName(name) && !strings.HasPrefix(name, "_.") && len(samples) < mostSamples {
			samples = append(samples, vmfacts.Lookup{Name: name})
		}
	}
	return samples
}

func (s *sighting) askAboutUpstreams(q *questions) {
	job := s.BoshDNS
	last := len(q.calls) + mostUpstreams
	probe := func(upstreams []vmfacts.Upstream, name string, overHTTP bool) {
		for i := range upstreams {
			if len(q.calls) < last {
				q.askUpstream(&upstreams[i], name, overHTTP)
			}
		}
	}
	probe(job.Recursors, recursorProbe, false)
	for _, handler := range job.Handlers {
		name := handler.Domain
		if !IsName(name) {
			name = recursorProbe
		}
		probe(handler.Upstreams, name, handler.Type == "http")
	}
}

func (q *questions) askBoshDNS(c config, lookups ...*vmfacts.Lookup) {
	label := q.nextLabel()
	args := []string{label, c.Address.String(), fmt.Sprint(c.Port)}
	for _, lookup := range lookups {
		name := absolute(lookup.Name)
		args = append(args, name, "A", name, "AAAA")
	}
	q.add(call("query", args...), func(frames reply) error {
		f := frames.one("query", label)
		for _, lookup := range lookups {
			answer, ran := parseDig(f, lookup.Name)
			if !ran {
				return toolFailed("dig", f)
			}
			lookup.BoshDNS = answer
		}
		return nil
	})
}

func (q *questions) askSystem(lookup *vmfacts.Lookup) {
	q.add(call("system", lookup.Name), func(frames reply) error {
		f := frames.one("system", lookup.Name)
		answer, ran := parseGetent(f)
		if !ran {
			return toolFailed("getent", f)
		}
		lookup.System = answer
		return nil
	})
}

func (q *questions) askUpstream(upstream *vmfacts.Upstream, name string, overHTTP bool) {
	label := q.nextLabel()
	host, port, err := net.SplitHostPort(upstream.Address)
	if err != nil || host == "" {
		return
	}
	if overHTTP {
		q.add(call("connect", label, host, port), func(frames reply) error {
			_, exit := frames.one("connect", label).result()
			upstream.Dead = exit == 1 || exit == timedOut
			return nil
		})
		return
	}
	q.add(call("query", label, host, port, absolute(name), "SOA"), func(frames reply) error {
		f := frames.one("query", label)
		_, ran := parseDig(f, name)
		// A refusal may repeat no question, yet it shows that the server is there.
		upstream.Dead = ran && !strings.Contains(f.body, "->>HEADER<<-")
		return nil
	})
}

func toolFailed(tool string, f frame) error {
	output, exit := f.result()
	return fmt.Errorf("%s failed: %s", tool, cmp.Or(strings.TrimSpace(output), fmt.Sprint("exit ", exit)))
}

// queryFailed reports whether bosh-dns gave no address for something that it was asked.
func (s *sighting) queryFailed() bool {
	asked := slices.Concat(s.Lookups, s.BoshDNS.Samples)
	return !s.BoshDNS.Answers() ||
		slices.ContainsFunc(asked, func(lookup vmfacts.Lookup) bool { return len(lookup.BoshDNS.Addresses) == 0 })
}
