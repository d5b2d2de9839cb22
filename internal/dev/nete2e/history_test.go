//go:build testnet

package nete2e

import (
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testnet"
)

// only returns the findings of one check.
func (o output) only(check string) (kept output) {
	for _, f := range o.Findings {
		if f.Check == check {
			kept.Findings = append(kept.Findings, f)
		}
	}
	return kept
}

func TestAHealthServerThatCannotBeCheckedIsFoundWithoutAName(t *testing.T) {
	t.Parallel()
	for reason, state := range map[string]testnet.State{
		"x509: certificate specifies an incompatible key usage": testnet.HealthCertificateClientOnly,
		"connection refused": testnet.HealthPortClosed,
	} {
		t.Run(state.Name, func(t *testing.T) {
			t.Parallel()
			jammy := testnet.Spec{Stemcell: testnet.Jammy}
			n := start(t, jammy, jammy, jammy)
			must(t, n.VMs[1].Plant(state))
			// The first look makes bosh-dns check its peers, which may take it longer than the look.
			run(t, n, "check --vms")
			out := run(t, n, "check --vms")
			out.says(t, "vm-health warning  not-checkable ["+n.VMs[1].Instance()+"]", reason)
			if len(out.Findings) != 1 {
				t.Errorf("want one finding, got:\n%s", out)
			}
			run(t, n, "check --vms --name "+testnet.AliasName).says(t, "not-checkable")
		})
	}
}

func TestAnOutageThatIsOverIsFoundInTheLog(t *testing.T) {
	t.Parallel()
	vm := start(t, testnet.Spec{Stemcell: testnet.Jammy}).VMs[0]
	_, err := vm.Run(`nft 'add table inet outage; add chain inet outage out { type filter hook output priority 0; }'
		nft add rule inet outage out ip daddr ` + testnet.FirstUpstream + ` udp dport 53 reject
		for i in {1..12}; do dig +tries=1 @` + testnet.BoshDNSAddress + ` "$i.test" & done
		dig +tries=1 @` + testnet.BoshDNSAddress + " " + testnet.OutsideName + `
		wait
		nft delete table inet outage`)
	must(t, err)
	must(t, vm.Restart())
	if out := run(t, vm, "check"); strings.Contains(out.String(), "restarts") {
		t.Errorf("a deploy and one restart are a warning:\n%s", out)
	}
	must(t, vm.Restart())
	out := run(t, vm, "check --since 10m --name "+testnet.OutsideName)
	out.says(t, "vm-history warning  timeouts", testnet.FirstUpstream+":53 left queries unanswered in the last 10m",
		"vm-history info  name-failed", "explains 2 of its 3 starts")
	if len(out.only("vm-history").Findings) != len(out.Findings) {
		t.Errorf("it is over, and yet:\n%s", out)
	}
}

func TestExhaustedUDPPortsNameTheirHolder(t *testing.T) {
	t.Parallel()
	vm := start(t, testnet.Spec{Stemcell: testnet.Jammy}).VMs[0]
	must(t, vm.Plant(testnet.UDPPortsExhausted))
	out := run(t, vm, "check --name "+testnet.OutsideName)
	out.says(t, "vm-resolver critical bosh-dns udp-ports-exhausted", "vm-lookup critical bosh-dns udp-ports-exhausted",
		testnet.PortHog+" (pid", "Do not restart bosh-dns")
	if strings.Contains(out.String(), "monit restart") {
		t.Errorf("a restart is advised:\n%s", out)
	}
}
