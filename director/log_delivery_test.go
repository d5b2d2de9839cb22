package director

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

func sendingTo(agents int) string {
	return fmt.Sprintf("INFO agent_broadcaster: sync_dns: sending to %d agents [\"a\", \"b\"]\n", agents)
}

func attempted(successful, failed, silent int) string {
	return fmt.Sprintf("INFO agent_broadcaster: sync_dns: attempted %d agents in 10012ms "+
		"(%d successful, %d failed, %d unresponsive)\n", successful+failed+silent, successful, failed, silent)
}

func pass(successful, failed, silent int) string {
	return passBegun + sendingTo(successful+failed+silent) + attempted(successful, failed, silent) + passEnded
}

func TestWhetherAgentsAnswer(t *testing.T) {
	nextVersion := strings.NewReplacer("is 9", "is 10").Replace
	type seen struct {
		agents, silent, sending, unanswered int
		lostNATS                            bool
	}
	for name, test := range map[string]struct {
		log  string
		want seen
	}{
		"all answer":                 {pass(5, 0, 0), seen{agents: 5}},
		"none answers":               {pass(5, 0, 0) + pass(0, 0, 4) + pass(0, 0, 4), seen{4, 4, 0, 2, false}},
		"after an error from NATS":   {natsError + pass(0, 0, 1), seen{1, 1, 0, 1, true}},
		"an answer ends it":          {natsError + pass(0, 0, 4) + pass(0, 1, 3), seen{agents: 4, silent: 3}},
		"a restart ends it":          {natsError + pass(0, 0, 4) + stopped + started, seen{}},
		"the same dead VMs again":    {pass(1, 0, 4) + pass(0, 0, 4) + pass(0, 0, 4), seen{agents: 4, silent: 4}},
		"more than the dead VMs":     {pass(1, 0, 4) + pass(0, 0, 6), seen{6, 6, 0, 1, false}},
		"as many, for a new version": {pass(1, 0, 4) + nextVersion(pass(0, 0, 4)), seen{4, 4, 0, 1, false}},
		"nothing to send since":      {pass(0, 0, 4) + idlePass, seen{unanswered: 1}},
		"a broadcast is open":        {idlePass + passBegun + sendingTo(5000), seen{sending: 5000}},
		"its result comes late": {passBegun + sendingTo(3) + passEnded + attempted(0, 0, 3),
			seen{3, 3, 0, 1, false}},
		"it crashed in a broadcast": {passBegun + sendingTo(5000) + terminated, seen{}},
	} {
		vm := newVM(t, "")
		put(t, vm.root, stdoutLog, logged(0, test.log))
		p := vm.SyncDNS(t.Context())
		got := seen{p.Broadcast.Agents, p.Broadcast.Unanswered, p.Sending, p.Unanswered, p.LostNATS}
		if got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestAnOpenBroadcastToThousandsIsNotSilence(t *testing.T) {
	for agents, want := range map[int]dnsblob.SyncState{5000: dnsblob.SyncTicking, 5: dnsblob.SyncSilent} {
		vm := newVM(t, "")
		put(t, vm.root, stdoutLog, logged(5*time.Minute, goodPass+passBegun+sendingTo(agents)))
		if state, why := vm.SyncDNS(t.Context()).Judge(); state != want {
			t.Errorf("%d agents: %s (%s)", agents, state, why)
		}
	}
}

func TestV262NamesEachSilentAgentOnItsOwnLine(t *testing.T) {
	if got := troublesIn("agent_broadcaster: sync_dns[a]: no response received"); len(got) != 1 ||
		got[0].AgentID != "a" {
		t.Errorf("got %v", got)
	}
}
