# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154 # awk's fields are not the shell's, and look.sh sets $vcap

# udp_ports gives nothing unless next to all of the ports for outgoing queries are taken. Then it gives USED OF, and
# for the process that holds the most, HELD PID NAME.
udp_ports() { start udp-ports '' count_udp_ports; }

count_udp_ports() {
	local low high used proc=${vcap%/var/vcap}/proc
	read -r low high <<<"$(cat "$proc/sys/net/ipv4/ip_local_port_range" 2>/dev/null)"
	[[ $high ]] || return 0
	used=$(timeout 3 cat "$proc"/net/udp{,6} 2>/dev/null | awk -v low="$low" -v high="$high" '
		BEGIN { low = sprintf(":%04X", low); high = sprintf(":%04X", high) }
		{ port = substr($2, length($2) - 4) }
		port >= low && port <= high && !taken[port]++ { used++ }
		END { print used + 0 }')
	((used * 100 >= (high - low + 1) * 95)) || return 0
	echo "$used $((high - low + 1))"
	timeout 4 ss -uanp 2>/dev/null | awk -F '"' '
		match($3, /pid=[0-9]+/) { holder = substr($3, RSTART + 4, RLENGTH - 4) " " $2; held[holder]++ }
		held[holder] > most { most = held[holder]; worst = holder }
		END { if (most) print most, worst }'
}
