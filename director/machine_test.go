package director

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

func TestTheSystemsDFMeasuresADisk(t *testing.T) {
	vm := newVM(t, "")
	put(t, vm.root, "store/file", "")
	var actual syscall.Statfs_t
	if err := syscall.Statfs(vm.root.Path("store"), &actual); err != nil {
		t.Fatal(err)
	}
	machine := vm.Machine(t.Context())
	if len(machine.Disks) != 1 || machine.DisksUnseen != "Cannot measure /var/vcap/data: there is no such folder." {
		t.Fatalf("got %+v", machine)
	}
	disk := machine.Disks[0]
	if disk.Path != "/var/vcap/store" || uint64(disk.Bytes) != actual.Blocks*uint64(actual.Bsize) ||
		disk.FreeBytes > disk.Bytes {
		t.Errorf("got %+v for %+v", disk, actual)
	}
}

func TestParseDisk(t *testing.T) {
	const titles = "1B-blocks Avail Inodes IFree\n"
	for output, want := range map[string]dnsblob.Disk{
		titles + " 900  80 70 6\n": {Bytes: 900, FreeBytes: 80, Inodes: 70, FreeInodes: 6},
		titles + "900 80 - -\n":    {Bytes: 900, FreeBytes: 80},
		titles + "0 0 0 0\n":       {},
		titles:                     {},
	} {
		if got, err := parseDisk("", output); got != want || (err == nil) != (want.Bytes > 0) {
			t.Errorf("%q: got %+v, %v", output, got, err)
		}
	}
}

func putMonit(t *testing.T, vm *VM, status string, names ...string) {
	t.Helper()
	text := oldMonit + "\n\nSystem 'vm'\n  status  running\n"
	for _, name := range names {
		text += fmt.Sprintf("\nProcess '%s'\n  status   %s\n  monitoring status  %[2]s\n", name, status)
	}
	putScript(t, vm.root, "bosh/bin/monit", "cat <<'END'\n"+text+"END")
}

func TestABlobstoreThatIsNotUsedIsLeftOut(t *testing.T) {
	for provider, want := range map[string]int{"davcli": 2, "s3cli": 1} {
		vm := newVM(t, "blobstore: {provider: "+provider+"}")
		putMonit(t, vm, "Does not exist", "nats", "blobstore_nginx")
		got := vm.Machine(t.Context()).Processes
		if len(got) != want || got[0] != (dnsblob.MonitProcess{Name: "nats", State: dnsblob.MonitGone}) {
			t.Errorf("%s: got %v", provider, got)
		}
	}
}

func TestAllStopped(t *testing.T) {
	for status, want := range map[string]bool{"not monitored": true, "running": false, "Does not exist": false} {
		vm := newVM(t, "")
		putMonit(t, vm, status, "director", "worker_1", syncService)
		if got := vm.SyncDNS(t.Context()).AllStopped; got != want {
			t.Errorf("%s: got %t", status, got)
		}
	}
}

func TestAnotherMachinesHealthIsNotTheDirectors(t *testing.T) {
	root := Root(t.TempDir())
	vm := NewVM(must(LoadConfig(put(t, root, "copy.yml", "db: {}"), root)), nil)
	putMonit(t, vm, "Does not exist", "nats")
	put(t, root, "jobs/nats/config/nats_client_ca.pem", certificateUntil(2020))
	if machine, certificates := vm.Machine(t.Context()), vm.Certificates(); machine != nil || certificates != nil {
		t.Errorf("got %+v and %v", machine, certificates)
	}
}

func certificateUntil(year int) string {
	return string(must(standin.NewAuthorityUntil(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))).Certificate)
}

func TestCertificates(t *testing.T) {
	const config = "jobs/director/config/"
	years := func(settings string) map[string]int {
		root := Root(t.TempDir())
		vm := NewVM(must(load(t, root, settings)), nil)
		put(t, root, config+"nats_server_ca.pem", certificateUntil(2020)+certificateUntil(2032)+certificateUntil(2021))
		put(t, root, config+"nats_client_certificate.pem", certificateUntil(2022)+certificateUntil(2033))
		put(t, root, config+"nats_client_ca_certificate.pem", "\n")
		put(t, root, config+"ssl/director.pem", "\ufeff  "+strings.ReplaceAll(certificateUntil(2023), "\n", "\r\n  "))
		put(t, root, config+"db/ca.pem", certificateUntil(2024))
		put(t, root, "jobs/blobstore/config/server_tls_cert.pem", certificateUntil(2025))
		if err := os.MkdirAll(root.Path("jobs/nats/config/nats_client_ca.pem"), 0o700); err != nil {
			t.Fatal(err)
		}
		found := map[string]int{}
		for _, certificate := range vm.Certificates() {
			found[strings.Replace(certificate.File, "/var/vcap/"+config, "", 1)] = certificate.Expires.Year()
		}
		return found
	}
	const settings = `{"db":{"tls":{"enabled":%t,"cert":{"ca":"/var/vcap/` + config + `db/ca.pem"},` +
		`"bosh_internal":{"ca_provided":true}}},` +
		`"blobstore":{"provider":"davcli","options":{"endpoint":"%s://127.0.0.1","tls":{"cert":{"ca":%q}}}}}`
	want := map[string]int{"nats_server_ca.pem": 2032, "nats_client_certificate.pem": 2022, "ssl/director.pem": 2023}
	if diff := cmp.Diff(want, years(fmt.Sprintf(settings, false, "http", certificateUntil(2026)))); diff != "" {
		t.Errorf("with the database and the blobstore in the clear: %s", diff)
	}
	want["db/ca.pem"] = 2024
	want["/var/vcap/jobs/blobstore/config/server_tls_cert.pem"] = 2025
	want["the blobstore's CA in director.yml"] = 2026
	if diff := cmp.Diff(want, years(fmt.Sprintf(settings, true, "https", certificateUntil(2026)))); diff != "" {
		t.Errorf("with TLS: %s", diff)
	}
}
