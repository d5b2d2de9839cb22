package dnsblob

import (
	"slices"
	"strings"
	"testing"
)

func reasonFor(report Report, check string) string {
	at := slices.IndexFunc(report.Skipped, func(skip Skip) bool { return skip.Check == check })
	if at < 0 {
		return ""
	}
	return report.Skipped[at].Reason
}

func TestACheckThatStandsDownIsSkippedNotPassed(t *testing.T) {
	for check, fault := range map[string]edit{
		"publish-owed":    recordAdded,
		"stale-record":    bLosesVM,
		"missing-record":  bLosesRecord,
		"wrong-address":   bIsReplaced,
		"lagging-agents":  bLosesAck,
		"domain-mismatch": func(s *Snapshot) { s.Settings.Domain = "corp" },
	} {
		t.Run(check, func(t *testing.T) {
			looking := func(s *Snapshot) { s.LiveTasks = append(s.LiveTasks, Task{7, "vms", "shop"}) }
			expect(t, "beside a task that only looks", Audit(sound(fault, looking)), Audit(sound(fault)))
			busy := Audit(sound(fault, deploying, looking))
			expect(t, "findings", brief(busy.Findings), nil)
			reason := reasonFor(busy, check)
			expectPlainWords(t, reason)
			if !strings.Contains(reason, "task 99 is still running") {
				t.Errorf("the reason is %q", reason)
			}
			expect(t, "skipped with nothing to report", reasonFor(Audit(sound(deploying)), check), "")
			expect(t, "skipped with no task", reasonFor(Audit(sound(fault)), check), "")
		})
	}
}

func TestOtherDeploymentsAreStillJudged(t *testing.T) {
	aInBank := func(s *Snapshot) { s.Instances[0].Deployment = "bank" }
	for check, fault := range map[string]edit{
		"stale-record":    func(s *Snapshot) { s.Instances[0].VMs, s.Instances[1].VMs = nil, nil },
		"missing-record":  func(s *Snapshot) { s.Records = nil },
		"wrong-address":   func(s *Snapshot) { s.Records[0].AgentID, s.Records[1].AgentID = "x", "y" },
		"lagging-agents":  all(bLosesAck, func(s *Snapshot) { s.Instances[0].VMs[0].AckID = 0 }),
		"domain-mismatch": func(s *Snapshot) { s.Settings.Domain = "corp" },
	} {
		t.Run(check, func(t *testing.T) {
			elsewhere := func(s *Snapshot) { s.LiveTasks = append(s.LiveTasks, Task{7, "update_deployment", "mill"}) }
			report := Audit(sound(aInBank, fault, deploying, elsewhere))
			expect(t, "instances", instancesIn(report.Findings), []string{"bank/Web_1/a"})
			if reason := reasonFor(report, check); !strings.HasPrefix(reason, "1 instance has") ||
				!strings.Contains(reason, "task 99 is") {
				t.Errorf("the reason is %q", reason)
			}
		})
	}
}
