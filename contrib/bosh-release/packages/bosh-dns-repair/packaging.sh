#!/bin/bash
# The package holds static binaries, so it fits any stemcell and compiles nothing.
set -eu

arch=amd64
[ "$(uname -m)" != aarch64 ] || arch=arm64
install -D -m 755 "bosh-dns-repair-linux-$arch" "$BOSH_INSTALL_TARGET/bin/bosh-dns-repair"
