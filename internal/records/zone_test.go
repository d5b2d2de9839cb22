package records

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// blob is one instance outside any zone, with include_index on. rest is any further keys.
func blob(rest string) string {
	return `{"records":[["192.0.2.5","1a.web.net.shop.bosh"],["192.0.2.5","3.web.net.shop.bosh"]],"version":7,` +
		`"record_keys":["id","num_id","instance_group","group_ids","az","az_id","network","network_id",` +
		`"deployment","ip","domain","agent_id","instance_index"],` +
		`"record_infos":[["1a","12","web",["4","5"],null,null,"net","2","shop","192.0.2.5","bosh","agent-a",3]]` + rest + `}`
}

func TestParseEachRelease(t *testing.T) {
	short := dnsblob.Entry{UUID: "1a", Group: "web", Network: "net", Deployment: "shop", IP: "192.0.2.5"}
	full := short
	full.Domain = "bosh"
	full.AgentID = "agent-a"
	full.Index = "3"
	full.InstanceID = "12"
	full.NetworkID = "2"
	full.GroupIDs = []string{"4", "5"}
	zone := func(aliases ...dnsblob.Alias) dnsblob.Zone {
		return dnsblob.Zone{
			Version: 7, Entries: []dnsblob.Entry{full}, Aliases: append([]dnsblob.Alias{}, aliases...),
			Indexed: []dnsblob.Host{{IP: "192.0.2.5", Name: "3.web.net.shop.bosh"}},
		}
	}
	for name, test := range map[string]struct {
		text string
		want dnsblob.Zone
	}{
		"fewer keys, in another order": {
			`{"version":7,"record_keys":["ip","id","instance_group","network","deployment"],"record_infos":[["192.0.2.5","1a","web","net","shop"]]}`,
			dnsblob.Zone{Version: 7, Entries: []dnsblob.Entry{short}, Aliases: []dnsblob.Alias{},
				Indexed: []dnsblob.Host{}},
		},
		"no instances": {
			`{"records":[],"version":9007199254740993,"record_keys":["id"],"record_infos":[],"aliases":{}}`,
			dnsblob.Zone{Version: 9007199254740993, Entries: []dnsblob.Entry{}, Aliases: []dnsblob.Alias{},
				Indexed: []dnsblob.Host{}},
		},
		"no version, and a record that does not fit the keys": {
			`{"record_keys":["ip","id","instance_group","network","deployment"],` +
				`"record_infos":[["192.0.2.6","1b"],null,["192.0.2.5","1a","web","net","shop"]]}`,
			dnsblob.Zone{Entries: []dnsblob.Entry{short}, Aliases: []dnsblob.Alias{}, Indexed: []dnsblob.Host{}},
		},
		"v264": {blob(""), zone()},
		"v268": {blob(`,"aliases":{"shop.test":["q-s0.q-g4.bosh"]}`),
			zone(dnsblob.Alias{Name: "shop.test", Target: "q-s0.q-g4.bosh"})},
		"v269 and later": {
			blob(`,"aliases":{"b.test":[{"root_domain":"bosh","group_id":"4","health_filter":null},{"group_id":5}],"_.a.test":[{"group_id":"4"}]}`),
			zone(dnsblob.Alias{Name: "_.a.test", GroupID: "4"},
				dnsblob.Alias{Name: "b.test", GroupID: "4", RootDomain: "bosh"},
				dnsblob.Alias{Name: "b.test", GroupID: "5"}),
		},
		"a key from the future": {blob(`,"ttl":5`), zone()},
	} {
		got, err := Parse([]byte(test.text))
		if diff := cmp.Diff(&test.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestParseRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                              "it is empty",
		blob("")[:90]:                      "it is cut short",
		"\n\n<html>":                       "it is not JSON (line 3)",
		"[]":                               "its JSON has another shape",
		"null":                             `it has no "record_infos"`,
		`{"version":1}`:                    `it has no "record_infos"`,
		`{"version":-1,"record_infos":[]}`: `its "version" is negative`,
		`{"version":"1","records":[]}`:     `"version" has a value of the wrong type`,
		`{"record_infos":[[],7]}`:          `record 2 in "record_infos" is not a list`,
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestMatchesDigest(t *testing.T) {
	const ofSHA1, ofSHA256 = "a9993e364706816aba3e25717850c26c9cd0d89d",
		"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	for digest, want := range map[string]bool{
		ofSHA1: true, "sha1:" + ofSHA1: true, "sha256:" + ofSHA256: true,
		strings.ToUpper("sha256:"+ofSHA256) + "\n": true,
		"sha256:" + ofSHA256 + ";" + ofSHA1:        true,
		"":                                         false, ofSHA256: false, "sha512:" + ofSHA256: false,
		"sha256:":       false,
		"md5:" + ofSHA1: false,
	} {
		if matches, known := MatchesDigest([]byte("abc"), digest); matches != want || known != want {
			t.Errorf("%q: matches %v, known %v", digest, matches, known)
		}
		if matches, known := MatchesDigest([]byte("abc\n"), digest); matches || known != want {
			t.Errorf("%q of other content: matches %v, known %v", digest, matches, known)
		}
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(blob(`,"aliases":{"a.test":["b.bosh",{"group_id":"4"},null]}`))
	f.Add(sshResults(row{"instance": "web/1", "stdout": blob("")},
		row{"instance": "web/2", "stderr": "ssh: no route", "exit_code": "255"}))
	f.Add("\xff\xfe{\x00")
	f.Fuzz(func(t *testing.T, text string) {
		var all Collection
		err := all.add("file", strings.NewReader(text))
		if err == nil && len(all.Held) == 0 {
			t.Error("got no file and no error")
		}
		for _, held := range all.Held {
			if len(held.Holders) == 0 || held.Version < 0 || (held.Zone == nil) == (held.State == "") {
				t.Errorf("got %+v", held)
			}
		}
	})
}
