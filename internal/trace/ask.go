package trace

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

const (
	queryTimeout   = 3 * time.Second
	mostReplyBytes = 1 << 20
)

// reply is what came of asking one server.
type reply struct {
	server    string
	code      boshdns.Code // empty if there was no answer
	addresses []string
	timedOut  bool
	failure   string
}

// replies are to all the queries of a trace. resolver is nil if it was not asked.
type replies struct {
	resolver *reply
	upstream []reply
}

func (r replies) anyAddress() bool {
	return r.resolver != nil && r.resolver.hasAddress() || slices.ContainsFunc(r.upstream, reply.hasAddress)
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

// ask sends its queries side by side, so that dead servers cost one timeout between them.
func (t *tracer) ask(ctx context.Context) (heard replies) {
	var queries sync.WaitGroup
	if t.resolver != "" && len(t.truth.byIndex(t.name)) == 0 {
		queries.Go(func() { heard.resolver = new(askDNS(ctx, t.resolver, t.name)) })
	}
	_, servers := t.upstreams()
	heard.upstream = make([]reply, len(servers))
	for i, server := range servers {
		queries.Go(func() {
			if handler := t.expected.Handler; handler != nil && handler.Source.Type == "http" {
				heard.upstream[i] = askHTTP(ctx, server, t.name)
			} else {
				heard.upstream[i] = askDNS(ctx, withPort(server), t.name)
			}
		})
	}
	queries.Wait()
	return heard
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

// askHTTP asks a handler's source as bosh-dns does. The URL may hold a login, so only its host is shown.
func askHTTP(ctx context.Context, source, name string) reply {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	question := url.Values{"type": {strconv.Itoa(int(dns.TypeA))}, "name": {dns.Fqdn(name)}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source+"/?"+question.Encode(), nil)
	if err != nil {
		return reply{server: "Its source", failure: "its URL is malformed"}
	}
	server := request.URL.Scheme + "://" + request.URL.Host
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return unanswered(server, errors.Unwrap(err))
	}
	defer response.Body.Close()
	var body struct{ Answer []struct{ Data string } }
	err = json.NewDecoder(io.LimitReader(response.Body, mostReplyBytes)).Decode(&body)
	if err != nil || response.StatusCode != http.StatusOK {
		return reply{server: server, code: "SERVFAIL"} // which is what bosh-dns makes of it
	}
	heard := reply{server: server, code: boshdns.NoError}
	for _, answer := range body.Answer {
		if isAddress(answer.Data) {
			heard.addresses = append(heard.addresses, boshdns.Address(answer.Data))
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
