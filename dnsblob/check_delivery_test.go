package dnsblob

import (
	"strings"
	"testing"
	"time"
)

func TestDeliveryChecksFire(t *testing.T) {
	const b = " shop/Web_1/b"
	acked := func(version int64) edit { return vmOfB(func(vm *VM) { vm.Acked = version }) }
	bornAt := func(at time.Time) edit { return vmOfB(func(vm *VM) { vm.CreatedAt = at }) }
	expectFindings(t, sinceV269, []findingCase{
		{"old acknowledgement", acked(29), "lagging-agents warning" + b, "version 30"},
		{"no acknowledgement at 61 s", all(bLosesAck, bornAt(noon.Add(-61*time.Second))), "lagging-agents warning" + b,
			"1 VM has"},
		{"lag during a deploy", all(acked(29), deploying), "lagging-agents warning" + b, ""},
		{"lag of a VM of unknown age", all(bLosesAck, bornAt(time.Time{})), "lagging-agents warning" + b, ""},
		{"lag behind an older version", all(justPublished, acked(10)), "lagging-agents warning" + b, "version 20"},

		{"new record", recordAdded, "publish-owed warning", "since version 30"},
		{"new alias", func(s *Snapshot) { s.Counters.HighestAliasID++ }, "publish-owed warning", "since version 30"},
		{"owed and so outdated", all(recordAdded, func(s *Snapshot) { s.Records[1].IP = "127.1.0.9" }),
			"publish-owed warning", ""},
		{"never published", only(), "publish-owed warning", "no published blob"},
		{"no blob for VMs with no records", all(only(), func(s *Snapshot) { s.Records, s.Aliases = nil, nil }),
			"publish-owed warning; missing-record warning shop/Web_1/a" + b, ""},
		{"cleanup kept an old row", only(good(10)), "publish-owed warning", "VMs have version 30"},
		{"a file is ahead, and the counter too", holding(40, nil), "publish-owed warning", "VMs have version 40"},

		{"unmonitored", process(SyncDNS{Monit: MonitUnmonitored}), "sync-dns-down critical", "--restart"},
		{"silent", process(SyncDNS{Monit: MonitRunning, Last: LogTick, Quiet: time.Hour}), "sync-dns-down critical",
			"silent"},
		{"crashing", process(SyncDNS{Last: LogCrash, Crashes: 2, Exception: "boom"}), "sync-dns-down critical",
			"Last exception: boom No row explains"},
		{"crashing on a row", all(with(versioned(failed(35), 35)), process(SyncDNS{Last: LogCrash, Crashes: 2})),
			"blobless-row critical [35]; sync-dns-down critical", "since. " + runRepair.Text},
		{"off", all(dnsOff, recordAdded, bLosesAck, process(SyncDNS{Monit: MonitUnlisted})), "local-dns-off warning",
			""},

		{"object missing", content(ContentMissing), "blob-unreadable critical [30]", "object-30"},
		{"object missing in a deploy", all(content(ContentMissing), deploying), "blob-unreadable critical [30]", ""},
		{"object corrupt in a cleanup", all(content(ContentCorrupt), task("delete_artifacts", "")),
			"blob-unreadable critical [30]", ""},
		{"another version inside", func(s *Snapshot) { s.Content.Zone.Version = 29 }, "blob-unreadable critical [30]",
			"contains version 29"},

		{"address edited", func(s *Snapshot) { s.Records[1].IP = "127.1.0.9" }, "blob-outdated warning [30]",
			"lacks b.web-1.default.shop.bosh (127.1.0.9). It still has b.web-1.default.shop.bosh (127.1.0.2)"},
		{"alias not in the blob", func(s *Snapshot) { s.Content.Zone.Aliases = nil }, "blob-outdated warning [30]",
			"lacks web.internal"},
		{"alias only in the blob", func(s *Snapshot) { s.Aliases = nil }, "blob-outdated warning [30]",
			"still has web.internal"},

		{"counter at the newest row", nextVersion(30), "version-rollback critical shop/Web_1/a" + b, "will be 30"},
		{"counter behind an acknowledgement", func(s *Snapshot) { s.Counters.HighestAck = 50 },
			"version-rollback critical", "version 50"},
		{"counter at a VM's file", holding(41, zoneOf(41)), "version-rollback critical vm-41", "version 41"},
		{"counter behind --min-version", holding(50, nil), "version-rollback critical", "version 50"},

		{"no VM", bLosesVM, "stale-record info [2]" + b, "no VM"},
		{"no VM while another deployment deploys", all(bLosesVM, task("update_deployment", "other")),
			"stale-record info [2]" + b, ""},
		{"no VM, address live on another network", all(bLosesVM, bMovesTo("edge", "127.1.0.1")),
			"stale-record info [2]" + b, ""},
		{"compilation", bCompiles, "stale-record warning [2]" + b, "compilation"},
		{"address reused", all(bLosesVM, bMovesTo("default", "127.1.0.1")), "stale-record critical [2]" + b,
			"127.1.0.1 now belongs to shop/Web_1/a"},

		{"no record", bLosesRecord, "missing-record warning" + b, "bosh -d shop deploy"},
		{"no record while another deployment deploys", all(bLosesRecord, task("update_deployment", "other")),
			"missing-record warning" + b, ""},
		{"no record, odd name", all(bLosesRecord, func(s *Snapshot) { s.Instances[1].Deployment = "my shop" }),
			"missing-record warning my shop/Web_1/b", "-d 'my shop' deploy"},
		{"root domain changed", func(s *Snapshot) { s.Settings.Domain = "corp" },
			"domain-mismatch warning [1 2] shop/Web_1/a" + b, "director's is corp"},

		{"tombstones", func(s *Snapshot) { s.Counters.Tombstones = 1001 }, "backlog info", "1001"},
		{"cleanup failed", func(s *Snapshot) { s.FailedCleanup = &Task{ID: 8} }, "backlog warning", "bosh task 8"},
	})
}

