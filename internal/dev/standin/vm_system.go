package standin

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
)

// The stand-ins for a VM's C library and systemd-resolved. The only server that they ever ask is the machine's own.

// getent is `getent ahosts`. It names the host on the first line of each answer only.
func (m *Machine) getent(names []string) (output string, status int) {
	for _, name := range names {
		addresses, canonical := m.lookUp(strings.ToLower(name))
		if len(addresses) == 0 {
			status = 2
		}
		for _, address := range addresses {
			output += fmt.Sprintf("%s      STREAM %s\n%[1]s      DGRAM\n", address, canonical)
			canonical = ""
		}
	}
	return output, status
}

func (m *Machine) lookUp(name string) (addresses []string, canonical string) {
	for line := range strings.Lines(m.Read(VMHosts)) {
		if address, host, _ := strings.Cut(strings.TrimSpace(line), " "); host == name {
			return []string{address}, name
		}
	}
	candidates := []string{strings.TrimSuffix(name, ".")}
	if _, search, found := strings.Cut(m.Read(VMResolvConf), "search "); found && !strings.HasSuffix(name, ".") {
		candidates = append(candidates, name+"."+strings.Fields(search)[0])
	}
	for _, candidate := range candidates {
		if addresses := m.askBoshDNS(candidate); len(addresses) > 0 {
			return addresses, candidate
		}
	}
	return nil, ""
}

func (m *Machine) askBoshDNS(name string) (addresses []string) {
	if !m.routesToBoshDNS(name) {
		return nil
	}
	client := dns.Client{Timeout: 3 * time.Second, UDPSize: dns.MaxMsgSize}
	reply, _, err := client.Exchange(new(dns.Msg).SetQuestion(name+".", dns.TypeA), m.dns.PacketConn.LocalAddr().String())
	if err != nil {
		return nil
	}
	for _, record := range reply.Answer {
		addresses = append(addresses, record.(*dns.A).A.String())
	}
	return addresses
}

func (m *Machine) routesToBoshDNS(name string) bool {
	r, _ := m.serving()
	if m.Read(VMConfig) == "" || !r.running {
		return false
	}
	if m.usesResolved() {
		isUnder := func(domain string) bool { return dns.IsSubDomain(domain+".", name+".") }
		return r.defaultRoute || slices.ContainsFunc(r.linkDomains, isUnder)
	}
	return strings.HasPrefix(m.Read(VMResolvConf), "nameserver "+m.IP+"\n")
}

// MakeDefaultRoute has systemd-resolved send bosh-dns the names outside its domains too, until its next start.
func (m *Machine) MakeDefaultRoute() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.resolver.defaultRoute = true
}

func (m *Machine) resolvectl(r vmResolver) (output string, status int) {
	output = "Global\nDNS Servers: " + m.fleet.Recursor + "\n\nLink 2 (eth0)\n  Protocols: -DefaultRoute\n"
	route := "-DefaultRoute"
	if r.defaultRoute {
		route = "+DefaultRoute"
	}
	if r.running {
		output += "\nLink 3 (bosh-dns)\n  Protocols: " + route + " -LLMNR\nDNS Servers: " + m.IP +
			"\n DNS Domain: " + strings.Join(r.linkDomains, " ") + "\n"
	}
	return output, 0
}
