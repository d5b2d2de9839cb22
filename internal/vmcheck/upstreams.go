package vmcheck

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// upstreamFaults judges the servers that the VM passes names on to, by all the queries that each was sent.
func (v *vm) upstreamFaults() (problems []problem) {
	if v.System.NoUpstream {
		problems = append(problems, problem{
			severity: warning, cause: "no-upstream", hop: vmfacts.HopUpstream,
			what: "there is no upstream server", impact: "No external name resolves there.", remedy: addUpstream,
		})
	}
	problems = append(problems, v.serverFaults(v.knownRecursors(), vmfacts.HopUpstream, "the recursor for external names")...)
	problems = append(problems, v.serverFaults(v.System.Upstreams, vmfacts.HopUpstream, "the server for external names")...)
	for _, handler := range v.BoshDNS.Handlers {
		problems = append(problems, v.serverFaults(handler.Upstreams, vmfacts.HopHandler, "the handler for names under "+handler.Domain)...)
	}
	return problems
}

// knownRecursors leaves out a nameserver that has taken the place of bosh-dns in resolv.conf. bosh-dns read that file
// when it started, and the fault is at the hop system.
func (v *vm) knownRecursors() []vmfacts.Upstream {
	first := v.System.FirstNameserver()
	if v.BoshDNS.Monit.Resolvconf == "" || first == v.BoshDNS.Address {
		return v.BoshDNS.Recursors
	}
	return slices.DeleteFunc(slices.Clone(v.BoshDNS.Recursors), func(server vmfacts.Upstream) bool {
		address, _ := netip.ParseAddrPort(server.Address)
		return address.Addr().String() == first
	})
}

func (v *vm) serverFaults(servers []vmfacts.Upstream, hop vmfacts.Hop, who string) (problems []problem) {
	var dead []string
	for _, server := range servers {
		switch {
		case server.Dead:
			dead = append(dead, server.Address)
		case server.Lost >= leastFailures:
			problems = append(problems, problem{
				severity: warning, cause: "upstream-lossy", hop: hop,
				what:     who + " loses queries at " + server.Address,
				measured: fmt.Sprintf("%d of %d got no reply.", server.Lost, server.Asked),
				impact:   "Such names fail now and then, or are slow.",
				remedy:   v.checkLossyServer(hop),
			})
		}
	}
	if len(dead) == 0 {
		return problems
	}
	p := problem{
		severity: critical, cause: "upstream-dead", hop: hop,
		what: who + " gives no answer at " + words.List(dead), impact: "Such names do not resolve there.",
		remedy: v.checkServer(hop),
	}
	if len(dead) < len(servers) {
		p.severity = warning
		p.impact = "Another server answers, but a lookup may first wait for this one."
	}
	return append(problems, p)
}