// findingCase is a state, its findings as brief writes them, and a phrase from their summaries and advice.
type findingCase struct {
	name       string
	edit       edit
	want, says string
}

func expectFindings(t *testing.T, directors []Director, cases []findingCase) {
	for _, tc := range cases {
		for _, director := range directors {
			t.Run(tc.name+"/"+nameOf(director), func(t *testing.T) {
				findings := Audit(sound(on(director), tc.edit)).Findings
				expect(t, "findings", strings.Join(brief(findings), "; "), tc.want)
				text := ""
				for _, f := range findings {
					if f.Summary == "" || f.Impact == "" || f.Next == "" || f.Rows == nil || f.Instances == nil {
						t.Errorf("incomplete finding: %#v", f)
					}
					text += f.Summary + " " + f.Next + " "
					expectPlainWords(t, f.Summary+" "+f.Impact+" "+f.Next)
				}
				if !strings.Contains(text, tc.says) {
					t.Errorf("%q does not say %q", text, tc.says)
				}
			})
		}
	}
}

func justPublished(s *Snapshot) { s.Blobs[2].CreatedAt = new(noon.Add(-59 * time.Second)) }

func TestBeforeV269TheVersionIsTheHighestRecordID(t *testing.T) {
	for highest, want := range map[int64][]string{30: nil, 31: {"publish-owed warning"}} {
		s := sound(on(oldPostgres), func(s *Snapshot) { s.Counters.HighestRecordID = highest })
		expect(t, "findings", brief(Audit(s).Findings), want)
	}
}

func TestExpiredBlobsCountOnlyAsAPile(t *testing.T) {
	for _, tc := range []struct {
		rows  int64
		age   time.Duration
		found bool
	}{{51, 121 * time.Minute, true}, {50, 121 * time.Minute, false}, {51, 119 * time.Minute, false}} {
		s := sound(only(), nextVersion(100), func(s *Snapshot) { s.TakenAt = earlier.Add(tc.age) })
		for id := range tc.rows {
			with(versioned(good(id+1), id+31-tc.rows))(s)
		}
		lines := brief(Audit(s).Findings)
		if tc.found != (len(lines) > 0) ||
			tc.found && (len(lines) > 1 || !strings.HasPrefix(lines[0], "backlog info [1 2 ")) {
			t.Errorf("%d rows aged %s: %q", tc.rows, tc.age, lines)
		}
	}
}

func TestLabel(t *testing.T) {
	for name, want := range map[string]string{"web-1": "web-1", "Diego_Cell": "diego-cell", "a.b c/é": "abc", "": ""} {
		expect(t, name, Label(name), want)
	}
}
