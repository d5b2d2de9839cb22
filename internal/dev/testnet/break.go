//go:build linux

package testnet

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"
)

// Hop is a place on a lookup's path.
type Hop string

// The hops, and what Break does to each.
const (
	// HopHosts gets a line for AliasName.
	HopHosts Hop = "hosts"
	// HopSystem gets a resolv.conf that names only a faulty forwarder, at ForwarderAddress.
	HopSystem Hop = "system"
	// HopResolved is both stubs of systemd-resolved. What resolvectl asks over the bus is not affected.
	HopResolved Hop = "systemd-resolved"
	HopBoshDNS  Hop = "bosh-dns"
	// HopHandler is HandlerServer, and HopUpstream is FirstUpstream, as this VM alone sees them.
	HopHandler  Hop = "handler"
	HopUpstream Hop = "upstream"
	// HopContainer is the app container's way to its nameserver.
	HopContainer Hop = "container"
)

// Kind is what goes wrong with a query.
type Kind string

// Delay holds a reply back for Lateness. WrongAnswer gives WrongAddress for each address but a loopback one.
const (
	Drop        Kind = "drop"
	Delay       Kind = "delay"
	WrongAnswer Kind = "wrong-answer"
	Refusal     Kind = "refusal"
)

const (
	// Always is the share of a fault that meets every query.
	Always = 1.0
	// Lateness is more than bosh-dns waits for a recursor, and less than the resolver library waits.
	Lateness         = 2500 * time.Millisecond
	ForwarderAddress = "127.0.0.99"
)

// Name returns a name whose lookup passes the hop.
func (hop Hop) Name() string {
	switch hop {
	case HopUpstream:
		return OutsideName
	case HopHandler:
		return HandlerName
	case HopHosts, HopSystem, HopResolved, HopBoshDNS, HopContainer:
	}
	return AliasName
}

// Hops lists the hops that the VM has.
func (vm *VM) Hops() []Hop {
	hops := []Hop{HopHosts, HopSystem, HopBoshDNS, HopHandler, HopUpstream}
	if vm.Stemcell == Noble {
		hops = append(hops, HopResolved)
	}
	if vm.Containers {
		hops = append(hops, HopContainer)
	}
	return hops
}

// Kinds lists what can go wrong at the hop. A file can only be wrong, and always. All else can also happen in part.
func (hop Hop) Kinds() []Kind {
	if hop == HopHosts {
		return []Kind{WrongAnswer}
	}
	return []Kind{Drop, Delay, WrongAnswer, Refusal}
}

// Fault is the arguments of one call of Break.
type Fault struct {
	VM    *VM
	Hop   Hop
	Kind  Kind
	Share float64
}

// Draw picks a fault by a seed, and plants nothing. Half of the draws are in part: a quarter, 40% or half.
func (n *Network) Draw(seed uint64) Fault {
	random := rand.New(rand.NewPCG(seed, 0))
	fault := Fault{VM: pick(random, n.VMs), Share: Always}
	fault.Hop = pick(random, fault.VM.Hops())
	fault.Kind = pick(random, fault.Hop.Kinds())
	if fault.Hop != HopHosts && random.IntN(2) == 0 {
		fault.Share = pick(random, []float64{0.25, 0.4, 0.5})
	}
	return fault
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// Plant calls Break.
func (f Fault) Plant() error { return f.VM.Break(f.Hop, f.Kind, f.Share) }

func (f Fault) String() string {
	return fmt.Sprintf("%s of %.0f%% at %s on %s %s/%d", f.Kind, 100*f.Share, f.Hop, f.VM.Stemcell, f.VM.Group, f.VM.Index)
}

// Break makes a share of the queries to a hop go wrong, on this VM alone, until Heal. Caches keep what they hold.
func (vm *VM) Break(hop Hop, kind Kind, share float64) error {
	if !slices.Contains(vm.Hops(), hop) || !slices.Contains(hop.Kinds(), kind) ||
		share <= 0 || share > Always || hop == HopHosts && share != Always {
		return fmt.Errorf("there is no %s", Fault{vm, hop, kind, share})
	}
	meddle := vm.meddler(kind, share)
	switch hop {
	case HopHosts:
		return vm.Write("/etc/hosts", vm.agentHosts()+WrongAddress+" "+hop.Name()+"\n")
	case HopSystem:
		trueServer := BoshDNSAddress
		if vm.Stemcell == Noble {
			trueServer = StubAddress
		}
		return errors.Join(
			vm.serveDNS(ForwarderAddress+":53", trueServer, meddle),
			vm.Write(resolvConf, "nameserver "+ForwarderAddress+"\n"+searchLine))
	case HopResolved:
		return errors.Join(vm.interpose(StubAddress, "", meddle), vm.interpose(ContainerStubAddress, "", meddle))
	case HopBoshDNS:
		return vm.interpose(BoshDNSAddress, "", meddle)
	case HopHandler:
		return vm.interpose(HandlerServer, "", meddle)
	case HopUpstream:
		return vm.interpose(FirstUpstream, "", meddle)
	case HopContainer:
		return vm.interpose(vm.nameserver(), "ip saddr "+vm.App.IP, meddle)
	}
	return nil
}

// BreakServer is Break for a server given by its address, such as SecondUpstream or NodeCacheAddress.
func (vm *VM) BreakServer(address string, kind Kind, share float64) error {
	return vm.interpose(address, "", vm.meddler(kind, share))
}

// meddler tosses a coin for each query. The tosses differ from fault to fault, and are the same in every run.
func (vm *VM) meddler(kind Kind, share float64) meddler {
	var mutex sync.Mutex
	random := rand.New(rand.NewPCG(vm.network.breaks.Add(1), 0))
	return func(query *dns.Msg, pass func() *dns.Msg) *dns.Msg {
		mutex.Lock()
		spared := random.Float64() >= share
		mutex.Unlock()
		if spared {
			return pass()
		}
		switch kind {
		case Delay:
			time.Sleep(Lateness)
			return pass()
		case WrongAnswer:
			return falsify(pass())
		case Refusal:
			return bareReply(query, dns.RcodeRefused)
		case Drop:
		}
		return nil
	}
}

func falsify(reply *dns.Msg) *dns.Msg {
	if reply == nil {
		return nil
	}
	for _, record := range reply.Answer {
		if address, isA := record.(*dns.A); isA && !address.A.IsLoopback() {
			address.A = net.ParseIP(WrongAddress)
		}
	}
	reply.Answer = dns.Dedup(reply.Answer, nil)
	return reply
}

// bareReply keeps EDNS, since systemd-resolved takes its absence for an old server.
func bareReply(query *dns.Msg, code int) *dns.Msg {
	reply := new(dns.Msg).SetRcode(query, code)
	reply.RecursionAvailable = true
	if options := query.IsEdns0(); options != nil {
		reply.SetEdns0(options.UDPSize(), options.Do())
	}
	return reply
}
