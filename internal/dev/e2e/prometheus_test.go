package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

// prometheus is a real one, with the shipped rules.
type prometheus struct {
	t       *testing.T
	address string
}

func startPrometheus(t *testing.T, secure string, client standin.Identity, caFile, plain string) prometheus {
	// No test can wait for minutes. The rules' own test holds them to their times.
	rules := regexp.MustCompile(`for: \w+`).ReplaceAllString(readFile(t, repoRoot+"/contrib/alerts.yml"), "for: 0s")
	config := fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - job_name: release
    scheme: https
    tls_config: {ca_file: %q, cert_file: %q, key_file: %q}
    static_configs: [{targets: [%q]}]
  - job_name: jumpbox
    static_configs: [{targets: [%q]}]
`, tempFile(t, "alerts.yml", rules), caFile, tempFile(t, "crt", client.Certificate), tempFile(t, "key", client.Key), secure, plain)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	server := exec.Command("prometheus", "--config.file", tempFile(t, "prometheus.yml", config),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", free.Addr().String())
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	return prometheus{t, free.Addr().String()}
}

type sample struct {
	Metric map[string]string
	Value  [2]any
}

func (p prometheus) query(expression string) []sample {
	var answer struct {
		Error string
		Data  struct{ Result []sample }
	}
	// Until it has started there is no answer.
	_ = json.Unmarshal([]byte(fetch(http.DefaultClient, "http://"+p.address+"/api/v1/query?query="+url.QueryEscape(expression))), &answer)
	equal(p.t, "the error of "+expression, answer.Error, "")
	return answer.Data.Result
}

func (p prometheus) await(expression, want string) {
	p.t.Helper()
	eventually(p.t, expression+" = "+want, func() bool {
		samples := p.query(expression)
		return len(samples) == 1 && samples[0].Value[1] == want
	})
}

// firing lists the targets for which the alert fires.
func (p prometheus) firing(alert string) string {
	var targets []string
	for _, found := range p.query(`ALERTS{alertstate="firing", alertname="` + alert + `"}`) {
		targets = append(targets, found.Metric["instance"])
	}
	slices.Sort(targets)
	return strings.Join(slices.Compact(targets), " ")
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(readFile(t, repoRoot+"/contrib/dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	equal(t, "there are queries", len(queries) > 0, true)
	return queries
}

func TestPackagedAlertsFireForOneDirectorAmongMany(t *testing.T) {
	t.Parallel()
	contains(t, sh(t, "testdata", "promtool test rules alerts_test.yml"), "SUCCESS")
}

func TestEachAlertNamesASectionOfTheRunbook(t *testing.T) {
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(readFile(t, repoRoot+"/docs/runbook.md"), -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(heading[1]), " ", "-"))
	}
	for _, rule := range strings.Split(readFile(t, repoRoot+"/contrib/alerts.yml"), "- alert: ")[1:] {
		_, anchor, _ := strings.Cut(rule, "runbook: docs/runbook.md#")
		equal(t, "the section of "+rule, slices.Contains(anchors, strings.TrimSpace(anchor)), true)
	}
}
