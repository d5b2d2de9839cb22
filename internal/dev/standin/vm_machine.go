package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/crypto/ssh"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// Paths under a machine's root.
const (
	VMRecords      = "instance/dns/records.json"
	VMConfig       = "jobs/bosh-dns/config/config.json"
	VMAliases      = "jobs/bosh-dns/dns/aliases.json"
	VMHandlers     = "jobs/bosh-dns/dns/handlers.json"
	VMCertificates = "jobs/bosh-dns/config/certs/"
	VMLog          = "sys/log/bosh-dns/bosh_dns.stdout.log"
	VMAddresses    = "jobs/bosh-dns/dns/addresses.json"
	VMMonitLog     = "monit/monit.log"
	VMPIDFile      = "sys/run/bosh-dns/bosh-dns.pid"
	VMResolvConf   = "../../etc/resolv.conf"
	VMHosts        = "../../etc/hosts"
)

// Machine is a stand-in for one deployed VM. Root is its /var/vcap. Its servers listen on its own loopback address.
type Machine struct {
	sqlfixtures.VM
	Root string

	// HangDNS makes bosh-dns read queries and answer none. FreezeDNS makes it miss every change to records.json.
	HangDNS, FreezeDNS atomic.Bool
	// HangShell makes a login succeed and its command never start. RefuseLogins turns every key down.
	HangShell, RefuseLogins atomic.Bool
	// NoSudo takes sudo away from temporary users. Windows makes the agent fail as one without OpenSSH does.
	NoSudo, Windows atomic.Bool
	// FullDisk makes the agent fail to write records.json. NoAPI makes bosh-dns drop each request to its API.
	FullDisk, NoAPI atomic.Bool
	// BusyUsers is how many of the next clean-ups fail, as on an old agent while the user has a process.
	BusyUsers atomic.Int64
	// BeforeMonit is called when monit is given an order, before it acts.
	BeforeMonit atomic.Pointer[func()]
	// Logins counts logins, and Sent the bytes that the SSH server has written.
	Logins, Sent atomic.Int64

	fleet    *Fleet
	power    context.Context //nolint:containedctx // it stands for the machine's being on
	powerOff context.CancelFunc
	sshd     net.Listener
	dns      *dns.Server
	api      *http.Server
	apiPort  int
	// recordings has a *recording for each command line.
	recordings sync.Map

	mutex    sync.Mutex
	hostKey  ssh.Signer
	users    map[string]ssh.PublicKey
	resolver vmResolver
}

// Add starts a machine with that records.json, or with none.
func (f *Fleet) Add(vm sqlfixtures.VM, records []byte) (m *Machine, err error) {
	if !net.ParseIP(vm.IP).IsLoopback() {
		return nil, fmt.Errorf("a stand-in VM needs a loopback address, not %q", vm.IP)
	}
	m = &Machine{
		VM: vm, Root: filepath.Join(f.dir, vm.AgentID, "var/vcap"),
		fleet: f, hostKey: f.hostKey, users: map[string]ssh.PublicKey{},
	}
	m.power, m.powerOff = context.WithCancel(context.Background())
	if err := m.listen(); err != nil {
		return nil, err
	}
	err = m.layOut()
	if records != nil {
		err = errors.Join(err, m.deliver(records))
	}
	m.RestartDNS()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.machines[vm.AgentID] = m
	return m, err
}

