package dnsblob

import (
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestVMsThatARestoreForgot(t *testing.T) {
	run := func(uuid, ip, agent string) Entry {
		made := entry(uuid, ip)
		made.AgentID = agent
		return made
	}
	a, b, c := run("a", "127.1.0.1", "agent-a"), run("b", "127.1.0.2", "agent-b"), run("c", "127.1.0.3", "agent-c")
	asked := func(uuid string, unseen *vmfacts.Unseen) edit {
		return func(s *Snapshot) {
			s.VMs = &vmfacts.Look{VMs: []vmfacts.VM{{Instance: "shop/Web_1/" + uuid, AgentID: "agent-" + uuid, Unseen: unseen}}}
		}
	}
	silent, blocked := &vmfacts.Unseen{Cause: vmfacts.SilentAgent}, &vmfacts.Unseen{Cause: vmfacts.PortBlocked}
	otherVMOfB := holding(50, zoneOf(50, a, run("b", "127.1.0.9", "other")))
	for name, tc := range map[string]struct {
		edit edit
		want []string
	}{
		"scaled up since": {holding(50, zoneOf(50, a, b, c)), []string{"127.1.0.3 (shop/web-1/c)"}},
		"recreated since, so the director's VM is gone": {all(otherVMOfB, asked("b", silent)), []string{"127.1.0.9 (shop/web-1/b)"}},
		"the director's VM is there":                    {all(otherVMOfB, asked("b", blocked)), nil},
		"the director's VM was not asked":               {otherVMOfB, nil},
		"a raised file from before a recreate":          {holding(50, zoneOf(50, a, run("b", "127.1.0.2", "earlier"))), nil},
		"its address is a running VM's":                 {holding(50, zoneOf(50, a, run("c", "127.1.0.2", "agent-c"))), nil},
		"the API lists it":                              {all(holding(50, zoneOf(50, a, b, c)), asked("c", blocked)), nil},
		"nothing made since":                            {holding(50, zoneOf(50, a, b)), nil},
		"made and deleted":                              {all(holding(45, zoneOf(45, a, b, c)), holding(50, zoneOf(50, a, b))), nil},
		"stopped with --hard":                           {all(bStopsHard, holding(50, zoneOf(50, a, b))), nil},
		"an old file, no loss":                          {holding(20, zoneOf(20, a, b, c)), nil},
	} {
		s := sound(tc.edit)
		expect(t, name, s.ForgottenVMs(), tc.want)
		notes := strings.Join(Audit(s).Notes, " ")
		expect(t, name+": noted", strings.Contains(notes, "created after the backup"), tc.want != nil)
		expect(t, name+": advises a deletion", strings.Contains(notes, "delete"), false)
	}
}
