#!/bin/sh
# Pauses the watcher, and waits for the check that is under way. It always exits 0, or it would fail the backup.
run=/var/vcap/sys/run/bosh-dns-repair
mkdir -p "$run" && touch "$run/paused" && flock -w 20 "$run" true
exit 0
