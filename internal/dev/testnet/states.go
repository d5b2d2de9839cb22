//go:build linux

package testnet

import (
	"crypto/x509"
	"errors"
	"fmt"
)

// State is something that operators have met on a VM. Not every one is a fault. Heal undoes it.
type State struct {
	Name string
	// Only is the stemcell that it needs, if any.
	Only Stemcell
	// Containers says that it needs them.
	Containers bool

	plant func(*VM) error
}

// Fits reports whether a VM can be in the state.
func (s State) Fits(vm *VM) bool {
	return (s.Only == "" || s.Only == vm.Stemcell) && (vm.Containers || !s.Containers)
}

// Plant puts the VM in a state.
func (vm *VM) Plant(state State) error {
	if !state.Fits(vm) {
		return fmt.Errorf("%s does not fit a VM like %+v", state.Name, vm.Spec)
	}
	return state.plant(vm)
}

const (
	// HandMadeName gives OutsideAddress under HostsEntryByHand.
	HandMadeName = "by-hand.test"
	// LateAlias is the alias that AliasOutsideLink adds.
	LateAlias = "late.other.test"
	// PortHog is the process that holds the ports under UDPPortsExhausted.
	PortHog = "port-hog"
	// Secret is in the VM's file that ContainerLinksToVM points at.
	Secret = "secret-of-the-vm.test"
)

// States of upstream servers. A lossy one is made with Break.
var (
	// UpstreamFailsZone makes both servers answer SERVFAIL for the zone of OutsideName.
	UpstreamFailsZone = State{Name: "upstream-fails-zone", plant: failZone}
	NoUpstream        = State{Name: "no-upstream", plant: removeUpstreams}
)

// States of bosh-dns.
var (
	// StaleEmptyAnswer leaves an empty answer for LastingName in the cache, for 300 s.
	StaleEmptyAnswer = State{Name: "stale-empty-answer", Only: Jammy, plant: cacheEmptyAnswer}
	// UDPPortsExhausted ends bosh-dns after about 20 s. The range of ports is narrowed, so that few files are needed.
	UDPPortsExhausted = State{Name: "udp-ports-exhausted", plant: runs(`
		echo 61000 61499 >/proc/sys/net/ipv4/ip_local_port_range
		cp /usr/bin/sleep /usr/local/bin/` + PortHog + `
		for _ in {1..2}; do
			while { exec {fd}<>/dev/udp/127.0.0.1/9; } 2>/dev/null; do :; done
			sleep 0.1
		done
		setsid ` + PortHog + ` infinity </dev/null >/dev/null 2>&1 &`)}
	Hung = State{Name: "hung", plant: runs(`kill -STOP "$(</var/vcap/sys/run/bosh-dns/bosh-dns.pid)"`)}
	// AliasNotLoaded writes LateAlias to the file, and leaves bosh-dns running.
	AliasNotLoaded = State{Name: "alias-not-loaded", plant: func(vm *VM) error {
		vm.settings.Aliases[LateAlias] = vm.settings.Aliases[AliasName]
		return vm.Write(AliasFile, asJSON(vm.settings.Aliases))
	}}
	Stopped = State{Name: "stopped", plant: runs(stop)}
	// CrashLoop is caught in one of monit's tries. The cause is a malformed alias file.
	CrashLoop = State{Name: "crash-loop", plant: runs(stop + failToStart + `
		for ago in 80 40 0; do
			echo "[$(date -u -d "-$ago seconds" '+UTC %b %e %T')] info     : 'bosh-dns' trying to restart"
		done >>/var/vcap/monit/monit.log`)}
	// PreStartFailed leaves monit with no process, for the same cause.
	PreStartFailed    = State{Name: "pre-start-failed", plant: failPreStart}
	RecordsUnreadable = State{Name: "records-unreadable", plant: func(vm *VM) error {
		return errors.Join(vm.do("chmod 600 "+RecordsFile), vm.Restart())
	}}
)

// States of the VM's health server, which show on its peers.
var (
	HealthCertificateNoSAN = State{Name: "health-no-san", plant: func(vm *VM) error {
		template := leaf("health.bosh-dns")
		template.DNSNames = nil
		return vm.replaceHealthCertificate(template, vm.network.ca)
	}}
	HealthCertificateClientOnly = State{Name: "health-client-only", plant: func(vm *VM) error {
		template := leaf("health.bosh-dns")
		template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
		return vm.replaceHealthCertificate(template, vm.network.ca)
	}}
	HealthCertificateOtherCA = State{Name: "health-other-ca", plant: func(vm *VM) error {
		other, err := newAuthority()
		if err != nil {
			return err
		}
		return vm.replaceHealthCertificate(leaf("health.bosh-dns"), other)
	}}
	HealthPortClosed = State{Name: "health-port-closed", plant: filters(`iif eth0 tcp dport 8853 reject with tcp reset`)}
	JobFailing       = State{Name: "job-failing", plant: runs(`kill "$(</var/vcap/sys/run/job.pid)"
		echo '{"state":"failing"}' >` + healthFile)}
)

