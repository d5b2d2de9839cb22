package standindns

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
)

type server struct {
	config
	aliases map[string][]string
	records atomic.Pointer[records]
	health  *watcher
	routes  *dns.ServeMux
}

// Serve is bosh-dns. It returns when it cannot start, or gives up on itself.
func Serve(configFile string) error {
	c, err := readJSON[config](configFile)
	if err != nil {
		return err
	}
	c.log("main", "INFO", "bosh-dns starting")
	s := &server{config: c, routes: dns.NewServeMux()}
	if err := s.prepare(); err != nil {
		c.log("main", "ERROR", err.Error())
		return err
	}
	ended := make(chan error)
	go func() { ended <- c.API.serve("127.0.0.1", s.listInstances) }()
	for _, protocol := range []string{"udp", "tcp"} {
		started := make(chan struct{})
		listener := &dns.Server{
			Addr: c.Address + ":53", Net: protocol, Handler: s.routes, NotifyStartedFunc: func() { close(started) },
		}
		go func() { ended <- listener.ListenAndServe() }()
		select {
		case <-started:
		case err := <-ended:
			return err
		}
	}
	c.log("server", "INFO", "bosh-dns ready")
	go func() { ended <- s.checkSelf() }()
	go s.followRecords()
	return <-ended
}

func (s *server) prepare() (err error) {
	if s.aliases, err = s.readAliases(); err != nil {
		return err
	}
	handlers, err := s.readHandlers()
	if err != nil {
		return err
	}
	client, err := s.Health.mutualTLS()
	if err != nil {
		return fmt.Errorf("Unable to configure health checker %w", err) //nolint:staticcheck // bosh-dns's words
	}
	s.health = &watcher{
		config: s.config, client: &http.Client{Transport: &http.Transport{TLSClientConfig: client}, Timeout: 5 * time.Second},
	}
	s.records.Store(&records{})
	if err := s.load(); errors.As(err, new(*fs.PathError)) {
		s.log("RecordsRepo", "ERROR", "Unable to open records file at: "+s.RecordsFile)
	}
	for _, h := range handlers {
		s.routes.Handle(h.Domain, newForwarder(s.config, h.Source.Recursors, true, h.Cache.Enabled))
	}
	if !s.DisableRecursors {
		s.routes.Handle(".", newForwarder(s.config, s.recursors(), s.Selection == "smart", s.Cache.Enabled))
	}
	for _, name := range s.UpcheckDomains {
		s.routes.HandleFunc(name, func(w dns.ResponseWriter, query *dns.Msg) { answer(w, query, true, "127.0.0.1") })
	}
	for alias := range s.aliases {
		s.register(alias)
	}
	return nil
}

func (s *server) register(domain string) {
	s.log("HandlerRegistrar", "INFO", "Register "+domain+" as internal domain")
	s.routes.HandleFunc(domain, func(w dns.ResponseWriter, query *dns.Msg) {
		if s.records.Load().malformed(dns.CanonicalName(query.Question[0].Name)) && !s.isAlias(query.Question[0].Name) {
			_ = w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeFormatError))
			return
		}
		chosen, exists := s.resolve(query.Question[0].Name, true)
		var addresses []string
		for _, at := range rand.Perm(len(chosen)) {
			addresses = append(addresses, chosen[at].IP)
		}
		answer(w, query, exists, addresses...)
	})
}

func (s *server) isAlias(name string) bool { return s.aliases[dns.CanonicalName(name)] != nil }

func (s *server) load() error {
	read, err := readRecords(s.RecordsFile)
	if err != nil {
		return err
	}
	old := s.records.Swap(&read)
	if old.version != read.version {
		s.log("RecordSet", "INFO", fmt.Sprintf("DNS blob updated from %d to %d", old.version, read.version))
	}
	for _, domain := range read.domains() {
		if !slices.Contains(old.domains(), domain) {
			s.register(domain)
		}
	}
	return nil
}

// followRecords keeps the old records when the file is gone or damaged.
func (s *server) followRecords() {
	damaged := false
	for range time.Tick(time.Second) {
		err := s.load()
		wasDamaged := damaged
		damaged = err != nil && !errors.As(err, new(*fs.PathError))
		if damaged && !wasDamaged {
			s.log("RecordSet", "WARN", "Unable to parse records file. Error: "+err.Error())
		}
	}
}

func (s *server) checkSelf() error {
	for misses := 0; ; time.Sleep(5 * time.Second) {
		_, err := dns.Exchange(new(dns.Msg).SetQuestion(s.UpcheckDomains[0], dns.TypeA), s.Address+":53")
		if err == nil {
			if misses > 0 {
				s.log("server", "INFO", "upcheck passed")
			}
			misses = 0
			continue
		}
		s.log("server", "WARN", fmt.Sprintf("upcheck failed (on udp: %v)", err))
		if misses++; misses == 5 {
			s.log("server", "ERROR", "upcheck failed, restarting process")
			return err
		}
	}
}

// resolve also says whether anything matched before the health filter.
func (s *server) resolve(name string, track bool) (chosen []instance, exists bool) {
	name = dns.CanonicalName(name)
	targets, isAlias := s.aliases[name]
	if !isAlias {
		targets = []string{name}
	}
	for _, target := range targets {
		if net.ParseIP(target) != nil {
			chosen = append(chosen, instance{IP: target})
			exists = true
			continue
		}
		if rest, starred := strings.CutPrefix(target, "*."); starred && isAlias {
			target = "q-s0." + rest
		}
		found := slices.DeleteFunc(slices.Clone(s.records.Load().instances), func(i instance) bool {
			return !i.matches(dns.CanonicalName(target))
		})
		label, _, _ := strings.Cut(target, ".")
		chosen = append(chosen, s.health.choose(found, label, track)...)
		exists = exists || len(found) > 0
	}
	return chosen, exists
}

func answer(w dns.ResponseWriter, query *dns.Msg, exists bool, addresses ...string) {
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative = true
	reply.RecursionAvailable = true
	if !exists {
		reply.Rcode = dns.RcodeNameError
	}
	if question := query.Question[0]; question.Qtype == dns.TypeA {
		for _, address := range addresses {
			header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}
			reply.Answer = append(reply.Answer, &dns.A{Hdr: header, A: net.ParseIP(address)})
		}
	}
	_ = w.WriteMsg(reply)
}

func (s *server) listInstances(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/instances" {
		http.NotFound(w, r)
		return
	}
	listed := s.records.Load().instances
	if name := r.FormValue("address"); name != "" {
		if listed, _ = s.resolve(name, false); len(listed) == 0 {
			w.WriteHeader(http.StatusUnprocessableEntity)
			fmt.Fprint(w, "no records match requested domain")
			return
		}
	}
	for _, i := range listed {
		i.Health = s.health.state(i.IP)
		_ = json.NewEncoder(w).Encode(i)
	}
}
