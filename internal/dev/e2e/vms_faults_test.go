package e2e

import (
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

const checkVMs = "check --vms --name " + masterName

func (l *vmLab) monit(command string) {
	_, err := l.odd.Run("/var/vcap/bosh/bin/monit " + command)
	must(l.t, err)
}

func (l *vmLab) becomeNoble() {
	l.edit(l.odd, standin.VMConfig, `"configure_systemd_resolved":false`, `"configure_systemd_resolved":true`)
	must(l.t, l.odd.Write(standin.VMResolvConf, "nameserver 127.10.255.53\n"))
}

// deadServer returns an address that takes queries and answers none.
func deadServer(t testing.TB) string {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return socket.LocalAddr().String()
}

// addAliasLate writes a file that the running bosh-dns has not read.
func (l *vmLab) addAliasLate() {
	must(l.t, l.odd.Write(standin.VMAliases, `{"shop.example":["*.web.default.shop.bosh"]}`))
	earlier := time.Now().Add(-time.Hour)
	must(l.t, os.Chtimes(l.odd.Path(standin.VMPIDFile), earlier, earlier))
}

func TestVMsWithAFaultAreGivenACommandThatWorks(t *testing.T) {
	t.Parallel()
	const both = "vm-resolver:critical vm-lookup:critical"
	for name, test := range map[string]struct {
		plant       func(*vmLab)
		finds, says string
	}{
		"stopped":             {func(l *vmLab) { l.monit("stop bosh-dns") }, both, "bosh-dns is stopped"},
		"hung":                {func(l *vmLab) { l.odd.HangDNS.Store(true) }, both, "bosh-dns is hung"},
		"serving old records": {func(l *vmLab) { l.serveOldRecords(l.odd) }, both, "does not serve what its records.json"},
		"serving an old address that nobody asked for": {func(l *vmLab) {
			latest := l.odd.Read(standin.VMRecords)
			l.edit(l.odd, standin.VMRecords, l.machines[0].IP, "127.10.9.9")
			l.odd.RestartDNS()
			l.odd.FreezeDNS.Store(true)
			must(l.t, l.odd.Write(standin.VMRecords, latest))
		}, "vm-resolver:critical", "does not serve what its records.json"},
		"an alias not loaded": {(*vmLab).addAliasLate, "vm-resolver:critical", "and alias files say"},
		"not first in resolv.conf": {func(l *vmLab) {
			must(l.t, l.odd.Write(standin.VMResolvConf, "# by dhclient\nnameserver 127.10.255.1\nnameserver "+l.odd.IP+"\n"))
		}, both, "resolv.conf starts with 127.10.255.1"},
		"not routed on Noble": {func(l *vmLab) {
			l.becomeNoble()
			l.run(0, checkVMs).finds("")
			l.addAliasLate()
		}, "vm-resolver:critical", "does not serve what its records.json"},
		"no health server": {
			func(l *vmLab) { l.monit("stop bosh-dns-healthcheck") }, "vm-resolver:warning", "healthcheck is not running",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := withVMs(t)
			test.plant(l)
			found := l.run(10, checkVMs).finds(test.finds).says(test.says).singlesOut(l.odd, "fault")
			l.obey(found.advice("vm-resolver"))
			l.run(0, checkVMs+" --instance "+l.odd.Name()).finds("")
			l.noUserIsLeft()
		})
	}
}

func TestVMsWithAFaultThatNeedsADeploy(t *testing.T) {
	t.Parallel()
	write := func(file, text string) func(*vmLab) {
		return func(l *vmLab) {
			must(l.t, l.odd.Write(file, text))
			later := time.Now().Add(time.Hour)
			must(l.t, os.Chtimes(l.odd.Path(standin.VMPIDFile), later, later))
		}
	}
	for name, test := range map[string]struct {
		plant       func(*vmLab)
		finds, says string
	}{
		"a dead recursor": {
			func(l *vmLab) { l.edit(l.odd, standin.VMConfig, l.fleet.Recursor, deadServer(l.t)) },
			"vm-resolver:critical", "the recursor for external names gives no answer",
		},
		"one of two recursors dead": {
			func(l *vmLab) {
				l.edit(l.odd, standin.VMConfig, `"recursors":[`, `"recursors":["`+deadServer(l.t)+`",`)
			},
			"vm-resolver:warning", "Another server answers",
		},
		"a dead handler": {func(l *vmLab) {
			write(standin.VMHandlers, `[{"domain":"corp.","source":{"type":"dns","recursors":["`+deadServer(l.t)+`"]}}]`)(l)
		}, "vm-resolver:critical", "the handler for names under corp."},
		"a malformed handler": {
			write(standin.VMHandlers, `[{"domain":"corp.","source":{"type":"dns"}}]`),
			"vm-resolver:critical", "handlers.json is malformed",
		},
		"a certificate about to expire": {
			func(l *vmLab) { must(l.t, l.odd.ExpireHealthAt(time.Now().Add(72*time.Hour))) },
			"certificate-expiry:warning", "health/server.crt",
		},
		"a malformed alias file": {write(standin.VMAliases, `{"a":`), "alias-broken:warning", "aliases.json is malformed"},
		"a malformed alias": {
			write(standin.VMAliases, `{"a":["web.default.shop.bosh"]}`), "alias-broken:warning", "malformed",
		},
		"a chained alias": {
			write(standin.VMAliases, `{"_.a":["`+masterName+`"]}`), "alias-broken:warning", "follows a chain only",
		},
		"a hidden alias": {
			write("jobs/zoo/dns/aliases.json", `{"`+masterName+`":["*.web.default.shop.bosh"]}`),
			"alias-broken:warning", "jobs/zoo/dns/aliases.json",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := withVMs(t)
			test.plant(l)
			found := l.run(10, checkVMs).finds(test.finds).says(test.says).singlesOut(l.odd, "fault")
			contains(t, found.fleet().Findings[0].Next, "deploy")
		})
	}
}

