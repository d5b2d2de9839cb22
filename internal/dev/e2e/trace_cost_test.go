package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// repeated joins numbered copies of item, to just under size bytes.
func repeated(item string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size-2*len(item)-20; i++ {
		fmt.Fprintf(&text, item, i)
	}
	return text.String()
}

func TestTheOutputOfBoshSSHIsStreamed(t *testing.T) {
	t.Parallel()
	records := `{"version":7,"record_keys":["id","instance_group","network","deployment","ip","domain"],"record_infos":[` +
		repeated(`["%036d","db","default","shop","127.0.0.2","bosh"],`, 1e6) +
		`["a","web","default","shop","127.0.0.1","bosh"]]}`
	var rows []sshRow
	for i := range 105 {
		rows = append(rows, sshRow{Instance: fmt.Sprint("db/", i), Stdout: records, ExitCode: "0"})
	}
	out := newShell(t).capped().run(0, "trace", webGroup, "--records", sshResults(t, rows...)).says("and 100 more")
	equal(t, "the answer", fmt.Sprint(out.Trace.Stages[3].Addresses), "[127.0.0.1]")
}

func TestAConfigOrAliasesFileJustUnderItsLimitFitsTheCap(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	const limit = 1 << 20
	for _, aliases := range []string{
		`{` + repeated(`"%x":["a"],`, limit-100) + `"web.test":["*.web.default.shop.bosh"]}`,
		`{"web.test":[` + repeated(`"%x",`, limit-100) + `"*.web.default.shop.bosh"]}`,
	} {
		out := l.capped().run(0, "trace web.test --aliases", tempFile(t, "aliases.json", aliases))
		equal(t, "addresses", len(out.Trace.Stages[0].Addresses), 3)
	}
	config := strings.TrimPrefix(strings.TrimSpace(readFile(t, l.Path(standin.ConfigFile))), "{")
	padded := func(padding string) string {
		filler := strings.Repeat("x", max(0, limit-len(padding)-len(config)-100))
		return tempFile(t, "director.yml", `{"filler":"`+filler+`",`+padding+config)
	}
	const values = 19_000
	for _, padding := range []string{
		`"json":[` + strings.Repeat("0,", values) + `0],`,
		`yaml: [` + strings.Repeat("a,", values) + `a],`,
		`yaml: {` + repeated("k%04x: a,", 9*values) + `},`,
	} {
		l.capped().run(0, "check --director-config", padded(padding))
	}
	l.capped().run(1, "check --director-config", padded(`yaml: [`+strings.Repeat("a,", 400_000)+`a],`)).
		says("limit of 20,000 lines and values")
}

func TestTraceRefusesAVMsOwnOversizedRecords(t *testing.T) {
	vm := newLoneVM(t)
	must(t, os.Truncate(vm.Path(standin.VMRecords), 24<<20+1))
	vm.run(1, "trace", webGroup).says("records.json is over 24 MiB")
}

// BenchmarkTrace asks for every group of three directors, at two sizes.
func BenchmarkTrace(b *testing.B) {
	const everyGroup = "q-s0.*.default.*.bosh"
	cases := []struct {
		name, fault, lostAt string
		withBlob            bool
	}{
		{"waiting-no-blob", "INSERT INTO local_dns_records (ip) VALUES ('later-tombstone')", "", false},
		{"waiting", "", "", true},
		{"tenth-missing", "DELETE FROM local_dns_records WHERE instance_id % 10 = 0", "tables", true},
	}
	seconds := map[string]float64{}
	for _, vms := range []int{5000, 50000} {
		l := newLab(b, postgres(b), fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
		l.fill(vms)
		l.storeLatestBlob()
		l.StartDeadSyncDNS() // a fresh log, so that the process is no finding
		for _, test := range cases {
			if test.fault != "" {
				l.sql(test.fault)
			}
			from := l.jumpbox()
			if test.withBlob {
				from = l.shell
			}
			var times, peaks []float64
			for range 5 {
				out, spent := measured(from, []int{0, 10}, "--json trace "+everyGroup)
				out.lostAt(test.lostAt)
				times = append(times, spent.processor.Seconds())
				peaks = append(peaks, spent.megabytes)
			}
			slices.Sort(times)
			if vms == 5000 {
				seconds[test.name] = times[2]
				continue
			}
			b.ReportMetric(times[2], test.name+"-cpu-s")
			reportGrowth(b, test.name+"-growth", seconds[test.name], times[2])
			b.ReportMetric(slices.Max(peaks), test.name+"-peak-MB")
		}
	}
	b.ReportMetric(0, "ns/op")
}
