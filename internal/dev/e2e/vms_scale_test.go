package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// imitatedFleet is a filled director whose VMs all answer as the first one did. Its file is the latest blob.
type imitatedFleet struct {
	*vmLab
	blob []byte
}

func newImitatedFleet(t testing.TB, vms int) imitatedFleet {
	l := &vmLab{lab: newLab(t, postgres(t), fix.V283, fix.Empty, standin.Options{Tick: time.Hour})}
	l.flags = append(l.flags, "--borrow-login")
	l.fill(vms)
	l.storeLatestBlob()
	blob := []byte(readFile(t, l.Path(l.latestObject())))
	started, err := l.StartVMs(t.TempDir())
	must(t, err)
	t.Cleanup(started.Close)
	l.fleet = started
	records := blob
	for line := range strings.Lines(l.dump(`SELECT r.deployment, r.instance_group, i.uuid, r.agent_id, r.ip
		FROM local_dns_records r JOIN instances i ON i.id = r.instance_id ORDER BY r.deployment, i.id`)) {
		var vm fix.VM
		_, err := fmt.Sscan(line, &vm.Deployment, &vm.Group, &vm.UUID, &vm.AgentID, &vm.IP)
		must(t, err)
		machine, err := started.Add(vm, records)
		must(t, err)
		l.machines = append(l.machines, machine)
		records = nil
	}
	return imitatedFleet{l, blob}
}

// vary gives each VM one of that many files. With more than one, they differ in their version and in one record.
func (f imitatedFleet) vary(files int) {
	for i, machine := range f.machines {
		variant := i * files / len(f.machines)
		machine.Imitate(f.machines[0], func() []byte {
			if files == 1 {
				return f.blob
			}
			older := bytes.Replace(f.blob, []byte(`"version":6042`), fmt.Append(nil, `"version":`, 6041-variant), 1)
			return bytes.Replace(older, []byte(f.machines[variant].AgentID), []byte("an-earlier-agent"), 1)
		})
	}
}

// BenchmarkManyVMs asks 2,000 VMs, and a tenth of them, in the three ways that cost the most memory.
func BenchmarkManyVMs(b *testing.B) {
	const vms, aTenth = 2000, " -d deployment-1 -d deployment-10"
	f := newImitatedFleet(b, vms)
	f.flags = append(f.flags, "--json")
	// With health on, each VM is asked about its own neighbours, and no answer could be repeated.
	f.edit(f.machines[0], standin.VMConfig, `"health":{"enabled":true`, `"health":{"enabled":false`)
	var names string
	for deployment := range 20 {
		names += fmt.Sprintf(" --name q-s0.*.default.deployment-%d.bosh", deployment+1)
	}
	for _, test := range []struct {
		name, flags string
		files, code int
	}{
		{"200Files", "", 200, 10},
		{"2000Files", "", 2000, 10},
		{"20Names", names, 1, 0},
	} {
		b.Run(test.name, func(b *testing.B) {
			f.vary(test.files)
			check := func(flags string, want int) runCost {
				from := f.shell
				from.t = b
				out, spent := measured(from, []int{test.code}, "check --vms --ignore sync-dns-down"+test.flags+flags)
				asked := out.fleet().VMs
				equal(b, "VMs asked", len(asked), want)
				for _, vm := range asked {
					equal(b, "why "+vm.Instance+" was not seen", vm.Reason, "")
				}
				return spent
			}
			small := check(aTenth, vms/10)
			large := check("", vms)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(f.blob))/1e3, "file-KB")
			b.ReportMetric(large.megabytes, "peak-MB")
			b.ReportMetric(large.processor.Seconds(), "cpu-s")
			reportGrowth(b, "growth", small.processor.Seconds(), large.processor.Seconds())
			reportGrowth(b, "memory-growth", small.megabytes, large.megabytes)
		})
	}
	f.noUserIsLeft()
}
