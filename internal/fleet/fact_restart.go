package fleet

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// askWhatARestartMeets reads what decides whether --fix-vms may restart a process.
func askWhatARestartMeets(s *inspection, q *questions) {
	if !s.mayBeActedOn && !s.looksWrong() {
		return
	}
	q.add(call("monit_rules"), func(frames reply) {
		monit := &s.BoshDNS.Monit
		monit.Dependents = parseDependents(frames.one("monit-rules", "").body)
		monit.Restarted = wasRestarted(frames.one("monit-restarts", "").body, s.Clock)
	})
}

// looksWrong errs towards yes. It is no diagnosis, and only spares a healthy VM a question.
func (s *inspection) looksWrong() bool {
	job := s.BoshDNS
	lookups := slices.Concat(s.Lookups, job.Samples, []vmfacts.Lookup{job.Upcheck})
	askedAsPrograms := slices.ContainsFunc(lookups, func(lookup vmfacts.Lookup) bool { return lookup.System.Status != "" })
	return !job.Answers() || job.Stale || s.ownNameFailed || !askedAsPrograms || slices.ContainsFunc(lookups, hopsDiffer)
}

func hopsDiffer(lookup vmfacts.Lookup) bool {
	var first []string
	for _, probe := range lookup.Path {
		if probe.Hop == vmfacts.HopHosts {
			continue
		}
		if first == nil {
			first = probe.Addresses
		}
		if probe.Answered < probe.Asked || probe.Slow > 0 || !slices.Equal(probe.Addresses, first) {
			return true
		}
	}
	return false
}

var (
	monitRule = regexp.MustCompile(`(?i)\bcheck\s+\w+\s+(\S+)|\bdepend(?:s|ent)?\s+(?:on\s+)?((?:[^\s,]+\s*,\s*)*[^\s,]+)`)
	// monit 5.2.5 and later releases word this differently.
	restartOrder = regexp.MustCompile(`(?m)^.*(restart service 'bosh-dns'|'bosh-dns' restart) on user request`)
)

func isBoshDNSProcess(name string) bool {
	return name == "bosh-dns" || name == "bosh-dns-resolvconf" || name == "bosh-dns-healthcheck"
}

func parseDependents(rules string) (dependents []vmfacts.Dependent) {
	var service string
	for _, rule := range monitRule.FindAllStringSubmatch(rules, -1) {
		if rule[1] != "" {
			service = tidy(strings.Trim(rule[1], `"'`))
		}
		for needed := range strings.SplitSeq(rule[2], ",") {
			needed = strings.Trim(needed, "\"' \t\r\n")
			if isBoshDNSProcess(needed) && !isBoshDNSProcess(service) {
				dependents = append(dependents, vmfacts.Dependent{Process: service, On: needed})
			}
		}
	}
	return dependents
}

func wasRestarted(log string, now time.Time) bool {
	return slices.ContainsFunc(restartOrder.FindAllString(log, -1), func(order string) bool {
		return monitTime(order, now).After(now.Add(-time.Hour))
	})
}
