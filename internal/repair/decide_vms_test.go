package repair

import (
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestWithOnlyALoginTheTasksMustBeKnown(t *testing.T) {
	job := &vmfacts.BoshDNS{Monit: vmfacts.Monit{Heard: true, Server: vmfacts.Running}}
	job.Upcheck.BoshDNS.Status = vmfacts.NoReply
	hung := vmfacts.VM{Instance: "shop/web/0", Records: vmfacts.Records{State: vmfacts.FileRead}, BoshDNS: job}
	facts := Facts{Snapshot: &dnsblob.Snapshot{VMs: &vmfacts.Look{WithoutDatabase: true, VMs: []vmfacts.VM{hung}}}}

	unread := decideOnVMs(facts, Options{FixVMs: true})
	if unread.Plan.HasWork() || unread.Stop.Turn.Result != journal.TasksUnknown {
		t.Errorf("with the tasks unread, got %+v", unread)
	}
	facts.Snapshot.LiveTasks = []dnsblob.Task{}
	if idle := decideOnVMs(facts, Options{FixVMs: true}); idle.Stop != nil || len(idle.Plan.OnVMs) != 1 {
		t.Errorf("with no task, got %+v", idle)
	}
}
