package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const samples = 21

// A benchmark fails beyond these.
const (
	mostMegabytes = 160
	mostGrowth    = 12
)

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func report(b *testing.B, unit string, values []float64) float64 {
	slices.Sort(values)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(values[len(values)/2], unit)
	return values[len(values)/2]
}

func timed(b *testing.B, command *exec.Cmd) float64 {
	start := time.Now()
	must(b, command.Run())
	return milliseconds(time.Since(start))
}

// underTime asks GNU time for a run's peak size, since a child's own rusage includes this process's memory from before
// its exec.
func underTime(from shell) (timed shell, peakMegabytes func() float64) {
	t := from.t
	file := tempFile(t, "peak", "")
	from.wrapper = []string{"/usr/bin/time", "-q", "-f", "%M", "-o", file}
	return from, func() float64 {
		kibibytes, err := strconv.ParseFloat(strings.TrimSpace(readFile(t, file)), 64)
		must(t, err)
		megabytes := kibibytes * 1024 / 1e6
		if megabytes > mostMegabytes {
			t.Errorf("a run took %.0f MB", megabytes)
		}
		return megabytes
	}
}

// runCost is what one run took. processor is the operator's side alone.
type runCost struct {
	elapsed, processor time.Duration
	megabytes          float64
}

func measured(from shell, codes []int, words string, args ...string) (output, runCost) {
	from, peak := underTime(from)
	began := time.Now()
	run := from.start(words, args...)
	out := run.finish(codes...)
	return out, runCost{time.Since(began), run.ProcessState.UserTime() + run.ProcessState.SystemTime(), peak()}
}

func cost(from shell, code int, words string, args ...string) runCost {
	_, spent := measured(from, []int{code}, words, args...)
	return spent
}

// reportGrowth takes the processor times for a fleet, and for one ten times its size.
func reportGrowth(b *testing.B, unit string, small, large float64) {
	b.ReportMetric(large/small, unit)
	if large/small > mostGrowth {
		b.Errorf("%s is %.1f", unit, large/small)
	}
}

// BenchmarkCheck gives psql the very statements that check sends, and runs the two in turn.
func BenchmarkCheck(b *testing.B) {
	for _, vms := range []int{3, 5000, 50000} {
		b.Run(fmt.Sprint(vms, "VMs"), func(b *testing.B) {
			l := newLab(b, postgres(b), fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
			l.fill(vms)
			proxy := newProxy(b, l)
			proxy.shell().run(0, "check")
			var script []string
			for _, message := range proxy.messages() {
				if message[0] == 'Q' {
					script = append(script, strings.TrimRight(message[5:], "\x00")+";")
				}
			}
			// Not the psql on PATH, which on Debian is a slow Perl wrapper.
			psql, file := filepath.Join(filepath.Dir(l.DB.Server.Program), "psql"), tempFile(b, "check.sql", strings.Join(script, "\n"))
			var ours, theirs []float64
			for range samples {
				ours = append(ours, timed(b, l.jumpbox().command("check")))
				theirs = append(theirs, timed(b, exec.Command(psql, "-XAtq", "-v", "ON_ERROR_STOP=1", "-f", file, l.DB.URL())))
			}
			b.ReportMetric(report(b, "check-ms", ours)/report(b, "psql-ms", theirs), "ratio")
			b.ReportMetric(float64(len(script)), "statements")

			b.ReportMetric(cost(l.jumpbox(), 0, "check").megabytes, "peak-MB")
			l.storeLatestBlob()
			l.StartDeadSyncDNS() // a fresh log, so that the process is no finding
			b.ReportMetric(cost(l.shell, 0, "check").megabytes, "with-blob-MB")
		})
	}
}

func (l *lab) storeLatestBlob() {
	l.sql("DELETE FROM local_dns_blobs WHERE id = 6042")
	must(l.t, l.DB.AddRow(fix.Row{ID: 6042, Blob: true, Version: new(int64(6042)), Dated: true}, l.Upload))
}

// BenchmarkMemory is the peak of each command that no other benchmark takes to 50,000 VMs, on the director VM.
func BenchmarkMemory(b *testing.B) {
	l := largeDirector(b, 50000)
	b.ReportMetric(0, "ns/op")
	saved, spent := measured(l.shell, []int{0}, "snapshot")
	b.ReportMetric(spent.megabytes, "snapshot-MB")
	file := tempFile(b, "snapshot.json", saved.Stdout)
	b.ReportMetric(cost(newShell(b), 0, "check --snapshot", file).megabytes, "check-snapshot-MB")

	watch := func(words string) float64 {
		timed, peak := underTime(l.shell)
		run := timed.start(words)
		eventually(b, "the probe", func() bool { return l.canaries() > 0 })
		time.Sleep(3 * time.Second) // for a few looks that find nothing new
		must(b, l.TickOnce())
		run.finish(0)
		return peak()
	}
	b.ReportMetric(watch("verify -n --probe"), "verify-MB")
	l.sql("INSERT INTO local_dns_blobs (id) VALUES (5418)")
	b.ReportMetric(watch("repair -n"), "repair-MB")
}

// BenchmarkLocks times a repair of 1,000 rows from its SELECT FOR UPDATE to the reply to its COMMIT.
func BenchmarkLocks(b *testing.B) {
	for _, server := range servers {
		b.Run(server.Name, func(b *testing.B) {
			l := newLab(b, server, fix.V270, fix.Healthy, standin.Options{Tick: time.Hour})
			l.sql("INSERT INTO local_dns_blobs (id) SELECT n FROM " + series(1000))
			proxy := newProxy(b, l)
			var held []float64
			for range samples {
				l.sql("UPDATE local_dns_blobs SET version = NULL WHERE blob_id IS NULL")
				var locked atomic.Pointer[time.Time]
				proxy.reset(func(_ int, message string) fate {
					if strings.Contains(message, "FROM local_dns_blobs d") && strings.Contains(message, "d.id IN") {
						locked.Store(new(time.Now()))
					}
					return pass
				})
				equal(b, "rows", len(proxy.shell().run(0, "repair -n --no-verify --state-dir", b.TempDir()).Plan.Changes), 1000)
				held = append(held, milliseconds(proxy.lastReply.Load().Sub(*locked.Load())))
			}
			report(b, "median-ms", held)
			b.ReportMetric(slices.Max(held), "worst-ms")
		})
	}
}

// BenchmarkVerdict times verify from the end of the tick that proves it to its exit.
func BenchmarkVerdict(b *testing.B) {
	for _, vms := range []int{3, 5000, 50000} {
		b.Run(fmt.Sprint(vms, "VMs"), func(b *testing.B) {
			l := newLab(b, postgres(b), fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
			l.fill(vms)
			l.storeLatestBlob()
			var waits []float64
			for sample := range samples / 2 {
				l.StartDeadSyncDNS()
				watch := l.start("verify")
				time.Sleep(time.Second + time.Duration(vms)*100*time.Microsecond + time.Duration(sample)*37*time.Millisecond)
				must(b, l.TickOnce())
				ticked := time.Now()
				watch.finish(0)
				waits = append(waits, milliseconds(time.Since(ticked)))
			}
			report(b, "median-ms", waits)
			b.ReportMetric(slices.Max(waits), "worst-ms")
		})
	}
}
