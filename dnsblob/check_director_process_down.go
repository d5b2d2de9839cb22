package dnsblob

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const monitCommand = "sudo /var/vcap/bosh/bin/monit"

var directorProcessDown = Check{
	ID: "director-process-down",
	Finds: "A process of the director that monit shows as stopped or failed: NATS or its user sync, the blobstore, the " +
		"database, the API, UAA, CredHub, the registry, PowerDNS, a worker or the scheduler. Needs the director VM, and " +
		"no database.",
	Severity: "critical for NATS and the blobstore; otherwise warning",
	Remedy:   "Read the process's log, fix the cause, and start it with monit. This tool never starts one.",
	Traits: trait.Traits{
		About:         trait.DirectorVM,
		WithoutTables: true,
		Causes: []trait.Cause{
			{ID: "director-stopped", Meaning: "All of the director's jobs are stopped"},
			{ID: "stopped", Meaning: "A process was stopped with monit"},
			{ID: "failing", Meaning: "monit cannot start a process"},
		},
	},
	lacks: func(s *Snapshot) string {
		switch {
		case s.Machine == nil:
			return offTheDirectorVM
		case len(s.Machine.Processes) == 0:
			return cmp.Or(s.Machine.ProcessesUnseen, "monit lists no process.")
		}
		return ""
	},
	find: findProcessesDown,
}

// role is a part of the director that one or more processes play. A pattern that ends in "*" is a prefix.
type role struct {
	title    string
	patterns []string
	severity Severity
	impact   string
}

var roles = []role{
	{"NATS", []string{"nats"}, Critical, "No agent can be reached, so no VM gets new records."},
	{"The blobstore", []string{"blobstore", "blobstore_nginx"}, Critical,
		"Every publish fails, and no VM can download its records."},
	{"The NATS user sync", []string{"bosh_nats_sync"}, Warning,
		"NATS does not let new agents in, so a deploy times out on each VM that it creates."},
	{"The database", []string{"postgres*", "mysql*"}, Warning, "Without its database the director can do nothing."},
	{"The API", []string{"director", "director_nginx"}, Warning, "No `bosh` command works."},
	{"UAA", []string{"uaa"}, Warning, "Nobody can log in to the director, so `bosh` commands and --vms fail."},
	{"CredHub", []string{"credhub"}, Warning, "A deploy that uses a variable fails, and bosh-dns's certificates are variables."},
	{"The registry", []string{"registry"}, Warning, "Where the CPI uses it, a new VM gets no settings, and its deploy fails."},
	{"PowerDNS", []string{"powerdns"}, Warning, "A VM that queries the director for a name, and not bosh-dns, gets no answer."},
	{"A task worker", []string{"worker_*"}, Warning, "Tasks wait longer. With no worker left, no deploy runs."},
	{"The scheduler", []string{"director_scheduler"}, Warning, "Old DNS blobs are not cleaned up."},
}

func (r role) includes(process MonitProcess) bool {
	return slices.ContainsFunc(r.patterns, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return process.Name == pattern || isPrefix && strings.HasPrefix(process.Name, prefix)
	})
}

// DirectorStopped reports whether every process of the director job has been stopped with monit. The database and
// NATS are other jobs, and may still run.
func (m Machine) DirectorStopped() bool {
	own := slices.DeleteFunc(slices.Clone(m.Processes), func(p MonitProcess) bool { return !p.isDirectorJob() })
	listsAPI := slices.ContainsFunc(own, func(p MonitProcess) bool { return p.Name == "director" })
	return listsAPI && !slices.ContainsFunc(own, func(p MonitProcess) bool { return p.State != MonitUnmonitored })
}

func (p MonitProcess) isDirectorJob() bool {
	return p.Name == "director" || strings.HasPrefix(p.Name, "director_") || strings.HasPrefix(p.Name, "worker_")
}

const directorIsStopped = "The director is stopped: monit shows all of its jobs as not monitored."

var whenStopped = advice.Say("Find out why it was stopped; an upgrade or a restore may be under way. When it should run " +
	"again, run ").Command(monitCommand + " start all").Say(" on the director VM.")

func findProcessesDown(s *Snapshot) (findings []Finding) {
	stoppedOnPurpose := s.Machine.DirectorStopped()
	for _, role := range roles {
		down := slices.DeleteFunc(slices.Clone(s.Machine.Processes), func(p MonitProcess) bool {
			return !role.includes(p) || p.State != MonitGone && p.State != MonitUnmonitored
		})
		if len(down) > 0 {
			findings = append(findings, role.finding(down))
		}
	}
	if !stoppedOnPurpose {
		return findings
	}
	// The roles are listed worst first.
	return []Finding{Finding{
		Severity: findings[0].Severity,
		Cause:    "director-stopped",
		Summary:  directorIsStopped,
		Impact:   "Nothing is deployed, published or delivered. VMs keep the records that they have.",
	}.advise(whenStopped)}
}

func (r role) finding(down []MonitProcess) Finding {
	states := make([]string, len(down))
	for i, process := range down {
		states[i] = fmt.Sprintf("%s is %s", process.Name, process.State)
	}
	cause := "failing"
	next := advice.Say("Read its log under /var/vcap/sys/log and fix the cause. If monit does not start it then, run ")
	if down[0].State == MonitUnmonitored {
		cause = "stopped"
		next = advice.Say("Unless it was stopped on purpose, as for a backup, run ")
	}
	next = next.Command(monitCommand + " start " + down[0].Name).Say(" on the director VM.")
	return Finding{
		Severity: r.severity,
		Cause:    cause,
		Summary:  fmt.Sprintf("%s is down: according to monit, %s.", r.title, words.List(states)),
		Impact:   r.impact,
	}.advise(next)
}
