package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// operatorShell returns a function that runs a line as an operator on the lab's VM, who answers yes.
func (l *lab) operatorShell() func(code int, line string) string {
	tools := standin.Director{Root: l.t.TempDir()}
	must(l.t, tools.Write("bosh-dns-repair", "#!/bin/sh\nexec "+binary+" -n --vcap-root "+l.Root+" \"$@\"\n"))
	return func(code int, line string) string {
		l.t.Helper()
		sh := l.with("PATH=" + tools.Root + ":" + os.Getenv("PATH"))
		sh.wrapper = []string{"sh", "-c", line}
		return sh.text(code, "")
	}
}

// readMetrics returns each sample as name{label values}.
func readMetrics(t *testing.T, path string) map[string]float64 {
	return parseMetrics(t, readFile(t, path))
}

func parseMetrics(t testing.TB, text string) map[string]float64 {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	must(t, err)
	samples := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, label.GetValue())
			}
			samples[strings.TrimPrefix(name, "bosh_dns_repair_")+"{"+strings.Join(labels, ",")+"}"] = metric.GetGauge().GetValue()
		}
	}
	return samples
}

func TestMetricsParseAndShowAFailureToLook(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	l.editConfig(`"name":"stand-in"`, `"name":"a \"b\"\\\nc"`)
	path := filepath.Join(t.TempDir(), "dns.prom")
	l.run(10, "check --prometheus", path)
	samples := readMetrics(t, path)
	for name, want := range map[string]float64{
		"up{}": 1, "exit_code{}": 10, "latest_version{}": 6042, "findings{null-version,critical}": 1,
		"director_info{a \"b\"\\\nc," + l.DB.UUID + ",270.7.0,postgres}": 1,
	} {
		equal(t, name, samples[name], want)
	}
	passing := newLab(t, l.DB.Server, fix.V283, fix.Healthy, standin.Options{})
	passing.awaitTick()
	passing.run(0, "check --prometheus", path)
	samples = readMetrics(t, path)
	for name, want := range map[string]time.Time{
		"last_pass_timestamp_seconds{}": time.Now(),
		"certificate_expiry_timestamp_seconds{/var/vcap/jobs/director/config/ssl/director.pem}": time.Now().Add(365 * 24 * time.Hour),
	} {
		equal(t, fmt.Sprint(name, " is near ", want, " in ", samples), time.Unix(int64(samples[name]), 0).Sub(want).Abs() < time.Hour, true)
	}
	info, err := os.Stat(path)
	must(t, err)
	equal(t, "the mode, since the exporter is another user", info.Mode(), 0o644)

	var rules struct {
		Groups []struct{ Rules []struct{ Expr string } }
	}
	must(t, yaml.Unmarshal([]byte(readFile(t, repoRoot+"/contrib/alerts.yml")), &rules))
	for _, rule := range rules.Groups[0].Rules {
		contains(t, readFile(t, path), "# TYPE "+regexp.MustCompile(`bosh_\w+`).FindString(rule.Expr)+" gauge")
	}

	l.run(1, "check --db-url postgres://nobody@127.0.0.1:1/bosh --prometheus", path)
	samples = readMetrics(t, path)
	contains(t, readFile(t, path), `bosh_dns_repair_up{director="postgres://127.0.0.1:1/bosh"} 0`)
	equal(t, "samples left, none of them a finding", len(samples), 3)
	files, _ := os.ReadDir(filepath.Dir(path))
	equal(t, "files in the collector's folder", len(files), 1)
}

func TestTheCronLinesGuardAnAffectedDirector(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Middle, standin.Options{})
	must(t, os.Mkdir(l.Path("data/node_exporter"), 0o755))
	run := l.operatorShell()
	for line := range strings.Lines(readFile(t, repoRoot+"/contrib/bosh-dns-repair.cron")) {
		if _, command, found := strings.Cut(line, " * * * * root "); found {
			run(0, strings.ReplaceAll(command, "/var/vcap", l.Root))
		}
	}
	contains(t, readFile(t, l.Path("sys/log/director/bosh-dns-repair.log")), "Verdict: recovered")
	samples := readMetrics(t, l.Path("data/node_exporter/bosh_dns_repair.prom"))
	equal(t, "the latest version", samples["latest_version{}"], 6042)
	equal(t, "the exit code", samples["exit_code{}"], 0)
}
