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
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const queryTimeout = 3 * time.Second

// Reply is what came of asking one server.
type Reply struct {
	Server    string
	Code      boshdns.Code // empty if there was no answer
	Addresses []string
	TimedOut  bool
	Failure   string
}

func (r Reply) hasAddress() bool { return len(r.Addresses) > 0 }

// ReplyOf is the best of a hop's replies.
func ReplyOf(probe vmfacts.Probe) Reply {
	answer := probe.Summary()
	if answer.Status == vmfacts.NoReply {
		return Reply{Server: probe.Server, TimedOut: !probe.Unreachable}
	}
	return Reply{Server: probe.Server, Code: boshdns.Code(answer.Status), Addresses: answer.Addresses}
}

func (r Reply) outcome() string {
	switch {
	case r.TimedOut:
		return "timeout"
	case r.Code == "":
		return "unreachable"
	case r.Code != boshdns.NoError:
		return strings.ToLower(string(r.Code))
	case !r.hasAddress():
		return "empty"
	}
	return "answered"
}

// worth ranks an address over a denial, and that over a failure.
func (r Reply) worth() int {
	return slices.Index([]string{"nxdomain", "empty", "answered"}, r.outcome())
}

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
func askDNS(ctx context.Context, server, name string) Reply {
	heard := exchange(ctx, server, name, dns.TypeA)
	if heard.Code != boshdns.NoError || heard.hasAddress() {
		return heard
	}
	return exchange(ctx, server, name, dns.TypeAAAA)
}

func exchange(ctx context.Context, server, name string, kind uint16) Reply {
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
	heard := Reply{Server: server, Code: boshdns.Code(dns.RcodeToString[message.Rcode])}
	for _, answer := range message.Answer {
		switch record := answer.(type) {
		case *dns.A:
			heard.Addresses = append(heard.Addresses, record.A.String())
		case *dns.AAAA:
			heard.Addresses = append(heard.Addresses, record.AAAA.String())
		}
	}
	return heard.sorted()
}

func unanswered(server string, err error) Reply {
	network, isNetwork := errors.AsType[net.Error](err)
	return Reply{Server: server, TimedOut: isNetwork && network.Timeout(), Failure: err.Error()}
}

func (r Reply) sorted() Reply {
	slices.Sort(r.Addresses)
	r.Addresses = slices.Compact(r.Addresses)
	return r
}
