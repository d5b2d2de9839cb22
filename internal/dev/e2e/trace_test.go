package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const webGroup = "q-s0.web.default.shop.bosh"

func (o output) lostAt(stage string) output {
	o.t.Helper()
	if o.Trace.LostAt != stage {
		o.t.Fatalf("lost at %q, want %q:\n%s", o.Trace.LostAt, stage, o.Text)
	}
	return o
}

func (l *lab) recordsFile(vm fix.VM) string {
	records, _ := l.Records(vm.AgentID)
	return tempFile(l.t, "records.json", records)
}

func TestTraceUnderstandsEveryKindOfName(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		l := newLab(t, server, fix.V283, fix.Healthy, standin.Options{IncludeIndex: true})
		api, err := l.Deploy("shop", "API_server")
		must(t, err)
		group, err := l.DB.GroupID("shop", "API_server", "instance-group")
		must(t, err)
		l.sql("INSERT INTO local_dns_aliases (deployment_id, domain, group_id, placeholder_type) VALUES (1, 'api.internal', ?, NULL), (1, '_.api.internal', ?, 'uuid')", fmt.Sprint(group), fmt.Sprint(group))
		must(t, l.Publish(nil))
		aliases := tempFile(t, "aliases.json", `{"master.cfcr.internal": ["*.api-server.default.shop.bosh"],
		"_.cell.internal": ["_.web.default.shop.bosh"],
			"old.internal": ["*.api-servers.default.shop.bosh"], "loop.internal": ["pool.internal"],
			"pool.internal": ["loop.internal"]}`)
		web, all := l.VMs[1], l.VMs[0].IP+" "+l.VMs[1].IP+" "+l.VMs[2].IP
		for name, want := range map[string]string{
			web.UUID + ".web.default.shop.bosh": web.IP, "1.WEB.default.shop.bosh.": web.IP,
			"q-i1s0.web.default.shop.bosh": web.IP,
			webGroup:                       all, "q-a1n1s3.web.*.shop.bosh": all,
			fmt.Sprintf("q-s0.q-g%d.bosh", group): api.IP,
			"api.internal":                        api.IP, api.UUID + ".api.internal": api.IP,
			"master.cfcr.internal":         api.IP,
			web.UUID + ".cell.internal":    web.IP,
			web.AgentID + ".bosh-agent-id": web.IP,
		} {
			stages := l.run(0, "trace", name, "--aliases", aliases, "--records", l.recordsFile(web)).
				says("director's side is healthy", "/etc/resolv.conf").Trace.Stages
			for _, i := range []int{0, 1, 3} {
				equal(t, name+" at "+stages[i].Stage, strings.Join(stages[i].Addresses, " "), want)
			}
		}
		for name, want := range map[string]string{
			"q-s0.API_server.default.shop.bosh": "[q-s0.api-server.default.shop.bosh]",
			"old.internal":                      "[q-s0.api-server.default.shop.bosh]",
			"*.web.default.shop.bosh":           "[" + webGroup + "]", "q-a2.web.default.shop.bosh": "[]",
		} {
			equal(t, "suggestions for "+name, fmt.Sprint(l.run(10, "trace", name, "--aliases", aliases).
				lostAt("tables").Trace.Suggestions), want)
		}
		equal(t, "suggestions", fmt.Sprint(l.run(0, "trace apl.internal").takes("unknown").Trace.Suggestions),
			"[api.internal]")
		l.run(10, "trace gone.api.internal").takes("link-alias tables:fault blob:fault acknowledgements:ok")
		l.run(10, "trace www.x.api.internal").takes("below-alias aliases:fault")
		l.run(10, "trace loop.internal --aliases", aliases).lostAt("aliases").says("leads back to itself")
		l.run(10, "trace old.internal --aliases", aliases).
			says("The groups are api-server.default.shop and web.default.shop")

		l.sql("UPDATE local_dns_aliases SET health_filter = 'unhealthy'")
		l.jumpbox().run(0, "trace api.internal --resolver", serveDNS(t, answersWith(dns.RcodeSuccess))).
			says("there are none")
	})
}