// States of systemd-resolved, the resolver library and /etc/hosts.
var (
	JammySettingsOnNoble = State{Name: "jammy-settings", Only: Noble, plant: func(vm *VM) error {
		return vm.Configure(func(s *Settings) { *s = stockSettings(Jammy) })
	}}
	// LinkIsDefaultRoute is stock from v1.38.0 to v1.39.28.
	LinkIsDefaultRoute = State{Name: "link-is-default-route", Only: Noble, plant: func(vm *VM) error {
		return vm.Configure(func(s *Settings) { s.DefaultRoute = true })
	}}
	// AliasOutsideLink resolves only while the link is a default route.
	AliasOutsideLink = State{Name: "alias-outside-link", Only: Noble, plant: func(vm *VM) error {
		return errors.Join(
			vm.Configure(func(s *Settings) { s.Aliases[LateAlias] = s.Aliases[AliasName] }),
			vm.do("resolvectl domain bosh-dns bosh bosh-dns "+AliasName+" "+HandlerDomain))
	}}
	StubPassedBy = State{Name: "stub-passed-by", Only: Noble, plant: writes(resolvConf, upstreamLines+searchLine)}
	ResolverLost = State{Name: "resolver-lost", Only: Jammy, plant: writes(resolvConf, upstreamLines+searchLine)}
	SearchLost   = State{Name: "search-lost", plant: searches("")}
	// SearchHasWildcard makes a missing name give WrongAddress.
	SearchHasWildcard = State{Name: "search-has-wildcard", plant: searches(SearchDomain + " " + WildcardDomain)}
	HostsEntryByHand  = State{
		Name: "hosts-entry-by-hand", plant: runs("echo " + OutsideAddress + " " + HandMadeName + " >>/etc/hosts"),
	}
	HostsRewritten = State{Name: "hosts-rewritten", plant: func(vm *VM) error {
		return vm.Write("/etc/hosts", vm.agentHosts())
	}}
)

// States that a deploy passes through.
var (
	Draining = State{Name: "draining", plant: runs(`cd /var/vcap/monit/job
		for file in *; do : >"../unmonitored/${file%.monitrc}"; done`)}
	NoJobs = State{Name: "no-jobs", plant: func(vm *VM) error {
		return vm.do(vm.control("stop") + `rm -r /var/vcap/{jobs,monit/job,sys/log}/*
			[[ -L /etc/resolv.conf ]] || cp ` + resolvConfBase + " " + resolvConf)
	}}
	// ResolvConfNotYet has bosh-dns running, and bosh-dns-resolvconf not started.
	ResolvConfNotYet = State{Name: "resolv-conf-not-yet", Only: Jammy, plant: runs(
		jobDir + "bin/bosh_dns_resolvconf_ctl stop; cp " + resolvConfBase + " " + resolvConf + `
		: >/var/vcap/monit/unmonitored/bosh-dns-resolvconf`)}
)

// States of containers. The last four are hostile forms of the app container's resolv.conf.
var (
	ContainerGivenBoshDNS = State{
		Name: "container-given-bosh-dns", Only: Noble, Containers: true,
		plant: replacesAppResolver("echo nameserver " + BoshDNSAddress + " >resolv.conf"),
	}
	ContainerFirewalled = State{
		Name: "container-firewalled", Containers: true, plant: filters("iif app meta l4proto { tcp, udp } th dport 53 drop"),
	}
	JobWithoutRun = State{Name: "job-without-run", Only: Noble, Containers: true, plant: func(vm *VM) error {
		_, err := vm.Job.Run("umount -n -l /run")
		return err
	}}
	NodeCacheDown = State{Name: "node-cache-down", Containers: true, plant: runs(`pid=$(</run/unbound.pid)
		kill -KILL "$pid"
		while [[ -d /proc/$pid ]]; do sleep 0.01; done`)}
	ContainerLinksToVM = State{Name: "container-links-to-vm", Containers: true, plant: replacesAppResolver(
		`printf 'nameserver ` + FirstUpstream + `\nsearch ` + Secret + `\n' >/var/vcap/secret
		ln -s /var/vcap/secret resolv.conf`)}
	ContainerHasPipe = State{Name: "container-has-pipe", Containers: true, plant: replacesAppResolver("mkfifo resolv.conf")}
	ContainerEndless = State{
		Name: "container-endless", Containers: true, plant: replacesAppResolver("ln -s /dev/zero resolv.conf"),
	}
	// ContainerHugeFile is a regular file of a terabyte.
	ContainerHugeFile = State{
		Name: "container-huge-file", Containers: true, plant: replacesAppResolver("truncate -s 1T resolv.conf"),
	}
)

// RustCoreutils puts those in the place of every one of GNU's that a look uses.
var RustCoreutils = State{Name: "rust-coreutils", plant: runs(`
	for tool in base64 cut sha256sum sort stat tac tail timeout; do
		ln -s ` + unpackedAt + `/usr/bin/coreutils /usr/local/bin/$tool
	done
	[[ $(/usr/local/bin/timeout --version) != *GNU* ]]`)}

// Without is a VM that lacks a program. Without nsenter, Container.Command fails too.
func Without(program string) State {
	return State{Name: "without-" + program, plant: runs("rm -f {/usr,/usr/local}/{bin,sbin}/" + program)}
}
