package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
)

// vmResolver is the state of the stand-in for bosh-dns, and of the processes beside it.
type vmResolver struct {
	running, failed bool
	healthStopped   bool
	// starts and resolvconfStarts give the processes their ids.
	starts, resolvconfStarts int
	// monitSays is the status of every process, while a deploy has them in hand.
	monitSays string
	// defaultRoute has systemd-resolved send bosh-dns every name.
	defaultRoute bool
	aliases      map[string][]string
	zone         *vmZone
	loaded       os.FileInfo
	// linkDomains are those that systemd-resolved sends to bosh-dns. They are set only at its start.
	linkDomains []string
	// asked has the names that bosh-dns has been asked for. It knows no peer's health before that.
	asked *sync.Map
}

// RestartDNS is `monit restart bosh-dns`. Like the real one it reads alias files only now, and stays down if one of
// them is malformed or a certificate has expired.
func (m *Machine) RestartDNS() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.HangDNS.Store(false)
	m.FreezeDNS.Store(false)
	r := &m.resolver
	*r = vmResolver{
		failed: true, healthStopped: r.healthStopped, starts: r.starts + 1, resolvconfStarts: r.resolvconfStarts,
		aliases: map[string][]string{}, zone: &vmZone{}, asked: &sync.Map{},
	}
	if m.hasExpiredCertificate() {
		m.log("main", "ERROR", "Unable to configure health checker failed to load keypair: certificate has expired")
		return
	}
	paths, _ := filepath.Glob(m.Path("jobs/*/dns/aliases.json"))
	for _, path := range slices.Backward(paths) { // the first definition wins
		text, _ := os.ReadFile(path)
		if err := json.Unmarshal(text, &r.aliases); err != nil {
			m.log("main", "ERROR", "loading alias configuration: alias config file malformed: "+err.Error())
			return
		}
	}
	r.running = true
	r.failed = false
	r.linkDomains = []string{"bosh", "bosh-dns"}
	for alias := range r.aliases {
		r.linkDomains = append(r.linkDomains, alias)
	}
	m.reload()
	m.log("server", "INFO", "bosh-dns ready")
	_ = m.Write(VMPIDFile, "4711\n")
}

func (m *Machine) log(tag, level, message string) {
	_ = m.Write(VMLog, fmt.Sprintf("%s[%s] %s %s - %s\n", m.Read(VMLog), tag, time.Now().UTC().Format(time.RFC3339), level, message))
}

// reload keeps the old records when the file is gone or damaged.
func (m *Machine) reload() {
	r := &m.resolver
	now, err := os.Stat(m.Path(VMRecords))
	if err != nil || m.FreezeDNS.Load() {
		return
	}
	if r.loaded != nil && os.SameFile(r.loaded, now) && r.loaded.ModTime().Equal(now.ModTime()) {
		return
	}
	r.loaded = now
	if zone := m.fleet.parseZone(m.Read(VMRecords)); zone != nil {
		r.zone = zone
	}
}

// serving returns the resolver's state, and whether it answers at all.
func (m *Machine) serving() (vmResolver, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reload()
	return m.resolver, m.resolver.running && !m.HangDNS.Load()
}

func (m *Machine) answer(w dns.ResponseWriter, query *dns.Msg) {
	r, up := m.serving()
	if !up || len(query.Question) != 1 {
		return
	}
	question := query.Question[0]
	name := strings.ToLower(strings.TrimSuffix(question.Name, "."))
	addresses := r.zone.resolve(name, r.aliases)
	switch {
	case name == "upcheck.bosh-dns":
		addresses = []string{"127.0.0.1"}
	case len(addresses) == 0 && !r.owns(name):
		m.forward(w, query)
		return
	}
	reply := new(dns.Msg).SetReply(query)
	reply.Compress = true
	if len(addresses) == 0 {
		reply.Rcode = dns.RcodeNameError
	}
	const healthCheckTime = 300 * time.Millisecond
	if first, _ := r.asked.LoadOrStore(name, time.Now()); strings.HasPrefix(name, "q-s3.") && time.Since(first.(time.Time)) < healthCheckTime {
		addresses = nil
	}
	for _, address := range addresses {
		if question.Qtype == dns.TypeA {
			header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}
			reply.Answer = append(reply.Answer, &dns.A{Hdr: header, A: net.ParseIP(address)})
		}
	}
	_ = w.WriteMsg(reply)
}

