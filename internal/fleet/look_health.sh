# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154 # awk's fields are not the shell's, and look.sh sets $vcap

# served API_PORT tells what bosh-dns has in memory: a line of STATE ADDRESS for the first peers in each state of
# health, and last a digest of the id and address of every instance.
served() { start served '' digest_instances "$1"; }

digest_instances() {
	set -o pipefail
	api "$1" /instances --fail | awk -F '"' -v OFS='"' '
		{ print $2, $4, $18, $20 }
		$34 == "health_state" && $36 != "unchecked" && listed[$36]++ < 200 { states = states $36 " " $20 "\n" }
		END { printf "%s", states >"/dev/stderr" }' | sha256sum
}

# reasons ADDRESS... gives the last complaint that bosh-dns logged about each of those peers, as ADDRESS REASON.
reasons() { start reasons '' find_reasons "$@"; }

find_reasons() {
	local logs
	find_logs
	((${#logs[@]})) || return 0
	tail -c 1048576 "${logs[0]}" | awk -v peers=" $* " '
		/^\[HealthChecker\] .* (WARN|ERROR) - / && match($0, / (to|from) [0-9a-fA-F.:]+: /) {
			reason = substr($0, RSTART + RLENGTH)
			split(substr($0, RSTART, RLENGTH - 2), word, " ")
			sub(/^.*Get "?https:[^ ]* /, "", reason)
			if (/ - http error /) reason = "HTTP status " reason
			if (index(peers, " " word[2] " ")) last[word[2]] = substr(reason, 1, 250)
		}
		END { for (peer in last) print peer, last[peer] }'
}
