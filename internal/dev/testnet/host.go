//go:build linux

package testnet

import (
	"bufio"
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sys/unix"
)

//go:embed scripts
var scripts embed.FS

const searchPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// patience bounds each wait for something to start. It is long, for a machine under load.
const patience = 30 * time.Second

func script(name string) string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// host is a set of namespaces, which its first process keeps alive.
type host struct {
	first *exec.Cmd
	// life is the first process's input. It closes when the test process ends, however that ends.
	life    io.Closer
	root    *os.Root
	network *os.File
}

// newHost takes pairs of a path on this machine and the place where the host sees it.
func newHost(name string, mounts ...string) (*host, error) {
	arguments := append([]string{"-c", script("host"), "init", name, os.TempDir(), os.TempDir()}, mounts...)
	h := &host{first: exec.Command("bash", arguments...)}
	h.first.Env = []string{searchPath}
	h.first.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS,
	}
	var complaints bytes.Buffer
	h.first.Stderr = &complaints
	input, inputErr := h.first.StdinPipe()
	output, outputErr := h.first.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	h.life = input
	if err := h.first.Start(); err != nil {
		return nil, fmt.Errorf("making namespaces, which needs root: %w", err)
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("setting up %s: %w: %s", name, h.first.Wait(), &complaints)
	}
	var rootErr, networkErr error
	h.root, rootErr = os.OpenRoot("/proc/" + h.pid() + "/root")
	h.network, networkErr = os.Open("/proc/" + h.pid() + "/ns/net")
	if err := errors.Join(rootErr, networkErr); err != nil {
		_ = h.life.Close()
		return nil, errors.Join(err, h.first.Wait())
	}
	return h, nil
}

func (h *host) pid() string { return strconv.Itoa(h.first.Process.Pid) }

func (h *host) close() {
	_ = h.life.Close()
	_ = h.first.Wait()
	_ = h.root.Close()
	_ = h.network.Close()
}

// Command returns a program to be run there as root, in a bare environment.
// A program that was built after the host started must be in the temporary folder.
func (h *host) Command(program string, arguments ...string) *exec.Cmd {
	enter := []string{"--target", h.pid(), "--net", "--mount", "--pid", "--uts", "--root", "--wd", "--", program}
	command := exec.Command("nsenter", append(enter, arguments...)...)
	command.Env = []string{searchPath, "HOME=/root"}
	return command
}

// Run runs lines of bash there, up to the first that fails, and returns all that they print.
func (h *host) Run(lines string) (string, error) { return outputOf(h.Command("bash", "-ec", lines)) }

func (h *host) do(lines string) error {
	_, err := h.Run(lines)
	return err
}

func outputOf(command *exec.Cmd) (string, error) {
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", command.Args[len(command.Args)-1], err, output)
	}
	return string(output), err
}

// Read returns a file there. It follows no link that leaves the host.
func (h *host) Read(file string) (string, error) {
	text, err := h.root.ReadFile(strings.TrimPrefix(file, "/"))
	return string(text), err
}

// Write replaces a file there in one step. A link is replaced, not followed.
func (h *host) Write(file, content string) error {
	file = strings.TrimPrefix(file, "/")
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	return errors.Join(
		h.root.MkdirAll(path.Dir(file), 0o755),
		h.root.WriteFile(file+".new", []byte(content), mode),
		h.root.Rename(file+".new", file))
}

func (h *host) writeAll(files map[string]string) (err error) {
	for file, content := range files {
		err = errors.Join(err, h.Write(file, content))
	}
	return err
}

// inside calls open on a thread in the host's network. A socket stays in the network where it was made.
func inside[T any](h *host, open func() (T, error)) (socket T, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return socket, err
	}
	defer home.Close()
	if err := unix.Setns(int(h.network.Fd()), unix.CLONE_NEWNET); err != nil {
		return socket, err
	}
	defer func() {
		if err := unix.Setns(int(home.Fd()), unix.CLONE_NEWNET); err != nil {
			panic(err) // other goroutines would inherit the thread
		}
	}()
	return open()
}

func (h *host) listen(address string) (net.Listener, error) {
	return inside(h, func() (net.Listener, error) { return net.Listen("tcp4", address) })
}

// exchange sends one query from the host. It is marked, so that no interposer takes it.
func (h *host) exchange(protocol, server string, query *dns.Msg, timeout time.Duration) (*dns.Msg, error) {
	dialer := net.Dialer{Timeout: timeout, Control: func(_, _ string, socket syscall.RawConn) (err error) {
		mark := func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_MARK, ownMark) }
		controlErr := socket.Control(mark)
		return errors.Join(controlErr, err)
	}}
	conn, err := inside(h, func() (net.Conn, error) { return dialer.Dial(protocol+"4", server+":53") })
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	reply, _, err := (&dns.Client{Timeout: timeout}).ExchangeWithConn(query, &dns.Conn{Conn: conn})
	return reply, err
}

// awaitDNS waits until a server gives any reply.
func (h *host) awaitDNS(server, name string) error {
	return await(func() error {
		_, err := h.exchange("udp", server, new(dns.Msg).SetQuestion(name+".", dns.TypeA), time.Second)
		return err
	})
}

func await(try func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := try()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}
