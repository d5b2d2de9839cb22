package boshdns

import (
	"fmt"
	"strings"
	"testing"
)

func record(uuid, group, groupID, index, ip string) *Record {
	return &Record{
		UUID: uuid, Group: group, Network: "net", Deployment: "shop", Domain: "bosh", IP: ip, AgentID: "agent-" + uuid,
		Index: index, InstanceID: ip[len(ip)-1:], AZID: index, NetworkID: "1", GroupIDs: []string{groupID},
	}
}

// shop has the masters a and b, and the database c, which also has an IPv6 address.
func shop(links ...LinkAlias) *Index {
	six := record("c", "db", "2", "0", "2001:0db8:0000:0000:0000:0000:0000:0003")
	six.Network = "six"
	six.NetworkID = "2"
	return NewIndex([]*Record{
		record("a", "master", "1", "0", "192.0.2.1"),
		record("b", "master", "1", "1", "192.0.2.2"),
		record("c", "db", "2", "0", "192.0.2.3"),
		six,
	}, links)
}

// jobs makes a config of aliases files, which are called job1, job2 and so on.
func jobs(t *testing.T, texts ...string) (config Config) {
	t.Helper()
	for i, text := range texts {
		file, err := ParseAliasFile(fmt.Sprint("job", i+1), []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		config.AliasFiles = append(config.AliasFiles, file)
	}
	return config
}

// expect wants the addresses without their prefix, or the code when there is none.
func expect(t *testing.T, server *Server, wants map[string]string) {
	t.Helper()
	short := strings.NewReplacer("192.0.2.", "", "2001:db8::", "v6:")
	for name, want := range wants {
		answer := server.Resolve(name)
		got := short.Replace(strings.Join(answer.Addresses, " "))
		if answer.Code != NoError {
			got += string(answer.Code)
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

func TestNamesUnderTheRootDomain(t *testing.T) {
	expect(t, shop().Server(Config{}), map[string]string{
		"a.master.net.shop.bosh":    "1",
		"A.Master.NET.shop.BOSH.":   "1",
		"a.db.net.shop.bosh":        "NXDOMAIN",
		"0.master.net.shop.bosh":    "NXDOMAIN",
		"*.master.net.shop.bosh":    "NXDOMAIN",
		"q-s0.master.net.shop.bosh": "1 2",
		"q-i1.master.net.shop.bosh": "2",
		"q-a0a1.master.*.*.bosh":    "1 2",
		"q-a0i1.master.*.*.bosh":    "NXDOMAIN",
		"q-s0.mas*.net.shop.bosh":   "1 2",
		"q-s0.*ter.net.*.bosh":      "1 2",
		"q-s0.m*r.net.shop.bosh":    "NXDOMAIN",
		"q-s0.*as*.net.shop.bosh":   "NXDOMAIN",
		"q-s0.*.six.*.bosh":         "v6:3",
		"q-s0.q-g2.bosh":            "3 v6:3",
		"q-m3n2s0.q-g2.bosh":        "v6:3",
		"q-m1m2.anything.bosh":      "1 2",
		"q-s0.q-g9.bosh":            "NXDOMAIN",
		"q-s0.q-g1.net.shop.bosh":   "NXDOMAIN",
		"a.anything.bosh":           "1",
		"agent-b.bosh-agent-id":     "2",
		"q-z9.master.net.shop.bosh": "FORMERR",
		"q-s0.master.shop.bosh":     "FORMERR",
		"master.bosh":               "FORMERR",
		"a.master.net.shop.other":   "REFUSED",
		"upcheck.bosh-dns":          "127.0.0.1 ::1",
	})
}

func TestRecordsThatBoshDNSCannotServe(t *testing.T) {
	capital := record("a", "web", "1", "0", "192.0.2.1")
	capital.Domain = "Corp"
	bare := record("b", "web", "1", "1", "192.0.2.2")
	bare.Domain = ""
	expect(t, NewIndex([]*Record{capital, bare}, nil).Server(Config{}), map[string]string{
		"q-s0.web.net.shop.corp": "NXDOMAIN",
		"b.web.net.shop.bosh":    "REFUSED",
		"agent-b.bosh-agent-id":  "NXDOMAIN",
	})
	expect(t, NewIndex(nil, nil).Server(jobs(t, `{"web.test": ["*.web.net.shop.bosh"]}`)), map[string]string{
		"web.test": "NXDOMAIN", "a.web.net.shop.bosh": "REFUSED",
	})
}

func TestLinkAliases(t *testing.T) {
	expect(t, shop(
		LinkAlias{Name: "Both.test", GroupID: "1"},
		LinkAlias{Name: "Both.test", GroupID: "2"},
		LinkAlias{Name: "_.each.test", GroupID: "1", Placeholder: "uuid"},
		LinkAlias{Name: "node-_.mid.test", GroupID: "1", Placeholder: "uuid"},
		LinkAlias{Name: "_.index.test", GroupID: "1", Placeholder: "index"},
		LinkAlias{Name: "*.star.test", GroupID: "1"},
		LinkAlias{Name: "moved.test", GroupID: "1", RootDomain: "corp"},
		LinkAlias{Name: "old.test", Target: "q-s0.q-g1.bosh"},
	).Server(Config{}), map[string]string{
		"both.test":       "1 2 3 v6:3",
		"b.each.test":     "2",
		"c.each.test":     "REFUSED",
		"node-a.mid.test": "1",
		"7.index.test":    "1 2",
		"x.star.test":     "REFUSED",
		"*.star.test":     "1 2",
		"moved.test":      "NXDOMAIN",
		"old.test":        "1 2",
	})
}

func TestJobAliases(t *testing.T) {
	links := []LinkAlias{{Name: "link.test", GroupID: "1"}, {Name: "taken.test", GroupID: "1"},
		{Name: "x.u.test", GroupID: "2"}}
	expect(t, shop(links...).Server(jobs(t, `{
		"db.test": ["*.DB.net.shop.bosh."], "chain.test": ["db.test", "192.0.2.9"], "far.test": ["later.test"],
		"to-link.test": ["link.test"], "partly.test": ["link.test", "a.master.net.shop.bosh"],
		"taken.test": ["192.0.2.8"],
		"_.u.test": ["_.master.net.shop.bosh"], "a.u.test": ["db.test"], "to-any.test": ["q-s0.u.test"],
		"_.v.test": ["db.test"],
		"spoiled.test": ["*.db.net.shop.bosh", "*.db.shop.bosh"], "six.test": ["2001:db8::9"],
		"cname.test": ["example.com"],
		"empty.test": [], "to-empty.test": ["empty.test"], "Twice.test": ["192.0.2.6"], "kibosh.test": ["a.kibosh"]
	}`, `{"later.test": ["chain.test"], "empty.test": ["192.0.2.7"], "twice.test": ["192.0.2.7"]}`)), map[string]string{
		"db.test":       "3",
		"chain.test":    "3 9",
		"far.test":      "3 9",
		"to-link.test":  "NXDOMAIN",
		"partly.test":   "1",
		"taken.test":    "8",
		"b.u.test":      "2",
		"q-s0.u.test":   "1 2",
		"*.u.test":      "NXDOMAIN",
		"a.u.test":      "3",
		"x.u.test":      "3 v6:3",
		"to-any.test":   "NXDOMAIN",
		"x.v.test":      "NXDOMAIN",
		"spoiled.test":  "FORMERR",
		"six.test":      "FORMERR",
		"kibosh.test":   "FORMERR",
		"cname.test":    "NXDOMAIN",
		"empty.test":    "NXDOMAIN",
		"to-empty.test": "NXDOMAIN",
		"twice.test":    "6",
		"www.db.test":   "NXDOMAIN",
		"a.db.test":     "1",
		"u.test":        "NXDOMAIN",
		"other.test":    "REFUSED",
	})
}

func TestTheLongestDomainGetsAName(t *testing.T) {
	config := jobs(t, `{"pin.apps.test": ["192.0.2.9"], "corp.test": ["192.0.2.8"], "x.lab.corp.test": ["192.0.2.7"]}`)
	config.Handlers = []Handler{
		{Domain: "Apps.test.", Source: HandlerSource{Type: "http"}},
		{Domain: "corp.test", Source: HandlerSource{Type: "dns"}},
		{Domain: "lab.corp.test", Source: HandlerSource{Type: "deny", Response: "REFUSED"}},
		{Domain: "ads.test", Source: HandlerSource{Type: "deny"}},
	}
	server := shop().Server(config)
	expect(t, server, map[string]string{
		"pin.apps.test": "9", "www.corp.test": "NXDOMAIN", "x.lab.corp.test": "REFUSED", "x.ads.test": "NXDOMAIN",
	})
	answer := server.Resolve("shop.apps.test")
	if answer.Route != ToHandler || answer.Domain != "apps.test" || answer.Code != "" ||
		answer.Handler.Source.Type != "http" {
		t.Errorf("got %+v", answer)
	}
}

func TestAnAnswerSaysWhenHealthMayEmptyIt(t *testing.T) {
	server := shop(LinkAlias{Name: "sick.test", GroupID: "1", HealthFilter: "unhealthy"}).Server(
		jobs(t, `{"mixed.test": ["q-s1.q-g1.bosh", "q-s0.q-g2.bosh"]}`))
	for name, want := range map[string]Health{
		"q-s1.q-g1.bosh": Unhealthy, "sick.test": Unhealthy, "q-s3s1.q-g1.bosh": Healthy,
		"q-s4.q-g1.bosh": Default, "mixed.test": Default,
	} {
		if got := server.Resolve(name).Health; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