func TestTraceNamesTheFirstStageAtFault(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		l.run(10, "trace 0.web.default.shop.bosh").lostAt("tables").says("include_index", "q-i0.web.default.shop.bosh")
		l.jumpbox(l.login()...).run(10, "trace 0.web.default.shop.bosh").lostAt("tables").says("include_index")
		equal(t, "the tables, with no blob to go by", l.jumpbox().run(0, "trace 0.web.default.shop.bosh").
			Trace.Stages[0].Status, "skipped")
		old, vm := l.recordsFile(l.VMs[0]), l.addLateVM("db")
		name := vm.UUID + ".db.default.shop.bosh"
		l.run(10, "trace", name).lostAt("tables").says("has no record", "bosh -d shop deploy")
		must(t, l.DB.AddRecord(vm))
		l.run(10, "trace", name).lostAt("blob").says("bosh-dns-repair repair")
		l.jumpbox().run(10, "trace", name).lostAt("blob")
		l.jumpbox().run(0, "trace", webGroup)

		l.SetUnresponsive(l.VMs[0].AgentID, true)
		must(t, l.Publish(nil))
		l.sql("UPDATE local_dns_blobs SET created_at = ?", l.DB.Ago(1e12))
		l.run(10, "trace", name).lostAt("acknowledgements").says(l.VMs[0].Name())
		l.SetUnresponsive(l.VMs[0].AgentID, false)
		l.awaitTick()

		l.run(10, "trace", name, "--records", old).lostAt("records").says("older than the latest blob")
		l.run(0, "trace", name).lostAt("")
		member := l.addLateVM("web")
		for _, name := range []string{webGroup, "q-s0.web.*.shop.bosh", member.AgentID + ".bosh-agent-id"} {
			l.run(10, "trace", name).lostAt("tables").says(member.Name() + " is running, but has no record")
		}
		l.sql("UPDATE local_dns_records SET agent_id = 'earlier' WHERE agent_id = ?", vm.AgentID)
		l.jumpbox().run(10, "trace", name).lostAt("tables").says("whose VM is gone")
		l.sql("DELETE FROM vms WHERE agent_id = ?", vm.AgentID)
		l.run(10, "trace", name).lostAt("tables").says("--remove-stale-records")
	})
}

func TestTraceDoesNotCallADirectorWithACriticalFindingHealthy(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	l.CrashJob("nats")
	out := l.run(0, "trace", webGroup).says("critical finding, director-process-down", "monit start nats")
	equal(t, "the summary", out.Summary, "No fault was found in the stages that could be checked.")
	out = l.run(10, "trace", webGroup, "--resolver", serveDNS(t, answersWith(dns.RcodeNameError)))
	equal(t, "the summary", out.Summary, "The first stage at fault is: resolver.")
}

func serveDNS(t *testing.T, answer func(reply *dns.Msg) (send bool)) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	go func() {
		_ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			if reply := new(dns.Msg).SetReply(query); answer(reply) {
				_ = w.WriteMsg(reply)
			}
		}))
	}()
	return conn.LocalAddr().String()
}

func TestTraceOnADeployedVMUsesItsFilesAndItsResolver(t *testing.T) {
	l := withVMs(t)
	newShell(t).run(1, "trace web.internal --vcap-root", t.TempDir()).says("no director here")
	vm := l.on(l.odd)
	out := vm.run(0, "trace", masterName).takes("job-alias records:ok resolver:ok")
	contains(t, vm.text(0, "trace "+masterName), "Path on this VM", "+-> bosh-dns", l.machines[3].Name())
	if strings.Contains(out.Summary, "healthy") {
		t.Error("it vouched for a director that it did not see")
	}
	vm.run(10, "trace q-s0.db.default.shop.bosh").lostAt("records")
	vm.run(10, "trace *.web.default.shop.bosh").lostAt("records").says("Use " + webGroup)

	records := tempFile(t, "records.json", l.odd.Read(standin.VMRecords))
	_, err := l.odd.Run("/var/vcap/bosh/bin/monit stop bosh-dns")
	must(t, err)
	vm.run(10, "trace", masterName).lostAt("resolver").says("monit restart bosh-dns")

	must(t, os.Remove(l.odd.Path(standin.VMRecords)))
	vm.run(10, "trace", masterName).lostAt("records").says("director has not delivered")
	// As a jumpbox it lends its aliases, and is not blamed.
	vm.run(0, "trace", masterName, "--records", records).takes("job-alias records:ok")
	vm.run(0, "trace", masterName, "--db-url", l.DB.URL()).takes("job-alias tables:ok acknowledgements:ok")
}
