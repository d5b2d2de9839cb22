package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func saidOfLook(look *vmfacts.Look, withoutFindings bool) string {
	d := NewDocument()
	d.AddVMs(&dnsblob.Snapshot{VMs: look})
	if withoutFindings {
		d.WarnOfLeftovers(look)
	}
	return strings.Join(append(d.Notes, d.Warnings...), "\n")
}

func TestEveryLeftoverUserGetsItsCommand(t *testing.T) {
	for _, foreign := range []bool{false, true} {
		look := &vmfacts.Look{}
		for i := range 7 {
			instance := fmt.Sprint("shop/web/u", i)
			look.VMs = append(look.VMs, vmfacts.VM{Instance: instance})
			look.Leftovers = append(look.Leftovers,
				vmfacts.Leftover{Instance: instance, User: fmt.Sprint("bosh_dnsr_000000000", i), Foreign: foreign})
		}
		if said := saidOfLook(look, true); strings.Count(said, "`bosh -d shop ssh web/u") != 7 {
			t.Error(said)
		}
	}
}

func TestARemovalPassesAnUnreachableSiblingBy(t *testing.T) {
	const user = "bosh_dnsr_0123456789"
	look := &vmfacts.Look{
		VMs:       []vmfacts.VM{{Instance: "shop/web/u1"}, {Instance: "shop/web/u2"}, {Instance: "shop/web/u3"}},
		Leftovers: []vmfacts.Leftover{{Instance: "shop/web/u1", User: user}, {Instance: "shop/web/u2", User: user}},
	}
	if said := saidOfLook(look, true); strings.Count(said, "ssh web") != 1 || !strings.Contains(said, "ssh web -c") {
		t.Error(said)
	}
	look.VMs[2].Unseen = &vmfacts.Unseen{Cause: vmfacts.SilentAgent}
	if said := saidOfLook(look, true); strings.Count(said, "ssh web/u") != 2 {
		t.Error(said)
	}
}

func TestWhatNoFindingSaysOfALookIsSaidBeside(t *testing.T) {
	silent := func(instance, detail string) vmfacts.VM {
		return vmfacts.VM{Instance: instance, Unseen: &vmfacts.Unseen{Cause: vmfacts.SilentAgent, Detail: detail}}
	}
	said := saidOfLook(&vmfacts.Look{
		VMs: []vmfacts.VM{
			silent("shop/db/u1", "task 7 is queued"), silent("shop/db/u2", "task 8 is queued"),
			{Instance: "shop/web/u3", Records: vmfacts.Records{State: vmfacts.FileUnread}},
		},
		Leftovers: []vmfacts.Leftover{{Instance: "shop/web/new", User: "bosh_dnsr_0123456789"}},
	}, false)
	for _, want := range []string{"On shop/db/u2, task 8 is queued.", "ssh web/new", "On 1 VM, only the version"} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in:\n%s", want, said)
		}
	}
}
