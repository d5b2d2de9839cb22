package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func webFile() []dnsblob.Held {
	web := dnsblob.Entry{UUID: "a", Group: "web", Network: "net", Deployment: "shop", Domain: "bosh", IP: "192.0.2.1"}
	return []dnsblob.Held{{Holders: []string{"file"}, Zone: &dnsblob.Zone{Entries: []dnsblob.Entry{web}}}}
}

func expectLost(t *testing.T, result Result, stage StageName, advice string) {
	t.Helper()
	if result.LostAt != stage || !strings.Contains(result.Next.Text, advice) {
		t.Errorf("got %+v, want it lost at %q with %q", result, stage, advice)
	}
}

func TestUpstreamsComeFromResolvConf(t *testing.T) {
	const system = "nameserver 192.0.2.2\nnameserver 192.0.2.53\nnameserver 192.0.2.54\n"
	const excludes = `{"address": "192.0.2.2", "excluded_recursors": ["192.0.2.54:53"]}`
	for config, want := range map[string]string{
		excludes: "recursors[192.0.2.53]",
		`{"address": "192.0.2.2", "configure_systemd_resolved": true}`: "systemd-resolved[192.0.2.53 192.0.2.54]",
		`{"address": "192.0.2.2", "disable_recursors": true}`:          "recursors[]",
	} {
		machine := t.TempDir()
		for path, text := range map[string]string{"etc/resolv.conf": system, "var/vcap/" + ownConfig: config} {
			path = filepath.Join(machine, path)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		own, err := readOwnConfig(director.Root(machine + "/var/vcap"))
		got := fmt.Sprint(newTracer("example.com", sources{own: own, jobsKnown: true}).upstreams())
		if err != nil || got != want {
			t.Errorf("%s: got %s, %v", config, got, err)
		}
	}
}

func TestOnNobleAnOutsideNameIsLostAtSystemdResolved(t *testing.T) {
	noble := newTracer("example.com", sources{
		held: webFile(), jobsKnown: true, resolver: "bosh-dns",
		own: ownVM{Here: true, Resolved: true, NoRecursors: true},
	})
	heard := replies{resolver: &reply{code: boshdns.Refused}, upstream: []reply{{timedOut: true}}}
	expectLost(t, noble.judge(heard), StageResolved, "resolvectl status")
	heard.upstream = []reply{{code: boshdns.NoError, addresses: []string{"192.0.2.80"}}}
	expectLost(t, noble.judge(heard), "", "")
}

// onVMs traces an outside name on VMs whose lookups gave those addresses. An empty one failed.
func onVMs(job *vmfacts.BoshDNS, addresses ...string) Result {
	const name = "example.com"
	look := &vmfacts.Look{Names: []string{name}, WithoutDatabase: true}
	for i, address := range addresses {
		answer := vmfacts.Answer{Status: "NXDOMAIN"}
		if address != "" {
			answer = vmfacts.Answer{Status: vmfacts.NoError, Addresses: []string{address}}
		}
		look.VMs = append(look.VMs, vmfacts.VM{
			Instance: fmt.Sprint("shop/web/", i),
			Records:  vmfacts.Records{State: vmfacts.FileRead},
			BoshDNS:  job,
			Lookups:  []vmfacts.Lookup{{Name: name, BoshDNS: answer, System: answer}},
		})
	}
	seen := sources{onlyVMs: &dnsblob.Snapshot{VMs: look, Held: webFile()}}
	seen.enterLook(seen.onlyVMs)
	return newTracer(name, seen).judge(replies{})
}

func TestAnOutsideNameThatFailsOnAVMIsBlamedOnItsDeadRecursor(t *testing.T) {
	job := &vmfacts.BoshDNS{Recursors: []vmfacts.Upstream{{Address: "192.0.2.53:53"}}}
	expectLost(t, onVMs(job, "192.0.2.80", ""), StageVMs, "Check the spelling")
	job.Recursors[0].Dead = true
	expectLost(t, onVMs(job, "192.0.2.80", ""), StageVMs, "can reach its recursors")
}

func TestARoundRobinNameTakesAFewLines(t *testing.T) {
	var addresses []string
	for i := range 40 {
		addresses = append(addresses, fmt.Sprint("192.0.2.", i))
	}
	result := onVMs(&vmfacts.BoshDNS{}, addresses...)
	var sizes []int
	for _, stage := range result.Stages {
		if stage.Stage == StageVMs {
			sizes = append(sizes, len(stage.Instances))
		}
	}
	if result.Failed || fmt.Sprint(sizes) != "[1 1 1 1 36]" {
		t.Errorf("got groups of %v in %+v", sizes, result)
	}
}
