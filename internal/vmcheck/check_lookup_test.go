package vmcheck_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// These are as an older snapshot has them: one answer from each of two hops.
func TestALookupIsHeldToWhatTheRecordsGive(t *testing.T) {
	unknown := vmfacts.Answer{Status: vmfacts.NXDomain}
	notFound := vmfacts.Answer{Status: vmfacts.NotFound}
	for _, tc := range []struct {
		name            string
		boshDNS, system vmfacts.Answer
		want            string // empty for no finding
	}{
		{"q-s0.web.net.shop.bosh", gives("127.0.1.2"), gives("127.0.1.1"), ""}, // health leaves some out
		{"A.Web.Net.Shop.Bosh.", gives("127.0.1.1"), gives("127.0.1.1"), ""},
		{"six.web.net.shop.bosh", gives("fd00::1"), gives("fd00::1"), ""},
		{"0.web.net.shop.bosh", unknown, gives("127.0.1.1"), ""},
		{"outside.example", vmfacts.Answer{Status: "REFUSED"}, gives("127.9.9.9"), ""},
		{"0.web.net.shop.bosh", unknown, notFound, "repair --publish"},
		{"a.web.net.shop.bosh", gives("127.0.1.1"), gives("127.0.1.9"), "its /etc/hosts is not"},
		{"a.web.net.shop.bosh", gives("127.0.1.2"), gives("127.0.1.1"), "resolves to 127.0.1.2, which the records do not"},
		{"a.web.net.shop.bosh", unknown, gives("127.0.1.1"), "monit restart bosh-dns'"},
		{"gone.web.net.shop.bosh", gives("127.0.1.3"), gives("127.0.1.3"), "No record has that name"},
		{"q-s3.web.net.shop.bosh", gives(), notFound, "asks for instances by health"},
		{"q-s0.web.net.shop.bosh", gives("127.0.1.1"), notFound, "nsswitch.conf"},
		{"outside.example", unknown, notFound, "so it may exist"},
	} {
		s := lookedAt(1)
		ask(s, vmfacts.Lookup{Name: tc.name, BoshDNS: tc.boshDNS, System: tc.system})
		expectOne(t, fmt.Sprint(tc), found(t, s, "vm-lookup"), tc.want)
	}
}

