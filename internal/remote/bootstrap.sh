#!/bin/sh
# Runs on the director as the login user: takes the binary from standard input, and runs it as root.
# $1 is a path that exists only on a director. Each line from say is for bootstrap.go.
say() { printf '\nbosh-dns-repair: %s\n' "$(printf %s "$*" | tr '\n' ' ')"; }
stop() {
	say "$@"
	exit 1
}

said=$(cd "$HOME" 2>&1) || stop unwritable "$said"
cd "$HOME" || exit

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
trap 'exit 1' HUP INT TERM PIPE
# Not /tmp, where a stemcell lets nothing run.
said=$(LC_ALL=C mktemp -d "$HOME/.bosh-dns-repair.$$.XXXXXX" 2>&1) || stop unwritable "$said"
folder=$said
program=$folder/bosh-dns-repair
said=$(LC_ALL=C touch "$program" 2>&1) || stop unwritable "$said"
chmod 700 "$program"
[ -x "$program" ] || stop noexec
say platform "$(uname -sm)"

# A dead link brings no end of input, so each piece has a time limit.
header=$(timeout 20 head -c 80) || stop upload-stalled
left=${header##* }
while [ "${left:-0}" -gt 0 ]; do
	piece=$((left < 524288 ? left : 524288))
	said=$(LC_ALL=C timeout 20 head -c "$piece" 2>&1 >>"$program")
	case $? in
	0) left=$((left - piece)) ;;
	124) stop upload-stalled ;;
	*) stop unwritable "$said" ;;
	esac
done
digest=$(sha256sum <"$program")
[ "${digest%% *}" = "${header%% *}" ] || stop wrong-digest

sudo -n "$program" ssh-far-side
say ended "$?"
