#!/bin/bash
# Starts or stops the process of the bosh-dns job that this file is named for.
set -eu
job=/var/vcap/jobs/bosh-dns
bin=/var/vcap/packages/bosh-dns/bin
name=${0##*/}
name=${name%_ctl}
log=/var/vcap/sys/log/bosh-dns/$name
pidfile=/var/vcap/sys/run/bosh-dns/$name.pid
[[ $name == bosh_dns ]] && pidfile=${pidfile%/*}/bosh-dns.pid
address=169.254.0.2
cd $job

uses_resolved() { [[ $(<config/config.json) == *'"configure_systemd_resolved":true'* ]]; }

launch() {
	setsid setpriv --reuid=vcap --regid=vcap --clear-groups -- "$@" </dev/null >>"$log.stdout.log" 2>>"$log.stderr.log" &
	echo $! >"$pidfile"
}

add_address() {
	if ! uses_resolved; then
		ip address replace $address/32 dev lo
		return
	fi
	if [[ ! -e /sys/class/net/bosh-dns ]]; then
		# Not every kernel has dummy links.
		ip -batch - <<<"link add name bosh-dns type bridge
			address add $address/32 dev bosh-dns
			link set bosh-dns up"
		resolvectl dns bosh-dns $address
		[[ -e config/default-route ]] || resolvectl default-route bosh-dns no
	fi
	$bin/bosh-dns-systemd-resolved-updater --config $job/config/config.json
}

remove_address() {
	if uses_resolved; then
		ip link delete bosh-dns
	else
		ip address delete $address/32 dev lo
	fi
}

# On Noble nothing reads the head file, so there this changes nothing.
name_bosh_dns_first() {
	[[ -d /etc/resolvconf/resolv.conf.d && ! -L /etc/resolv.conf ]] || return 0
	echo "nameserver $address" >/etc/resolvconf/resolv.conf.d/head
	cat /etc/resolvconf/resolv.conf.d/{head,base} >/etc/resolv.conf.new
	mv /etc/resolv.conf.new /etc/resolv.conf # bosh-dns may be reading it
}

pid=
[[ -f $pidfile ]] && read -r pid <"$pidfile"
if [[ $1 == stop ]]; then
	[[ $pid ]] || exit 0
	kill -KILL "$pid" 2>/dev/null || true
	while [[ -d /proc/$pid ]]; do sleep 0.01; done
	rm "$pidfile"
	[[ $name != bosh_dns ]] || remove_address
	exit
fi
[[ $pid && -d /proc/$pid ]] && exit
case $name in
bosh_dns)
	add_address
	launch $bin/bosh-dns --config $job/config/config.json
	;;
bosh_dns_health) launch $bin/bosh-dns-health $job/config/health_server_config.json ;;
bosh_dns_resolvconf)
	name_bosh_dns_first
	launch sleep infinity
	;;
esac