func (r vmResolver) owns(name string) bool {
	_, isAlias := r.aliases[name]
	return isAlias || strings.HasSuffix(name, ".bosh")
}

// forward tries each recursor in turn, and like bosh-dns says NXDOMAIN when none has an answer.
func (m *Machine) forward(w dns.ResponseWriter, query *dns.Msg) {
	var config struct{ Recursors []string }
	_ = json.Unmarshal([]byte(m.Read(VMConfig)), &config)
	for _, recursor := range config.Recursors {
		client := dns.Client{Timeout: 600 * time.Millisecond}
		if reply, _, err := client.Exchange(query, recursor); err == nil && reply.Rcode == dns.RcodeSuccess {
			_ = w.WriteMsg(reply)
			return
		}
	}
	_ = w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeNameError))
}

func (m *Machine) listInstances(w http.ResponseWriter, _ *http.Request) {
	r, up := m.serving()
	if !up || m.NoAPI.Load() {
		panic(http.ErrAbortHandler)
	}
	_, _ = io.WriteString(w, r.zone.instances)
}

func (m *Machine) usesResolved() bool {
	return strings.Contains(m.Read(VMConfig), `"configure_systemd_resolved":true`)
}

// runTool plays the programs that would otherwise act on the machine that runs the tests.
func (m *Machine) runTool(args []string) (output string, status int) {
	last := args[len(args)-1]
	r, _ := m.serving()
	switch line := strings.Join(args, " "); {
	case args[0] == "getent":
		return m.getent(args[2:])
	case args[0] == "userdel" && m.removeUsers("^"+last+"$") == nil:
		return "", 0
	case args[0] == "resolvectl":
		return m.resolvectl(r)
	case line == "monit status":
		return m.monitStatus(r), 0
	case args[0] == "monit" && len(args) == 3:
		if before := m.BeforeMonit.Load(); before != nil {
			(*before)()
		}
		order := fmt.Sprintf("[%s] info     : %s service '%s' on user request\n", time.Now().UTC().Format("MST Jan _2 15:04:05"), args[1], last)
		_ = m.Write(VMMonitLog, m.Read(VMMonitLog)+order)
		m.monit(args[1] != "stop", last)
		return "", 0
	}
	return args[0] + " failed\n", 1
}

func (m *Machine) monit(start bool, service string) {
	if start && service == "bosh-dns" {
		m.RestartDNS()
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch service {
	case "bosh-dns":
		m.resolver.running = false
	case "bosh-dns-healthcheck":
		m.resolver.healthStopped = !start
	case "bosh-dns-resolvconf":
		m.resolver.resolvconfStarts++
		_ = m.Write(VMResolvConf, "nameserver "+m.IP+"\n"+m.Read(VMResolvConf))
	}
}

func (m *Machine) monitStatus(r vmResolver) string {
	status := "The Monit daemon 5.2.5 uptime: 1h 2m\n\n"
	if r.monitSays == monitListsNothing {
		return status
	}
	add := func(service string, running bool, otherwise string) {
		state := "running"
		if !running {
			state = otherwise
		}
		state = cmp.Or(r.monitSays, state)
		status += fmt.Sprintf("Process '%s'\n  status                            %s\n", service, state)
		pids := map[string]int{"bosh-dns": 4700 + r.starts, "bosh-dns-resolvconf": 4800 + r.resolvconfStarts}
		if running && pids[service] != 0 {
			status += fmt.Sprintf("  pid                               %d\n", pids[service])
		}
		status += "\n"
	}
	if r.failed {
		add("bosh-dns", false, "Does not exist")
	} else {
		add("bosh-dns", r.running, "not monitored")
	}
	add("bosh-dns-healthcheck", !r.healthStopped, "not monitored")
	if !m.usesResolved() {
		add("bosh-dns-resolvconf", true, "")
	}
	add(m.Group, true, "")
	return status
}
