//go:build linux

package testnet

import "fmt"

// Every other name does not exist, so an upstream server never asks anybody.
const upstreamZones = `
	local-zone: "." static
	local-data: ". 300 SOA ns.example. admin.example. 1 3600 600 86400 300"
	local-data: ". 300 NS ns.example."
	local-zone: "test." nodefault
	local-zone: "outside.example." static
	local-data: "outside.example. 300 SOA ns.example. admin.example. 1 3600 600 86400 300"
	local-data: "` + OutsideName + `. 0 A ` + OutsideAddress + `"
	local-data: "` + LastingName + `. 300 A ` + OutsideAddress + `"
	local-data: "` + ShortName + "." + SearchDomain + `. 0 A ` + ShortAddress + `"
	local-zone: "` + WildcardDomain + `." redirect
	local-data: "` + WildcardDomain + `. 0 A ` + WrongAddress + `"
`

const handlerZones = `
	local-zone: "." refuse
	local-zone: "` + HandlerDomain + `." static
	local-data: "` + HandlerDomain + `. 300 SOA ns.example. admin.example. 1 3600 600 86400 300"
	local-data: "` + HandlerName + `. 0 A ` + HandlerAddress + `"
`

// nodeCacheZones takes the server that all but the cluster's names go to.
const nodeCacheZones = `
	cache-max-ttl: 0
	local-zone: "cluster.local." static
	local-zone: "test." nodefault
forward-zone:
	name: "."
	forward-addr: %s
`

const unboundConfig = `server:
	interface: %s
	access-control: 0.0.0.0/0 allow
	do-ip6: no
	username: ""
	chroot: ""
	directory: "/"
	pidfile: "/run/unbound.pid"
	use-syslog: no
	module-config: "iterator"
	outgoing-range: 256
`

func (n *Network) startServer(number int, address, zones string) error {
	server, err := newHost(fmt.Sprint("dns-", number), n.unpacked, unpackedAt)
	if err != nil {
		return err
	}
	n.servers[number] = server
	if err := n.plugIn(server, address); err != nil {
		return err
	}
	return server.startUnbound(address, zones)
}

func (h *host) startUnbound(address, zones string) error {
	if err := h.Write("/etc/unbound.conf", fmt.Sprintf(unboundConfig, address)+zones); err != nil {
		return err
	}
	if err := h.do(unpackedAt + "/usr/sbin/unbound -c /etc/unbound.conf"); err != nil {
		return err
	}
	return h.awaitDNS(address, "cluster.local")
}
