package standindns

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"
)

// forwarder asks recursors in turn. When none gives NOERROR, the client gets NXDOMAIN.
type forwarder struct {
	config        config
	servers       []string
	smart, caches bool

	mutex     sync.Mutex
	preferred int
	// failures has the last 25 results of each server.
	failures map[string][]bool
	cache    map[dns.Question]cached
}

type cached struct {
	reply *dns.Msg
	until time.Time
}

func newForwarder(c config, servers []string, smart, caches bool) *forwarder {
	if smart && len(servers) > 0 {
		rand.Shuffle(len(servers), func(a, b int) { servers[a], servers[b] = servers[b], servers[a] })
		c.log("FailoverRecursor", "INFO", "starting preference: "+servers[0])
	}
	return &forwarder{
		config: c, servers: servers, smart: smart, caches: caches,
		failures: map[string][]bool{}, cache: map[dns.Question]cached{},
	}
}

func (f *forwarder) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	caches := f.caches && query.RecursionDesired
	if reply := f.recall(query); caches && reply != nil {
		_ = w.WriteMsg(reply)
		return
	}
	reply := f.forward(w.LocalAddr().Network(), query)
	if caches {
		f.remember(query, reply)
	}
	_ = w.WriteMsg(reply)
}

func (f *forwarder) forward(protocol string, query *dns.Msg) *dns.Msg {
	f.mutex.Lock()
	first := f.preferred
	f.mutex.Unlock()
	for turn := range f.servers {
		server := f.servers[(first+turn)%len(f.servers)]
		reply := f.ask(protocol, server, query)
		f.note(server, reply == nil, turn == 0)
		if reply != nil {
			return reply
		}
	}
	return new(dns.Msg).SetRcode(query, dns.RcodeNameError)
}

// ask returns nil for every failure, of which NXDOMAIN is one. Only silence is tried again.
func (f *forwarder) ask(protocol, server string, query *dns.Msg) *dns.Msg {
	client := dns.Client{Net: protocol, Timeout: 2 * time.Second}
	name := query.Question[0].Name
	for retry := 0; ; retry++ {
		reply, _, err := client.Exchange(query, server)
		if err == nil && reply.Rcode == dns.RcodeSuccess {
			return reply
		}
		if err == nil {
			if reply.Rcode != dns.RcodeNameError {
				f.config.log("ForwardHandler", "ERROR", fmt.Sprintf(
					"error recursing to %q: received %s for %s from upstream (recursor: %[1]s)",
					server, dns.RcodeToString[reply.Rcode], name))
			}
			return nil
		}
		f.config.log("ForwardHandler", "ERROR", fmt.Sprintf("error recursing for %s to %q: %v", name, server, err))
		if retry == f.config.MaxRetries {
			tag := "SerialFailoverRecursor"
			if f.smart {
				tag = "FailoverRecursor"
			}
			f.config.log(tag, "ERROR", fmt.Sprintf(
				"write error response to client after retry count reached [%d/%[1]d] with rcode=2 - %v ", retry, err))
			return nil
		}
	}
}

func (f *forwarder) note(server string, failed, wasFirst bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	results := append(f.failures[server], failed)
	results = results[max(0, len(results)-25):]
	f.failures[server] = results
	failures := len(slices.DeleteFunc(slices.Clone(results), func(failed bool) bool { return !failed }))
	if f.smart && failed && wasFirst && failures >= 5 {
		f.preferred = (f.preferred + 1) % len(f.servers)
		f.config.log("FailoverRecursor", "INFO", "shifting recursor preference: "+f.servers[f.preferred])
	}
}

func cacheKey(query *dns.Msg) dns.Question {
	return dns.Question{Name: dns.CanonicalName(query.Question[0].Name), Qtype: query.Question[0].Qtype}
}

// remember keeps answers, and empty ones that have an SOA, for 5 s at least and an hour at most.
func (f *forwarder) remember(query, reply *dns.Msg) {
	held := slices.Concat(reply.Answer, reply.Ns)
	if len(held) == 0 {
		return
	}
	seconds := min(max(held[0].Header().Ttl, 5), 3600)
	setTTL(reply, seconds)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.cache[cacheKey(query)] = cached{reply.Copy(), time.Now().Add(time.Duration(seconds) * time.Second)}
}

func (f *forwarder) recall(query *dns.Msg) *dns.Msg {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	entry := f.cache[cacheKey(query)]
	left := time.Until(entry.until)
	if left <= 0 {
		return nil
	}
	reply := entry.reply.Copy().SetReply(query)
	reply.Authoritative = true
	setTTL(reply, uint32(left/time.Second)+1)
	return reply
}

func setTTL(reply *dns.Msg, seconds uint32) {
	for _, record := range slices.Concat(reply.Answer, reply.Ns) {
		record.Header().Ttl = seconds
	}
}
