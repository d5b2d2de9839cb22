package report

import (
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestEachReasonOfAStageHasItsOwnWords(t *testing.T) {
	said := sentences{}
	result := trace.Result{Name: "*.web", Facts: trace.Facts{BlobProblem: "It is gone.", Broken: &boshdns.Problem{Why: "It loops."}, Expected: boshdns.Answer{Addresses: []string{"b"}}}}
	for reason := trace.NotOnPath; reason <= trace.OtherGoodAnswers; reason++ {
		stage := trace.Stage{Stage: trace.StageRecords, Reason: reason, Addresses: []string{"a"}, Instances: []string{"shop/web/0"}}
		stage.Finding = &trace.Finding{Finding: dnsblob.Finding{Summary: "Row 7 is empty.", Impact: "It hurts."}}
		stage.Reply = trace.Reply{Server: "127.0.0.2:53", Code: boshdns.NoError, Addresses: []string{"a"}}
		if reason == trace.ResolverFails {
			stage.Reply.Code = boshdns.Refused
		}
		detail, next := wordStage(stage, result)
		if !strings.HasSuffix(detail, ".") {
			t.Errorf("reason %d is no sentence: %q", reason, detail)
		}
		said.add(t, reason, detail+" "+next.Text)
	}
	for absence := trace.CapitalInRoot; absence <= trace.LeadingStar; absence++ {
		result.Facts.Absence = absence
		detail, next := wordAbsence(result)
		said.add(t, absence, detail+" "+next.Text)
	}
}

func TestEachEndingOfATraceHasItsOwnWords(t *testing.T) {
	said := sentences{}
	for ending := trace.NoFault; ending <= trace.OnNoVM; ending++ {
		d := NewDocument()
		d.Traced(trace.Result{Name: "db", Ending: ending, LostAt: trace.StageBlob})
		said.add(t, ending, d.Summary+" "+d.Next.Text)
		if (d.ExitCode == 10) != (ending >= trace.Lost) {
			t.Errorf("ending %d exits %d", ending, d.ExitCode)
		}
	}
}

func TestAPathIsDrawnWithItsFaultAndItsOwners(t *testing.T) {
	lossy := vmfacts.Probe{
		Hop: vmfacts.HopUpstream, Server: "10.0.0.2:53", Asked: 20, Answered: 15, Addresses: []string{"10.0.1.1"},
		Failures: []vmfacts.Failure{{Status: vmfacts.NoReply, Count: 5}},
	}
	unasked := vmfacts.Probe{Hop: vmfacts.HopBoshDNS, NotAsked: "dig is not installed"}
	blamed := trace.Stage{Stage: trace.StageRecursors, Status: trace.Fault, Reason: trace.ServersAsked}
	blamed.Servers = []vmfacts.Probe{lossy}
	d := NewDocument()
	d.Traced(trace.Result{
		Name: "db.example", Kind: trace.OutsideName, Ending: trace.Lost, LostAt: blamed.Stage, Blamed: blamed, Stages: []trace.Stage{blamed},
		Paths:    []trace.Path{{Here: true, Steps: []trace.Step{{Probe: unasked}, {Probe: lossy, AtFault: true}}}},
		Owners:   map[string]string{"10.0.1.1": "shop/db/0"},
		Critical: &trace.Finding{Finding: dnsblob.Finding{Check: "null-version", Next: "Repair it."}},
	})
	var out strings.Builder
	(&Text{Page: Page{Out: &out}}).Finish(d)
	for _, want := range []string{
		"answers 10.0.1.1 to 15 of 20 queries", "Path on this VM:", "+-> bosh-dns - not tested: dig is not installed",
		"FAULT +-> upstream 10.0.0.2 15/20 10.0.1.1, 5 with no reply", "10.0.1.1 shop/db/0", "a critical finding, null-version. Repair it.",
	} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
