package dnsblob

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// fleetOf adds running VMs until there are that many, the last few of which lack the latest version.
func fleetOf(size, lagging int) edit {
	return func(s *Snapshot) {
		for id := int64(len(s.Instances) + 1); id <= int64(size); id++ {
			vm := VM{AgentID: fmt.Sprint("agent-", id), Active: true, CreatedAt: earlier, AckID: id, Acked: 30}
			s.Instances = append(s.Instances, Instance{ID: id, Deployment: "shop", UUID: fmt.Sprint(id), VMs: []VM{vm}})
			s.Records = append(s.Records,
				Record{ID: id, InstanceID: id, IP: fmt.Sprint("ip-", id), AgentID: vm.AgentID})
		}
		for _, instance := range s.Instances[size-lagging:] {
			instance.VMs[0].Acked = 20
		}
		unread(s)
	}
}

func publishedLately(count int64) edit {
	return func(s *Snapshot) {
		for id := range count {
			row := good(31 + id)
			row.CreatedAt = new(noon.Add(-time.Duration(count-id) * 5 * time.Second))
			with(row)(s)
		}
		nextVersion(31 + count)(s)
	}
}

func TestWhyVMsLag(t *testing.T) {
	const deaf, lagging = "sync-dns-down lagging-agents", "lagging-agents"
	heard := func(unanswered int, last Broadcast) edit {
		return process(SyncDNS{Monit: MonitRunning, Last: LogTick, Unanswered: unanswered, Broadcast: last})
	}
	lostNATS := func(s *Snapshot) { s.SyncDNS.LostNATS = true }
	for _, tc := range []struct {
		name                string
		edit                edit
		checks, says, omits string
	}{
		{"most of the fleet is unheard", all(fleetOf(10, 9), heard(2, Broadcast{9, 9})), deaf, "no agent answers it",
			"cloud-check"},
		{"unheard once", all(fleetOf(10, 9), heard(1, Broadcast{9, 9})), lagging, "No VM answered", "--restart"},
		{"a few dead VMs", all(fleetOf(10, 2), heard(50, Broadcast{2, 2})), lagging, "No VM answered", "--restart"},
		{"a few, after a NATS error", all(fleetOf(10, 2), heard(2, Broadcast{2, 2}), lostNATS), deaf,
			"repair --restart", "cloud-check"},
		{"unheard, but all up to date since", all(fleetOf(10, 0), heard(9, Broadcast{})), "", "", "VM"},
		{"too large to finish", all(fleetOf(600, 400), heard(0, Broadcast{600, 400})), lagging,
			"200 of 600 VMs answered", "--restart"},
		{"a large one that finished", all(fleetOf(600, 3), heard(0, Broadcast{600, 3})), lagging, "verify --probe",
			"too large"},
		{"swamped", all(fleetOf(600, 400), publishedLately(10), heard(0, Broadcast{600, 400})), lagging,
			"published 10 versions in 10 minutes, and each must go to all 600 VMs", "--restart"},
		{"the remedy for that", all(fleetOf(600, 400), publishedLately(10)), lagging, "and pause it", "verify --probe"},
		{"fewer publishes", all(fleetOf(600, 400), publishedLately(9)), lagging, "", "published"},
		{"a small fleet", all(fleetOf(499, 400), publishedLately(10)), lagging, "", "published"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var checks []string
			text := ""
			for _, f := range Audit(sound(tc.edit)).Findings {
				checks = append(checks, f.Check)
				text += f.Summary + " " + f.Next + " "
			}
			expect(t, "checks", checks, strings.Fields(tc.checks))
			expectPlainWords(t, text)
			if !strings.Contains(text, tc.says) || strings.Contains(text, tc.omits) {
				t.Errorf("%q should say %q and not %q", text, tc.says, tc.omits)
			}
		})
	}
}

func TestASyncDNSThatWentUnansweredIsRestartedThoughNoVMLags(t *testing.T) {
	s := sound(process(SyncDNS{Monit: MonitRunning, Last: LogTick, Unanswered: 1}))
	expect(t, "restart", mustPlan(t, s, Options{Restart: true}).Has(Restart), true)
}

func TestAfterAnErrorFromNATSSyncDNSIsInDoubtUntilItIsSeenConnected(t *testing.T) {
	for name, c := range map[string]struct {
		process SyncDNS
		warns   bool
	}{
		"the connection cannot be seen":    {SyncDNS{Last: LogTick}, true},
		"it has none":                      {SyncDNS{Last: LogTick, NATSConnected: new(false)}, true},
		"the last pass had no version":     {SyncDNS{Last: LogBlankTick}, true},
		"nothing is published":             {SyncDNS{Last: LogEmptyTick}, true},
		"it has connected again":           {SyncDNS{Last: LogTick, NATSConnected: new(true)}, false},
		"connected, and it got no answer":  {SyncDNS{Last: LogTick, NATSConnected: new(true), Unanswered: 1}, true},
		"deliveries are hidden":            {SyncDNS{TicksHidden: true}, false},
		"hidden, and it has no connection": {SyncDNS{TicksHidden: true, NATSConnected: new(false)}, true},
	} {
		c.process.Monit = MonitRunning
		c.process.LostNATS = true
		s := sound(process(c.process))
		findings := Audit(s).Findings
		if !c.warns {
			expect(t, name, len(findings), 0)
			continue
		}
		expect(t, name, brief(findings), []string{"sync-dns-down warning"})
		expect(t, name, findings[0].Cause+": "+findings[0].Commands[0], "lost-nats: bosh-dns-repair repair --restart")
		expect(t, name+": restart", mustPlan(t, s, Options{Restart: true}).Has(Restart), true)
		expect(t, name+": achieved", Step{Kind: Restart}.Achieved(s), false)
	}
}
