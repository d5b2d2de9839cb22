// Package sshd runs the system's OpenSSH server on loopback, for tests. It works for root and for an ordinary user, and
// keeps all that it writes in a folder of its own.
package sshd

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

const program = "/usr/sbin/sshd"

// As root, sshd needs /run/sshd and records logins in /var/log. It gets empty ones that no other process sees.
const isolate = `mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /var/log && mkdir /run/sshd && exec "$@"`

// Server accepts one user, the one who runs the tests.
type Server struct {
	User string
	// Home is $HOME in each session. Bin comes first in its PATH.
	Home, Bin string
	// KeyFile is a private key that may log in. AuthorizedKeys is read at each login, so a test may rewrite it.
	KeyFile, AuthorizedKeys string
	// KnownHosts is a file that holds HostKey for Address.
	KnownHosts string
	HostKey    ssh.PublicKey

	dir      string
	listener *net.TCPListener
	daemons  sync.WaitGroup

	mutex       sync.Mutex
	connections []*net.TCPConn
}

// Start listens on a free port. Lines of sshd_config in settings override the defaults, which follow a stemcell's.
func Start(settings ...string) (*Server, error) {
	current, err := user.Current()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "sshd-")
	if err != nil {
		return nil, err
	}
	s := &Server{
		User: current.Username, Home: filepath.Join(dir, "home"), Bin: filepath.Join(dir, "bin"),
		KeyFile: filepath.Join(dir, "key"), AuthorizedKeys: filepath.Join(dir, "authorized_keys"),
		KnownHosts: filepath.Join(dir, "known_hosts"), dir: dir,
	}
	if err := s.start(settings); err != nil {
		s.Stop()
		return nil, fmt.Errorf("starting sshd: %w", err)
	}
	return s, nil
}

func (s *Server) start(settings []string) (err error) {
	s.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	if err := s.layOut(settings); err != nil {
		return err
	}
	output, err := s.command("-t").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s%s", err, output, s.Log())
	}
	s.daemons.Go(s.accept)
	return nil
}

var canIsolate = sync.OnceValue(func() bool {
	return os.Geteuid() == 0 && exec.Command("unshare", "--mount", "sh", "-c", isolate, "sh", "true").Run() == nil
})

func (s *Server) command(mode string) *exec.Cmd {
	args := []string{program, mode, "-f", s.path("sshd_config"), "-E", s.path("log")}
	if canIsolate() {
		args = append([]string{"unshare", "--mount", "sh", "-c", isolate, "sh"}, args...)
	}
	command := exec.Command(args[0], args[1:]...)
	command.Env = []string{"PATH=" + systemPath}
	return command
}

// accept starts an sshd for each connection, as inetd does. So no daemon can outlive the tests.
func (s *Server) accept() {
	for {
		conn, err := s.listener.AcceptTCP()
		if err != nil {
			return
		}
		s.mutex.Lock()
		s.connections = append(s.connections, conn)
		s.mutex.Unlock()
		s.daemons.Go(func() { s.serve(conn) })
	}
}

func (s *Server) serve(conn *net.TCPConn) {
	defer conn.Close()
	socket, err := conn.File()
	if err != nil {
		return
	}
	defer socket.Close()
	daemon := s.command("-i")
	daemon.Stdin = socket
	daemon.Stdout = socket
	_ = daemon.Run() // its log says why it ended
}

// Stop ends every connection and removes the server's files.
func (s *Server) Stop() {
	if s.listener != nil {
		_ = s.listener.Close()
	}
	s.mutex.Lock()
	for _, conn := range s.connections {
		// Close would not reach the copy of the socket that sshd holds.
		_ = conn.CloseRead()
		_ = conn.CloseWrite()
	}
	s.mutex.Unlock()
	s.daemons.Wait()
	_ = os.RemoveAll(s.dir)
}

// Address returns 127.0.0.1:PORT.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Log returns what sshd has logged.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.path("log")) // there is none before the first connection
	return string(text)
}

// Logins counts the logins that were accepted.
func (s *Server) Logins() int { return strings.Count(s.Log(), "Accepted publickey") }

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }
