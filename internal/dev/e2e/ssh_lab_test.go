package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/sshd"
)

// sshLab puts a real sshd before a stand-in director. Both ends are on this machine, but they run in different folders,
// so a relative path shows on which side a file was sought.
type sshLab struct {
	*lab
	server *sshd.Server
	// operator has the --ssh flags, and bare has none.
	operator, bare shell
	// config stands for ~/.ssh/config, which ssh finds without $HOME.
	config string
}

func startSSHD(t testing.TB, settings ...string) *sshd.Server {
	server, err := sshd.Start(settings...)
	must(t, err)
	t.Cleanup(server.Stop)
	return server
}

func overSSH(l *lab) *sshLab {
	s := &sshLab{lab: l, server: startSSHD(l.t), config: tempFile(l.t, "ssh_config", "")}
	s.configure("")
	bin := l.t.TempDir()
	for _, name := range []string{"ssh", "scp"} {
		program, err := exec.LookPath(name)
		must(l.t, err)
		script := "#!/bin/sh\nexec " + shellquote.Join(program, "-F", s.config) + " \"$@\"\n"
		must(l.t, os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700))
	}
	must(l.t, os.Symlink(l.program, filepath.Join(bin, "bosh-dns-repair")))
	s.bare = l.with("PATH=" + bin + ":" + os.Getenv("PATH"))
	s.operator = s.via(s.target())
	return s
}

func (s *sshLab) target() string { return s.server.User + "@" + s.server.Address() }

// via is an operator who gives --ssh that target.
func (s *sshLab) via(target string, flags ...string) shell {
	from := s.bare
	from.flags = slices.Concat(from.flags, []string{"--ssh", target, "--ssh-key", s.server.KeyFile}, flags)
	return from
}

func (s *sshLab) configure(lines string) {
	defaults := fmt.Sprintf("\nHost *\nUserKnownHostsFile %q\nGlobalKnownHostsFile /dev/null\nUpdateHostKeys no\n",
		s.server.KnownHosts)
	defaults += "KexAlgorithms curve25519-sha256\nCiphers aes128-gcm@openssh.com\n" // the cheapest
	must(s.t, os.WriteFile(s.config, []byte(lines+defaults), 0o600))
}

// processes lists the command lines that mention this director or its home folder.
func (s *sshLab) processes() (lines []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		line, _ := os.ReadFile(path) // it may have ended
		if strings.Contains(string(line), s.server.Home) || strings.Contains(string(line), s.Root) {
			lines = append(lines, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return lines
}

func (s *sshLab) homeFiles() []string {
	paths, _ := filepath.Glob(s.server.Home + "/*")
	return paths
}

func (s *sshLab) awaitNothingLeft() {
	s.t.Helper()
	// sshd may start the far side only after the local one has ended, so no process does not yet mean no file.
	eventually(s.t, "both sides to end, and leave no file on the director", func() bool {
		return len(s.processes()) == 0 && len(s.homeFiles()) == 0
	})
}

// cable is a TCP link to sshd that can be broken.
type cable struct {
	operator shell
	// dead drops everything and closes nothing, as a lost network does.
	dead atomic.Bool
	// fuse runs blown once that many more bytes have gone to the director.
	fuse  atomic.Int64
	blown func()

	mutex sync.Mutex
	conns []net.Conn
}

func (s *sshLab) newCable() *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	host, port, _ := net.SplitHostPort(s.server.Address())
	c := &cable{operator: s.via(s.server.User+"@"+listener.Addr().String(), "--ssh-option",
		"HostKeyAlias=["+host+"]:"+port)}
	c.blown = c.cut
	s.t.Cleanup(func() {
		listener.Close()
		c.cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", s.server.Address())
			if err != nil {
				return
			}
			c.mutex.Lock()
			c.conns = append(c.conns, near, far)
			c.mutex.Unlock()
			go c.carry(far, near, &c.fuse)
			go c.carry(near, far, new(atomic.Int64))
		}
	}()
	return c
}

func (c *cable) carry(to io.WriteCloser, from io.Reader, fuse *atomic.Int64) {
	for buffer := make([]byte, 1<<16); ; {
		n, err := from.Read(buffer)
		left := fuse.Add(-int64(n))
		if left <= 0 && left+int64(n) > 0 {
			c.blown()
		}
		if !c.dead.Load() {
			_, _ = to.Write(buffer[:n])
		}
		if err != nil {
			break
		}
	}
	if !c.dead.Load() {
		to.Close()
	}
}

func (c *cable) cut() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, conn := range c.conns {
		conn.Close()
	}
	c.conns = nil
}
