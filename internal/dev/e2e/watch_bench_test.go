package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/watch"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func largeDirector(b *testing.B, vms int) *lab {
	l := newLab(b, postgres(b), fix.V270, fix.Empty, standin.Options{Tick: time.Hour})
	l.fill(vms)
	l.storeLatestBlob()
	l.StartDeadSyncDNS() // a fresh log, so that the process is no finding
	return l
}

// usage returns the processor time of a process with its ended children, and its own peak size.
func usage(b *testing.B, pid int) (processor time.Duration, megabytes float64) {
	const tick = 10 * time.Millisecond
	for _, field := range strings.Fields(readFile(b, fmt.Sprintf("/proc/%d/stat", pid)))[13:17] {
		ticks, _ := strconv.Atoi(field)
		processor += time.Duration(ticks) * tick
	}
	_, peak, _ := strings.Cut(readFile(b, fmt.Sprintf("/proc/%d/status", pid)), "VmHWM:")
	kibibytes, err := strconv.ParseFloat(strings.Fields(peak)[0], 64)
	must(b, err)
	return processor, kibibytes * 1024 / 1e6
}

// BenchmarkWatch times rounds one second apart, each with a scrape, and spreads one over the default minute.
func BenchmarkWatch(b *testing.B) {
	const rounds = 30
	l := largeDirector(b, 5000)
	w := l.watch("")
	w.await("up{}", 1)
	time.Sleep(2 * time.Second) // the first snapshot
	before, _ := usage(b, w.Process.Pid)
	for range rounds {
		time.Sleep(time.Second)
		w.scrape()
	}
	after, own := usage(b, w.Process.Pid)
	share := 100 * float64(after-before) / rounds / float64(time.Minute)

	var slowest time.Duration
	for i := range 6 {
		time.Sleep(time.Duration(i) * 170 * time.Millisecond)
		l.sql([]string{"INSERT INTO local_dns_blobs (id) VALUES (5418)", "DELETE FROM local_dns_blobs WHERE id = 5418"}[i%2])
		began := time.Now()
		for w.scrape()["findings{null-version,critical}"] == float64(i%2) {
			time.Sleep(10 * time.Millisecond)
		}
		slowest = max(slowest, time.Since(began))
	}
	w.stop()
	peak := own + max(cost(l.shell, 0, "check").megabytes, cost(l.shell, 0, "snapshot").megabytes)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(share, "percent-of-a-core")
	b.ReportMetric(own, "own-MB")
	b.ReportMetric(peak, "with-a-round-MB")
	b.ReportMetric(milliseconds(slowest), "to-show-ms")
	if share > 0.5 || peak > 64 {
		b.Errorf("watch takes %.2f%% of a core, and %.0f MB", share, peak)
	}
}

// countedRounds stops the watcher after some rounds, and calls back at each.
type countedRounds struct {
	watch.Commands
	each func()
}

func (c countedRounds) Check(ctx context.Context) (watch.Result, []byte, error) {
	c.each()
	return c.Commands.Check(ctx)
}

// BenchmarkWatchRounds runs the watcher in this process, with no wait between its rounds, which run the real binary.
func BenchmarkWatchRounds(b *testing.B) {
	const warm, rounds = 200, 5000
	l := newLab(b, postgres(b), fix.V283, fix.Healthy, standin.Options{Tick: time.Hour})
	port := watch.Port{Address: "127.0.0.1:0"}
	listener, err := port.Open()
	must(b, err)
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	var marks [][3]float64
	round := 0
	each := func() {
		round++
		metrics := fetch(http.DefaultClient, "http://"+listener.Addr().String()+"/metrics")
		if round != warm && round != warm+rounds {
			return
		}
		contains(b, metrics, `"} 1`, "_latest_version")
		time.Sleep(time.Second) // for the server to notice the last disconnect
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		descriptors, _ := os.ReadDir("/proc/self/fd")
		connections := l.number("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")
		marks = append(marks, [3]float64{float64(memory.HeapAlloc) / 1e6, float64(len(descriptors)), float64(connections)})
		if round > warm {
			stop()
		}
	}
	program := watch.Program{Path: binary, Environment: l.environment(), Flags: l.jumpbox().flags}
	watcher := &watch.Watcher{
		Options: watch.Options{Interval: time.Millisecond}, Commands: countedRounds{program, each},
		Snapshots: watch.Snapshots{b.TempDir()}, Log: func(watch.Event) {}, Down: func(time.Time) []byte { return nil },
	}
	go func() { _ = port.Serve(ctx, listener, watcher.Metrics) }()
	watcher.Run(ctx)
	b.ReportMetric(0, "ns/op")
	for i, unit := range []string{"more-heap-MB", "more-descriptors", "more-connections"} {
		growth := marks[1][i] - marks[0][i]
		b.ReportMetric(growth, unit)
		if growth >= 1 {
			b.Errorf("%s: %v", unit, growth)
		}
	}
}

// BenchmarkDiff compares two snapshots between which a tenth of the names have moved.
func BenchmarkDiff(b *testing.B) {
	var processor []float64
	for _, vms := range []int{5000, 50000} {
		l := largeDirector(b, vms)
		before := tempFile(b, "before.json", l.start("snapshot").finish(0).Stdout)
		l.sql("UPDATE local_dns_records SET ip = 'fd00::' || to_hex(id % 65536) WHERE id % 10 = 0 AND instance_id IS NOT NULL")
		after := tempFile(b, "after.json", l.start("snapshot").finish(0).Stdout)
		var times, peaks []float64
		for range 5 {
			out, spent := measured(newShell(b), []int{0, 10}, "diff", before, after)
			out.says(fmt.Sprint(vms/10, " names moved"))
			times = append(times, milliseconds(spent.processor))
			peaks = append(peaks, spent.megabytes)
		}
		report(b, fmt.Sprint(vms, "-MB"), peaks)
		processor = append(processor, report(b, fmt.Sprint(vms, "-ms"), times))
	}
	reportGrowth(b, "growth", processor[0], processor[1])
}

// BenchmarkBinary weighs what --ssh sends against its size at 690bec5, for linux/amd64 and Go 1.26.
func BenchmarkBinary(b *testing.B) {
	const released = 17.86
	path := b.TempDir() + "/binary"
	must(b, exec.Command("make", "-s", "-C", repoRoot, "build", "BINARY="+path).Run())
	info, err := os.Stat(path)
	must(b, err)
	megabytes := float64(info.Size()) / 1e6
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(megabytes, "MB")
	if megabytes > 1.25*released {
		b.Errorf("it has grown by over a quarter, to %.1f MB", megabytes)
	}
}
