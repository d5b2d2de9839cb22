//go:build testnet

package testnet

import (
	"regexp"
	"testing"
)

// scene is the VM that is in a state, and a healthy peer.
type scene struct {
	*testing.T
	vm, peer *VM
	// both is the addresses of the two.
	both string
}

const atBoshDNS = "@" + BoshDNSAddress + " "

func (s scene) byStemcell(jammy, noble string) string {
	return map[Stemcell]string{Jammy: jammy, Noble: noble}[s.vm.Stemcell]
}

func (s scene) monitSays(word string) { prints(s.T, s.vm, Monit+" summary", ".bosh-dns. +"+word) }

// peerLearns has the peer ask for the group, and waits for its opinion of the VM.
func (s scene) peerLearns(state string) {
	dig(s.peer, GroupName)
	prints(s.T, s.peer, instances, `"ip":"`+s.vm.IP+`".*"health_state":"`+state+`"`)
	want(s.T, dig(s.peer, GroupName), s.peer.IP)
}

func healthUnknown(reason string) func(scene) {
	return func(s scene) {
		s.peerLearns("unknown")
		logs(s.T, s.peer, "WARN - network error connecting to "+regexp.QuoteMeta(s.vm.IP)+": .*"+reason)
	}
}

func appResolverIs(description string) func(scene) {
	return func(s scene) {
		prints(s.T, s.vm, "stat -c '%F %s %N' /proc/"+s.vm.App.PID+"/root/etc/resolv.conf", description)
	}
}

