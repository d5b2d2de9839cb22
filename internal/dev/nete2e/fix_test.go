//go:build testnet

package nete2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testnet"
)

func pidsOf(t *testing.T, vm *testnet.VM) string {
	pids, err := vm.Run("cat /var/vcap/sys/run/bosh-dns/*.pid")
	must(t, err)
	return pids
}

func TestEachFaultIsFixedUnderARealMonitOnItsVMAlone(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		stemcell   testnet.Stemcell
		state      testnet.State
		name, step string
	}{
		{testnet.Noble, testnet.Hung, testnet.AliasName, "restart-bosh-dns"},
		{testnet.Jammy, testnet.StaleEmptyAnswer, testnet.LastingName, "restart-bosh-dns"},
		{testnet.Jammy, testnet.AliasNotLoaded, testnet.AliasName, "restart-bosh-dns"},
		{testnet.Jammy, testnet.ResolverLost, testnet.AliasName, "renew-resolver"},
	} {
		t.Run(tc.state.Name, func(t *testing.T) {
			t.Parallel()
			n := start(t, testnet.Spec{Stemcell: testnet.Jammy}, testnet.Spec{Stemcell: tc.stemcell, RealMonit: true},
				testnet.Spec{Stemcell: testnet.Noble})
			odd := n.VMs[1]
			must(t, odd.Plant(tc.state))
			others := pidsOf(t, n.VMs[0]) + pidsOf(t, n.VMs[2])

			out := run(t, n, "repair -n --vms --fix-vms --name "+tc.name)
			got := fmt.Sprint(out.ExitCode, " ", out.Verification.Verdict, out.Actions)
			if want := fmt.Sprintf("0 recovered[{%s %s done} {event  done}]", tc.step, odd.Instance()); got != want {
				t.Fatalf("got %s, want %s:\n%s", got, want, out.Text)
			}
			if _, err := odd.Run("getent ahosts " + tc.name); err != nil {
				t.Error(err)
			}
			if pidsOf(t, n.VMs[0])+pidsOf(t, n.VMs[2]) != others || len(odd.Users()) > 0 {
				t.Error("another VM was touched, or a user was left")
			}
		})
	}
}

// The figure is in the preview of a restart, and in docs/performance.md.
func TestHowLongLookupsFailDuringARestart(t *testing.T) {
	t.Parallel()
	vm := start(t, testnet.Spec{Stemcell: testnet.Jammy, RealMonit: true}).VMs[0]
	var gaps []string
	for round := range 5 {
		gap, err := vm.Run(`read -r old </var/vcap/sys/run/bosh-dns/bosh-dns.pid
			works() { getent ahosts ` + testnet.AliasName + ` >/dev/null; }
			` + testnet.Monit + ` restart bosh-dns
			while [[ -d /proc/$old ]]; do ((SECONDS < 20)); sleep 0.005; done
			gone=$(date +%s%3N)
			until RES_OPTIONS='timeout:1 attempts:1' works; do ((SECONDS < 30)); done
			echo "$(($(date +%s%3N) - gone)) ms"
			until (($(grep -c 'restart action done' /var/vcap/monit/monit.log) > ` + fmt.Sprint(round) + `)); do ((SECONDS < 20)); sleep 0.1; done
			sleep 1`)
		must(t, err)
		gaps = append(gaps, strings.TrimSpace(gap))
	}
	starts, err := vm.Run("grep -c 'bosh-dns ready' " + testnet.LogFile)
	if err != nil || strings.TrimSpace(starts) != "6" {
		t.Errorf("bosh-dns started %s times: %v", starts, err)
	}
	fmt.Println("During a restart, lookups failed for:", strings.Join(gaps, ", "))
}
