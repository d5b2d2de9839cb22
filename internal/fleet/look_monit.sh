# shellcheck shell=bash
# shellcheck disable=SC2154 # look.sh sets $vcap

# monit_rules gives the lines of monit's files that name a service or what it depends on, and its recent restarts.
monit_rules() {
	local file line rules=
	for file in "$vcap"/monit/job/*; do
		[[ -f $file ]] || continue
		while IFS= read -r line || [[ $line ]]; do
			line=${line%%#*}
			[[ ${line,,} =~ check|depend || $rules =~ ,[[:space:]]*$ ]] && rules+=$line$'\n'
		done <"$file"
	done
	frame monit-rules '' "$rules"
	start monit-restarts '' restart_orders
}

restart_orders() { tail -c 1048576 "$vcap/monit/monit.log" | grep -a -E 'restart.* on user request' | tail -n 100; }
