package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// route is the kind of name, and each stage that was not skipped.
func (o output) route() string {
	var document struct{ Trace struct{ Kind string } }
	must(o.t, json.Unmarshal([]byte(o.Stdout), &document))
	parts := []string{document.Trace.Kind}
	for _, stage := range o.Trace.Stages {
		if stage.Status != "skipped" {
			parts = append(parts, stage.Stage+":"+stage.Status)
		}
	}
	return strings.Join(parts, " ")
}

func (o output) takes(route string) output {
	o.t.Helper()
	if o.route() != route {
		o.t.Fatalf("the route is %q, want %q:\n%s", o.route(), route, o.Text)
	}
	return o
}

// gives answers the queries of the address's own type.
func gives(ip string) func(*dns.Msg) bool {
	kind := dns.TypeA
	if strings.Contains(ip, ":") {
		kind = dns.TypeAAAA
	}
	return func(reply *dns.Msg) bool {
		if question := reply.Question[0]; question.Qtype == kind {
			record, _ := dns.NewRR(question.Name + " 0 " + dns.TypeToString[kind] + " " + ip)
			reply.Answer = []dns.RR{record}
		}
		return true
	}
}

func answersWith(code int) func(*dns.Msg) bool {
	return func(reply *dns.Msg) bool {
		reply.Rcode = code
		return true
	}
}

// loneVM is a stand-in machine with no director, and a shell on it.
type loneVM struct {
	shell
	*standin.Machine
}

// newLoneVM holds the instance a of the group web.
func newLoneVM(t *testing.T) loneVM {
	t.Parallel()
	fleet, err := standin.NewFleet(t.TempDir())
	must(t, err)
	t.Cleanup(fleet.Close)
	machine, err := fleet.Add(fix.VM{Deployment: "shop", Group: "web", UUID: "a", AgentID: "a", IP: "127.0.0.1"}, nil)
	must(t, err)
	vm := loneVM{newShell(t).with(machine.Environment()...), machine}
	vm.flags = []string{"--vcap-root", machine.Root}
	vm.holds("127.0.0.5", "bosh")
	return vm
}

func webRecords(address, domain string) string {
	return fmt.Sprintf(`{"record_keys": ["id", "instance_group", "network", "deployment", "ip", "domain"],
	"record_infos": [["a", "web", "default", "shop", %q, %q]]}`, address, domain)
}

func (vm loneVM) holds(address, domain string) {
	vm.write(standin.VMRecords, "%s", webRecords(address, domain))
}

func (vm loneVM) write(path, format string, args ...any) {
	must(vm.t, vm.Write(path, fmt.Sprintf(format, args...)))
}

// recurses takes the JSON that follows the key recursors in bosh-dns's config.
func (vm loneVM) recurses(format string, args ...any) {
	setting := regexp.MustCompile(`"recursors":.*,"records_file"`)
	vm.write(standin.VMConfig, "%s", setting.ReplaceAllLiteralString(vm.Read(standin.VMConfig),
		`"recursors":`+fmt.Sprintf(format, args...)+`,"records_file"`))
}

func TestTraceFollowsAnOutsideNameToTheRecursors(t *testing.T) {
	vm := newLoneVM(t)
	good := serveDNS(t, gives("127.0.0.8"))
	dead := serveDNS(t, func(*dns.Msg) bool { return false })
	saysNo := serveDNS(t, answersWith(dns.RcodeNameError))
	vm.recurses(`[%q]`, good)
	vm.run(0, "trace example.com").takes("outside resolver:ok recursors:ok").says("127.0.0.8")
	vm.run(10, "trace example.com --resolver", saysNo).takes("outside resolver:fault recursors:ok").
		says("also says that when its recursors time out")

	vm.recurses(`[%q, %q], "excluded_recursors": [%[2]q]`, dead, good)
	vm.run(10, "trace example.com").lostAt("recursors").says(dead+" timed out", "Check that server")

	vm.recurses(`[%q]`, saysNo)
	vm.run(10, "trace db.internal").takes("outside resolver:fault recursors:fault").lostAt("recursors").
		says("Check the spelling", "If it should be an alias")
}

func TestTraceFollowsAHandlersNameToItsSource(t *testing.T) {
	vm := newLoneVM(t)
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("name") == "shop.apps.internal." && r.FormValue("type") == "1" {
			fmt.Fprint(w, `{"Answer": [{"type": 1, "data": "127.0.0.7"}]}`)
		} else {
			fmt.Fprint(w, `{"Answer": []}`)
		}
	}))
	defer source.Close()
	vm.secrets = append(vm.secrets, "hunter2")
	vm.write("jobs/adapter/dns/handlers.json", `[
		{"domain": "apps.internal.", "source": {"type": "http", "url": %q}},
		{"domain": "corp.test.", "source": {"type": "dns", "recursors": [%q]}},
		{"domain": "ads.test.", "source": {"type": "deny"}}]`,
		strings.Replace(source.URL, "//", "//user:hunter2@", 1), serveDNS(t, gives("127.0.0.8")))
	// The stand-in for bosh-dns has no handlers, so a recursor gives what they would.
	vm.recurses(`[%q]`, serveDNS(t, func(reply *dns.Msg) bool {
		address := map[string]string{"shop.apps.internal.": "127.0.0.7", "www.corp.test.": "127.0.0.8"}[reply.Question[0].Name]
		return address == "" || gives(address)(reply)
	}))
	vm.run(0, "trace shop.apps.internal").takes("handler resolver:ok handler:ok").says("127.0.0.7")
	vm.run(10, "trace other.apps.internal").lostAt("handler").says("answers with no address")
	vm.run(0, "trace www.corp.test").takes("handler resolver:ok handler:ok").says("127.0.0.8")
	vm.run(10, "trace www.ads.test").lostAt("handler").says("denies every name")
	vm.run(0, "trace upcheck.bosh-dns").takes("upcheck resolver:ok")
	source.Close()
	vm.run(10, "trace shop.apps.internal").lostAt("handler").says("cannot be reached", "handler for apps.internal")
}

