# shellcheck shell=bash
# bosh-dns-repair sends this to `sudo -n bash -s` on a deployed VM, with the other look*.sh, then calls their
# functions over the same input.
# It only reads and asks: it writes no file, and sends no private key. It must run on bash 4.3.
#
# The output is frames of three fields, each ended by a NUL: a kind, a label and a body. No variable can hold a NUL,
# so nothing on the VM can forge a frame.

export LC_ALL=C
shopt -s nullglob
vcap=${BOSH_DNS_REPAIR_VCAP:-/var/vcap}
job=$vcap/jobs/bosh-dns
most=1048577 # one past the limit, so that a file of exactly that size is read whole
pending=()

frame() { printf '%s\0%s\0%s\0' "$1" "$2" "$3"; }

# here sets $path to where a path from the config lies on this machine.
here() { path=${1/#\/var\/vcap\//$vcap/}; }

# show KIND FILE
show() {
	local text
	[[ -f $2 && -r $2 ]] || return 0
	# The read ends well only at the limit or at a NUL, which makes a file unusable and so must not go unseen.
	IFS= read -r -d '' -n "$most" text <"$2" && text+='?'
	frame "$1" "/var/vcap/${2#"$vcap"/}" "$text"
}

# start KIND LABEL COMMAND... runs the command beside the others. The last line of its body is its exit status.
start() {
	local fd
	exec {fd}< <(
		"${@:3}" 2>&1
		printf '\n%s' "$?"
	)
	pending+=("$1" "$2" "$fd")
}

# finish ends every reply.
finish() {
	local i fd text
	for ((i = 0; i < ${#pending[@]}; i += 3)); do
		fd=${pending[i + 2]}
		IFS= read -r -N "$most" -u "$fd" text
		exec {fd}<&-
		frame "${pending[i]}" "${pending[i + 1]}" "$text"
	done
	pending=()
	frame end '' ''
}

# certificate leaves out whatever else is in the file, in case a key was pasted there.
certificate() {
	local line inside='' text='' name=${1#"$job"/config/certs/}
	[[ -e $1 ]] || frame no-certificate "$name" ''
	[[ -f $1 && -r $1 ]] || return 0
	while IFS= read -r line || [[ $line ]]; do
		[[ $line == *-----BEGIN* ]] && inside=
		[[ $line == *'-----BEGIN CERTIFICATE-----'* ]] && inside=yes
		[[ $inside ]] && text+=$line$'\n'
		[[ $line == *-----END* ]] && inside=
	done <"$1"
	frame certificate "$name" "$text"
}

agent_health() { show health "$vcap/instance/health.json"; }

settings() {
	local now file machine=${vcap%/var/vcap} jobs=("$vcap"/jobs/*) homes=("$vcap"/bosh_ssh/bosh_dnsr_*)
	printf -v now '%(%s)T' -1
	frame clock '' "$now"
	# One of these users is our own.
	((${#homes[@]} > 1)) && start users '' stat -c '%Y %n' "${homes[@]}"
	show id "$vcap/instance/id"
	agent_health
	show resolv.conf "$machine/etc/resolv.conf"
	show nsswitch "$machine/etc/nsswitch.conf"
	show stub "$machine/run/systemd/resolve/stub-resolv.conf"
	((${#jobs[@]})) || frame no-jobs '' ''
	[[ -e $job || -L $job ]] || return 0
	frame job '' ''
	[[ -e $vcap/sys/run/bpm/bosh-dns/bosh-dns.pid ]] && frame bpm '' ''
	show config "$job/config/config.json"
	for file in "$job"/config/certs/{api,health}/{client,server}{,_ca}.crt; do
		certificate "$file"
	done
	for file in {api,health}/{client,server}.key; do
		[[ -s $job/config/certs/$file ]] || frame no-certificate "$file" ''
	done
}

# contents RECORDS ALIAS_GLOB HANDLER_GLOB ADDRESSES_GLOB
contents() {
	local path file pid IFS=
	here "$1"
	start digest '' sha256sum "$path"
	start mode '' stat -L -c '%a %U %G' "$path"
	here "$2"
	for file in $path; do
		show aliases "$file"
		# bosh-dns reads these only when it starts.
		for pid in "$vcap"/sys/run/{,bpm/}bosh-dns/bosh-dns.pid; do
			[[ -e $pid && $file -nt $pid ]] && frame changed "/var/vcap/${file#"$vcap"/}" ''
		done
	done
	here "$3"
	for file in $path; do
		show handlers "$file"
	done
	here "$4"
	for file in $path; do
		show addresses "$file"
	done
}

# records FILE
records() {
	local path
	here "$1"
	printf 'records\0\0'
	gzip -1 <"$path" | base64 -w 0
	printf '\0'
}

# version FILE gives the digits of a records.json's version, for a file that is not fetched.
version() {
	local path
	here "$1"
	start version '' version_in "$path"
}

version_in() { grep -a -o -m 1 -E '"version" *: *[0-9]+' "$1" | tail -n 1 | cut -d : -f 2; }

processes() { start monit '' timeout 5 "$vcap/bosh/bin/monit" status; }

links() { start resolvectl '' timeout 5 resolvectl status; }

# api PORT PATH [CURL_OPTION]... asks bosh-dns's own API.
api() {
	local certs=$job/config/certs/api
	curl -q --silent --max-time 5 --noproxy '*' --resolve "api.bosh-dns:$1:127.0.0.1" \
		--cacert "$certs/client_ca.crt" --cert "$certs/client.crt" --key "$certs/client.key" \
		"${@:3}" "https://api.bosh-dns:$1$2"
}

# has_groups API_PORT gives the HTTP status of a path that old releases lack.
has_groups() { start groups '' api "$1" /local-groups --output /dev/null --write-out '%{http_code}'; }

# logs SINCE gives the ends of those that were written since then, in seconds from 1970.
logs() {
	local file
	for file in "$vcap"/sys/log/bosh-dns/bosh{_,-}dns.std{out,err}.log; do
		[[ -f $file ]] && (($(stat -c %Y "$file") >= $1)) && start log "${file##*/}" tail -c 16384 "$file"
	done
	start monit-log '' tail -c 16384 "$vcap/monit/monit.log"
}
