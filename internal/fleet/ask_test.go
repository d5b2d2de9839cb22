package fleet

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// hear gives a hop the VM's replies to its calls, in order.
func hear(q *questions, bodies ...string) {
	var frames reply
	for i, body := range bodies {
		frames = append(frames, frame{kind: "query", label: fmt.Sprint(i), body: body})
	}
	for _, read := range q.readers {
		read(frames)
	}
}

func TestEachNameGetsItsOwnCount(t *testing.T) {
	h := &hop{kind: vmfacts.HopUpstream, address: "127.0.0.2:53", often: []string{"web.", "six."}, seldom: []string{"bad.", "late."}}
	var q questions
	h.askQuickly(&q)
	same(t, "queries for the name", strings.Count(q.calls[0], " web. A "), 9)
	hear(&q, `replies web. A ANSWER 0 6
replies web. A ANSWER 1 1
addresses web. A 1 127.0.0.9 127.0.0.10
addresses web. AAAA 0 0:0::1
replies six. A NOERROR 0 9
addresses six. AAAA 0 ::2
replies bad. A SERVFAIL 0 200

9`)
	want := vmfacts.Probe{
		Hop: vmfacts.HopUpstream, Server: "127.0.0.2:53", Asked: 9, Answered: 7, Slow: 1, Varied: true,
		Addresses: []string{"127.0.0.10", "127.0.0.9", "::1"}, Failures: []vmfacts.Failure{{Status: vmfacts.NoReply, Count: 2}},
	}
	same(t, "web", h.probe("web."), want)
	same(t, "only IPv6", h.probe("six.").Answered, 9)
	same(t, "no more replies than queries", h.probe("bad.").Failures, []vmfacts.Failure{{Status: "SERVFAIL", Count: 2}})
	same(t, "late", h.probe("late.").Summary().Status, vmfacts.NoReply)
	same(t, "asked again", h.isUneven(), true)
}

func TestAMissingToolLeavesAHopUnasked(t *testing.T) {
	h := &hop{kind: vmfacts.HopBoshDNS, address: "127.0.0.2:53", often: []string{"web."}}
	var q questions
	h.askQuickly(&q)
	hear(&q, "timeout: failed to run command 'dig'\n127")
	same(t, "the probe", h.probe("web."), vmfacts.Probe{Hop: h.kind, Server: h.address, NotAsked: "dig is not installed"})
	var server vmfacts.Upstream
	h.sumUp(&server)
	same(t, "the server", server, vmfacts.Upstream{})
}

func TestAServerIsNotDeadForOneNameThatHangs(t *testing.T) {
	h := &hop{kind: vmfacts.HopUpstream, address: "127.0.0.2:53", often: []string{"web."}, seldom: []string{recursorProbe}}
	var q questions
	h.askQuickly(&q)
	hear(&q, "replies localhost. A NXDOMAIN 0 2\n\n9")
	var server vmfacts.Upstream
	h.sumUp(&server)
	same(t, "the server", server, vmfacts.Upstream{Asked: 2})
}

func TestTheServersOfSystemdResolved(t *testing.T) {
	s := &inspection{config: config{Address: netip.MustParseAddr("127.0.0.2")}}
	s.enterLinks(`Global
           Protocols: -LLMNR -mDNS -DNSOverTLS DNSSEC=no/unsupported
    resolv.conf mode: stub
  Current DNS Server: 10.0.0.2#dns.example
          DNS Servers 10.0.0.2#dns.example
                      10.0.0.3:54
Fallback DNS Servers: 10.9.9.9
                      fd00::9

Link 2 (eth0)
    Current Scopes: DNS
         Protocols: -DefaultRoute -LLMNR -mDNS -DNSOverTLS DNSSEC=no/unsupported
       DNS Servers: 10.0.1.2
        DNS Domain: ~corp.example
     Default Route: no

Link 3 (bosh-dns)
    Current Scopes: DNS
         Protocols: +DefaultRoute -LLMNR -mDNS -DNSOverTLS
                    DNSSEC=no/unsupported
       DNS Servers: 127.0.0.2
        DNS Domain: ~bosh
                    ~a.internal
`)
	same(t, "the link", fmt.Sprint(s.System.LinkServers, s.System.LinkDomains, s.System.LinkIsDefault), "[127.0.0.2] [bosh a.internal] true")
	same(t, "a name", s.links.serversFor("www.example."), withPorts([]string{"10.0.0.2", "10.0.0.3:54"}))
	same(t, "a routed name", s.links.serversFor("www.corp.example."), withPorts([]string{"10.0.1.2"}))
}

