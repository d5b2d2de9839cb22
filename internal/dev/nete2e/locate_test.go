//go:build testnet

package nete2e

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testnet"
)

var seeds = flag.Uint64("seeds", 10, "how many random faults to plant")

// The tool is taught none of these faults: it is only told a name that passes the broken hop.
func TestARandomFaultIsLocatedAtItsHopOnItsVM(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			n := start(t, testnet.Spec{Stemcell: testnet.Jammy, Containers: true}, testnet.Spec{Stemcell: testnet.Noble, Containers: true},
				testnet.Spec{Stemcell: testnet.Jammy})
			fault := n.Draw(seed)
			must(t, fault.Plant())
			out := run(t, n, "check --vms --containers --name "+fault.Hop.Name())
			if want := []string{fault.VM.Instance() + " " + string(fault.Hop)}; !slices.Equal(out.blames(), want) || out.ExitCode != 10 {
				t.Errorf("%s: want %v alone, got:\n%s", fault, want, out)
			}
			t.Log(fault)
		})
	}
}

func TestHealthyVMsRaiseNothing(t *testing.T) {
	t.Parallel()
	n := start(t, testnet.Spec{Stemcell: testnet.Jammy, Containers: true}, testnet.Spec{Stemcell: testnet.Noble, Containers: true})
	names := []string{
		"q-s3.web.default.shop.bosh", testnet.AliasName, testnet.OutsideName, testnet.HandlerName, n.VMs[0].InstanceName(),
	}
	for _, flags := range []string{"--containers --name " + strings.Join(names, " --name "), "--containers", "--name " + testnet.ShortName} {
		out := run(t, n, "check --vms "+flags)
		if len(out.Findings) > 0 || strings.Contains(out.String(), "hop") {
			t.Errorf("%s:\n%s", flags, out)
		}
		if asked := strings.Contains(flags, "--containers"); asked == strings.Contains(out.String(), "Add --containers") {
			t.Errorf("%s: the note on containers is wrong:\n%s", flags, out)
		}
	}
}

func TestKnownStatesAreExplained(t *testing.T) {
	t.Parallel()
	type states = []testnet.State
	for _, tc := range []struct {
		states states
		name   string
		// want is in the findings. If it is empty there are none.
		want string
		// cured has the advised command run, after which there must be no finding.
		cured bool
	}{
		{states{testnet.UpstreamFailsZone}, testnet.OutsideName, "vm-lookup critical upstream upstream-error", false},
		{states{testnet.NoUpstream}, testnet.OutsideName, "vm-lookup critical upstream no-upstream", false},
		{states{testnet.StubPassedBy}, "", "vm-resolver critical system passed-by", true},
		{states{testnet.JammySettingsOnNoble}, testnet.AliasName, "vm-lookup critical systemd-resolved not-configured", false},
		{states{testnet.StaleEmptyAnswer}, testnet.LastingName, "vm-lookup critical bosh-dns stale-cache", true},
		{states{testnet.Hung}, "", "vm-resolver critical bosh-dns hung", true},
		{states{testnet.RecordsUnreadable}, "", "vm-resolver critical bosh-dns records-unreadable", false},
		{states{testnet.CrashLoop}, "", "vm-resolver critical bosh-dns crash-loop", false},
		{states{testnet.PreStartFailed}, "", "vm-resolver critical bosh-dns not-in-monit", false},
		{states{testnet.AliasOutsideLink}, "", "vm-resolver critical systemd-resolved not-routed", true},
		{states{testnet.LinkIsDefaultRoute, testnet.AliasOutsideLink}, testnet.LateAlias, "", false},
		{states{testnet.LinkIsDefaultRoute}, testnet.MissingName, "vm-lookup critical upstream no-such-name", false},
		{states{testnet.SearchLost}, testnet.ShortName, "vm-lookup critical system no-search-domain", false},
		{states{testnet.SearchHasWildcard}, testnet.MissingName, "vm-lookup critical system search-domain", false},
		{states{testnet.HostsEntryByHand}, testnet.HandMadeName, "", false},
		{states{testnet.Draining}, testnet.AliasName, "", false},
		{states{testnet.ContainerGivenBoshDNS}, testnet.OutsideName, "vm-lookup critical container wrong-nameserver", false},
		{states{testnet.ContainerFirewalled}, testnet.AliasName, "vm-lookup critical container blocked", false},
		{states{testnet.JobWithoutRun}, testnet.AliasName, "vm-lookup critical container no-resolv-conf", false},
		{states{testnet.NodeCacheDown}, testnet.AliasName, "vm-lookup critical container nameserver-down", false},
		{states{testnet.NodeCacheDown}, "", "vm-resolver critical container nameserver-down", false},
	} {
		last := tc.states[len(tc.states)-1]
		t.Run(last.Name, func(t *testing.T) {
			t.Parallel()
			vm := start(t, testnet.Spec{Stemcell: cmp.Or(tc.states[0].Only, testnet.Jammy), Containers: last.Containers}).VMs[0]
			for _, state := range tc.states {
				must(t, vm.Plant(state))
			}
			check := "check --containers"
			if tc.name != "" {
				check += " --name " + tc.name
			}
			out := run(t, vm, check)
			out.says(t, tc.want)
			// Planting may restart bosh-dns twice in one second, and the logs then cannot match orders to starts.
			if tc.want == "" && len(out.Findings) > len(out.only("vm-history").Findings) {
				t.Errorf("this is no fault:\n%s", out)
			}
			if tc.cured && !t.Failed() {
				commands := out.Findings[0].Commands
				cure(t, vm, commands[len(commands)-1], check) // the one to run by hand
			}
		})
	}
}

