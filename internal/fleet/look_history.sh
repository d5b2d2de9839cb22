# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154 # awk's fields are not the shell's, and look.sh sets $vcap
# bosh-dns's log is counted here, so that its size does not matter. The lines that come of it:
#
#   series EVENT SUBJECT NAMES COUNT,COUNT... REASON    one count for each slot of time
#   start TIME                                          in seconds from 1970
#   order TIME, or monit LINE                           a boot, a deploy or a request, after which a start is due
#   unread slow|damaged|absent

count_events='
function seconds(minute,    year, month, days) {
	if (minute !~ /^[0-9][0-9][0-9][0-9].[0-9][0-9].[0-9][0-9].[0-9][0-9]:[0-9][0-9]$/) return -1
	year = substr(minute, 1, 4) + 0
	month = substr(minute, 6, 2) + 0
	if (month < 3) { year--; month += 12 }
	days = 365 * year + int(year / 4) - int(year / 100) + int(year / 400) + int((153 * (month - 3) + 2) / 5)
	days += substr(minute, 9, 2) - 719469
	return days * 86400 + substr(minute, 12, 2) * 3600 + substr(minute, 15, 2) * 60
}
function count(event, subject, name, reason,    key, slot) {
	key = event " " substr(subject, 1, 255)
	if (!(key in latest) && subjects[event]++ >= 24) return
	slot = int((time - from) * slots / (until - from))
	counts[key, slot < slots ? slot : slots - 1]++
	if (time >= latest[key]) { latest[key] = time; last[key] = reason }
	if (name != "" && names[key] < 100 && !named[key, name]++) names[key]++
}
function failure(event, server, name, reason) {
	name = tolower(name)
	count(event, server, name, reason)
	if (index(given, " " name " ")) count("name", name, "", server ": " reason)
}
function after(text, mark) { return index(text, mark) ? substr(text, index(text, mark) + length(mark)) : "" }
function upto(text, mark) { return index(text, mark) ? substr(text, 1, index(text, mark) - 1) : text }
# The URL of a handler may hold a login.
function host(url) { url = after(url, "//"); sub(/^.*@/, "", url); sub(/[\/?].*/, "", url); return url == "" ? "-" : url }

/^@unread / { print "unread", $2; next }
/^@order / { backward = ($2 == "backward"); next }
{
	at = index($0, "] ") + 2
	if (substr($0, at, 16) != minute) { minute = substr($0, at, 16); base = seconds(minute) }
	if (base < 0) next
	time = base + substr($0, at + 17, 2)
	# A few old lines may only mean that the clock was set.
	if (time < from) { if (backward && ++old > 1000) exit; next }
	old = 0
	if (time > until || index($0, " DEBUG - ")) next
	text = after($0, " - ")
	split(text, word, " ")
}
text ~ /^error recursing for / { failure("no-reply", upto(after(word[6], "\""), "\""), word[4], after(text, "\": ")) }
text ~ /^error recursing to .* received / && word[6] != "NXDOMAIN" {
	failure("error", upto(after(word[4], "\""), "\""), word[8], word[6])
}
text ~ /^error connecting to \047/ {
	reason = text
	sub(/^.*": /, "", reason)
	failure("no-reply", host(upto(after(text, "\047"), "\047")), upto(upto(after(text, "name="), "&"), "\""), reason)
}
text ~ /^non successful response / {
	failure("error", host(upto(after(text, "\047"), "\047")), "", "HTTP " substr(after(text, "&{"), 1, 3))
}
text ~ /^Unregister / && index(given, " " tolower(word[2]) " ") { count("name", tolower(word[2]), "", text) }
text ~ /^State for IP .* from running to / { count("peer", upto(after(text, "<"), ">"), "", word[9]) }
text ~ /^DNS blob updated from [1-9]/ { count("load", "-") }
text ~ /^upcheck failed \(/ { count("upcheck", "-", "", text) }
text ~ /^bosh-dns starting/ { count("start", "-"); if (starts++ < 100) printf "start %.0f\n", time }
END {
	for (key in latest) {
		list = counts[key, 0] + 0
		for (slot = 1; slot < slots; slot++) list = list "," (counts[key, slot] + 0)
		gsub(/https?:\/\/[^ "]+/, "URL", last[key])
		print "series", key, names[key] + 0, list, substr(last[key], 1, 200)
	}
}'

# events FROM UNTIL SLOTS LIMIT [NAME]...  It reads for at most LIMIT seconds, the newest file first.
events() { start events '' count_log "$@"; }

count_log() {
	local counts logs
	find_logs
	((${#logs[@]})) || echo unread absent
	((${#logs[@]})) || return 0
	counts=$(print_logs "$1" "$4" 2>/dev/null |
		awk -v from="$1" -v until="$2" -v slots="$3" -v given=" ${*:5} " "$count_events") || return
	echo "$counts"
	[[ $counts != *'start '[0-9]*'start '[0-9]* ]] || print_orders 2>/dev/null
	return 0
}

# find_logs sets $logs, the newest first. A VM has two once it has changed to bpm, or back.
find_logs() {
	local file
	logs=()
	for file in "$vcap"/sys/log/bosh-dns/bosh[_-]dns.stdout.log; do
		[[ -f $file && -r $file ]] || continue
		if [[ $file -nt ${logs[0]} ]]; then logs=("$file" "${logs[@]}"); else logs+=("$file"); fi
	done
}

# print_logs FROM LIMIT
print_logs() {
	local log file text deadline=$((SECONDS + $2))
	for log in "${logs[@]}"; do
		# A small file costs no process. A large one is read from its end, so that awk can stop where it gets old.
		if IFS= read -r -d '' -n 131072 text <"$log"; then
			print_in_time backward tac "$log"
		else
			printf '@order forward\n%s\n' "$text"
		fi
		for file in "$log"[.-]*; do
			[[ -f $file ]] && (($(stat -c %Y "$file") >= $1)) && print_in_time forward gzip -dcf "$file"
		done
	done
}

# print_in_time ORDER COMMAND... ends the subshell at $deadline. Some awks are very slow over a very long line.
print_in_time() {
	local status=124 left=$((deadline - SECONDS))
	echo "@order $1"
	if ((left > 0)); then
		timeout "$left" "${@:2}" | cut -b 1-1000
		status=${PIPESTATUS[0]}
	fi
	if ((status == 124)); then
		printf '\n@unread slow\n'
		exit
	fi
	((status == 0)) || printf '\n@unread damaged\n'
}

print_orders() {
	awk '$1 == "btime" { print "order", $2 }' "${vcap%/var/vcap}/proc/stat"
	# The agent writes these in each deploy. monit's log tells of the earlier ones.
	stat -c 'order %Y' "$vcap/bosh/spec.json" "$job"
	tail -c 1048576 "$vcap/monit/monit.log" |
		awk '/(stop|restart) service \047bosh-dns\047 on user request|\047bosh-dns\047 (stop action done|restart on user request)|Monit started/ {
			print "monit", substr($0, 1, 40) }' | tail -n 100
}