func TestOnlyAnErrorOfThePresentFaultIsQuoted(t *testing.T) {
	since := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for log, want := range map[string]int{
		"[main] 2026-03-01T11:00:00.1Z ERROR - old\n":                                                     0,
		"[main] 2026/03/01 11:00:00 ERROR - old\n":                                                        0,
		"[main] 2026-03-01T12:01:00Z ERROR - over\n[server] 2026-03-01T12:02:00Z INFO - bosh-dns ready\n": 0,
		"[ForwardHandler] 2026-03-01T12:01:00Z ERROR - error recursing\n":                                 0,
		"[main] 2026/03/01 12:01:00 ERROR - loading alias configuration\npanic: now\n":                    2,
	} {
		same(t, log, len(parseErrors([]frame{{body: log + "\n0"}}, since)), want)
	}
	const try = "] info     : 'bosh-dns' trying to restart\n"
	same(t, "tries", countTries("[UTC Mar  1 10:00:00"+try+"[UTC Mar  1 12:01:00"+try+"[UTC Mar  1 12:01:40"+try, since), 2)
}

func TestNoCredentialLeavesAVMInALogLine(t *testing.T) {
	for _, line := range []string{"password=hunter2", "nats://user:hunter2@host", "Authorization: Bearer hunter2"} {
		quoted := parseErrors([]frame{{body: "[main] now ERROR - " + line + "\n\n0"}}, time.Time{})
		same(t, line, len(quoted) == 1 && !strings.Contains(quoted[0], "hunter2"), true)
	}
}

func TestWhoMayReadTheRecords(t *testing.T) {
	for stat, readable := range map[string]bool{
		"640 root vcap": true, "644 root root": true, "600 vcap vcap": true, "600 root vcap": false, "640 root root": false,
	} {
		same(t, stat, unreadableMode(stat+"\n\n0") == "", readable)
	}
}

func TestANULInALoginsNoiseIsPassedOver(t *testing.T) {
	frames, err := replay(strings.NewReader("a\x00b\x00" + transcript([]string{"clock", "", "1"}))).run("settings")
	must(t, err)
	same(t, "the frames", len(frames), 1)
}

func TestAFewContainersOfEachSettingAreAsked(t *testing.T) {
	listing := "container 1 vm job nameserver=127.0.0.2\ncontainer 2 vm old absent\ncontainer 3 7 pause absent\n" +
		"container 4 7 pod nameserver=127.0.0.9 search=x.test nameserver=-f\ncontainer 5 8 stuck unread\n"
	for pid := 10; pid < 20; pid++ {
		listing += fmt.Sprintf("container %d %[1]d app nameserver=127.0.0.2\n", pid)
	}
	found, unread := parseContainers(listing)
	s := &inspection{VM: vmfacts.VM{System: vmfacts.System{Nameservers: []string{"127.0.0.2"}}}}
	chosen, _ := s.chooseContainers(found)
	var got []string
	for _, c := range chosen {
		got = append(got, fmt.Sprint(c.pid, c.Nameservers, c.Alike))
	}
	same(t, "asked", strings.Join(got, " "), "2[] 1 4[127.0.0.9] 1 10[127.0.0.2] 10 11[127.0.0.2] 10 12[127.0.0.2] 10")
	same(t, "unread", unread, 1)
}
