package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
)

// Reading is one check of one director, for the metrics.
type Reading struct {
	// Director is the label of every series. It is empty on the director VM itself.
	Director string
	At       time.Time
	ExitCode int
	// Result is nil after a failure to look. Only that is reported then, so that no finding reads as cleared.
	Result *check.Result
	// Repairs is nil when no journal was read.
	Repairs *journal.Tally
}

// WritePrometheus replaces the file at path.
func WritePrometheus(path string, readings ...Reading) error {
	if err := files.Write(path, Metrics(readings...), 0o644); err != nil {
		return fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot write the metrics file %s: %v.", path, files.Cause(err)),
			"Give --prometheus a path in a folder that exists and that this user may write.")
	}
	return nil
}

// Metrics is the one definition of them, in Prometheus's text format. watch serves the same.
func Metrics(readings ...Reading) []byte {
	var m metrics
	for _, reading := range readings {
		m.director = reading.Director
		m.gauge("up", "Whether the last check could read the director's database.").add(flag(reading.Result != nil))
		m.gauge("last_run_timestamp_seconds", "When the last check ran.").add(reading.At.Unix())
		m.gauge("exit_code", "The exit code of the last check.").add(int64(reading.ExitCode))
		if reading.Result != nil {
			m.audit(*reading.Result)
		}
		if book := reading.Repairs; book != nil {
			m.gauge("repairs", "Repairs of this director in the journal.").add(int64(book.Repairs))
			m.gauge("last_repair_timestamp_seconds", "When the last of them was made, or 0.").add(max(0, book.Last.Unix()))
		}
	}
	return m.text()
}

// PauseMetrics stands in for Metrics while watch is paused.
func PauseMetrics(director string, since time.Time) []byte {
	m := metrics{director: director}
	m.gauge("paused_since_timestamp_seconds", "When a backup or a restore paused the watcher.").add(since.Unix())
	return m.text()
}

func (m *metrics) audit(result check.Result) {
	who := result.Director
	m.gauge("director_info", "The director that was checked.").
		add(1, "name", who.Name, "uuid", who.UUID, "version", who.Version, "engine", string(who.Engine))
	if result.Audit.VMs != nil {
		m.vms(result.Audit.VMs)
	}
	if !result.WithoutDatabase {
		m.tables(result)
	}
	for _, certificate := range result.Figures.Certificates {
		m.gauge("certificate_expiry_timestamp_seconds", "When a certificate file that DNS depends on expires.").
			add(certificate.Expires.Unix(), "file", certificate.File)
	}
	m.checks(result)
}

func (m *metrics) vms(vms []vmcheck.Verdict) {
	asked := VMsAsked{VMs: vms}
	m.gauge("vms_asked", "Deployed VMs that the last check tried to reach.").add(int64(len(vms)))
	m.gauge("vms_at_fault", "Of those, the VMs with a warning or worse.").add(int64(asked.count(vmcheck.Fault)))
	m.gauge("vms_unreachable", "Of those, the VMs that could not be checked.").add(int64(asked.count(vmcheck.Unreachable)))
}

func (m *metrics) tables(result check.Result) {
	figures := result.Figures
	m.gauge("standby", "Whether the database that was read is a standby.").add(flag(result.Director.Standby))
	m.gauge("latest_version", "The highest DNS version that has a blob.").add(figures.LatestVersion)
	m.gauge("lagging_vms", "VMs that lack a version published over a minute ago.").add(int64(figures.LaggingVMs))
	m.gauge("oldest_lag_seconds", "The longest that any VM has lacked a published version.").
		add(int64(figures.OldestLag.Seconds()))
	if !figures.LastPass.IsZero() {
		m.gauge("last_pass_timestamp_seconds", "When sync-dns last finished a sync cycle.").add(figures.LastPass.Unix())
	}
}

func (m *metrics) checks(result check.Result) {
	findings := result.Audit.Findings
	for _, id := range check.IDs() {
		skipped := check.Skipped(result.Audit.Skipped, id)
		m.gauge("check_skipped", "Whether a check was skipped.").add(flag(skipped), "check", id)
		// A check that was skipped in part may still have found something.
		hasFinding := slices.ContainsFunc(findings, func(f dnsblob.Finding) bool { return f.Check == id })
		if skipped && !hasFinding || slices.Contains(result.Ignored, id) {
			continue
		}
		for _, severity := range []dnsblob.Severity{dnsblob.Critical, dnsblob.Warning, dnsblob.Info} {
			var count int64
			for _, finding := range findings {
				count += flag(finding.Check == id && finding.Severity == severity)
			}
			m.gauge("findings", "Findings of each check that ran and is not ignored.").
				add(count, "check", id, "severity", string(severity))
		}
	}
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// metrics writes whole numbers, which a shell script can compute with. Prometheus's encoder would write 1.7e+09.
type metrics struct {
	director string
	gauges   []*gauge
}

type gauge struct {
	of    *metrics
	name  string
	lines []string
}

func (m *metrics) gauge(name, help string) *gauge {
	name = "bosh_dns_repair_" + name
	if at := slices.IndexFunc(m.gauges, func(g *gauge) bool { return g.name == name }); at >= 0 {
		return m.gauges[at]
	}
	added := &gauge{of: m, name: name, lines: []string{"# HELP " + name + " " + help, "# TYPE " + name + " gauge"}}
	m.gauges = append(m.gauges, added)
	return added
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// add takes labels as name, value, name, value.
func (g *gauge) add(value int64, labels ...string) {
	if g.of.director != "" {
		labels = append(labels, "director", g.of.director)
	}
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+labelEscapes.Replace(strings.ToValidUTF8(pair[1], "?"))+`"`)
	}
	series := g.name
	if len(pairs) > 0 {
		series += "{" + strings.Join(pairs, ",") + "}"
	}
	g.lines = append(g.lines, fmt.Sprint(series, " ", value))
}

func (m *metrics) text() (text []byte) {
	for _, g := range m.gauges {
		text = append(text, strings.Join(g.lines, "\n")+"\n"...)
	}
	return text
}
