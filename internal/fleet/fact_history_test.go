package fleet

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// disk is the root of a VM that has only files, and the awk that it uses.
type disk struct {
	testing.TB
	root string
}

const (
	logFolder   = "var/vcap/sys/log/bosh-dns/"
	timeoutLine = `[ForwardHandler] ERROR - error recursing for %s. to "10.0.0.2:53": read udp 10.0.0.9:1->10.0.0.2:53: i/o timeout`
)

// lookTime is just after a new year, which monit's log does not show.
var lookTime = time.Date(2028, 1, 1, 0, 30, 0, 0, time.UTC)

func newDisk(t testing.TB, awk string) disk {
	d := disk{t, t.TempDir()}
	path, err := exec.LookPath(awk)
	d.must(err)
	d.write("bin/awk", "#!/bin/sh\nexec "+path+" \"$@\"\n")
	return d
}

func onEachAwk(t *testing.T, test func(*testing.T, disk)) {
	t.Helper()
	for _, awk := range []string{"awk", "mawk"} {
		t.Run(awk, func(t *testing.T) { test(t, newDisk(t, awk)) })
	}
}

func (d disk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d disk) write(name, text string) { d.writeAt(name, text, lookTime) }

func (d disk) writeAt(name, text string, at time.Time) {
	path := filepath.Join(d.root, name)
	d.must(os.MkdirAll(filepath.Dir(path), 0o755))
	d.must(os.WriteFile(path, []byte(text), 0o755))
	d.must(os.Chtimes(path, at, at))
}

// ask runs the script for one fact.
func (d disk) ask(ask fact, job *vmfacts.BoshDNS, names ...string) *vmfacts.BoshDNS {
	s := &inspection{VM: vmfacts.VM{Clock: lookTime, BoshDNS: job}, asked: Questions{Names: names, Since: time.Hour}}
	q := s.questionsFor([]fact{ask})
	bash := exec.CommandContext(d.Context(), "bash", "-s")
	bash.Env = []string{"PATH=" + d.root + "/bin:" + os.Getenv("PATH"), "BOSH_DNS_REPAIR_VCAP=" + d.root + "/var/vcap"}
	bash.Stdin = strings.NewReader(script() + strings.Join(q.calls, "\n") + "\nfinish\n")
	output, err := bash.Output()
	d.must(err)
	if len(output) > 16<<10 {
		d.Errorf("it sent %d bytes", len(output))
	}
	d.must(q.put(&shell{input: &bytes.Buffer{}, output: bufio.NewReader(bytes.NewReader(output)), hangUp: func() {}}))
	return job
}

func (d disk) history(names ...string) *vmfacts.History {
	return d.ask(askHistory, &vmfacts.BoshDNS{}, names...).History
}

// logged puts the time after the line's tag.
func logged(minutesAgo int, line string, args ...any) string {
	stamp := lookTime.Add(-time.Duration(minutesAgo) * time.Minute).Format("2006-01-02T15:04:05.000000000Z")
	return strings.Replace(fmt.Sprintf(line, args...), "] ", "] "+stamp+" ", 1) + "\n"
}

func zipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func describe(history *vmfacts.History) (lines []string) {
	for _, series := range history.Series {
		line := fmt.Sprint(series.Event, " ", series.Subject, " names=", series.Names)
		for slot, count := range series.Counts {
			if count > 0 {
				line += fmt.Sprintf(" %d@%d", count, slot)
			}
		}
		lines = append(lines, strings.TrimSpace(line+" "+series.Last))
	}
	return lines
}

