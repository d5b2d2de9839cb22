//go:build linux

package testnet

import (
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
)

const (
	stop        = boshDNSControl + " stop; : >/var/vcap/monit/unmonitored/bosh-dns\n"
	failToStart = `echo '{' >` + AliasFile + `
		` + boshDNSControl + ` start 2>>/var/vcap/sys/log/bosh-dns/bosh_dns_ctl.stderr.log || true
		file=/var/vcap/sys/run/bosh-dns/bosh-dns.pid
		while [[ -f $file && -d /proc/$(<$file) ]]; do sleep 0.01; done
	`
)

func runs(lines string) func(*VM) error { return func(vm *VM) error { return vm.do(lines) } }

func writes(file, content string) func(*VM) error {
	return func(vm *VM) error { return vm.Write(file, content) }
}

func filters(rule string) func(*VM) error {
	return func(vm *VM) error {
		return vm.nft("table ip firewall {\nchain input { type filter hook input priority 0; " + rule + "; }\n}")
	}
}

func replacesAppResolver(lines string) func(*VM) error {
	return func(vm *VM) error { return vm.do("cd " + vm.App.Root + "/etc; rm resolv.conf\n" + lines) }
}

func failPreStart(vm *VM) error {
	return vm.do(stop + failToStart + "rm /var/vcap/monit/job/*")
}

func (vm *VM) interposeUpstreams(meddle meddler) error {
	return errors.Join(vm.interpose(FirstUpstream, "", meddle), vm.interpose(SecondUpstream, "", meddle))
}

func failZone(vm *VM) error {
	_, zone, _ := strings.Cut(OutsideName, ".")
	return vm.interposeUpstreams(func(query *dns.Msg, pass func() *dns.Msg) *dns.Msg {
		if dns.IsSubDomain(zone+".", query.Question[0].Name) {
			return bareReply(query, dns.RcodeServerFailure)
		}
		return pass()
	})
}

func removeUpstreams(vm *VM) error {
	if vm.Stemcell == Jammy {
		return errors.Join(
			vm.Write(resolvConfBase, searchLine), vm.Write(resolvConf, "nameserver "+BoshDNSAddress+"\n"+searchLine),
			vm.Restart())
	}
	return vm.setResolved("DNS", "")
}

func searches(domains string) func(*VM) error {
	return func(vm *VM) error {
		if vm.Stemcell == Noble {
			return vm.setResolved("Domains", domains)
		}
		return vm.do("sed -i 's/^search .*/search " + domains + "/; /^search $/d' " + resolvConf + " " + resolvConfBase)
	}
}

// setResolved restarts systemd-resolved, which reads its files only as it starts. It keeps what it was told of links.
func (vm *VM) setResolved(key, value string) error {
	return vm.do(fmt.Sprintf("sed -i 's/^%s=.*/%[1]s=%s/' %s\n", key, value, resolvedConf) + script("resolved"))
}

func cacheEmptyAnswer(vm *VM) error {
	soa, err := dns.NewRR("outside.example. 300 SOA ns.example. admin.example. 1 3600 600 86400 300")
	if err != nil {
		return err
	}
	var cached atomic.Bool
	defer cached.Store(true)
	err = vm.interposeUpstreams(func(query *dns.Msg, pass func() *dns.Msg) *dns.Msg {
		if cached.Load() {
			return pass()
		}
		reply := bareReply(query, dns.RcodeSuccess)
		reply.Ns = []dns.RR{soa}
		return reply
	})
	if err != nil {
		return err
	}
	_, err = vm.exchange("udp", BoshDNSAddress, new(dns.Msg).SetQuestion(LastingName+".", dns.TypeA), 5*time.Second)
	return err
}

func (vm *VM) replaceHealthCertificate(template *x509.Certificate, issuer *authority) error {
	control := jobDir + "bin/bosh_dns_health_ctl"
	return errors.Join(
		vm.writeCertificate("health/server", template, issuer),
		vm.do(control+" stop; "+control+" start"),
		vm.awaitBoshDNS())
}
