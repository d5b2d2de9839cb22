package trace

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	queryTimeout = 3 * time.Second
	onTheVM      = "look at `monit summary` for bosh-dns, /var/vcap/sys/log/bosh-dns, /etc/resolv.conf, " +
		"and the version in /var/vcap/instance/dns/records.json."
)

// parseResolver reads a --resolver, and adds the usual port.
func parseResolver(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = text, "53"
	}
	_, portErr := strconv.ParseUint(port, 10, 16)
	if portErr != nil || host == "" || !isAddress(host) && strings.ContainsAny(host, ":/@ ") {
		return "", fault.New(fault.Failed, "--resolver is not an address.", "Write it as HOST or HOST:PORT. On a VM, bosh-dns listens on 169.254.0.2.")
	}
	return net.JoinHostPort(host, port), nil
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// resolverStage accepts any part of the expected addresses, since bosh-dns leaves out unhealthy instances.
func (t *tracer) resolverStage(ctx context.Context) Stage {
	if t.Resolver == "" {
		return skipped(StageResolver, "No query was sent. Pass --resolver to send one.")
	}
	if len(t.truth.byIndex(t.name)) > 0 {
		return skipped(StageResolver, "A name that starts with an index is served from /etc/hosts, not by bosh-dns.")
	}
	failed := func(outcome, detail string) Stage {
		stage := lost(StageResolver, t.Resolver+" "+detail, "On the VM, "+onTheVM)
		stage.Outcome = outcome
		return stage
	}
	reply, err := t.query(ctx)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return failed("timeout", "timed out: nothing answered, which says nothing about the name. bosh-dns may be hung.")
	} else if err != nil {
		return failed("unreachable", "cannot be reached: "+err.Error()+".")
	}
	answers := addressesIn(reply)
	unexpected := slices.DeleteFunc(slices.Clone(answers), func(ip string) bool { return slices.Contains(t.expected, ip) })
	switch code := dns.RcodeToString[reply.Rcode]; {
	case reply.Rcode == dns.RcodeNameError:
		return failed("nxdomain", "answers NXDOMAIN: it is running, and does not know the name.")
	case reply.Rcode != dns.RcodeSuccess:
		return failed(strings.ToLower(code), "answers "+code+".")
	case len(answers) == 0:
		return failed("empty", "answers with no address. Every instance behind the name may be unhealthy.")
	case len(unexpected) > 0 && len(t.expected) > 0:
		return failed("answered", fmt.Sprintf("answers %s, which the records do not give.", words.List(unexpected)))
	}
	stage := found(StageResolver, t.Resolver+" answers", answers)
	stage.Outcome = "answered"
	return stage
}

func (t *tracer) query(ctx context.Context) (*dns.Msg, error) {
	name, kind := t.name, dns.TypeA
	if rest, wildcard := strings.CutPrefix(name, "*."); wildcard {
		name = "q-s0." + rest
	}
	if len(t.expected) > 0 && !slices.ContainsFunc(t.expected, func(ip string) bool { return strings.Contains(ip, ".") }) {
		kind = dns.TypeAAAA
	}
	question, client := new(dns.Msg).SetQuestion(dns.Fqdn(name), kind), dns.Client{Timeout: queryTimeout}
	reply, _, err := client.ExchangeContext(ctx, question, t.Resolver)
	if err == nil && reply.Truncated {
		client.Net = "tcp"
		reply, _, err = client.ExchangeContext(ctx, question, t.Resolver)
	}
	return reply, err
}

func addressesIn(reply *dns.Msg) (addresses []string) {
	for _, answer := range reply.Answer {
		switch record := answer.(type) {
		case *dns.A:
			addresses = append(addresses, record.A.String())
		case *dns.AAAA:
			addresses = append(addresses, record.AAAA.String())
		}
	}
	slices.Sort(addresses)
	return addresses
}
