# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154 # awk's fields are not the shell's, and look.sh sets $vcap
# The queries. Replies are counted here, so that asking often sends little. Each call gives lines of these kinds:
#
#   replies NAME TYPE STATUS SLOW COUNT       STATUS is ANSWER for a reply with an address, and SLOW is 0 or 1
#   addresses NAME TYPE VARIED ADDRESS...     VARIED is 1 if not every answer had all of them
#   unreachable                               a query could not be delivered

# enter is what query_from puts before dig.
enter=()

count_replies='
function address(text) { if (!(times[key " " text]++)) listed[key] = listed[key] " " text }
END {
	for (reply in replies) print "replies", reply, replies[reply]
	for (key in listed) {
		varied = 0
		n = split(listed[key], each, " ")
		for (i = 1; i <= n; i++) if (times[key " " each[i]] < answers[key]) varied = 1
		print "addresses", key, varied listed[key]
	}
}'

# query LABEL LIMIT SERVER PORT [NAME TYPE]...  It ends after LIMIT seconds.
# Each name ends in a dot, so that dig cannot take it for anything else.
query() { start query "$1" ask_server "${@:2}"; }

ask_server() {
	set -o pipefail
	timeout "$1" "${enter[@]}" dig "@$2" -p "$3" +tries=1 +time=2 +noall +comments +question +answer +stats "${@:4}" |
		awk "$count_replies"'
			/^;; .*(connection refused|unreachable)/ && !closed++ { print "unreachable" }
			/->>HEADER<<-/ { status = $6; sub(/,/, "", status); key = "- A"; found = 0 }
			/^;[^; ]/ && $2 == "IN" { key = tolower(substr($1, 2)) " " $3 }
			/^[^;]/ && ($4 == "A" || $4 == "AAAA") { found = 1; address($5) }
			/^;; Query time:/ { answers[key] += found; replies[key " " (found ? "ANSWER" : status) " " ($4 >= 1000)]++ }'
}

# system LABEL LIMIT NAME... asks as a program on the VM would, once for each argument.
system() { start query "$1" ask_system "${@:2}"; }

ask_system() {
	set -o pipefail
	SECONDS=0
	timeout "$1" getent ahosts "${@:2}" | awk "$count_replies"'
		BEGIN { key = "- A" }
		NF > 2 { replies[key " ANSWER 0"]++; canonical = $3 }
		$2 == "STREAM" { address($1) }
		END { print "canonical", canonical }'
	local status=$?
	echo "seconds $SECONDS"
	return "$status"
}

# hosts NAME... lists each line of /etc/hosts that has one of the names, as NAME ADDRESS.
hosts() {
	start hosts '' awk -v names=" $* " '
		{ sub(/#.*/, ""); for (i = 2; i <= NF; i++) if (index(names, " " tolower($i) " ")) print tolower($i), $1 }' \
		"${vcap%/var/vcap}/etc/hosts"
}

# fetch LABEL CONFIG asks a handler over HTTP. Its URL may hold a login, so curl gets it on its input.
fetch() { start fetch "$1" ask_handler "$2"; }

ask_handler() {
	printf '%s\n' "$1" | timeout 7 curl -q --silent --no-buffer --globoff --max-time 2 --max-filesize 65536 \
		--noproxy '*' --write-out '\n@@ %{http_code}\n' --config -
}

# connect LABEL HOST PORT
connect() { start connect "$1" timeout 5 bash -c ': <"/dev/tcp/$0/$1"' "$2" "$3"; }
