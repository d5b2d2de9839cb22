package dnsblob

import "testing"

const (
	ofA = " shop/Web_1/a"
	ofB = " shop/Web_1/b"
)

// bIsReplaced is an update that failed after the new VM was made.
func bIsReplaced(s *Snapshot) { s.Instances[1].VMs[0].AgentID = "agent-b2" }

func bIsIgnored(s *Snapshot) { s.Instances[1].Ignored = true }

func bStopsHard(s *Snapshot) {
	bLosesVM(s)
	s.Instances[1].Detached = true
}

func bReserves(network, ip string) edit {
	return func(s *Snapshot) { s.Instances[1].Addresses = append(s.Instances[1].Addresses, Address{network, ip}) }
}

func bIsErrand(errand bool) edit { return func(s *Snapshot) { s.Instances[1].Errand = &errand } }

// bAlsoOnEdge gives b a second record.
func bAlsoOnEdge(s *Snapshot) {
	record := s.Records[1]
	record.ID, record.Network, record.IP = 3, "edge", "127.2.0.2"
	s.Records = append(s.Records, record)
	unread(s)
}

// aLosesRecordTo leaves a running at ip with no record to say so.
func aLosesRecordTo(ip string) edit {
	return func(s *Snapshot) {
		s.Records = s.Records[1:]
		s.Instances[0].Addresses = []Address{{"default", ip}}
		unread(s)
	}
}

func TestWrongAddress(t *testing.T) {
	const full, short = "fd00:0000:0000:0000:0000:0000:0000:0002", "fd00::2"
	noAgent := func(s *Snapshot) { s.Records[1].AgentID = "" }
	expectFindings(t, sinceV269, []findingCase{
		{"address unknown", bIsReplaced, "wrong-address warning [2]" + ofB,
			"Run `bosh -d shop cloud-check`, then `bosh -d shop deploy MANIFEST`."},
		{"address differs", all(bIsReplaced, bReserves("default", "127.1.0.7")), "wrong-address critical [2]" + ofB,
			"127.1.0.2 should be 127.1.0.7"},
		{"address differs, by the API", all(bIsReplaced, bReserves("", "127.1.0.7")),
			"wrong-address critical [2]" + ofB, "should be 127.1.0.7"},
		{"address kept", all(bIsReplaced, bReserves("default", "127.1.0.2")), "wrong-address info [2]" + ofB,
			"still right"},
		{"address kept, in another spelling", all(bIsReplaced, bMovesTo("default", full), bReserves("default", short)),
			"wrong-address info [2]" + ofB, ""},
		{"another VM's record has it", all(bIsReplaced, bMovesTo("default", "127.1.0.1")),
			"wrong-address critical [2]" + ofB, "127.1.0.1 now belongs to shop/Web_1/a"},
		{"another VM has reserved it", all(bIsReplaced, aLosesRecordTo("127.1.0.2")),
			"wrong-address critical [2]" + ofB + "; missing-record warning" + ofA, "now belongs to shop/Web_1/a"},
		{"the same IP on another network", all(bIsReplaced, bMovesTo("edge", "127.1.0.1")),
			"wrong-address warning [2]" + ofB, ""},
		{"one of two networks is dynamic", all(bIsReplaced, bAlsoOnEdge, bReserves("default", "127.1.0.7")),
			"wrong-address critical [2]" + ofB + "; wrong-address warning [3]" + ofB, ""},
		{"no agent, and another address", all(noAgent, bReserves("default", "127.1.0.7")),
			"wrong-address critical [2]" + ofB, ""},
		{"no agent, and the right address", all(noAgent, bReserves("default", "127.1.0.2")), "", ""},
		{"the old VM lingers, inactive", all(bIsReplaced, func(s *Snapshot) {
			s.Instances[1].VMs = append(s.Instances[1].VMs, VM{AgentID: "agent-b"})
		}), "wrong-address warning [2]" + ofB, ""},
		{"ignored", all(bIsReplaced, bIsIgnored), "wrong-address warning [2]" + ofB,
			"first run `bosh -d shop unignore Web_1/b`. Run `bosh -d shop cloud-check`"},
	})
}

func TestTheAddressOfAHardStoppedInstance(t *testing.T) {
	reused := all(bStopsHard, bMovesTo("default", "127.1.0.1"))
	expectFindings(t, sinceV269, []findingCase{
		{"not reused", bStopsHard, "", ""},
		{"reused", reused, "stale-record critical [2]" + ofB, "127.1.0.1 now belongs to shop/Web_1/a"},
		{"advice", reused, "stale-record critical [2]" + ofB, "Run `bosh -d shop start Web_1/b`"},
		{"ignored", all(reused, bIsIgnored), "stale-record critical [2]" + ofB, "unignore Web_1/b"},
		{"only an outdated record has it", all(reused, func(s *Snapshot) { s.Records[0].AgentID = "gone" }),
			"wrong-address warning [1]" + ofA, ""},
	})
	expect(t, "removable when reused", sound(reused).StaleRecords(), []int64{2})
	expect(t, "removable otherwise", sound(bStopsHard).StaleRecords(), nil)
}

