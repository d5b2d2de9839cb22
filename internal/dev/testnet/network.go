//go:build linux

package testnet

import (
	"cmp"
	"fmt"
	"net/netip"
	"os/exec"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Addresses of servers.
const (
	BoshDNSAddress = "169.254.0.2"
	StubAddress    = "127.0.0.53"
	// ContainerStubAddress is where systemd-resolved listens for containers.
	ContainerStubAddress = "169.254.0.53"
	NodeCacheAddress     = "169.254.20.10"
	FirstUpstream        = "192.0.2.53"
	SecondUpstream       = "192.0.2.54"
	// HandlerServer is where bosh-dns's handler sends HandlerDomain.
	HandlerServer   = "192.0.2.55"
	directorAddress = "192.0.2.6"
)

// Names, and what they resolve to.
const (
	Deployment = "shop"
	// GroupName and AliasName give the VMs of the group "web".
	GroupName = "q-s0.web.default.shop.bosh"
	AliasName = "web.alias.test"
	// OutsideName has a TTL of 0, and LastingName of 300. Both give OutsideAddress.
	OutsideName    = "www.outside.example"
	LastingName    = "lasting.outside.example"
	OutsideAddress = "198.51.100.10"
	// ShortName gives ShortAddress, by way of SearchDomain.
	ShortName      = "intranet"
	SearchDomain   = "corp.test"
	ShortAddress   = "198.51.100.20"
	HandlerDomain  = "handled.test"
	HandlerName    = "db.handled.test"
	HandlerAddress = "198.51.100.30"
	// WildcardDomain gives WrongAddress for every name in it.
	WildcardDomain = "wild.test"
	WrongAddress   = "198.51.100.66"
	MissingName    = "missing.outside.example"
	upcheckName    = "upcheck.bosh-dns"
)

// Stemcell is a kind of VM.
type Stemcell string

// On Jammy, resolv.conf names bosh-dns first. On Noble it names systemd-resolved.
const (
	Jammy Stemcell = "jammy"
	Noble Stemcell = "noble"
)

// Spec describes a VM.
type Spec struct {
	Stemcell Stemcell
	// Group is the instance group, "web" unless given.
	Group string
	// Containers gives the VM an app container, a pod with its node-local cache, and a bpm-like job.
	Containers bool
	// RealMonit gives it Debian's monit in place of the stand-in.
	RealMonit bool
}

// Network is VMs, three DNS servers and a stand-in director, on one bridge.
type Network struct {
	VMs []*VM

	// hub holds the bridge and the director.
	hub      *host
	servers  [3]*host
	director *director
	ca       *authority
	unpacked string
	// serial numbers links and interposers.
	serial atomic.Uint64
	// breaks seeds the coin of each fault.
	breaks atomic.Uint64
}

// Start makes a healthy network with a VM for each spec.
func Start(specs ...Spec) (*Network, error) {
	n := &Network{}
	sizes := map[string]int{}
	for number, spec := range specs {
		spec.Group = cmp.Or(spec.Group, "web")
		n.VMs = append(n.VMs, &VM{
			Spec: spec, Index: sizes[spec.Group], IP: fmt.Sprint("192.0.2.", 101+number), network: n,
			ID:      fmt.Sprintf("%08x-0000-4000-8000-000000000000", number+1),
			AgentID: fmt.Sprintf("%08x-aaaa-4000-8000-000000000000", number+1),
		})
		sizes[spec.Group]++
	}
	if err := n.start(); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

func (n *Network) start() (err error) {
	if n.unpacked, err = unpacked(); err != nil {
		return err
	}
	if n.ca, err = newAuthority(); err != nil {
		return err
	}
	if n.hub, err = newHost("director"); err != nil {
		return err
	}
	err = n.hub.do(`rm -f /etc/resolv.conf
		ip link add name hub type bridge
		ip address add ` + directorAddress + `/24 dev hub
		ip link set hub address 02:00:00:00:00:06 up`)
	if err != nil {
		return err
	}
	var starts errgroup.Group
	starts.Go(n.startDirector)
	starts.Go(n.Heal)
	starts.Go(func() error { return n.startServer(0, FirstUpstream, upstreamZones) })
	starts.Go(func() error { return n.startServer(1, SecondUpstream, upstreamZones) })
	starts.Go(func() error { return n.startServer(2, HandlerServer, handlerZones) })
	return starts.Wait()
}

// plugIn gives a host its eth0. An address always has the same MAC, so that neighbours reach a new host at once.
func (n *Network) plugIn(h *host, address string) error {
	// The hub sees none of the host's processes, so the namespace is handed over as a file.
	plug := n.hub.Command("bash", "-ec", fmt.Sprintf(`ip link add name port%d up master hub type veth \
		peer name eth0 address 02:00:00:00:00:%02x netns /proc/self/fd/3`,
		n.serial.Add(1), netip.MustParseAddr(address).As4()[3]))
	plug.ExtraFiles = append(plug.ExtraFiles, h.network)
	if _, err := outputOf(plug); err != nil {
		return err
	}
	return h.do("ip address add " + address + "/24 dev eth0; ip link set eth0 up")
}

// Heal undoes every fault, by making all VMs anew. Their logs and what they knew of their peers go too.
func (n *Network) Heal() error {
	for _, vm := range n.VMs {
		vm.powerOff()
	}
	var boots errgroup.Group
	for _, vm := range n.VMs {
		boots.Go(vm.Heal)
	}
	return boots.Wait()
}

// Command returns a program to be run beside the director, with a bosh login in its environment.
func (n *Network) Command(program string, arguments ...string) *exec.Cmd {
	command := n.hub.Command(program, arguments...)
	command.Env = append(command.Env, "BOSH_ENVIRONMENT=https://"+directorAddress+":25555",
		"BOSH_CLIENT="+adminUser, "BOSH_CLIENT_SECRET="+adminPassword, "BOSH_CA_CERT="+n.ca.certificate)
	return command
}

// Close ends every host.
func (n *Network) Close() {
	for _, vm := range n.VMs {
		vm.powerOff()
	}
	if n.director != nil {
		_ = n.director.server.Close()
	}
	for _, h := range append(n.servers[:], n.hub) {
		if h != nil {
			h.close()
		}
	}
}
