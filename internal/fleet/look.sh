# shellcheck shell=bash
# bosh-dns-repair sends this to `sudo -n bash -s` on a deployed VM, then calls its functions over the same input.
# It only reads and asks: it writes no file, and sends no private key. It must run on bash 4.3.
#
# The output is frames of three fields, each ended by a NUL: a kind, a label and a body. No variable can hold a NUL,
# so nothing on the VM can forge a frame.

export LC_ALL=C
shopt -s nullglob
vcap=${BOSH_DNS_REPAIR_VCAP:-/var/vcap}
job=$vcap/jobs/bosh-dns
most=1048576
pending=()

frame() { printf '%s\0%s\0%s\0' "$1" "$2" "$3"; }

# here sets $path to where a path from the config lies on this machine.
here() { path=${1/#\/var\/vcap\//$vcap/}; }

# show KIND FILE
show() {
	local text
	[[ -f $2 && -r $2 ]] || return 0
	IFS= read -r -N "$most" text <"$2"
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

settings() {
	local now file homes=("$vcap"/bosh_ssh/bosh_dnsr_*)
	printf -v now '%(%s)T' -1
	frame clock '' "$now"
	# One of these users is our own.
	((${#homes[@]} > 1)) && start users '' stat -c '%Y %n' "${homes[@]}"
	show id "$vcap/instance/id"
	show resolv.conf "${vcap%/var/vcap}/etc/resolv.conf"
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

# contents RECORDS ALIAS_GLOB HANDLER_GLOB
contents() {
	local path file pid IFS=
	here "$1"
	start digest '' sha256sum "$path"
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

link() {
	start link-servers '' timeout 5 resolvectl dns bosh-dns
	start link-domains '' timeout 5 resolvectl domain bosh-dns
}

# query LABEL SERVER PORT [NAME TYPE]...  Each name ends in a dot, so that dig cannot take it for anything else.
query() {
	start query "$1" timeout 7 dig "@$2" -p "$3" +tries=2 +time=3 +noall +comments +question +answer "${@:4}"
}

# system NAME asks as a program on the VM would.
system() { start system "$1" timeout 7 getent ahosts "$1"; }

# connect LABEL HOST PORT
connect() {
	# shellcheck disable=SC2016 # the inner shell expands them
	start connect "$1" timeout 5 bash -c ': <"/dev/tcp/$0/$1"' "$2" "$3"
}

# served API_PORT sums up the id and address of each instance that bosh-dns has in memory.
served() { start served '' digest_instances "$1"; }

digest_instances() {
	local certs=$job/config/certs/api
	set -o pipefail
	curl -q --silent --fail --max-time 5 --noproxy '*' --resolve "api.bosh-dns:$1:127.0.0.1" \
		--cacert "$certs/client_ca.crt" --cert "$certs/client.crt" --key "$certs/client.key" \
		"https://api.bosh-dns:$1/instances" | cut -d '"' -f 2,4,18,20 | sha256sum
}

logs() {
	local file
	for file in "$vcap"/sys/log/bosh-dns/bosh{_,-}dns.std{out,err}.log; do
		[[ -f $file ]] && start log "${file##*/}" tail -c 16384 "$file"
	done
}

# Whatever a login printed ends here.
printf '\0'
