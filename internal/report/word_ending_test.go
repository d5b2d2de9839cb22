package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

func documentOfRepair(outcome repair.Outcome) *Document {
	d := NewDocument()
	d.Meet(dnsblob.Director{})
	d.ExpectPlan()
	d.AddOutcome(outcome, Setting{})
	return d
}

// oneLineOf returns the text for people, without its wrapping.
func oneLineOf(d *Document) string {
	var out strings.Builder
	text := Text{Page: Page{Out: &out}, Errors: Page{Out: &out}}
	text.Finish(d)
	return strings.Join(strings.Fields(out.String()), " ")
}

func repairSays(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func recoveredWatch() *verify.Result {
	sound := verify.Evidence{Rule: verify.RuleTables, Status: proof.Passed, Reason: verify.TablesSound}
	return &verify.Result{Verdict: proof.Recovered, Evidence: []verify.Evidence{sound}}
}

func TestARepairEndsWithWhatTheFailedDeployLeft(t *testing.T) {
	for _, reason := range []repair.Reason{repair.Recovered, repair.NotVerified, repair.DryRun, repair.NothingToDo, repair.NoNewBlob} {
		d := documentOfRepair(repair.Outcome{FailedTask: 8, Ending: repair.Ending{Reason: reason}})
		repairSays(t, d.Next.Text, "Task 8 failed, and must be run again")
	}

	watch := recoveredWatch()
	watch.Audit.VMs = []vmcheck.Verdict{
		{Instance: "k8s/master/a", Status: vmcheck.OK},
		{Instance: "shop/web/b", Status: vmcheck.Skipped, Reason: vmcheck.NoJobs},
		{Instance: "shop/web/c", Status: vmcheck.Skipped, Reason: vmcheck.NoJobs},
	}
	d := documentOfRepair(repair.Outcome{Verification: watch, Ending: repair.Ending{Reason: repair.Recovered}})
	repairSays(t, d.Next.Text, "2 VMs have no jobs yet, so deploy again")
	if d.ExitCode != 0 || !slices.Equal(d.Next.Commands, []string{"bosh -d shop deploy MANIFEST"}) {
		t.Errorf("exit %d, with commands %q", d.ExitCode, d.Next.Commands)
	}
}

func TestNoRepairSaysHealthyBesideAWarning(t *testing.T) {
	warning := dnsblob.Finding{Check: "disk-full", Severity: dnsblob.Warning}
	audit := dnsblob.Report{Findings: []dnsblob.Finding{warning}}
	watch := recoveredWatch()
	watch.Audit = audit
	shown := NewDocument()
	shown.ShowEntry(&journal.Entry{Verdict: "recovered", WasHealthy: true, Findings: audit.Findings}, nil)
	for _, d := range []*Document{
		documentOfRepair(repair.Outcome{Audit: audit, Verification: watch, Ending: repair.Ending{Reason: repair.StillHealthy, Finding: &warning}}),
		documentOfRepair(repair.Outcome{Audit: audit, Ending: repair.Ending{Reason: repair.NothingToDo, Finding: &warning}}),
		shown,
	} {
		if text := oneLineOf(d); strings.Contains(text, "healthy") || !strings.Contains(text, "disk-full") {
			t.Errorf("it says %q", text)
		}
	}
}

func TestAnUnprovenRepairAdvisesTheFlagsThatItLacked(t *testing.T) {
	outcome := repair.Outcome{
		Verification: recoveredWatch(), Ending: repair.Ending{Reason: repair.AskedTooLittle},
		Unasked: &journal.Scope{Names: []string{"x.internal"}},
	}
	d := documentOfRepair(outcome)
	if d.ExitCode != 14 || !slices.Equal(d.Next.Commands, []string{"bosh-dns-repair repair --vms --name x.internal"}) {
		t.Errorf("exit %d, with commands %q", d.ExitCode, d.Next.Commands)
	}
	outcome.Asked = &journal.Scope{Instances: []string{"web/0"}}
	repairSays(t, documentOfRepair(outcome).Next.Text, "--vms --name x.internal, and with no other --deployment or --instance")
}

func TestNamesAtRiskAreShownFromAPlanOfAnyAge(t *testing.T) {
	names := []zone.Name{{Name: "a.web.default.shop.bosh", IP: "127.0.0.1", Deployment: "shop"}, {Name: "web.internal"}}
	lost := loss.Loss{Names: names, NoRecord: []string{"k8s/master/b"}}
	saved := &repair.SavedPlan{Plan: dnsblob.Plan{Steps: []dnsblob.Step{{Kind: dnsblob.Publish}}, NamesAtRisk: lost.Texts()}}
	show := func() string {
		d := NewDocument()
		d.ShowPlan("plan.json", saved)
		return oneLineOf(d)
	}
	repairSays(t, show(), "3 names a.web.default.shop.bosh (127.0.0.1) k8s/master/b web.internal (alias)")

	saved.Plan.Loss = lost
	saved.VMs = &journal.Scope{Deployments: []string{"shop"}}
	repairSays(t, show(), "Deployment k8s: 1 name k8s/master/b", "Deployment shop: 1 name a.web", "Link aliases: 1 name web.internal",
		"repair --plan plan.json --vms --deployment shop --accept-record-loss")
}
