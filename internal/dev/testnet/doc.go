// Package testnet makes hosts for tests of a lookup's path: deployed VMs, containers on them, and upstream servers.
//
// Every host has network, mount and process namespaces of its own. Its root is a private overlay of this machine's,
// and only the temporary folder is shared. The network has no route out, and all of it ends with the test process.
// It needs Linux, root, and these Debian packages:
//
//	bind9-dnsutils curl dbus-daemon iproute2 monit nftables util-linux
//	libevent-2.1-7 libnghttp2-14 libprotobuf-c1 libpython3.11 systemd
//
// The second line is for the libraries of unbound and systemd-resolved. Those two are only unpacked, into the user's
// cache folder, because installing them would take over this machine's resolver.
//
// The resolver library, dig, systemd-resolved and unbound are real. The director, the SSH servers, sudo and, unless the Spec
// says otherwise, monit are stand-ins. So is bosh-dns, unless BOSH_DNS names a folder that holds the real bosh-dns and bosh-dns-health, and
// perhaps bosh-dns-systemd-resolved-updater.
//
// A VM differs from a stock one in these ways. Recursors are tried in order. Health is checked every second. monit
// restarts nothing by itself, and bosh-dns-resolvconf mends resolv.conf only as it starts. The link bosh-dns is an
// empty bridge, and no default route. Containers reach only their VM.
package testnet
