package e2e

import (
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/sshd"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// BenchmarkVMs compares check --vms with fetching each records.json by OpenSSH, which is spared the director's tasks.
// It does so twice: with every stand-in VM at work on this machine's cores, and with their work replayed.
func BenchmarkVMs(b *testing.B) {
	const vms, groups = 200, 10
	l := largeFleet(b, vms, groups)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(l.odd.Read(standin.VMRecords)))/1e6, "file-MB")

	began := time.Now()
	noteFirstTask := sync.OnceFunc(func() { b.ReportMetric(float64(time.Since(began).Milliseconds()), "first-task-ms") })
	l.fleet.BeforeTask.Store(new(func(string) { noteFirstTask() }))
	ours := l.timeCheck(0)
	b.ReportMetric(float64(cost(l.shell, 0, "check").elapsed.Milliseconds()), "tables-ms")
	var sent []float64
	for _, machine := range l.machines {
		sent = append(sent, float64(machine.Sent.Load())/1e3)
	}
	b.ReportMetric(slices.Max(sent), "most-VM-KB")
	b.ReportMetric(float64(l.fleet.Tasks())/groups, "tasks/group")
	b.ReportMetric(ours.megabytes, "peak-MB")

	keyFile := l.admitOpenSSH()
	theirs := l.timeOpenSSH(keyFile)
	b.ReportMetric(ours.elapsed.Seconds(), "shared-check-s")
	b.ReportMetric(theirs.elapsed.Seconds(), "shared-openssh-s")
	b.ReportMetric(ours.processor.Seconds(), "check-cpu-s")
	b.ReportMetric(theirs.processor.Seconds(), "openssh-cpu-s")

	l.fleet.Replays.Store(true)
	l.timeCheck(0)
	l.timeOpenSSH(keyFile)
	var checks, fetches []time.Duration
	for range 5 {
		ours = l.timeCheck(0)
		checks = append(checks, ours.elapsed)
		fetches = append(fetches, l.timeOpenSSH(keyFile).elapsed)
	}
	slices.Sort(checks)
	slices.Sort(fetches)
	b.ReportMetric(checks[2].Seconds(), "replayed-check-s")
	b.ReportMetric(fetches[2].Seconds(), "replayed-openssh-s")

	l.odd.HangShell.Store(true)
	hung := l.timeCheck(10)
	b.ReportMetric((hung.elapsed - checks[2]).Seconds(), "hung-adds-s")
}

// largeFleet makes records.json 1 MB with instances that were stopped with --hard, and so have a record and no VM.
func largeFleet(b *testing.B, vms, groups int) *vmLab {
	const records = 4700
	l := &vmLab{lab: newLab(b, postgres(b), fix.V283, fix.Empty, standin.Options{Tick: time.Hour})}
	l.flags = append(l.flags, "--borrow-login")
	for i := range records {
		vm, err := l.DB.AddVM("shop", fmt.Sprint("group-", i%groups), time.Hour)
		must(b, err)
		must(b, l.DB.AddRecord(vm))
		if i < vms {
			l.VMs = append(l.VMs, vm)
		}
	}
	last := l.VMs[vms-1].InstanceID
	l.sql("DELETE FROM vms WHERE instance_id > ?", last)
	l.sql("UPDATE instances SET state = 'detached' WHERE id > ?", last)
	must(b, l.Publish(nil))
	started, err := l.StartVMs(b.TempDir())
	must(b, err)
	b.Cleanup(started.Close)
	l.fleet = started
	for _, vm := range l.VMs {
		l.machines = append(l.machines, started.Machine(vm.AgentID))
	}
	// The last VM to be asked, so that no other work overlaps the wait for it.
	l.odd = l.machines[vms-1]
	return l
}

func (l *vmLab) timeCheck(code int) runCost {
	l.StartDeadSyncDNS() // a fresh log, so that the process is no finding
	return cost(l.shell, code, "check --vms")
}

func (l *vmLab) admitOpenSSH() (keyFile string) {
	keyFile = filepath.Join(l.t.TempDir(), "key")
	public, err := sshd.NewKey(keyFile)
	must(l.t, err)
	for _, machine := range l.machines {
		must(l.t, machine.AddUser("bosh_bench", string(ssh.MarshalAuthorizedKey(public))))
	}
	return keyFile
}

func (l *vmLab) timeOpenSSH(keyFile string) runCost {
	var cpu atomic.Int64
	var fetches errgroup.Group
	fetches.SetLimit(fleet.LoginsAtOnce)
	began := time.Now()
	for _, machine := range l.machines {
		fetches.Go(func() error {
			host, port, _ := net.SplitHostPort(machine.SSHAddress())
			fetch := exec.Command("ssh", "-F", "none", "-i", keyFile, "-p", port, "-oBatchMode=yes", "-oIdentitiesOnly=yes",
				"-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "bosh_bench@"+host,
				"sudo", "cat", machine.Path(standin.VMRecords))
			fetch.Stdout = io.Discard
			if err := fetch.Run(); err != nil {
				return err
			}
			cpu.Add(int64(fetch.ProcessState.UserTime() + fetch.ProcessState.SystemTime()))
			return nil
		})
	}
	must(l.t, fetches.Wait())
	return runCost{elapsed: time.Since(began), processor: time.Duration(cpu.Load())}
}
