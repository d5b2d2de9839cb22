package standin

import (
	"bufio"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/miekg/dns"
	"golang.org/x/crypto/ssh"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// realTools are all of this machine's programs that a stand-in VM has. Its getent, which would ask this machine's
// resolver, is not among them.
var realTools = strings.Fields("awk bash base64 cat curl cut dig grep gzip mv setsid sha256sum stat tac tail timeout")

// Fleet is stand-ins for deployed VMs. Each has real files, an SSH server and a DNS server, all on loopback.
type Fleet struct {
	// Bin is the whole PATH of a stand-in VM.
	Bin string
	// Recursor is the address of a DNS server that knows no name.
	Recursor string
	// ReadOnly makes the ssh API treat every login as one that may only read.
	ReadOnly atomic.Bool
	// Replays makes each machine repeat its first run of a command, output and timing, in place of running it again.
	// That stands for VMs that each have cores of their own.
	Replays atomic.Bool
	// BeforeTask is called as each ssh task starts, with "setup" or "cleanup". AfterTask is called as it ends.
	BeforeTask, AfterTask atomic.Pointer[func(command string)]

	dir          string
	hostKey      ssh.Signer
	certificates certificateSet
	control      net.Listener
	recursor     *dns.Server
	zones        sync.Map // *vmZone by the text of the file
	running      sync.WaitGroup
	recording    sync.Mutex

	// disks is shared by the writes to the machines' files. It guards closed.
	disks  sync.RWMutex
	closed bool

	mutex    sync.Mutex
	machines map[string]*Machine // by agent id
	tasks    map[string]*sshTask // by task id
}

// NewFleet makes an empty fleet in the folder dir.
func NewFleet(dir string) (f *Fleet, err error) {
	f = &Fleet{Bin: filepath.Join(dir, "bin"), dir: dir, machines: map[string]*Machine{}, tasks: map[string]*sshTask{}}
	f.hostKey, err = usualHostKey()
	if err != nil {
		return nil, err
	}
	f.certificates, err = newCertificateSet()
	if err != nil {
		return nil, err
	}
	f.control, err = net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go acceptAll(f.control, f.obey)
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	f.Recursor = socket.LocalAddr().String()
	f.recursor = serveDNS(socket, func(w dns.ResponseWriter, query *dns.Msg) {
		_ = w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeNameError))
	})
	return f, f.installTools()
}

// StartVMs gives the director a fleet, with a machine for each planted VM. Without it, agents exist only in memory.
func (d *Director) StartVMs(dir string) (*Fleet, error) {
	fleet, err := NewFleet(dir)
	if err != nil {
		return nil, err
	}
	d.fleet.Store(fleet)
	for _, vm := range d.VMs {
		if _, err := d.StartVM(vm); err != nil {
			return fleet, err
		}
	}
	return fleet, nil
}

// StartVM adds a machine to the director's fleet, with the records that its agent has so far.
func (d *Director) StartVM(vm sqlfixtures.VM) (*Machine, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.fleet.Load().Add(vm, d.agents[vm.AgentID].file)
}

// Machine returns the stand-in for a VM, or nil. A nil Fleet has none.
func (f *Fleet) Machine(agentID string) *Machine {
	if f == nil {
		return nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.machines[agentID]
}

// Users lists the temporary users on all machines, as "instance user".
func (f *Fleet) Users() (users []string) {
	for _, m := range f.all() {
		for _, user := range m.Users() {
			users = append(users, m.Name()+" "+user)
		}
	}
	return users
}

func (f *Fleet) all() (machines []*Machine) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, m := range f.machines {
		machines = append(machines, m)
	}
	return machines
}

// Close stops every server. The folder is the caller's to remove: work that is still going writes no more to it.
func (f *Fleet) Close() {
	f.running.Wait()
	for _, m := range f.all() {
		m.PowerOff()
	}
	_ = f.control.Close()
	_ = f.recursor.Shutdown()
	f.disks.Lock()
	defer f.disks.Unlock()
	f.closed = true
}

func (f *Fleet) installTools() error {
	if err := os.MkdirAll(f.Bin, 0o755); err != nil {
		return err
	}
	for _, tool := range realTools {
		path, err := exec.LookPath(tool)
		if err != nil {
			return fmt.Errorf("stand-in VMs need %s: %w", tool, err)
		}
		if err := os.Symlink(path, filepath.Join(f.Bin, tool)); err != nil {
			return err
		}
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(f.Bin, name), []byte(text), 0o755) }
	return errors.Join(
		write("sudo", "#!/bin/sh\n[ \"$1\" != -n ] || shift\nexec \"$@\"\n"),
		write("getent", f.script("getent")),
		write("resolvectl", f.script("resolvectl")),
		write("userdel", f.script("userdel")))
}

// script returns a program that hands its arguments to the machine that it runs on.
func (f *Fleet) script(tool string) string {
	return fmt.Sprintf(`#!%s/bash
exec 3<>/dev/tcp/%s
printf '%%s\t%%s\n' "$BOSH_DNS_REPAIR_VCAP" "%s $*" >&3
read -r status <&3
IFS= read -r -N 1000000 output <&3
printf %%s "$output"
exit "$status"
`, f.Bin, strings.Replace(f.control.Addr().String(), ":", "/", 1), tool)
}

func (f *Fleet) obey(conn net.Conn) {
	defer conn.Close()
	request, _ := bufio.NewReader(conn).ReadString('\n')
	root, command, _ := strings.Cut(request, "\t")
	for _, m := range f.all() {
		if m.Root == root {
			output, status := m.runTool(strings.Fields(command))
			_, _ = io.WriteString(conn, fmt.Sprint(status, "\n", output))
		}
	}
}

func acceptAll(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go serve(conn)
	}
}

func serveDNS(socket net.PacketConn, handler dns.HandlerFunc) *dns.Server {
	started := make(chan struct{})
	server := &dns.Server{PacketConn: socket, Handler: handler, NotifyStartedFunc: func() { close(started) }}
	go func() { _ = server.ActivateAndServe() }()
	<-started
	return server
}

var usualHostKey = sync.OnceValues(newHostKey)

// newHostKey makes an RSA key, the only kind that an agent reports.
func newHostKey() (ssh.Signer, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(key)
}
