#!/bin/sh
rm -f /var/vcap/sys/run/bosh-dns-repair/paused
exit 0