func TestTheHopNearestTheSourceThatIsWrongIsNamed(t *testing.T) {
	const own, external = "q-s0.web.net.shop.bosh", "db.example"
	const front = "system=10.0.0.1 bosh-dns=10.0.0.1 "
	for _, tc := range []struct{ name, path, want string }{
		{own, "hosts=NOT-FOUND system=127.0.1.1 systemd-resolved=127.0.1.1 bosh-dns=127.0.1.1+127.0.1.2,varied", ""},
		{own, "system=127.0.1.1 bosh-dns=127.0.1.1,NO-REPLY*1", ""},
		{own, "system=127.0.1.1 bosh-dns=127.0.1.1,NO-REPLY*5", "warning bosh-dns unknown"},
		{own, "system=127.0.1.1,NOT-FOUND*4 bosh-dns=127.0.1.1,REFUSED*5", "critical bosh-dns unknown"},
		{own, "system=127.0.1.1 bosh-dns=127.0.1.1,slow*9", "resolves slowly"},
		{own, "system=NOT-FOUND systemd-resolved=SERVFAIL bosh-dns=127.0.1.1", "critical systemd-resolved unknown"},
		{own, "system=127.0.1.1,NOT-FOUND*6 systemd-resolved=127.0.1.1 bosh-dns=127.0.1.1", "critical system unknown"},
		{own, "hosts=127.0.9.9 system=127.0.9.9 bosh-dns=127.0.1.1", "critical hosts wrong-hosts"},
		{own, "system=NOT-FOUND bosh-dns=NXDOMAIN", "critical bosh-dns not-loaded"},
		{"q-s3.link.internal", "system=NOT-FOUND bosh-dns=NXDOMAIN", "critical bosh-dns filter-before-alias"},

		{external, front + "upstream@a=10.0.0.1 upstream@b=10.0.0.1", ""},
		{external, "hosts=10.0.0.7 system=10.0.0.7 bosh-dns=NXDOMAIN upstream@a=NXDOMAIN", ""},
		{external, "system=10.0.0.3 bosh-dns=10.0.0.3 upstream@a=10.0.0.1+10.0.0.2+10.0.0.4+10.0.0.5,varied", ""},
		{external, "system=10.6.6.6 bosh-dns=10.6.6.6 upstream@a=10.0.0.1+10.0.0.2,varied", "warning bosh-dns stale-cache"},
		{external, "system=8.0.0.1 bosh-dns=8.0.0.1 upstream@a=8.0.0.2", "Nothing needs doing"},
		{external, "system=8.0.0.9 bosh-dns=8.0.0.9 upstream@a=NXDOMAIN", "critical bosh-dns stale-cache"},

		// A lesser fault nearer the source hides no other.
		{external, "system=NOT-FOUND bosh-dns=NOERROR upstream@a=8.0.0.1 upstream@b=8.0.0.2", "critical bosh-dns stale-cache"},
		{external, "system=8.0.0.1 bosh-dns=8.0.0.1,NO-REPLY*10 upstream@a=8.0.0.1 upstream@b=8.0.0.2", "warning bosh-dns unknown"},
		{external, "system=NOT-FOUND bosh-dns=10.0.0.1 upstream@a=10.0.0.1 upstream@b=NO-REPLY", "critical system unknown"},
		{external, "container@c=NO-REPLY system=8.0.0.1 bosh-dns=8.0.0.1 upstream@a=8.0.0.1 upstream@b=8.0.0.2", "critical container"},
		{external, "container@c=NO-REPLY " + front + "upstream@a=10.0.0.1 upstream@b=NO-REPLY", "critical container"},
		{own, "container@c=NO-REPLY system=127.0.1.1 bosh-dns=127.0.1.1,slow*2", "critical container"},
		{own, "container@c=NO-REPLY system=127.0.1.1 bosh-dns=127.0.1.1,slow*20", "warning bosh-dns"},
		{external, "container@c=NO-REPLY hosts=10.0.0.7 system=10.0.0.7 bosh-dns=NXDOMAIN upstream@a=NXDOMAIN", "critical container"},
		{external, front + "upstream@a=10.0.0.1,NO-REPLY*5 upstream@b=10.0.0.1", "warning upstream upstream-lossy"},
		{external, "system=10.0.0.1,NOT-FOUND*3 bosh-dns=10.0.0.1,NXDOMAIN*6 upstream@a=10.0.0.1,NO-REPLY*8", "a answered 12 of 20"},
		{external, "system=NOT-FOUND bosh-dns=NXDOMAIN upstream@a=NO-REPLY", "critical upstream upstream-dead"},
		{external, "system=NOT-FOUND bosh-dns=NXDOMAIN upstream@a=SERVFAIL", "critical upstream upstream-error"},
		{external, front + "upstream@a=10.0.0.1 upstream@b=NXDOMAIN", "upstreams-differ [shop/web/0]"},
		{external, front + "upstream@a=10.0.0.1 upstream@b=10.0.0.1+10.6.6.6,varied", "The upstream server b gives an answer that differs"},
		{external, front + "upstream@a=10.0.0.1,slow*20", "upstream-slow"},
		{external, "system=8.0.0.1 bosh-dns=8.0.0.1 upstream@a=8.0.0.1 upstream@b=8.0.0.2", "info upstream upstreams-differ"},
		{external, "system=NOT-FOUND bosh-dns=NOERROR upstream@a=10.0.0.1", "critical bosh-dns stale-cache"},
		{external, "system=10.0.0.9 bosh-dns=10.0.0.9 upstream@a=10.0.0.1", "critical bosh-dns stale-cache"},
		{external, "system=10.0.0.9 bosh-dns=10.0.0.9 upstream@a=NXDOMAIN", "bosh-dns stale-cache"},
		{external, "system=NOT-FOUND systemd-resolved=NO-REPLY upstream@a=10.0.0.1", "critical systemd-resolved unknown"},
		{external, "hosts=10.0.0.7 system=10.0.0.7 bosh-dns=10.0.0.1 upstream@a=10.0.0.1", "warning hosts wrong-hosts"},
		{external, "system=NOT-FOUND bosh-dns=NXDOMAIN upstream@a=NXDOMAIN upstream@b=NXDOMAIN", "Check the spelling"},
		{"db", "system=NOT-FOUND bosh-dns=NXDOMAIN upstream@a=NXDOMAIN", "critical system no-search-domain"},
	} {
		s := lookedAt(1)
		ask(s, lookup(tc.name, tc.path))
		got := found(t, s, "vm-lookup")
		expectOne(t, tc.path, got, tc.want)
		if strings.Contains(got, "spelling") && tc.want != "Check the spelling" {
			t.Errorf("%s: the spelling is blamed, though the hops do not agree", tc.path)
		}
	}
}

func TestADefaultRouteIsBlamedWhereALookupSuffers(t *testing.T) {
	s := lookedAt(1)
	s.VMs.VMs[0].System.LinkIsDefault = true
	ask(s, lookup("db.example", "system=NOT-FOUND systemd-resolved=REFUSED upstream@a=10.0.0.1"))
	expectOne(t, "refused", found(t, s, "vm-lookup"), "critical systemd-resolved default-route")
}

