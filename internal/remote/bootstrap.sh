#!/bin/sh
# Runs on the director as the login user: takes the binary from standard input, and runs it as root.
# $1 is a path that exists only on a director. The other arguments are for sudo's log.
# Each line from say is for bootstrap.go.
say() { printf '\nbosh-dns-repair: %s\n' "$*"; }
stop() {
	say "$(printf %s "$*" | tr '\n' ' ')"
	exit 1
}

# A dead link brings no end of input, so this ends an upload that has stopped growing.
watch_upload() {
	trap 'kill "$!"; exit' TERM
	size=0
	while :; do
		sleep 10 &
		wait "$!"
		before=$size
		size=$(wc -c <"$program")
		[ "$size" -gt "$before" ] || break
	done
	kill "$receiver"
}

cd "$HOME" || stop unwritable

# A folder is named after the shell that made it, and is a leftover once that shell is gone.
for old in .bosh-dns-repair.[0-9]*.??????; do
	owner=${old%.*}
	[ ! -d "$old" ] || grep -qs bosh-dns-repair "/proc/${owner##*.}/cmdline" || rm -rf "$old"
done

if ! sudo -n test -e "$1" </dev/null 2>/dev/null; then
	command -v sudo >/dev/null || stop no-sudo
	said=$(LC_ALL=C sudo -n true </dev/null 2>&1) || stop sudo-refused "$said"
	stop no-director
fi

folder=
trap 'rm -rf "$folder"' EXIT
# A second signal would end the trap above before it has removed anything.
trap 'trap "" HUP INT TERM PIPE; exit 1' HUP INT TERM PIPE
# Not /tmp, where a stemcell lets nothing run.
folder=$(LC_ALL=C mktemp -d "$HOME/.bosh-dns-repair.$$.XXXXXX") || stop unwritable
program=$folder/bosh-dns-repair
true >"$program" || stop unwritable
chmod 700 "$program"
[ -x "$program" ] || stop noexec
say platform "$(uname -sm)"

header=$(timeout 20 head -c 80) || stop upload-stalled
[ -n "$header" ] || stop upload-stalled
exec 3<&0 # a job in the background would get no standard input
LC_ALL=C dd bs=64K iflag=fullblock,count_bytes count="${header##* }" status=none <&3 >"$program" &
receiver=$!
exec 3<&-
watch_upload >/dev/null 2>&1 &
watcher=$!
wait "$receiver"
received=$?
kill "$watcher" 2>/dev/null
[ "$received" -lt 128 ] || stop upload-stalled
[ "$received" = 0 ] || stop unwritable
digest=$(openssl dgst -sha256 -r "$program" 2>/dev/null || sha256sum <"$program") # the first is four times as fast
[ "${digest%% *}" = "${header%% *}" ] || stop wrong-digest

shift
sudo -n "$program" ssh-far-side "$@"
say ended "$?"
