# shellcheck shell=bash
# shellcheck disable=SC2154 # look.sh sets $vcap and $job
# This is all that can change a deployed VM. It is sent only by repair --fix-vms, to one VM at a time, after look*.sh.

# restart_process NAME returns before monit has done the work.
restart_process() { start acted '' timeout 20 "$vcap/bosh/bin/monit" restart "$1"; }

# It has a log of its own. What it starts must neither hold our output open, nor end with us.
run_pre_start() { start acted '' quietly setsid -w timeout --foreground 20 "$job/bin/pre-start"; }

quietly() { "$@" >/dev/null 2>&1; }

# The rest only reads.

log_end() {
	local logs
	find_logs
	((${#logs[@]})) && start log '' tail -n 20 "${logs[0]}"
}