func cure(t *testing.T, vm *testnet.VM, command, check string) {
	said, err := vm.Run(command)
	if after := run(t, vm, check+" --ignore vm-history"); err != nil || after.ExitCode != 0 {
		t.Errorf("%s: %v %s\n%s", command, err, said, after)
	}
}

func TestAHostileContainerNeitherHangsTheLookNorShowsTheVMsFiles(t *testing.T) {
	t.Parallel()
	vm := start(t, testnet.Spec{Stemcell: testnet.Jammy, Containers: true}).VMs[0]
	for _, state := range []testnet.State{
		testnet.ContainerLinksToVM, testnet.ContainerHasPipe, testnet.ContainerEndless, testnet.ContainerHugeFile,
	} {
		must(t, vm.Plant(state))
		out := run(t, vm, "snapshot --containers --name "+testnet.AliasName)
		out.says(t, "vm-lookup critical container")
		if strings.Contains(out.Text, testnet.Secret) || strings.Contains(out.String(), testnet.FirstUpstream) {
			t.Errorf("%s: the VM's file was read:\n%s", state.Name, out)
		}
	}
}

func TestAMissingToolIsNamedAndTheRestCounts(t *testing.T) {
	t.Parallel()
	vm := start(t, testnet.Spec{Stemcell: testnet.Noble, Containers: true}).VMs[0]
	check := "check --containers --name " + testnet.OutsideName
	for _, tc := range [][2]string{{"nsenter", "container"}, {"resolvectl", "upstream"}, {"dig", "systemd-resolved"}} {
		must(t, vm.Plant(testnet.Without(tc[0])))
		run(t, vm, check).says(t, "exit 0", "The hop "+tc[1]+" was not tested on "+vm.Instance()+": "+tc[0]+" is not installed")
	}
	run(t, vm, "check --name "+testnet.MissingName).says(t, "exit 10", "does not resolve")
}

func TestALookWorksOnRustCoreutils(t *testing.T) {
	t.Parallel()
	vm := start(t, testnet.Spec{Stemcell: testnet.Noble, Containers: true}).VMs[0]
	must(t, vm.Plant(testnet.RustCoreutils))
	check := "check --containers --name " + testnet.AliasName + " --name " + testnet.OutsideName
	if out := run(t, vm, check); len(out.Findings) > 0 || out.ExitCode != 0 || strings.Contains(out.String(), "hop") {
		t.Errorf("on a healthy VM:\n%s", out)
	}
	must(t, vm.Plant(testnet.Hung))
	run(t, vm, check).says(t, "vm-resolver critical bosh-dns hung")
}
