#!/bin/bash
# Starts and stops the watcher for monit. It runs as root and without bpm, since the watcher asks monit about sync-dns.
job=/var/vcap/jobs/bosh-dns-repair
run=/var/vcap/sys/run/bosh-dns-repair
log=/var/vcap/sys/log/bosh-dns-repair/watch.log

# monit watches this loop, and not the watcher. So a bad setting or a port in use cannot fail the deploy of the director.
keep_watching() {
	trap 'wait; exit' TERM
	mapfile -t flags <"$job/config/settings"
	while :; do
		/var/vcap/packages/bosh-dns-repair/bin/bosh-dns-repair watch --vcap-root /var/vcap \
			--web-config "$job/config/web.yml" "${flags[@]}" &
		wait "$!"
		sleep 60 &
		wait "$!"
	done
}

# After a crash, the pid in the file may be another program's.
is_running() {
	read -r pid <"$run/pid" && grep -qs "$job/bin/ctl" "/proc/$pid/cmdline"
} 2>/dev/null

start() {
	is_running && return
	mkdir -p "$run" "${log%/*}"
	# A full disk must not keep it from starting.
	touch "$log" || log=/dev/null
	cd / || return
	setsid "$job/bin/ctl" loop </dev/null >>"$log" 2>&1 &
	echo "$!" >"$run/pid"
}

stop() {
	if is_running; then
		kill -TERM -- "-$pid"
		for _ in {1..50}; do
			is_running || break
			sleep 0.1
		done
		kill -KILL -- "-$pid" 2>/dev/null
	fi
	rm -f "$run/pid"
}

case $1 in
start) start ;;
stop) stop ;;
loop) keep_watching ;;
*) echo "Usage: $0 start|stop" >&2 && exit 1 ;;
esac
