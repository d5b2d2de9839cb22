#!/bin/bash
# A stand-in for monit 5.2.5. It restarts nothing by itself.
shopt -s nullglob
state=/var/vcap/monit/unmonitored

# field SERVICE KEY prints the rest of a line in the service's file.
field() { sed -n "s/^ *$2 //p" "/var/vcap/monit/job/$1.monitrc" | tr -d '"'; }

status() {
	local file service pid word
	printf 'The monit daemon 5.2.5 uptime: 1h 2m \n\n'
	for file in /var/vcap/monit/job/*.monitrc; do
		{ read -r _ _ service && read -r _ _ file; } <"$file"
		pid=
		[[ -f $file ]] && read -r pid <"$file"
		if [[ -e $state/$service ]]; then
			word='not monitored'
		elif [[ $pid && -d /proc/$pid ]]; then
			word=running
		else
			word='Does not exist'
		fi
		if [[ $1 == summary ]]; then
			printf '%-35s %s\n' "Process '$service'" "$word"
			continue
		fi
		printf "Process '%s'\n  %-33s %s\n" "$service" status "$word"
		[[ $word == running ]] && printf '  %-33s %s\n' 'monitoring status' monitored pid "$pid"
		echo
	done
	printf "System 'system_localhost'\n  %-33s running\n" status
}

act() {
	[[ $1 == start ]] || : >"$state/$2"
	[[ $1 == stop || $1 == restart ]] && bash -c "$(field "$2" 'stop program')"
	[[ $1 == start || $1 == restart ]] && bash -c "$(field "$2" 'start program')" && rm -f "$state/$2"
}

case $1 in
status | summary) status "$1" ;;
start | stop | restart | unmonitor)
	if [[ ! -f /var/vcap/monit/job/$2.monitrc ]]; then
		echo 'monit: action failed -- There is no service by that name' >&2
		exit 1
	fi
	# Like the real one, it returns before the work is done.
	act "$1" "$2" </dev/null >/dev/null 2>&1 &
	;;
*) exit 1 ;;
esac
