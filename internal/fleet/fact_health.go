package fleet

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	// With two, each VM is checked by two others, which tells a bad peer from a bad observer.
	neighbours  = 2
	mostReasons = 32
)

// addNeighbours has bosh-dns check the health of its own VM and of the next ones in its records. It checks a peer
// only once a name has led there. Other deployments and networks may be closed to it by design.
func (r *routes) addNeighbours() {
	s := r.vm
	if s.BoshDNS == nil || !s.BoshDNS.Health || s.file.zone == nil {
		return
	}
	all := s.file.zone.Entries
	own := slices.IndexFunc(all, func(entry dnsblob.Entry) bool { return entry.UUID == s.instanceID })
	if own < 0 {
		return
	}
	server := r.hop(vmfacts.HopBoshDNS, netip.AddrPortFrom(s.config.Address, s.config.Port).String())
	added := 0
	for i := 0; i < len(all) && added <= neighbours; i++ {
		entry := all[(own+i)%len(all)]
		// Health is not checked for a lone instance, unless the name has a filter.
		name := entry.NameFor("q-i" + cmp.Or(entry.Index, "0") + "s4")
		if entry.Deployment == all[own].Deployment && entry.Network == all[own].Network && IsName(name) {
			server.add(absolute(name), false)
			added++
		}
	}
}

// parseServed reads the lines of look_health.sh's served.
func parseServed(output string) (digest string, peers vmfacts.Peers) {
	lists := map[string]*[]string{"running": &peers.Running, "failing": &peers.Failing, "unknown": &peers.Unknown}
	for line := range strings.Lines(output) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		digest = first
		if address, err := netip.ParseAddr(rest); err == nil && address.Zone() == "" && lists[first] != nil {
			*lists[first] = append(*lists[first], rest)
		}
	}
	return digest, peers
}

func askWhyPeersAreUnknown(s *inspection, q *questions) {
	if s.BoshDNS == nil || s.BoshDNS.Peers == nil || len(s.BoshDNS.Peers.Unknown) == 0 {
		return
	}
	peers := s.BoshDNS.Peers
	q.add(call("reasons", peers.Unknown[:min(len(peers.Unknown), mostReasons)]...), func(frames reply) {
		output, _ := frames.one("reasons", "").result()
		peers.Reasons = map[string]string{}
		for line := range strings.Lines(output) {
			if address, reason, _ := strings.Cut(line, " "); slices.Contains(peers.Unknown, address) {
				peers.Reasons[address] = tidy(reason)
			}
		}
	})
}

// parseAgentHealth returns nothing if the file is absent or damaged.
func parseAgentHealth(frames reply) string {
	var health struct{ State string }
	_ = json.Unmarshal([]byte(frames.one("health", "/var/vcap/instance/health.json").body), &health)
	return tidy(health.State)
}