func TestAKeptAliveErrand(t *testing.T) {
	expectFindings(t, []Director{affectedPostgres, {Version: "268.4.0", Schema: SchemaV269},
		{Version: "270.10.0", Schema: SchemaV269}}, []findingCase{
		{"no API", bLosesRecord, "missing-record warning" + ofB, "normal for an errand run with --keep-alive"},
		{"an errand", all(bLosesRecord, bIsErrand(true)), "missing-record info" + ofB, "1 errand VM has no"},
		{"a service", all(bLosesRecord, bIsErrand(false)), "missing-record warning" + ofB, "no DNS record. Run"},
	})
	expectFindings(t, []Director{patchedMySQL, {Version: "268.3.0", Schema: SchemaV269},
		{Version: "270.11.0", Schema: SchemaV269}}, []findingCase{
		{"this release names it", all(bLosesRecord, bIsErrand(true)), "missing-record warning" + ofB, "record. Run"},
		{"ignored", all(bLosesRecord, bIsIgnored), "missing-record warning" + ofB, "`bosh -d shop unignore Web_1/b`"},
	})
}

func TestARootDomainWithACapital(t *testing.T) {
	const both = "domain-mismatch critical [1 2]" + ofA + ofB
	under := func(configured, recorded string) edit {
		return func(s *Snapshot) {
			s.Settings.Domain = configured
			s.Records[0].Domain, s.Records[1].Domain = recorded, recorded
			unread(s)
		}
	}
	expectFindings(t, sinceV269, []findingCase{
		{"in use", under("Corp", "Corp"), both, "Set dns.domain_name to lower case"},
		{"in use, during a deploy", all(under("Corp", "Corp"), deploying), both, ""},
		{"seen in the tables alone", under("", "Corp"), both, "root domain Corp"},
		{"taken from the settings", under("Corp", ""), both, "root domain Corp"},
		{"corrected, not yet deployed", under("corp", "Corp"), both, "capital letter. Run `bosh -d shop deploy"},
		{"corrected, being deployed", all(under("corp", "Corp"), deploying), "", ""},
		{"set, not yet deployed", under("BOSH", "bosh"), "domain-mismatch warning", "BOSH, has a capital"},
	})
}

func TestIncludeIndexChanged(t *testing.T) {
	setting := func(on bool) edit { return func(s *Snapshot) { s.Settings.IncludeIndex = &on } }
	indexed := func(s *Snapshot) {
		s.Content.Zone.Indexed = []Host{{Name: "0.web-1.default.shop.bosh", IP: "127.1.0.1"}}
	}
	expectFindings(t, sinceV269, []findingCase{
		{"turned on", setting(true), "blob-outdated warning [30]", "include_index is on"},
		{"turned off", all(setting(false), indexed), "", ""},
		{"on", all(setting(true), indexed), "", ""},
		{"off", setting(false), "", ""},
		{"unknown", indexed, "", ""},
	})
}

// upgraded is what the migration to v269 leaves of rows that were right.
func upgraded(s *Snapshot) {
	for i := range s.Blobs {
		s.Blobs[i].RecordsVersion, s.Blobs[i].AliasesVersion = 0, 0
		s.Blobs[i].Object.Digest = "5ba93c9d"
	}
	s.Counters.HighestRecordID, s.Counters.HighestAliasID = 30, 0
	s.Aliases = nil
	s.Content.Zone.Aliases = []Alias{{Name: "web.internal", Target: "q-s0.q-g7.bosh"}}
}

func TestAfterAnUpgradeFromV268(t *testing.T) {
	expectFindings(t, sinceV269, []findingCase{
		{"blob not read", all(upgraded, unread), "", ""},
		{"a record since", all(upgraded, recordAdded), "publish-owed warning", ""},
		{"an alias since", all(upgraded, func(s *Snapshot) { s.Counters.HighestAliasID = 1 }), "publish-owed warning",
			""},
		{"blob differs", all(upgraded, func(s *Snapshot) { s.Records[1].IP = "127.1.0.9" }),
			"blob-outdated warning [30]", ""},
		{"a newer release's blob of no records",
			all(upgraded, func(s *Snapshot) { s.Blobs[2].Object.Digest = "sha256:6e" }),
			"publish-owed warning", ""},
	})
}
