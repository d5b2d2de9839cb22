//go:build linux

package testnet

import (
	"fmt"
	"net"
	"time"

	"github.com/miekg/dns"
)

// ownMark is on the packets of the test process.
const ownMark = 53

// meddler returns the reply to a query, or nil for none. pass asks the true server.
type meddler func(query *dns.Msg, pass func() *dns.Msg) *dns.Msg

// serveDNS puts a meddler at an address on the VM, for UDP and TCP.
func (vm *VM) serveDNS(address, trueServer string, meddle meddler) error {
	h := vm.host
	handler := dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		pass := func() *dns.Msg {
			reply, _ := h.exchange(w.LocalAddr().Network(), trueServer, query, 10*time.Second)
			return reply
		}
		if reply := meddle(query, pass); reply != nil {
			reply.Compress = true
			_ = w.WriteMsg(reply)
		}
	})
	packets, err := inside(h, func() (net.PacketConn, error) { return net.ListenPacket("udp4", address) })
	if err != nil {
		return err
	}
	vm.sockets = append(vm.sockets, packets)
	streams, err := h.listen(address)
	if err != nil {
		return err
	}
	vm.sockets = append(vm.sockets, streams)
	go func() { _ = dns.ActivateAndServe(nil, packets, handler) }()
	go func() { _ = dns.ActivateAndServe(streams, nil, handler) }()
	return nil
}

// interpose diverts to a meddler the queries that the VM and its containers send to a server.
// The match, in the words of nftables, narrows that. Clients still see the server's own address.
func (vm *VM) interpose(server, match string, meddle meddler) error {
	// Replies on a link can only come from an address of that link.
	local := server
	if address := net.ParseIP(server); !address.IsLoopback() && !address.IsLinkLocalUnicast() {
		local = vm.IP
	}
	address := fmt.Sprint(local, ":", 10000+vm.network.serial.Add(1)%20000)
	if err := vm.serveDNS(address, server, meddle); err != nil {
		return err
	}
	rule := fmt.Sprintf("meta mark != %d ip daddr %s %s meta l4proto { tcp, udp } th dport 53 dnat to %s",
		ownMark, server, match, address)
	// bosh-dns checks itself over the network, and would give up. Only it runs as vcap, and asks itself.
	spare := "meta skuid vcap ip daddr " + BoshDNSAddress + " accept"
	return vm.nft(fmt.Sprintf(`table ip interposers {
		chain own { type nat hook output priority -100; %s; %s; }
		chain containers { type nat hook prerouting priority -100; %[2]s; }
	}`, spare, rule))
}

func (vm *VM) nft(rules string) error { return vm.do("nft -f - <<'END'\n" + rules + "\nEND") }
