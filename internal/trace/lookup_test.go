package trace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

func TestNamesResolveByTheRulesOfBoshDNS(t *testing.T) {
	entry := func(uuid, group, groupID, ip string) dnsblob.Entry {
		return dnsblob.Entry{UUID: uuid, Group: group, Network: "net", Deployment: "shop", Domain: "bosh", GroupIDs: []string{groupID}, IP: ip}
	}
	n := names{
		zone: &dnsblob.Zone{
			Entries: []dnsblob.Entry{entry("a", "master", "1", "127.0.0.1"), entry("b", "master", "1", "127.0.0.2"), entry("c", "db", "2", "127.0.0.3")},
			Aliases: []dnsblob.Alias{
				{Name: "both.test", GroupID: "1"}, {Name: "_.each.test", GroupID: "1", Placeholder: "uuid"}, {Name: "_.any.test", GroupID: "1"},
			},
		},
		local: []dnsblob.Alias{
			{Name: "both.test", Target: "*.db.net.shop.bosh"}, {Name: "chain.test", Target: "both.test"}, {Name: "chain.test", Target: "127.0.0.9"},
			{Name: "_.u.test", Target: "_.master.net.shop.bosh"}, {Name: "a.u.test", Target: "c.db.net.shop.bosh"},
		},
	}
	for name, want := range map[string]string{
		"both.test": "3", "chain.test": "3 9", "a.u.test": "3", "b.u.test": "2",
		"b.each.test": "2", "c.each.test": "", "q-s0.each.test": "", "0.any.test": "1 2",
		"q-s0.mas*.net.shop.bosh": "1 2", "q-s0.*ter.*.shop.bosh": "1 2", "q-s0.m*r.net.shop.bosh": "", "q-z9.master.net.shop.bosh": "",
		"q-s0.q-g2.bosh": "3", "a.anything.bosh": "1", "a.master.net.shop.other": "",
	} {
		if got := strings.ReplaceAll(strings.Join(n.addresses(name), " "), "127.0.0.", ""); got != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

func TestAliasesThatAllPointAtEachOtherAreALoop(t *testing.T) {
	n := names{zone: &dnsblob.Zone{}}
	for i := range 900 {
		n.local = append(n.local, dnsblob.Alias{Name: fmt.Sprint("l", i/30), Target: fmt.Sprint("l", i%30)})
	}
	if queries, loops := n.expand("l0"); !loops || len(queries) > 0 {
		t.Errorf("got %v, loops %t", queries, loops)
	}
}
