package trace

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

const queryTimeout = 3 * time.Second

// reply is what came of asking one server.
type reply struct {
	server    string
	code      boshdns.Code // empty if there was no answer
	addresses []string
	timedOut  bool
	failure   string
}

func (r reply) hasAddress() bool { return len(r.addresses) > 0 }

// parseResolver reads a --resolver, and adds the usual port.
func parseResolver(text string) (string, error) {
	address := withPort(text)
	host, port, _ := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	if portErr != nil || host == "" || !isAddress(host) && strings.ContainsAny(host, ":/@ ") {
		return "", fault.New(fault.Failed, "--resolver is not an address.",
			"Write it as HOST or HOST:PORT. On a VM, bosh-dns listens on 169.254.0.2.")
	}
	return address, nil
}

func withPort(server string) string {
	if _, _, err := net.SplitHostPort(server); err == nil {
		return server
	}
	return net.JoinHostPort(strings.Trim(server, "[]"), "53")
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// askDNS asks for IPv6 addresses only if the name exists and has no IPv4 one.
func askDNS(ctx context.Context, server, name string) reply {
	heard := exchange(ctx, server, name, dns.TypeA)
	if heard.code != boshdns.NoError || heard.hasAddress() {
		return heard
	}
	return exchange(ctx, server, name, dns.TypeAAAA)
}

func exchange(ctx context.Context, server, name string, kind uint16) reply {
	question := new(dns.Msg).SetQuestion(dns.Fqdn(name), kind)
	client := dns.Client{Timeout: queryTimeout}
	message, _, err := client.ExchangeContext(ctx, question, server)
	if err == nil && message.Truncated {
		client.Net = "tcp"
		message, _, err = client.ExchangeContext(ctx, question, server)
	}
	if err != nil {
		return unanswered(server, err)
	}
	heard := reply{server: server, code: boshdns.Code(dns.RcodeToString[message.Rcode])}
	for _, answer := range message.Answer {
		switch record := answer.(type) {
		case *dns.A:
			heard.addresses = append(heard.addresses, record.A.String())
		case *dns.AAAA:
			heard.addresses = append(heard.addresses, record.AAAA.String())
		}
	}
	return heard.sorted()
}

func unanswered(server string, err error) reply {
	network, isNetwork := errors.AsType[net.Error](err)
	return reply{server: server, timedOut: isNetwork && network.Timeout(), failure: err.Error()}
}

func (r reply) sorted() reply {
	slices.Sort(r.addresses)
	r.addresses = slices.Compact(r.addresses)
	return r
}
