//go:build linux

package testnet

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testnet/standindns"
)

const (
	packageBin = "/var/vcap/packages/bosh-dns/bin/"
	updater    = "bosh-dns-systemd-resolved-updater"
	// unpackedAt is where hosts see the unpacked packages.
	unpackedAt = "/opt/unpacked"
)

var standIns = map[string]func(configFile string) error{
	"bosh-dns":        standindns.Serve,
	"bosh-dns-health": standindns.ServeHealth,
	updater:           standindns.RouteDomains,
}

// A VM sees the test program under the names of bosh-dns's programs. Started so, it is their stand-in.
func init() {
	folder, name := path.Split(os.Args[0])
	if folder != packageBin {
		return
	}
	if err := standIns[name](os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// RealBoshDNS reports whether VMs run the real bosh-dns.
func RealBoshDNS() bool { return os.Getenv("BOSH_DNS") != "" }

// boshDNSMounts returns each program's path on this machine, followed by its path on a VM.
func boshDNSMounts() (mounts []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for name := range standIns {
		source := self
		if RealBoshDNS() {
			brought := filepath.Join(os.Getenv("BOSH_DNS"), name)
			if _, err := os.Stat(brought); err == nil {
				source = brought
			} else if name != updater {
				return nil, fmt.Errorf("BOSH_DNS must name a folder with bosh-dns and bosh-dns-health: %w", err)
			}
		}
		mounts = append(mounts, source, packageBin+name)
	}
	return mounts, nil
}

// unpacked returns a folder with Debian's systemd-resolved, unbound and rust-coreutils.
// They are never installed: the first would replace this machine's resolv.conf, and two would start a service.
var unpacked = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "bosh-dns-repair-hosts")
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(cache, "unpacking")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	unpack := exec.Command("sh", "-ec", `apt-get download systemd-resolved libsystemd-shared unbound rust-coreutils
		for package in *.deb; do dpkg -x "$package" root; done`)
	unpack.Dir = work
	if _, err := outputOf(unpack); err != nil {
		return "", fmt.Errorf("run apt-get update, and try again: %w", err)
	}
	// Another test process may have been quicker, and that is as good.
	if err := os.Rename(filepath.Join(work, "root"), folder); err != nil && !os.IsExist(err) {
		return "", err
	}
	return folder, nil
})
