package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// metrics is the text format that the node exporter's textfile collector reads. Every metric is a gauge.
type metrics struct {
	strings.Builder
	name string
}

func (m *metrics) gauge(name, help string) {
	m.name = "bosh_dns_repair_" + name
	fmt.Fprintf(m, "# HELP %s %s\n# TYPE %[1]s gauge\n", m.name, help)
}

// sample takes labels as name, value, name, value.
func (m *metrics) sample(value int64, labels ...string) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+escape.Replace(strings.ToValidUTF8(pair[1], "?"))+`"`)
	}
	m.WriteString(m.name)
	if len(pairs) > 0 {
		m.WriteString("{" + strings.Join(pairs, ",") + "}")
	}
	fmt.Fprintf(m, " %d\n", value)
}

// WritePrometheus replaces the file at path. With no snapshot it reports only the failure to look, so that no finding
// reads as cleared. book is nil when no journal was read.
func (d *Document) WritePrometheus(path string, snapshot *dnsblob.Snapshot, book *journal.Tally, now time.Time) error {
	var m metrics
	m.gauge("up", "Whether the last check could read the director's database.")
	m.sample(flag(snapshot != nil))
	m.gauge("last_run_timestamp_seconds", "When the last check ran.")
	m.sample(now.Unix())
	m.gauge("exit_code", "The exit code of the last check.")
	m.sample(int64(d.ExitCode))
	if snapshot != nil {
		d.auditMetrics(&m, snapshot)
	}
	if book != nil {
		m.gauge("repairs", "Repairs of this director that the journal holds.")
		m.sample(int64(book.Repairs))
		m.gauge("last_repair_timestamp_seconds", "When the last of them was made, or 0.")
		m.sample(max(0, book.Last.Unix()))
	}
	if err := files.Write(path, []byte(m.String()), 0o644); err != nil {
		return fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot write the metrics file %s: %v.", path, files.Cause(err)),
			"Give --prometheus a path in a folder that exists and that this user may write.")
	}
	return nil
}

func (d *Document) auditMetrics(m *metrics, snapshot *dnsblob.Snapshot) {
	who := snapshot.Director
	m.gauge("director_info", "The director that was checked.")
	m.sample(1, "name", who.Name, "uuid", who.UUID, "version", who.Version, "engine", string(who.Engine))
	d.vmMetrics(m)
	if !d.withoutDatabase() {
		tableMetrics(m, snapshot)
	}
	d.checkMetrics(m)
}

func tableMetrics(m *metrics, snapshot *dnsblob.Snapshot) {
	m.gauge("standby", "Whether the database that was read is a standby.")
	m.sample(flag(snapshot.Director.Standby))
	m.gauge("latest_version", "The highest DNS version that has a blob.")
	m.sample(snapshot.NewestVersion())
	_, lagging := snapshot.Overdue()
	m.gauge("lagging_vms", "VMs that lack a version published over a minute ago.")
	m.sample(int64(len(lagging)))
}

func (d *Document) checkMetrics(m *metrics) {
	isSkipped := func(id string) bool {
		return slices.ContainsFunc(d.Skipped, func(skip dnsblob.Skip) bool { return skip.Check == id })
	}
	m.gauge("check_skipped", "Whether a check lacked its evidence.")
	for _, check := range dnsblob.Checks() {
		m.sample(flag(isSkipped(check.ID)), "check", check.ID)
	}
	m.gauge("findings", "Findings of each check that ran and is not ignored.")
	for _, check := range dnsblob.Checks() {
		// A check that was skipped in part may still have found something.
		hasFinding := slices.ContainsFunc(d.Findings, func(f dnsblob.Finding) bool { return f.Check == check.ID })
		if isSkipped(check.ID) && !hasFinding || slices.Contains(d.Ignored, check.ID) {
			continue
		}
		for _, severity := range []dnsblob.Severity{dnsblob.Critical, dnsblob.Warning, dnsblob.Info} {
			var count int64
			for _, finding := range d.Findings {
				count += flag(finding.Check == check.ID && finding.Severity == severity)
			}
			m.sample(count, "check", check.ID, "severity", string(severity))
		}
	}
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
