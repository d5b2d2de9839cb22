package dnsblob

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
)

// Runbooks depend on these ids.
func TestEveryCheckIsListedAndExplained(t *testing.T) {
	var ids []string
	for _, check := range Checks() {
		ids = append(ids, check.ID)
		if check.Finds == "" || check.Severity == "" || check.Remedy == "" {
			t.Errorf("%s lacks part of its entry in the manual", check.ID)
		}
	}
	promised := strings.Fields(`disk-full certificate-expiry director-process-down
		null-version null-created-at blobless-row cleanup-blocked sync-dns-down
		local-dns-off blob-unreadable blob-outdated version-rollback publish-owed needless-publishes lagging-agents vm-records
		vm-resolver vm-lookup vm-health vm-history alias-broken vm-unreachable
		wrong-address stale-record missing-record domain-mismatch backlog`)
	isNew := func(id string) bool { return !slices.Contains(promised, id) }
	expect(t, "ids", slices.DeleteFunc(ids, isNew), promised)
}

func TestACheckWithoutEvidenceIsSkipped(t *testing.T) {
	const both = "blob-unreadable blob-outdated"
	for _, tc := range []struct {
		name string
		edit edit
		want string
	}{
		{"all evidence", all(), ""},
		{"off the director VM", func(s *Snapshot) { s.SyncDNS = nil }, "sync-dns-down"},
		{"monit's word alone", process(SyncDNS{Monit: MonitRunning}), "sync-dns-down"},
		{"ticks hidden", process(SyncDNS{Monit: MonitRunning, TicksHidden: true}), "sync-dns-down"},
		{"no settings", func(s *Snapshot) { s.Settings = Settings{} }, "local-dns-off domain-mismatch"},
		{"sequence off limits", counterHidden, "version-rollback"},
		{"blob not read", unread, both},
		{"no attempt to read", content(""), both},
		{"nothing published", without(10, 20, 30), both},
		{"missing in scheduled cleanup", all(content(ContentMissing), task("scheduled_dns_blobs_cleanup", "")), both},
		{"missing in clean-up", all(content(ContentMissing), task("delete_artifacts", "")), both},
		{"corrupt blob", content(ContentCorrupt), "blob-outdated"},
		{"live task", deploying, "blob-outdated"},
		{"one-time sync", func(s *Snapshot) { s.OneTimeSync = true }, "blob-outdated"},
		{"local DNS off", dnsOff,
			"sync-dns-down blob-outdated publish-owed lagging-agents wrong-address missing-record"},
		{"the VM's health unseen", func(s *Snapshot) { s.Machine, s.Certificates = nil, nil },
			"disk-full certificate-expiry director-process-down"},
		{"one disk unseen", func(s *Snapshot) { s.Machine.DisksUnseen = "No data." }, "disk-full"},
		{"monit not asked", func(s *Snapshot) { s.Machine.Processes = nil }, "director-process-down"},
		{"only a deployed VM's certificate", func(s *Snapshot) { s.Certificates[0].Instance = "a/b/c" },
			"certificate-expiry"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var skipped []string
			for _, skip := range Audit(sound(tc.edit)).Skipped {
				if !strings.Contains(skip.Reason, "--vms") { // those have their own tests
					skipped = append(skipped, skip.Check)
				}
				if skip.Reason == "" {
					t.Errorf("%s gives no reason", skip.Check)
				}
			}
			expect(t, "skipped", skipped, strings.Fields(tc.want))
		})
	}
}

