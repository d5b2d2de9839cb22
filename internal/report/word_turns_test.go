package report

import (
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
)

func TestEachResultOfATurnNamesItsVMInItsOwnWords(t *testing.T) {
	said := sentences{}
	for _, result := range []journal.TurnResult{
		journal.Healed, journal.Unsafe, journal.OtherFault, journal.CameBack, journal.MayHaveRun, journal.SiblingDown, journal.TasksUnknown, journal.NotSeen,
		journal.Ordered, journal.Cured, journal.CommandFailed, journal.NoNewProcess, journal.StillFailing, journal.NotHealthy,
	} {
		text := wordTurn(journal.Turn{Instance: "shop/web/0", Cure: cure.Restart, Result: result})
		said.add(t, result, text)
		if !strings.Contains(text, "shop/web/0") {
			t.Errorf("%s: %s", result, text)
		}
	}
}

func TestShowPrintsTheStepsOnVMsAndEachTurn(t *testing.T) {
	plan := dnsblob.Plan{OnVMs: []cure.Step{{Cure: cure.Restart, Instances: []string{"shop/web/0", "shop/web/1", "shop/web/2", "shop/db/0"}}}}
	entry := journal.NewEntry(journal.Repair, time.Now(), dnsblob.Director{}, plan)
	entry.Turns = []journal.Turn{{
		Instance: "shop/web/0", Cure: cure.Restart, Result: journal.Cured, OrderedAt: time.Now(), Log: []string{"upcheck failed"},
		Before: &journal.VMState{Process: "running", PID: 7, Findings: []string{"It is hung."}},
		After:  &journal.VMState{Process: "running", PID: 8, RecordsVersion: new(int64(5))},
	}}
	d := NewDocument()
	d.ShowEntry(entry, nil)
	var out strings.Builder
	(&Text{Page: Page{Out: &out}}).Finish(d)
	for _, want := range []string{
		"cannot be undone", "on 4 VMs, one at a time", "- shop/db/0", "Expect 1 to 3 minutes", "pid 7. It is hung.",
		"pid 8, records version 5. No findings.", "upcheck failed", "restart-bosh-dns on 1 of 4 VMs",
	} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}

func TestARestartIsAdvisedBeforeARotation(t *testing.T) {
	rotate := dnsblob.Finding{Severity: dnsblob.Critical, Next: "Rotate."}
	repairRows := dnsblob.Finding{Severity: dnsblob.Critical, Next: "Repair.", Commands: []string{"bosh-dns-repair repair"}}
	restart := dnsblob.Finding{Severity: dnsblob.Critical, Next: "Restart.", Commands: []string{vmcheck.FixCommand(false)}}
	if got := firstStep([]dnsblob.Finding{rotate, restart}).Text + firstStep([]dnsblob.Finding{repairRows, restart}).Text; got != "Restart.Repair." {
		t.Errorf("got %s", got)
	}
}
