//go:build testnet

package nete2e

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testnet"
)

// BenchmarkALossyUpstream fails unless a server that loses a quarter of its queries is named, and no other hop ever.
func BenchmarkALossyUpstream(b *testing.B) {
	const runs = 20
	n := start(b, testnet.Spec{Stemcell: testnet.Jammy}, testnet.Spec{Stemcell: testnet.Noble})
	var named, others atomic.Int64
	var each sync.WaitGroup
	for _, vm := range n.VMs {
		must(b, vm.Break(testnet.HopUpstream, testnet.Drop, 0.25))
		each.Go(func() {
			for range runs / len(n.VMs) {
				out := run(b, vm, "check --name "+testnet.OutsideName)
				if strings.Contains(out.String(), testnet.FirstUpstream+":53 loses queries") {
					named.Add(1)
				}
				isOther := func(blamed string) bool { return !strings.HasSuffix(blamed, " upstream") }
				if slices.ContainsFunc(out.blames(), isOther) || strings.Contains(out.String(), testnet.SecondUpstream) {
					others.Add(1)
					b.Log(out)
				}
			}
		})
	}
	each.Wait()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(named.Load()), "named-of-20")
	b.ReportMetric(float64(others.Load()), "others-blamed")
	if named.Load() < runs-1 || others.Load() > 0 {
		b.Error("the upstream must be named in 19 of 20 runs, and no other hop ever")
	}
}

// BenchmarkHealthyVMs fails if any of 200 runs raises something, or a VM sends 64 KB.
func BenchmarkHealthyVMs(b *testing.B) {
	const runs = 200
	n := start(b, testnet.Spec{Stemcell: testnet.Jammy}, testnet.Spec{Stemcell: testnet.Noble})
	names := []string{testnet.AliasName, testnet.OutsideName, testnet.HandlerName, testnet.GroupName}
	raised := 0
	var times []time.Duration
	for i := range runs {
		began := time.Now()
		out := run(b, n, "check --vms --name "+names[i%len(names)])
		times = append(times, time.Since(began))
		if len(out.Findings) > 0 || out.ExitCode != 0 {
			raised++
			b.Log(out)
		}
	}
	slices.Sort(times)
	kilobytes := float64(max(n.VMs[0].Sent.Load(), n.VMs[1].Sent.Load())) / runs / 1e3
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(raised), "raised-of-200")
	calls := n.Requests()
	b.ReportMetric(float64(len(calls))/runs, "API-calls")
	b.ReportMetric(float64(slices.IndexFunc(calls, func(call string) bool { return strings.HasPrefix(call, "POST") })), "before-first-task")
	b.ReportMetric(kilobytes, "VM-KB")
	b.ReportMetric(times[runs/2].Seconds(), "median-s")
	if raised > 0 || kilobytes >= 64 {
		b.Error("a healthy VM must raise nothing, and send under 64 KB")
	}
}