func TestTraceBlamesAnAliasThatNoRecordCouldHelp(t *testing.T) {
	vm := newLoneVM(t)
	vm.write("jobs/web/dns/aliases.json", `{"fixed.test": ["127.0.0.9"], "cname.test": ["example.com"],
	"empty.test": [],
		"spoiled.test": ["*.web.default.shop.bosh", "*.web.shop.bosh"], "gone.test": ["*.api.default.shop.bosh"]}`)
	vm.write("jobs/zoo/dns/aliases.json", `{"Fixed.test": ["127.0.0.10"]}`)
	vm.RestartDNS()
	vm.run(0, "trace fixed.test").takes("job-alias resolver:ok aliases:ok").
		says("zoo/dns/aliases.json is hidden")
	for name, cause := range map[string]string{
		"cname.test": "only in its own records", "empty.test": "has no target",
		"spoiled.test": "q-s0.web.shop.bosh is malformed",
	} {
		vm.run(10, "trace", name).takes("job-alias resolver:fault aliases:fault").lostAt("aliases").says(cause)
	}
	vm.run(10, "trace www.fixed.test").takes("below-alias resolver:fault aliases:fault").says("there is an alias fixed.test")
	vm.run(10, "trace gone.test").takes("job-alias records:fault resolver:fault").says("The only group is web.default.shop")

	for _, malformed := range []string{`{"a.test": "127.0.0.9"}`, `{"a.test": [`, `{"": []}`} {
		vm.write("jobs/zoo/dns/aliases.json", "%s", malformed)
		vm.run(1, "trace fixed.test").says("zoo/dns/aliases.json is not a usable", "bosh-dns cannot start with it")
	}
}

func TestTraceJudgesAResolverAsBoshDNSAnswers(t *testing.T) {
	t.Parallel()
	holding := func(address, domain string) shell {
		s := newShell(t)
		s.flags = []string{"--vcap-root", t.TempDir(), "--records", tempFile(t, "records.json", webRecords(address, domain))}
		return s
	}
	s := holding("0000:0000:0000:0000:0000:0000:0000:0001", "bosh")
	s.run(0, "trace a.web.default.shop.bosh --resolver", serveDNS(t, gives("::1"))).takes("instance records:ok resolver:ok")
	empty := serveDNS(t, answersWith(dns.RcodeSuccess))
	s.run(0, "trace q-s1.web.default.shop.bosh --resolver", empty).takes("instance records:ok resolver:ok")
	s.run(10, "trace q-s3.web.default.shop.bosh --resolver", empty).lostAt("resolver")
	s.run(10, "trace q-s0.web.shop.bosh").says("FORMERR")
	s.run(0, "trace example.com --resolver", serveDNS(t, answersWith(dns.RcodeRefused))).takes("outside").says("usual on Noble")
	for outcome, answer := range map[string]func(*dns.Msg) bool{
		"timeout":  func(*dns.Msg) bool { return false },
		"nxdomain": answersWith(dns.RcodeNameError),
		"servfail": answersWith(dns.RcodeServerFailure),
		"empty":    answersWith(dns.RcodeSuccess),
		"answered": gives("127.9.9.9"),
	} {
		out := s.run(10, "trace", webGroup, "--resolver", serveDNS(t, answer)).lostAt("resolver")
		equal(t, "the outcome", out.Trace.Stages[4].Outcome, outcome)
	}
	holding("127.0.0.1", "").run(10, "trace", webGroup).lostAt("records").says("which bosh-dns ignores")
	holding("127.0.0.1", "Corp").run(10, "trace q-s0.web.default.shop.Corp").lostAt("records").says("has a capital letter")
}

func TestTheDirectorDoesNotJudgeANameThatOnlyVMsKnow(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Founding, standin.Options{})
	l.run(0, "trace example.com").takes("outside").says("The director has no part in it")
	l.run(10, "trace master.k8s.internal").takes("unknown").lostAt("").
		says("cannot be checked from here", "null-version")
	l.run(0, "repair -n")
	l.run(0, "trace master.k8s.internal").takes("unknown").says("cannot be checked from here", "--vms", "--aliases")
	l.run(0, "trace shop.apps.internal --resolver", serveDNS(t, gives("127.0.0.7"))).takes("unknown resolver:ok")
}

func TestTraceReadsTheOldTableOfGroups(t *testing.T) {
	onEach(t, fix.V268, fix.Healthy, func(t *testing.T, l *lab) {
		group, err := l.DB.GroupID("shop", "web", "instance-group")
		must(t, err)
		l.StopSyncDNS()
		l.sql("CREATE TABLE local_dns_encoded_instance_groups AS " +
			"SELECT id, name, deployment_id FROM local_dns_encoded_groups WHERE type = 'instance-group'")
		l.sql("DROP TABLE local_dns_encoded_groups")
		out := l.jumpbox().run(0, fmt.Sprintf("trace q-s0.q-g%d.bosh", group))
		equal(t, "addresses", len(out.Trace.Stages[0].Addresses), 3)
	})
}
