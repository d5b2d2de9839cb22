package repair

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// asks is --vms with those names, on a VM that cannot fail them.
func asks(names ...string) change {
	return func(f *Facts, _ *Options) {
		vm := vmfacts.VM{Instance: "shop/web/vm1", AgentID: "agent1"}
		for _, name := range names {
			found := vmfacts.Answer{Status: vmfacts.NoError, Addresses: []string{"127.0.0.1"}}
			vm.Lookups = append(vm.Lookups, vmfacts.Lookup{Name: name, System: found})
		}
		f.Snapshot.VMs = &vmfacts.Look{Names: names, VMs: []vmfacts.VM{vm}}
	}
}

func TestAProofMustAskWhatTheRepairAsked(t *testing.T) {
	scope := &journal.Scope{Names: []string{"x.internal"}}
	begun := func(verdict proof.Verdict) change {
		return func(f *Facts, o *Options) {
			earlier(time.Hour, verdict, steps())(f, o)
			f.Entries[0].VMs = scope
		}
	}
	saved := func(f *Facts, o *Options) {
		savedNow(f, o)
		o.Saved.VMs = scope
	}
	onlyShop := func(_ *Facts, o *Options) { o.Deployments = []string{"shop"} }
	const unproven = "unproven asked-too-little --vms --name x.internal"
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"killed, and no --vms":   {[]change{begun("")}, unproven},
		"killed, and no name":    {[]change{begun(""), asks()}, unproven},
		"killed, and fewer VMs":  {[]change{begun(""), asks("x.internal"), onlyShop}, unproven},
		"killed, and more names": {[]change{begun(""), asks("x.internal", "y.internal")}, "recovered recovered"},
		"saved, and no --vms":    {[]change{emptyRow, saved}, unproven},
		"saved, and the same":    {[]change{emptyRow, saved, asks("x.internal")}, "recovered recovered"},
		"unproven, and the same": {[]change{begun(proof.Unproven), asks("x.internal")}, "recovered recovered"},
		"unproven, and no --vms": {[]change{begun(proof.Unproven)}, "nothing-to-do"},
		"a later fault":          {[]change{begun(proof.Unproven), emptyRow}, "recovered recovered"},
	} {
		facts, options := healthy(), Options{}
		for _, apply := range c.changes {
			apply(&facts, &options)
		}
		decision := Decide(facts, options)
		verdict, ending := judgeWatch(decision, verify.Result{Verdict: proof.Recovered}, dnsblob.Step{})
		got := fmt.Sprint(verdict, " ", ending.Reason, " ", strings.Join(decision.Unasked.Flags(), " "))
		if decision.Stop != nil {
			got = string(decision.Stop.Reason)
		}
		if strings.TrimSpace(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if kept := decision.work(facts, journal.Repair).scope; !kept.Covers(decision.Unasked) || !kept.Covers(decision.Asked) {
			t.Errorf("%s: its own entry would keep only %v", name, kept.Flags())
		}
	}
}

func TestNothingToRepairDoesNotAnswerForANameThatWasNotLookedUp(t *testing.T) {
	for want, options := range map[string]Options{"=> finding-remains": {}, "=> vms-not-seen": {DryRun: true}} {
		facts := healthy()
		facts.Snapshot.VMs = &vmfacts.Look{Names: []string{"x.internal"}}
		if got := gist(Decide(facts, options)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAStepIsGatedAgainJustBeforeItRuns(t *testing.T) {
	for name, c := range map[string]struct {
		kind    dnsblob.StepKind
		changes []change
		want    Reason
	}{
		"a plain resend":         {dnsblob.Resend, []change{oldFile}, ""},
		"a resend with a loss":   {dnsblob.Resend, []change{oldFileWithLostName}, NamesWouldBeLost},
		"that is accepted":       {dnsblob.Resend, []change{oldFileWithLostName, accept}, ""},
		"a publish with a loss":  {dnsblob.Publish, []change{oldFileWithLostName}, NamesWouldBeLost},
		"a raise, a VM not seen": {dnsblob.RaiseCounter, []change{aheadOn("vm1")}, NamesWouldBeLost},
		"a raise, all seen":      {dnsblob.RaiseCounter, []change{aheadOn("vm1", "vm2")}, ""},
		"a stopped director":     {dnsblob.Resend, []change{oldFile, allStopped}, JobsWereStopped},
		"a standby":              {dnsblob.Publish, []change{standby}, Standby},
	} {
		facts, options := healthy(), Options{}
		for _, apply := range c.changes {
			apply(&facts, &options)
		}
		var got Reason
		if refusal := gateAgain(dnsblob.Step{Kind: c.kind}, []string{"agent2"}, facts.Snapshot, options); refusal != nil {
			got = refusal.Reason
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
