package vmcheck_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

var noon = time.Date(2020, 3, 1, 12, 0, 0, 0, time.UTC)

func gives(addresses ...string) vmfacts.Answer {
	return vmfacts.Answer{Status: vmfacts.NoError, Addresses: addresses}
}

// lookedAt is a snapshot of that many healthy VMs of one group, and nothing else.
func lookedAt(vms int) *dnsblob.Snapshot {
	entry := func(uuid, ip string) dnsblob.Entry {
		return dnsblob.Entry{UUID: uuid, Group: "web", Network: "net", Deployment: "shop", Domain: "bosh", IP: ip, GroupIDs: []string{"1"}}
	}
	file := &dnsblob.Zone{
		Version: 7,
		Entries: []dnsblob.Entry{entry("a", "127.0.1.1"), entry("b", "127.0.1.2"), entry("six", "fd00:0000:0000::0001")},
		Indexed: []dnsblob.Host{{Name: "0.web.net.shop.bosh", IP: "127.0.1.1"}},
		Aliases: []dnsblob.Alias{{Name: "link.internal", GroupID: "1"}},
	}
	s := &dnsblob.Snapshot{TakenAt: noon, VMs: &vmfacts.Look{WithoutDatabase: true}, Held: []dnsblob.Held{{Version: 7, Zone: file}}}
	for i := range vms {
		name := fmt.Sprint("shop/web/", i)
		s.Held[0].Holders = append(s.Held[0].Holders, name)
		s.VMs.VMs = append(s.VMs.VMs, vmfacts.VM{
			Instance: name, GroupSize: vms, Clock: noon,
			Records: vmfacts.Records{State: vmfacts.FileRead, Version: 7},
			System:  vmfacts.System{Nameservers: []string{"127.0.0.2"}},
			BoshDNS: &vmfacts.BoshDNS{
				Address: "127.0.0.2",
				Monit:   vmfacts.Monit{Heard: true, Server: vmfacts.Running, Resolvconf: vmfacts.Running},
				Upcheck: vmfacts.Lookup{Name: "upcheck.bosh-dns.", BoshDNS: gives("127.0.0.1")},
			},
		})
	}
	return s
}

func silence(vm *vmfacts.VM) { vm.BoshDNS.Upcheck.BoshDNS = vmfacts.Answer{Status: vmfacts.NoReply} }

func deploying(s *dnsblob.Snapshot) {
	s.LiveTasks = []dnsblob.Task{{Type: "update_deployment", Deployment: "shop"}}
}

// lookup reads a path such as "system=10.0.0.1 upstream@a=10.0.0.1,NO-REPLY*5". Each hop is asked 20 times. Addresses
// are joined by "+", and a status with no count takes all the queries.
func lookup(name, path string) vmfacts.Lookup {
	result := vmfacts.Lookup{Name: name}
	for hop := range strings.FieldsSeq(path) {
		who, replies, _ := strings.Cut(hop, "=")
		kind, server, _ := strings.Cut(who, "@")
		probe := vmfacts.Probe{Hop: vmfacts.Hop(kind), Server: server, Asked: 20, Answered: 20}
		for reply := range strings.SplitSeq(replies, ",") {
			status, count, hasCount := strings.Cut(reply, "*")
			n, _ := strconv.Atoi(count)
			switch {
			case status == "slow":
				probe.Slow = n
			case status == "varied":
				probe.Varied = true
			case strings.ContainsAny(status, ".:"):
				probe.Addresses = strings.Split(status, "+")
			default:
				if !hasCount {
					n = probe.Answered
				}
				probe.Answered -= n
				probe.Failures = append(probe.Failures, vmfacts.Failure{Status: vmfacts.Status(status), Count: n})
			}
		}
		result.Path = append(result.Path, probe)
		if probe.Hop == vmfacts.HopSystem {
			result.System = probe.Summary()
		}
		if probe.Hop == vmfacts.HopBoshDNS {
			result.BoshDNS = probe.Summary()
		}
	}
	return result
}

func ask(s *dnsblob.Snapshot, lookups ...vmfacts.Lookup) {
	s.VMs.Names = []string{lookups[0].Name}
	for i := range s.VMs.VMs {
		s.VMs.VMs[i].Lookups = []vmfacts.Lookup{lookups[min(i, len(lookups)-1)]}
	}
}

// audit also holds every report to what all checks promise.
func audit(t *testing.T, s *dnsblob.Snapshot) dnsblob.Report {
	t.Helper()
	report := dnsblob.Audit(s)
	for _, finding := range report.Findings {
		traits := check.TraitsOf(finding)
		isListed := slices.ContainsFunc(traits.Causes, func(cause trait.Cause) bool { return cause.ID == finding.Cause })
		if !isListed && finding.Cause != trait.UnknownCause {
			t.Errorf("%s does not list the cause %q", finding.Check, finding.Cause)
		}
		for _, command := range finding.Commands {
			if !strings.Contains(finding.Next, "`"+command+"`") {
				t.Errorf("%q is not in %q", command, finding.Next)
			}
		}
		for _, verdict := range report.VMs {
			isBlamed := finding.Severity.AtLeast(dnsblob.Warning) && slices.Contains(finding.Instances, verdict.Instance)
			if isBlamed && finding.Cause != "user-left" && (verdict.Status == vmcheck.OK || verdict.Status == vmcheck.Skipped) {
				t.Errorf("%s is %s beside %+v", verdict.Instance, verdict.Status, finding)
			}
		}
	}
	return report
}

// found describes the findings of one check, a line each.
func found(t *testing.T, s *dnsblob.Snapshot, id string) (text string) {
	t.Helper()
	for _, f := range audit(t, s).Findings {
		if f.Check == id {
			text += fmt.Sprintln(f.Severity, f.Hop, f.Cause, f.Instances, f.Summary, f.Why, f.Impact, f.Next)
		}
	}
	return text
}

// expectOne wants nothing when want is empty, and otherwise one finding that has those words.
func expectOne(t *testing.T, what, got, want string) {
	t.Helper()
	if want == "" && got != "" || want != "" && (!strings.Contains(got, want) || strings.Count(got, "\n") != 1) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func statuses(report dnsblob.Report) (text string) {
	for _, verdict := range report.VMs {
		text += strings.TrimSpace(string(verdict.Status)+" "+string(verdict.Reason)) + ";"
	}
	return text
}

func skipped(report dnsblob.Report, id string) string {
	for _, skip := range report.Skipped {
		if skip.Check == id {
			return skip.Reason
		}
	}
	return ""
}
