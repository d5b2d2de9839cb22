//go:build testnet

package nete2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testnet"
)

// The stand-in's VMs have no containers, so this section is not run with the others.
func TestTheRunbookFindsAFaultInAContainer(t *testing.T) {
	t.Parallel()
	runbook, err := os.ReadFile("../../../docs/runbook.md")
	must(t, err)
	section := regexp.MustCompile("(?s)## It fails only in a container.*?```sh\nbosh-dns-repair (.*?) +# exits 10\n```")
	command := string(section.FindSubmatch(runbook)[1])
	command = strings.NewReplacer("shop", testnet.Deployment, "master.k8s.internal", testnet.AliasName).Replace(command)
	n := start(t, testnet.Spec{Stemcell: testnet.Jammy, Containers: true})
	must(t, n.VMs[0].Plant(testnet.ContainerFirewalled))
	run(t, n, command).says(t, "vm-lookup critical container blocked", "exit 10")
}