func (m *Machine) listen() (err error) {
	m.sshd, err = net.Listen("tcp", m.IP+":0")
	if err != nil {
		return err
	}
	go acceptAll(m.sshd, m.serveSSH)
	socket, err := net.ListenPacket("udp", m.IP+":0")
	if err != nil {
		return err
	}
	m.dns = serveDNS(socket, m.answer)
	listener, err := m.fleet.certificates.listenForAPI()
	if err != nil {
		return err
	}
	m.apiPort = listener.Addr().(*net.TCPAddr).Port
	m.api = &http.Server{
		Handler: http.HandlerFunc(m.listInstances), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() { _ = m.api.Serve(listener) }()
	return nil
}

func (m *Machine) layOut() error {
	return errors.Join(
		m.Write(VMResolvConf, "nameserver "+m.IP+"\n"),
		m.Write("instance/deployment", m.Deployment),
		m.Write("instance/name", m.Group),
		m.Write("instance/id", m.UUID),
		m.Write("instance/health.json", `{"state":"running"}`),
		m.Write(MonitFile, m.fleet.script("monit")),
		m.installJobs())
}

func (m *Machine) installJobs() error {
	certificates := m.fleet.certificates
	config := fmt.Sprintf(`{"address":%q,"port":%d,"disable_recursors":false,"configure_systemd_resolved":false,`+
		`"recursors":[%q],"records_file":"/var/vcap/%s","alias_files_glob":"/var/vcap/jobs/*/dns/aliases.json",`+
		`"upcheck_domains":["upcheck.bosh-dns."],"api":{"port":%d},"health":{"enabled":true,"port":8853},`+
		`"addresses_files_glob":"/var/vcap/jobs/*/dns/addresses.json",`+
		`"handlers_files_glob":"/var/vcap/jobs/*/dns/handlers.json"}`,
		m.IP, m.dns.PacketConn.LocalAddr().(*net.UDPAddr).Port, m.fleet.Recursor, VMRecords, m.apiPort)
	return errors.Join(
		m.Write(VMConfig, config),
		m.Write(VMAliases, "{}"),
		m.Write(VMHandlers, "[]"),
		m.writeCertificates("api", certificates.ca, certificates.api),
		m.writeCertificates("health", certificates.ca, certificates.health))
}

// PowerOff stops the machine's servers and whatever runs on it.
func (m *Machine) PowerOff() {
	m.powerOff()
	m.BlockSSH()
	_ = m.dns.Shutdown()
	_ = m.api.Close()
}

// Path returns a path under the root.
func (m *Machine) Path(relative string) string { return filepath.Join(m.Root, relative) }

// Read returns a file under the root, or "".
func (m *Machine) Read(relative string) string {
	text, _ := os.ReadFile(m.Path(relative))
	return string(text)
}

// Write replaces a file under the root in one step, as the agent does.
func (m *Machine) Write(relative, content string) error {
	m.fleet.disks.RLock()
	defer m.fleet.disks.RUnlock()
	if m.fleet.closed {
		return os.ErrClosed
	}
	path := m.Path(relative)
	return errors.Join(
		os.MkdirAll(filepath.Dir(path), 0o755),
		os.WriteFile(path+".new", []byte(content), 0o755),
		os.Rename(path+".new", path))
}

// Environment is that of every program on the machine.
func (m *Machine) Environment() []string {
	return []string{"PATH=" + m.fleet.Bin, "BOSH_DNS_REPAIR_VCAP=" + m.Root}
}

func (m *Machine) command(line string) *exec.Cmd {
	command := exec.CommandContext(m.power, filepath.Join(m.fleet.Bin, "bash"), "--norc", "-c", line)
	command.Env = m.Environment()
	command.Dir = m.Root
	return command
}

// Run does what `bosh ssh -c` would, with /var/vcap moved under the root.
func (m *Machine) Run(line string) (string, error) {
	output, err := m.command(strings.ReplaceAll(line, "/var/vcap", m.Root)).CombinedOutput()
	return string(output), err
}

// onDisk is what the agent finds when it is sent a version: a file that it cannot parse counts as none.
func (m *Machine) onDisk(state agent) agent {
	if m == nil {
		return state
	}
	state.file = []byte(m.Read(VMRecords))
	var inside struct{ Version int64 }
	if json.Unmarshal(state.file, &inside) != nil {
		state.file = nil
	}
	state.version = inside.Version
	return state
}

// deliver writes what the agent does. A nil Machine takes it and does nothing.
func (m *Machine) deliver(records []byte) error {
	if m == nil {
		return nil
	}
	if m.FullDisk.Load() {
		return errors.New("writing the blobstore DNS state: no space left on device")
	}
	hosts := "127.0.0.1 localhost\n"
	if zone := m.fleet.parseZone(string(records)); zone != nil {
		hosts += zone.hosts
	}
	return errors.Join(m.Write(VMHosts, hosts), m.Write(VMRecords, string(records)))
}