var effects = []struct {
	state State
	check func(scene)
}{
	{UpstreamFailsZone, func(s scene) {
		want(s.T, dig(s.vm, OutsideName), s.byStemcell("NXDOMAIN", "SERVFAIL"))
		want(s.T, dig(s.vm, "@"+SecondUpstream+" "+OutsideName), "SERVFAIL")
		want(s.T, getent(s.vm, ShortName), ShortAddress)
		if s.vm.Stemcell == Jammy {
			logs(s.T, s.vm, `error recursing to "`+FirstUpstream+`:53": received SERVFAIL for `+OutsideName+`. from upstream`)
		}
	}},
	{NoUpstream, func(s scene) {
		want(s.T, dig(s.vm, OutsideName), s.byStemcell("NXDOMAIN", "REFUSED"))
		want(s.T, getent(s.vm, AliasName), s.both)
	}},
	{StaleEmptyAnswer, func(s scene) {
		want(s.T, dig(s.vm, LastingName), "NOERROR")
		want(s.T, dig(s.vm, "+norecurse "+LastingName), OutsideAddress)
		want(s.T, dig(s.vm, "@"+FirstUpstream+" "+LastingName), OutsideAddress)
		must(s.T, s.vm.Restart())
		want(s.T, dig(s.vm, LastingName), OutsideAddress)
	}},
	{UDPPortsExhausted, func(s scene) {
		want(s.T, getent(s.vm, AliasName), "")
		prints(s.T, s.vm, "ss -uanp", PortHog)
		logs(s.T, s.vm, `upcheck failed \(on udp: dial udp 169.254.0.2:53: connect: `)
	}},
	{Hung, func(s scene) {
		want(s.T, dig(s.vm, "+time=1 "+atBoshDNS+AliasName), silence)
		s.monitSays("running")
	}},
	{Stopped, func(s scene) {
		want(s.T, dig(s.vm, atBoshDNS+AliasName), silence)
		want(s.T, getent(s.vm, AliasName), "")
		want(s.T, getent(s.vm, s.peer.InstanceName()), s.peer.IP)
		s.monitSays("not monitored")
	}},
	{CrashLoop, func(s scene) {
		want(s.T, dig(s.vm, atBoshDNS+AliasName), silence)
		s.monitSays("not monitored")
		prints(s.T, s.vm, "cat /var/vcap/monit/monit.log", `^\[UTC .*\] info +: .bosh-dns. trying to restart`)
		prints(s.T, s.vm, "cat /var/vcap/sys/log/bosh-dns/*", "alias config file malformed")
	}},
	{PreStartFailed, func(s scene) {
		want(s.T, dig(s.vm, atBoshDNS+AliasName), silence)
		prints(s.T, s.vm, Monit+" status | grep -c Process", "^0$")
		prints(s.T, s.vm, Monit+" restart bosh-dns", "no service")
	}},
	{RecordsUnreadable, func(s scene) {
		want(s.T, dig(s.vm, atBoshDNS+AliasName), "NXDOMAIN")
		want(s.T, dig(s.vm, atBoshDNS+GroupName), s.byStemcell("NXDOMAIN", "REFUSED"))
		logs(s.T, s.vm, "Unable to open records file")
	}},
	{HealthCertificateNoSAN, healthUnknown("legacy Common Name")},
	{HealthCertificateClientOnly, healthUnknown("incompatible key usage")},
	{HealthCertificateOtherCA, healthUnknown("unknown authority")},
	{HealthPortClosed, healthUnknown("connection refused")},
	{JobFailing, func(s scene) { s.peerLearns("failing") }},
	{JammySettingsOnNoble, func(s scene) {
		must(s.T, s.vm.do(jobDir+"bin/bosh_dns_resolvconf_ctl stop; "+jobDir+"bin/bosh_dns_resolvconf_ctl start"))
		want(s.T, getent(s.vm, GroupName), "")
		want(s.T, dig(s.vm, atBoshDNS+GroupName), s.both)
	}},
	{LinkIsDefaultRoute, func(s scene) {
		prints(s.T, s.vm, "resolvectl default-route bosh-dns", "yes")
		want(s.T, getent(s.vm, OutsideName), OutsideAddress)
	}},
	{AliasOutsideLink, func(s scene) {
		want(s.T, getent(s.vm, LateAlias), "")
		must(s.T, s.vm.do("resolvectl default-route bosh-dns yes"))
		want(s.T, getent(s.vm, LateAlias), s.both)
	}},
	{StubPassedBy, func(s scene) {
		want(s.T, getent(s.vm, AliasName), "")
		want(s.T, dig(s.vm, "@"+StubAddress+" "+AliasName), s.both)
	}},
	{SearchLost, func(s scene) {
		want(s.T, getent(s.vm, ShortName), "")
		want(s.T, getent(s.vm, ShortName+"."+SearchDomain), ShortAddress)
	}},
	{SearchHasWildcard, func(s scene) {
		want(s.T, getent(s.vm, MissingName), WrongAddress)
		want(s.T, dig(s.vm, MissingName), "NXDOMAIN")
	}},
	{HostsEntryByHand, func(s scene) {
		want(s.T, getent(s.vm, HandMadeName), OutsideAddress)
		must(s.T, s.vm.Plant(HostsRewritten))
		want(s.T, dig(s.vm, atBoshDNS+HandMadeName), s.byStemcell("NXDOMAIN", "REFUSED"))
		want(s.T, getent(s.vm, HandMadeName), "")
	}},
	{Draining, func(s scene) {
		s.monitSays("not monitored")
		wantHealthy(s.T, s.vm)
	}},
	{NoJobs, func(s scene) {
		want(s.T, getent(s.vm, AliasName), "")
		want(s.T, getent(s.vm, OutsideName), OutsideAddress)
		prints(s.T, s.vm, "ls /var/vcap/jobs | wc -l", "^0$")
	}},
	{ResolvConfNotYet, func(s scene) {
		want(s.T, getent(s.vm, AliasName), "")
		want(s.T, dig(s.vm, atBoshDNS+AliasName), s.both)
		must(s.T, s.vm.do(Monit+" start bosh-dns-resolvconf"))
		prints(s.T, s.vm, "getent hosts "+AliasName, s.peer.IP)
	}},
	{ContainerGivenBoshDNS, func(s scene) {
		want(s.T, dig(s.vm.App, OutsideName), "REFUSED")
		want(s.T, dig(s.vm.App, AliasName), s.both)
	}},
	{ContainerFirewalled, func(s scene) {
		want(s.T, dig(s.vm.App, "+time=1 "+AliasName), silence)
		want(s.T, dig(s.vm, AliasName), s.both)
	}},
	{JobWithoutRun, func(s scene) {
		want(s.T, getent(s.vm.Job, OutsideName), "")
		want(s.T, getent(s.vm, OutsideName), OutsideAddress)
	}},
	{NodeCacheDown, func(s scene) {
		want(s.T, getent(s.vm.Pod, AliasName), "")
		want(s.T, getent(s.vm.App, AliasName), s.both)
	}},
	{ContainerLinksToVM, func(s scene) {
		prints(s.T, s.vm, "cat /proc/"+s.vm.App.PID+"/root/etc/resolv.conf", Secret)
		prints(s.T, s.vm.App, "cat /etc/resolv.conf", "No such file")
	}},
	{ContainerHasPipe, appResolverIs("^fifo")},
	{ContainerEndless, appResolverIs("/dev/zero")},
	{ContainerHugeFile, appResolverIs("^regular file 1099511627776")},
	{Without("dig"), func(s scene) {
		prints(s.T, s.vm, "dig -v", "not found")
		want(s.T, dig(s.peer, AliasName), s.both)
	}},
}

func TestEveryStateHasItsEffect(t *testing.T) {
	for _, stemcell := range []Stemcell{Jammy, Noble} {
		t.Run(string(stemcell), func(t *testing.T) {
			t.Parallel()
			n := start(t, Spec{Stemcell: stemcell, Containers: true}, Spec{Stemcell: Jammy})
			vm := n.VMs[0]
			for _, effect := range effects {
				if !effect.state.Fits(vm) {
					continue
				}
				t.Run(effect.state.Name, func(t *testing.T) {
					must(t, n.Heal())
					must(t, vm.Plant(effect.state))
					effect.check(scene{t, vm, n.VMs[1], addressesOf(n.VMs...)})
				})
			}
			must(t, vm.Heal())
			wantHealthy(t, vm)
		})
	}
}