func TestHarmlessStatesRaiseNothing(t *testing.T) {
	for name, state := range map[string]edit{
		"sound":                    all(),
		"a version under a minute": all(justPublished, vmOfB(func(vm *VM) { vm.Acked = 20 })),
		"a VM under a minute": all(bLosesAck,
			vmOfB(func(vm *VM) { vm.CreatedAt = noon.Add(-59 * time.Second) })),
		"an undated VM in its deploy": all(bLosesAck, deploying, vmOfB(func(vm *VM) { vm.CreatedAt = time.Time{} })),
		"alias ids have fallen":       func(s *Snapshot) { s.Counters.HighestAliasID = 0 },
		"rows from before v269":       with(versioned(good(1), 8), versioned(good(2), 9)),
		"a deleted deployment's alias": func(s *Snapshot) {
			s.Content.Zone.Aliases = append(s.Content.Zone.Aliases, Alias{Name: "gone.internal", GroupID: "8"})
		},
		"no record yet in a deploy":  all(bLosesRecord, deploying),
		"a VM being recreated":       all(bLosesVM, deploying),
		"not published yet":          all(recordAdded, deploying),
		"one-time sync under way":    all(recordAdded, func(s *Snapshot) { s.OneTimeSync = true }),
		"stopped with --hard":        all(bLosesVM, func(s *Snapshot) { s.Instances[1].Detached = true }),
		"one IP on two networks":     bMovesTo("edge", "127.1.0.1"),
		"some tombstones":            func(s *Snapshot) { s.Counters.Tombstones = 1000 },
		"a deleted VM's ack":         func(s *Snapshot) { s.Counters.HighestAck = 40 },
		"an inactive VM":             all(bLosesAck, vmOfB(func(vm *VM) { vm.Active = false })),
		"an inactive VM, no record":  all(bLosesAck, bLosesRecord, vmOfB(func(vm *VM) { vm.Active = false })),
		"a compilation VM":           all(bLosesAck, bLosesRecord, bCompiles),
		"a record with no domain":    func(s *Snapshot) { s.Records[0].Domain = "" },
		"a slow boot":                all(bLosesAck, bLosesRecord, deploying),
		"a new VM before its record": all(bIsReplaced, deploying),
		"a record with no agent":     func(s *Snapshot) { s.Records[1].AgentID = "" },
		"an upgrade from v268":       upgraded,
		"a deploy to a new domain":   all(deploying, func(s *Snapshot) { s.Settings.Domain = "corp" }),
		"a file that is up to date":  holding(30, zoneOf(30, entry("a", "127.1.0.1"), entry("b", "127.1.0.2"))),
		"sync-dns is starting":       process(SyncDNS{Monit: MonitRunning, Last: LogStart}),
		"a new director": all(only(), undeployed,
			func(s *Snapshot) { s.Counters = Counters{NextVersion: new(int64(1))} }),
		"clean-up of an empty fleet": all(only(), undeployed, func(s *Snapshot) { s.Counters.Tombstones = 3 }),
	} {
		for _, director := range sinceV269 {
			t.Run(name+"/"+nameOf(director), func(t *testing.T) {
				s := sound(on(director), state)
				expect(t, "findings", brief(Audit(s).Findings), nil)
				if plan := mustPlan(t, s, Options{}); plan.HasChanges() || len(plan.Steps) > 0 {
					t.Errorf("a repair would act: %+v", plan)
				}
			})
		}
	}
}

func undeployed(s *Snapshot) { s.Instances, s.Records, s.Aliases = nil, nil, nil }

func TestTheWorstComesFirstAndOnlySomeRuleOutRecovery(t *testing.T) {
	report := Audit(sound(with(versioned(failed(5), 5), undated(good(20))), recordAdded, content(ContentMissing)))
	expect(t, "findings", brief(report.Findings),
		[]string{"blob-unreadable critical [30]", "null-created-at warning [20]", "publish-owed warning",
			"blobless-row info [5]"})
	expect(t, "outstanding", brief(report.Outstanding()),
		[]string{"blob-unreadable critical [30]", "publish-owed warning"})
	expect(t, "at least warning", []bool{Critical.AtLeast(Warning), Warning.AtLeast(Warning), Info.AtLeast(Warning)},
		[]bool{true, true, false})
}

func TestASavedSnapshotIsJudgedTheSame(t *testing.T) {
	s := sound(with(failed(5), dated(versioned(failed(35), 0))), bLosesAck, holding(50, zoneOf(50)),
		task("ssh", "other"))
	text, err := json.Marshal(s)
	expectError(t, err, "")
	var loaded Snapshot
	expectError(t, json.Unmarshal(text, &loaded), "")
	expect(t, "snapshot", &loaded, s)
	expect(t, "report", Audit(&loaded), Audit(s))
}
