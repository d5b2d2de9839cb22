package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// BenchmarkUndo puts back the records of a tenth of the fleet, at two sizes.
func BenchmarkUndo(b *testing.B) {
	var processor [2]float64
	for i, vms := range []int{5000, 50000} {
		l := newLab(b, postgres(b), fix.V283, fix.Empty, standin.Options{Tick: time.Hour})
		l.fill(vms)
		l.storeLatestBlob()
		l.sql("DELETE FROM vms WHERE instance_id % 10 = 0")
		var times []float64
		var peak float64
		for range 5 {
			repair := cost(l.shell, 0, "repair -n --remove-stale-records --no-publish --no-verify")
			undo := cost(l.shell, 0, "undo -n --no-publish")
			times = append(times, milliseconds(undo.processor))
			peak = max(peak, repair.megabytes, undo.megabytes)
			must(b, os.RemoveAll(l.Path("store/bosh-dns-repair")))
		}
		processor[i] = report(b, fmt.Sprint(vms, "VMs-cpu-ms"), times)
		b.ReportMetric(peak, fmt.Sprint(vms, "VMs-MB"))
	}
	reportGrowth(b, "growth", processor[0], processor[1])
}

// BenchmarkCronAfterALargeRepair is the cron line once the journal holds a repair of 200,000 rows.
func BenchmarkCronAfterALargeRepair(b *testing.B) {
	l := newLab(b, postgres(b), fix.V270, fix.Healthy, standin.Options{})
	l.sql("INSERT INTO local_dns_blobs (id) SELECT 10000 + n FROM " + series(200000))
	must(b, l.DB.SetNextID("local_dns_blobs", 300000))
	l.text(0, "repair -n --no-verify")
	cron := cost(l.shell, 0, "repair -n --no-publish")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(milliseconds(cron.processor), "cpu-ms")
	b.ReportMetric(cron.megabytes, "peak-MB")
}