func TestEveryFileAndFormOfTheLogIsCounted(t *testing.T) {
	onEachAwk(t, func(t *testing.T, d disk) {
		d.write(logFolder+"bosh-dns.stdout.log", logged(10, timeoutLine, "WWW.test")+logged(0, timeoutLine, "b.test")+
			logged(9, `[ForwardHandler] ERROR - error recursing to "[fd00::2]:53": received SERVFAIL for www.test. from upstream`)+
			logged(9, `[ForwardHandler] DEBUG - error recursing to "10.0.0.2:53": received NXDOMAIN for www.test. from upstream`)+
			logged(8, `[HTTPJSONHandler] ERROR - error connecting to 'http://me:hunter2@10.0.0.7:80/x': `+
				`Get "http://me:hunter2@10.0.0.7:80/x/?name=a.corp.&type=1": EOF`)+
			logged(7, "[FailoverRecursor] INFO - shifting recursor preference: 10.0.0.3:53")+"\n"+
			logged(6, "[healthWatcher] INFO - State for IP <10.0.1.1> changed from running to unknown")+
			logged(5, "[RecordSet] INFO - DNS blob updated from 0 to 7")+logged(4, "[RecordSet] INFO - DNS blob updated from 7 to 8"))
		d.writeAt(logFolder+"bosh_dns.stdout.log", "[main] 2027/12/31 23:59:59 INFO - bosh-dns starting\n", lookTime.Add(-time.Minute))
		d.write(logFolder+"bosh_dns.stdout.log.1.gz", zipped(logged(61, timeoutLine, "old.test")+logged(50, timeoutLine, "c.test")))
		d.write(logFolder+"bosh_dns.stdout.log.2", logged(60, timeoutLine, "c.test"))
		d.writeAt(logFolder+"bosh_dns.stdout.log.3.gz", "\x1f\x8b too old to be opened", lookTime.Add(-2*time.Hour))
		history := d.history("www.test")
		const reason = "read udp 10.0.0.9:1->10.0.0.2:53: i/o timeout"
		same(t, "the series", describe(history), []string{
			"error [fd00::2]:53 names=1 1@51 SERVFAIL",
			"load  names=0 1@56",
			"name www.test. names=0 1@50 1@51 [fd00::2]:53: SERVFAIL",
			"no-reply 10.0.0.2:53 names=3 1@0 1@10 1@50 1@59 " + reason,
			"no-reply 10.0.0.7:80 names=1 1@52 EOF",
			"peer 10.0.1.1 names=0 1@54 unknown",
			"start  names=0 1@29",
		})
		same(t, "unread", history.Unread, "")
	})
}

func TestALargeLogIsCountedWithoutBeingSent(t *testing.T) {
	onEachAwk(t, func(t *testing.T, d disk) {
		d.write(logFolder+"bosh_dns.stdout.log", strings.Repeat(logged(90, timeoutLine, "old.test"), 3000)+
			strings.Repeat(logged(30, timeoutLine, "a.test"), 5000)+strings.Repeat("\x00", 1<<20)+"\n"+logged(600, timeoutLine, "clock.test"))
		history := d.history()
		same(t, "the count", fmt.Sprint(history.Series[0].Total(), history.Unread), "5000")
	})
}

func TestWhatWasNotReadOfALogIsSaid(t *testing.T) {
	d := newDisk(t, "awk")
	same(t, "no log", d.history().Unread, unreadLogs["absent"])
	d.write(logFolder+"bosh_dns.stdout.log", logged(1, timeoutLine, "a.test"))
	d.write(logFolder+"bosh_dns.stdout.log.1.gz", zipped(logged(2, timeoutLine, "a.test"))[:20])
	same(t, "a cut file", d.history().Unread, unreadLogs["damaged"])
	d.write("bin/timeout", "#!/bin/sh\nexit 124\n")
	history := d.history()
	same(t, "out of time", history.Unread, unreadLogs["slow"])
	same(t, "the newest part", history.Series[0].Total(), 1)
}

func TestOrdersAreReadWhereThereAreSeveralStarts(t *testing.T) {
	onEachAwk(t, func(t *testing.T, d disk) {
		const start = "[main] INFO - bosh-dns starting"
		d.write(logFolder+"bosh_dns.stdout.log", logged(20, start)+logged(10, start))
		d.write("proc/stat", fmt.Sprintln("btime", lookTime.Add(-time.Hour).Unix()))
		d.write("var/vcap/bosh/spec.json", "{}")
		d.write("var/vcap/monit/monit.log", `[UTC Dec 31 23:50:00] info     : stop service 'bosh-dns' on user request
[UTC Dec 31 23:51:00] info     : stop service 'bosh-dns-healthcheck' on user request
[UTC Jan  1 00:09:00] info     : 'bosh-dns' trying to restart
`)
		history := d.history()
		same(t, "starts", len(history.Starts), 2)
		same(t, "orders", history.Orders, []time.Time{lookTime.Add(-time.Hour), lookTime, lookTime.Add(-40 * time.Minute)})
	})
}