func TestAnAnswerCountsOnlyForTheNameThatWasAsked(t *testing.T) {
	const wildcard = "system=10.9.9.9 bosh-dns=NXDOMAIN upstream@a=NXDOMAIN"
	withoutDig := lookup("master.k8s.internal", "system=10.9.9.9")
	withoutDig.FoundAs = "master.k8s.internal.corp.example"
	for _, tc := range []struct {
		lookup vmfacts.Lookup
		want   string
	}{
		{lookup("master.k8s.internal", wildcard), "critical system search-domain"},
		{withoutDig, "10.9.9.9, which is the address of master.k8s.internal.corp.example"},
		{lookup("master", wildcard), ""},
		{lookup("10.0.6", "system=10.0.0.6 bosh-dns=NXDOMAIN"), "critical system read-as-number"},
		{lookup("0x7f000001", "system=127.0.0.1"), "critical system read-as-number"},
	} {
		s := lookedAt(1)
		s.VMs.VMs[0].System.Search = []string{"corp.example"}
		ask(s, tc.lookup)
		expectOne(t, tc.lookup.Name, found(t, s, "vm-lookup"), tc.want)
		if resolved := audit(t, s).VMs[0].Resolved; (resolved == 1) != (tc.want == "") {
			t.Errorf("%s: %d names are said to resolve", tc.lookup.Name, resolved)
		}
	}
}

func TestAContainerIsHeldToItsVM(t *testing.T) {
	const vm = " system=127.0.1.1 bosh-dns=127.0.1.1"
	for path, want := range map[string]string{
		"container@a:53=127.0.1.1" + vm:                              "",
		"container@a:53=REFUSED container@b:53=127.0.1.1" + vm:       "",
		"container@a:53=NO-REPLY container@b:53=127.0.1.1" + vm:      "warning container nameserver-down",
		"container@127.0.0.2:53=NO-REPLY" + vm:                       "critical container blocked",
		"container@a:53=127.0.9.9" + vm:                              "critical container unknown",
		"container@a:53=NO-REPLY system=NOT-FOUND bosh-dns=NXDOMAIN": "critical bosh-dns not-loaded",
	} {
		s := lookedAt(1)
		ask(s, lookup("q-s0.web.net.shop.bosh", path))
		expectOne(t, path, found(t, s, "vm-lookup"), want)
	}
}

func TestOneVMIsHeldAgainstTheOthers(t *testing.T) {
	const name = "db.corp"
	good := lookup(name, "system=10.0.0.1 bosh-dns=10.0.0.1 upstream@a=10.0.0.1")
	absent := lookup(name, "system=NOT-FOUND bosh-dns=NXDOMAIN upstream@a=NXDOMAIN")
	for want, lookups := range map[string][]vmfacts.Lookup{
		"warning upstream upstreams-differ [shop/web/0]":  {lookup(name, "system=10.6.6.6 bosh-dns=10.6.6.6 upstream@a=10.6.6.6"), good},
		"critical upstream upstreams-differ [shop/web/0]": {absent, good},
		"critical hosts not-in-hosts [shop/web/0]":        {absent, lookup(name, "hosts=10.0.0.1 system=10.0.0.1 upstream@a=NXDOMAIN")},
	} {
		s := lookedAt(3)
		ask(s, lookups...)
		expectOne(t, want, found(t, s, "vm-lookup"), want)
	}

	s := lookedAt(2)
	s.VMs.VMs[0].BoshDNS.AliasFiles = []vmfacts.AliasFile{{Path: "a", Text: `{"db.corp":["a.web.net.shop.bosh"]}`}}
	for _, other := range []vmfacts.Lookup{good, absent} {
		ask(s, lookup(name, "system=127.0.1.1 bosh-dns=127.0.1.1"), other)
		expectOne(t, "without the alias", found(t, s, "vm-lookup"), "critical bosh-dns alias-not-here [shop/web/1]")
	}
}

func TestAHopThatWasNotAskedIsListedAndTheRestCounts(t *testing.T) {
	s := lookedAt(1)
	failed := lookup("q-s0.web.net.shop.bosh", "system=NOT-FOUND")
	failed.Path = append(failed.Path, vmfacts.Probe{Hop: vmfacts.HopBoshDNS, NotAsked: "dig is not installed"})
	ask(s, failed)
	got := found(t, s, "vm-lookup")
	expectOne(t, "the finding", got, "does not resolve")
	if strings.Contains(got, "answers correctly") {
		t.Errorf("a hop that was not asked is vouched for: %s", got)
	}
	expectOne(t, "skipped", skipped(audit(t, s), "vm-lookup")+"\n", "The hop bosh-dns was not tested on shop/web/0: dig is not installed.")
}
