package trace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	outsideName = "example.com"
	address     = "192.0.2.80"
	server      = "192.0.2.53:53"
)

func gives(hop vmfacts.Hop, server, address string) vmfacts.Probe {
	return vmfacts.Probe{Hop: hop, Server: server, Asked: 5, Answered: 5, Addresses: []string{address}}
}

func fails(hop vmfacts.Hop, server string, status vmfacts.Status) vmfacts.Probe {
	return vmfacts.Probe{Hop: hop, Server: server, Asked: 5, Failures: []vmfacts.Failure{{Status: status, Count: 5}}}
}

var (
	found80  = gives(vmfacts.HopSystem, "", address)
	notFound = fails(vmfacts.HopSystem, "", vmfacts.NotFound)
	knows    = gives(vmfacts.HopUpstream, server, address)
	denies   = fails(vmfacts.HopUpstream, server, vmfacts.NXDomain)
	dead     = fails(vmfacts.HopUpstream, server, vmfacts.NoReply)
)

// withPath takes the system's resolver first.
func withPath(path ...vmfacts.Probe) vmfacts.VM {
	return vmfacts.VM{
		Records: vmfacts.Records{State: vmfacts.FileRead},
		BoshDNS: &vmfacts.BoshDNS{},
		Lookups: []vmfacts.Lookup{{Name: outsideName, System: path[0].Summary(), Path: path}},
	}
}

func judgeOn(local bool, vms ...vmfacts.VM) Result {
	for i := range vms {
		vms[i].Instance = fmt.Sprint("shop/web/", i)
	}
	web := dnsblob.Entry{UUID: "a", Group: "web", Network: "net", Deployment: "shop", Domain: "bosh", IP: address}
	seen := Seen{name: outsideName, onlyVMs: &dnsblob.Snapshot{
		VMs:  &vmfacts.Look{Names: []string{outsideName}, WithoutDatabase: true, Local: local, VMs: vms},
		Held: []dnsblob.Held{{Holders: []string{"file"}, Zone: &dnsblob.Zone{Entries: []dnsblob.Entry{web}}}},
	}}
	seen.enterLook(seen.onlyVMs)
	return Judge(seen)
}

func blamedAdvice(result Result) string {
	if result.Blamed.Finding == nil {
		return ""
	}
	return result.Blamed.Finding.Next
}

func expectLost(t *testing.T, result Result, stage StageName, advice string) {
	t.Helper()
	if result.LostAt != stage || result.Failed() != (stage != "") || !strings.Contains(blamedAdvice(result), advice) {
		t.Errorf("got %+v, want it lost at %q with %q", result, stage, advice)
	}
}

func TestOnNobleAnOutsideNameIsLostAtSystemdResolved(t *testing.T) {
	onNoble := func(path ...vmfacts.Probe) Result {
		vm := withPath(path...)
		vm.BoshDNS.Resolved = true
		return judgeOn(true, vm)
	}
	expectLost(t, onNoble(notFound, dead), StageResolved, "Check that server")
	expectLost(t, onNoble(found80, knows), "", "")
}

func TestTheSpellingIsDoubtedOnlyWhenEveryHopDeniesTheName(t *testing.T) {
	unasked := vmfacts.Probe{Hop: vmfacts.HopUpstream, Server: "192.0.2.54:53", NotAsked: "dig is missing"}
	expectLost(t, judgeOn(false, withPath(notFound, denies)), StageVMs, "Check the spelling")
	for name, vms := range map[string][]vmfacts.VM{
		"a dead server":       {withPath(notFound, dead)},
		"a hop not asked":     {withPath(notFound, denies, unasked)},
		"another VM finds it": {withPath(notFound, denies), withPath(found80, knows)},
		"at another server":   {withPath(notFound, denies), withPath(found80, gives(vmfacts.HopUpstream, "192.0.2.54:53", address))},
	} {
		if result := judgeOn(false, vms...); !result.Failed() || strings.Contains(blamedAdvice(result), "spelling") {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}

func TestAWarningAboutTheLookupIsAFaultAtThatServerAlone(t *testing.T) {
	path := []vmfacts.Probe{found80, dead, gives(vmfacts.HopUpstream, "192.0.2.54:53", address)}
	expectLost(t, judgeOn(true, withPath(path...)), StageRecursors, "Check that server")
	result := judgeOn(false, withPath(path...), withPath(path...))
	expectLost(t, result, StageVMs, "Check that server")
	var steps []string
	for _, step := range result.Paths[0].Steps {
		steps = append(steps, fmt.Sprintf("%d/%d %t", step.Answered, step.Asked, step.AtFault))
	}
	if got := fmt.Sprint(steps, result.Owners); got != "[10/10 false 0/10 true 10/10 false] map[192.0.2.80:shop/web/a]" {
		t.Errorf("got %s", got)
	}
}

func TestASkippedVMHasNotPassed(t *testing.T) {
	bare := withPath(notFound, denies)
	bare.NoJobs = true
	result := judgeOn(false, bare)
	if last := result.Stages[len(result.Stages)-1]; last.Status != Skipped || !result.Failed() {
		t.Errorf("got %+v", result)
	}
	if result := judgeOn(false, bare, withPath(found80, knows)); result.Ending != RightOnJudgedVMs || result.Failed() {
		t.Errorf("got %+v", result)
	}
}

func TestARoundRobinNameTakesAFewLines(t *testing.T) {
	var vms []vmfacts.VM
	for i := range 40 {
		vms = append(vms, withPath(gives(vmfacts.HopSystem, "", fmt.Sprint("192.0.2.", i))))
	}
	result := judgeOn(false, vms...)
	var sizes []int
	for _, stage := range result.Stages {
		if stage.Stage == StageVMs {
			sizes = append(sizes, len(stage.Instances))
		}
	}
	if result.Failed() || fmt.Sprint(sizes) != "[1 1 1 1 36]" {
		t.Errorf("got groups of %v in %+v", sizes, result)
	}
}