func TestVMsAreNeverAdvisedARestartThatWouldFail(t *testing.T) {
	t.Parallel()
	for blocker, plant := range map[string]func(*vmLab) error{
		"client.crt has expired": func(l *vmLab) error { return l.odd.ExpireHealthAt(time.Now().Add(-time.Hour)) },
		"aliases.json as it is":  func(l *vmLab) error { return l.odd.Write(standin.VMAliases, `{"a":["a"]}`) },
		"handlers.json as it is": func(l *vmLab) error { return l.odd.Write(standin.VMHandlers, `{`) },
		"with no records":        func(l *vmLab) error { return os.Remove(l.odd.Path(standin.VMRecords)) },
		"server.key is missing, empty": func(l *vmLab) error {
			return l.odd.Write(standin.VMCertificates+"api/server.key", "")
		},
		"server.crt is missing": func(l *vmLab) error {
			return os.Remove(l.odd.Path(standin.VMCertificates + "api/server.crt"))
		},
	} {
		t.Run(blocker, func(t *testing.T) {
			l := withVMs(t)
			l.odd.HangDNS.Store(true)
			must(t, plant(l))
			found := l.run(10, checkVMs).singlesOut(l.odd, "fault")
			contains(t, found.advice("vm-resolver"), "Do not restart", blocker)
			equal(t, "a restart is advised", strings.Contains(found.Text, "monit restart"), false)
		})
	}
}

func TestVMsQuoteWhyBoshDNSDidNotStart(t *testing.T) {
	l := withVMs(t)
	must(t, l.odd.ExpireHealthAt(time.Now().Add(-time.Hour)))
	l.odd.RestartDNS()
	l.run(10, "check --vms").finds("certificate-expiry:critical vm-resolver:critical").singlesOut(l.odd, "fault").
		says("monit cannot start it", "failed to load keypair")
}

func TestVMsWithoutBoshDNS(t *testing.T) {
	l := withVMs(t)
	must(t, os.RemoveAll(l.odd.Path("jobs")))
	must(t, l.odd.Write("jobs/web/monit", ""))
	l.on(l.odd).run(0, "check --name", l.odd.UUID+".web.default.shop.bosh").finds("vm-resolver:info")
	l.run(10, checkVMs).finds("vm-lookup:critical vm-resolver:warning").singlesOut(l.odd, "fault").says("bosh-dns is not installed there")

	// The address is only written down: with no bosh-dns and no --name, the script makes no query at all.
	must(t, l.odd.Write(standin.VMResolvConf, "nameserver 169.254.0.2\n"))
	l.run(10, "check --vms").finds("vm-resolver:critical").singlesOut(l.odd, "fault").
		says("bosh -d shop recreate web/" + l.odd.UUID)
}

func TestVMsThatShareAProblemShareAFinding(t *testing.T) {
	l := withVMs(t)
	for _, machine := range l.machines[:3] {
		must(t, machine.Write(standin.VMResolvConf, ""))
		must(t, machine.Write(standin.VMAliases, `{"db.internal":["*.renamed.default.shop.bosh"]}`))
	}
	found := l.run(10, "check --vms").finds("vm-resolver:critical alias-broken:info").says("On 3 VMs")
	contains(t, found.advice("vm-resolver"), "`bosh -d shop ssh web -c ")
	contains(t, l.text(10, "check --vms"), "shop/web (3 VMs)", "No fault was found on 1 other VM")
	l.obey(found.advice("vm-resolver"))
	l.run(10, "check --vms --name db.internal -d shop").finds("vm-lookup:critical alias-broken:info").
		says("which no record matches")
}
