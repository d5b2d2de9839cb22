//go:build testnet

package testnet

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// place is a VM or a container.
type place interface {
	Run(lines string) (string, error)
}

const silence = "no reply"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, specs ...Spec) *Network {
	t.Helper()
	n, err := Start(specs...)
	must(t, err)
	t.Cleanup(n.Close)
	return n
}

func want[T comparable](t *testing.T, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("got %v, want %v", got, wanted)
	}
}

func addressesOf(vms ...*VM) string {
	var addresses []string
	for _, vm := range vms {
		addresses = append(addresses, vm.IP)
	}
	return strings.Join(addresses, " ")
}

func addressesIn(output, pattern string) string {
	var addresses []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1) {
		addresses = append(addresses, match[1])
	}
	slices.Sort(addresses)
	return strings.Join(addresses, " ")
}

// dig asks once, and returns the addresses, or else the status, or else silence.
func dig(p place, arguments string) string {
	output, _ := p.Run("dig +tries=1 +time=2 " + arguments)
	if addresses := addressesIn(output, `(?m)IN\s+A\s+([\d.]+)$`); addresses != "" {
		return addresses
	}
	if status := addressesIn(output, `status: (\w+)`); status != "" {
		return status
	}
	return silence
}

// getent returns the addresses that a program would get.
func getent(p place, name string) string {
	output, _ := p.Run("RES_OPTIONS='timeout:2 attempts:1' getent ahostsv4 " + name)
	return addressesIn(output, `(?m)^([\d.]+)\s+STREAM`)
}

// prints waits until the lines print something that matches.
func prints(t *testing.T, p place, lines, pattern string) {
	t.Helper()
	_, err := p.Run("until { " + lines + "; } 2>&1 | grep -qE '" + pattern + "'; do\n" +
		"((SECONDS < 40)) || { " + lines + "; exit 1; }; sleep 0.1; done")
	if err != nil {
		t.Error(err)
	}
}

func logs(t *testing.T, vm *VM, pattern string) {
	t.Helper()
	prints(t, vm, "cat "+LogFile, pattern)
}

const instances = `cd ` + jobDir + `config/certs/api; curl -s --resolve api.bosh-dns:53080:127.0.0.1 ` +
	`--cacert client_ca.crt --cert client.crt --key client.key https://api.bosh-dns:53080/instances`

func wantHealthy(t *testing.T, vm *VM) {
	t.Helper()
	places := []place{vm}
	if vm.Containers {
		places = append(places, vm.App, vm.Pod, vm.Job)
	}
	for _, p := range places {
		want(t, getent(p, AliasName), addressesOf(vm.network.VMs...))
		want(t, getent(p, OutsideName), OutsideAddress)
		want(t, getent(p, HandlerName), HandlerAddress)
	}
}