func TestTheLastReasonForEachUnknownPeerIsRead(t *testing.T) {
	onEachAwk(t, func(t *testing.T, d disk) {
		const failure = `[HealthChecker] WARN - network error connecting to %s: Performing GET request: Get "https://%[1]s:8853/health": %s`
		d.write(logFolder+"bosh_dns.stdout.log", logged(3, failure, "10.0.1.1", "EOF")+logged(2, failure, "10.0.1.1", "x509: no")+
			logged(1, failure, "10.0.1.11", "EOF")+logged(1, "[HealthChecker] WARN - http error connecting to fd00::1: 400"))
		job := d.ask(askWhyPeersAreUnknown, &vmfacts.BoshDNS{Peers: &vmfacts.Peers{Unknown: []string{"10.0.1.1", "fd00::1"}}})
		same(t, "reasons", job.Peers.Reasons, map[string]string{"10.0.1.1": "x509: no", "fd00::1": "HTTP status 400"})
	})
}

func TestHealthComesWithTheDigestOfWhatIsServed(t *testing.T) {
	onEachAwk(t, func(t *testing.T, d disk) {
		const line = `{"id":"a","group":"g","network":"n","deployment":"d","ip":"%s","domain":"bosh.","az":"","index":"0","health_state":"%s"}`
		d.write("bin/curl", "#!/bin/sh\ncat <<END\n"+fmt.Sprintf(line+"\n"+line, "10.0.1.1", "unknown", "10.0.1.2", "unchecked")+"\nEND\n")
		d.ask(func(_ *inspection, q *questions) {
			q.add(call("served", "1"), func(frames reply) {
				output, _ := frames.one("served", "").result()
				digest, peers := parseServed(output)
				same(t, "the digest", len(digest), 64)
				same(t, "the peers", peers, vmfacts.Peers{Unknown: []string{"10.0.1.1"}})
			})
		}, nil)
	})
}

func TestUDPPortsAreReportedOnlyWhenUsedUp(t *testing.T) {
	onEachAwk(t, func(t *testing.T, d disk) {
		d.write("proc/sys/net/ipv4/ip_local_port_range", "4096\t4098\n")
		d.write("proc/net/udp", "sl local_address\n0: 0100007F:0035\n1: 0100007F:1000\n2: 0100007F:1001\n3: 0200007F:1001\n")
		d.write("bin/ss", "#!/bin/sh\nprintf 'ESTAB users:((\"%s\",pid=%s,fd=3))\\n' dns 5 'a hog' 7 'a hog' 7\n")
		same(t, "one is free", d.ask(askAboutUDPPorts, &vmfacts.BoshDNS{}).UDPPorts == nil, true)
		d.write("proc/net/udp6", "0: 00000000000000000000000000000000:1002\n")
		same(t, "none is", d.ask(askAboutUDPPorts, &vmfacts.BoshDNS{}).UDPPorts,
			&vmfacts.UDPPorts{Used: 3, Of: 3, Holder: "a hog", PID: 7, Held: 2})
	})
}

func TestADigWithNoFreePortHasAsked(t *testing.T) {
	h := &hop{kind: vmfacts.HopBoshDNS, address: "127.0.0.2:53", often: []string{"web."}}
	var q questions
	h.askQuickly(&q)
	hear(&q, "dig: isc_socket_bind: address in use\n\n10")
	same(t, "the status", h.probe("web.").Summary().Status, vmfacts.NoReply)
}

func BenchmarkALogOf50MB(b *testing.B) {
	for name, minutesAgo := range map[string]int{"old": 90, "recent": 30} {
		b.Run(name, func(b *testing.B) {
			d := newDisk(b, "mawk")
			line := logged(minutesAgo, timeoutLine, "a.test")
			d.write(logFolder+"bosh_dns.stdout.log", strings.Repeat(line, 50<<20/len(line)))
			for b.Loop() {
				if unread := d.history().Unread; unread != "" {
					b.Log(unread)
				}
			}
		})
	}
}
