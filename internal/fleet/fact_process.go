package fleet

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/monit"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// recently is how far back a log can explain what is wrong now.
const recently = 5 * time.Minute

// askProcesses may be asked twice. A deploy that begins or ends in between leaves the VM unsettled.
func askProcesses(s *inspection, q *questions) {
	job := s.BoshDNS
	if job == nil {
		return
	}
	q.add(call("processes"), func(frames reply) {
		now := parseMonit(frames.one("monit", ""))
		job.Monit.Heard, job.Monit.AllStopped = now.Heard, now.AllStopped
		job.Monit.Server, job.Monit.Healthcheck, job.Monit.Resolvconf = now.Server, now.Healthcheck, now.Resolvconf
		job.Monit.OthersStopped = job.Monit.OthersStopped || now.OthersStopped
		job.Monit.Unsettled = job.Monit.Unsettled || now.Unsettled
	})
}

var processStates = map[monit.State]vmfacts.Process{
	monit.Running: vmfacts.Running, monit.Changing: vmfacts.Changing,
	monit.Gone: vmfacts.Failing, monit.Unmonitored: vmfacts.Unmonitored,
}

func parseMonit(f frame) (seen vmfacts.Monit) {
	output, _ := f.result()
	services, err := monit.Parse(output)
	seen.Heard = err == nil
	seen.AllStopped = len(services) > 1
	seen.Unsettled = len(services) == 0
	for _, service := range services {
		state := processStates[service.State]
		seen.AllStopped = seen.AllStopped && state == vmfacts.Unmonitored
		seen.Unsettled = seen.Unsettled || state != vmfacts.Running
		if !isBoshDNSProcess(service.Name) && (state == vmfacts.Unmonitored || state == vmfacts.Changing) {
			seen.OthersStopped = true
		}
		switch service.Name {
		case "bosh-dns":
			seen.Server = state
		case "bosh-dns-healthcheck":
			seen.Healthcheck = state
		case "bosh-dns-resolvconf":
			seen.Resolvconf = state
		}
	}
	return seen
}

// askWhatIsServed compares the instances that bosh-dns has in memory with those in its file, and keeps what it
// believes of their health.
func askWhatIsServed(s *inspection, q *questions) {
	job := s.BoshDNS
	switch {
	case job == nil, s.file.zone == nil:
	case s.config.API.Port == 0:
		job.NotCompared = true
	default:
		q.add(call("served", fmt.Sprint(s.config.API.Port)), func(frames reply) {
			output, exit := frames.one("served", "").result()
			job.NotCompared = exit != 0
			digest, peers := parseServed(output)
			job.Stale = exit == 0 && digest != s.file.served
			if exit == 0 && job.Health {
				job.Peers = &peers
			}
		})
	}
}

// askAboutLinkAliases goes by a path of the API that came in the same release as they did.
func askAboutLinkAliases(s *inspection, q *questions) {
	if s.config.API.Port != 0 && s.BoshDNS.Answers() {
		q.add(call("has_groups", fmt.Sprint(s.config.API.Port)), func(frames reply) {
			code, _ := frames.one("groups", "").result()
			s.BoshDNS.NoLinkAliases = code == "404"
		})
	}
}

func askAboutUDPPorts(s *inspection, q *questions) {
	q.add(call("udp_ports"), func(frames reply) {
		output, _ := frames.one("udp-ports", "").result()
		counts, holder, _ := strings.Cut(output, "\n")
		var ports vmfacts.UDPPorts
		if _, err := fmt.Sscan(counts, &ports.Used, &ports.Of); err != nil {
			return
		}
		if _, err := fmt.Sscan(holder, &ports.Held, &ports.PID); err == nil {
			ports.Holder = tidy(strings.Join(strings.Fields(holder)[2:], " "))
		}
		s.BoshDNS.UDPPorts = &ports
	})
}

func askWhyItIsDown(s *inspection, q *questions) {
	job := s.BoshDNS
	if job.Answers() {
		return
	}
	since := s.Clock.Add(-recently)
	q.add(call("logs", fmt.Sprint(since.Unix())), func(frames reply) {
		job.Errors = parseErrors(frames.all("log"), since)
		job.Monit.RecentTries = countTries(frames.one("monit-log", "").body, since)
	})
}

var (
	// A handler's URL, which an error may quote, can hold a secret.
	quotedURL = regexp.MustCompile(`https?://[^\s"]+`)
	// Errors with other tags are about single queries or peers, and say nothing about the process.
	processTrouble = regexp.MustCompile(`^\[(main|server|RecordsRepo|RecordSet)\] .* (ERROR|WARN) - |^panic: |^fatal error: |failed to load keypair`)
	logTime        = regexp.MustCompile(`^\[\w+\] (\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)`)
	monitTry       = regexp.MustCompile(`(?m)^.*'bosh-dns' trying to restart`)
)

// parseErrors returns the last few complaints of each log that are recent, and that no good start or upcheck followed.
func parseErrors(logs []frame, since time.Time) (complaints []string) {
	const mostOfEach = 3
	for _, log := range logs[:min(len(logs), 4)] {
		output, _ := log.result()
		var lines []string
		for line := range strings.Lines(output) {
			switch {
			case strings.Contains(line, "bosh-dns ready"), strings.Contains(line, "upcheck passed"), isBefore(line, since):
				lines = nil
			case processTrouble.MatchString(line):
				lines = append(lines, tidy(quotedURL.ReplaceAllString(line, "URL")))
			}
		}
		complaints = append(complaints, lines[max(0, len(lines)-mostOfEach):]...)
	}
	return complaints
}

// isBefore reads both of bosh-dns's forms of time. A stemcell's clock is in UTC.
func isBefore(line string, since time.Time) bool {
	parts := logTime.FindStringSubmatch(line)
	return parts != nil && strings.Join(parts[1:], " ") < since.Format("2006 01 02 15:04:05")
}

// countTries reads monit's log.
func countTries(log string, since time.Time) (tries int) {
	for _, try := range monitTry.FindAllString(log, -1) {
		if age := monitTime(try, since.Add(recently)).Sub(since); age >= 0 && age < 2*recently {
			tries++
		}
	}
	return tries
}
