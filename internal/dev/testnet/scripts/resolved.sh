# shellcheck shell=bash
# Starts a message bus and systemd-resolved, from the unpacked packages. Run again, it restarts systemd-resolved.
set -eu
if [[ -f /run/resolved.pid ]]; then
	pid=$(</run/resolved.pid)
	kill "$pid"
	while [[ -d /proc/$pid ]]; do sleep 0.01; done
else
	libraries=$(echo /opt/unpacked/usr/lib/*/systemd)
	mkdir -p "${libraries#/opt/unpacked}" /run/{dbus,systemd}
	mount -n --bind "$libraries" "${libraries#/opt/unpacked}"
	ln -sf /opt/unpacked/usr/bin/resolvectl /usr/bin/resolvectl
	ln -sf ../run/systemd/resolve/stub-resolv.conf /etc/resolv.conf
	ip address add 169.254.0.53/32 dev lo
	dbus-daemon --config-file=/etc/dbus.conf --fork --nopidfile
fi
daemon=/opt/unpacked/lib/systemd/systemd-resolved
[[ -e $daemon ]] || daemon=/opt/unpacked/usr/lib/systemd/systemd-resolved
setsid $daemon </dev/null >/var/log/systemd-resolved.log 2>&1 &
echo $! >/run/resolved.pid
while [[ -d /proc/$! ]] && ((SECONDS < 30)); do
	resolvectl dns >/dev/null 2>&1 && exit
	sleep 0.02
done
cat /var/log/systemd-resolved.log
exit 1
