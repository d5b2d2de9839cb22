package e2e

import (
	"net"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/sshd"
)

// closedPort is an address on loopback where nothing listens. No test can be given this port by chance.
const closedPort = "127.0.0.1:1"

// silentPort returns an address that accepts connections and says nothing.
func silentPort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func strangersKey(t testing.TB) (path, hostLine string) {
	path = t.TempDir() + "/key"
	public, err := sshd.NewKey(path)
	must(t, err)
	return path, strings.TrimPrefix(knownhosts.Line([]string{"host"}, public), "host")
}

func (s *sshLab) replace(program, script string) shell {
	must(s.t, s.server.Replace(program, script))
	return s.operator
}

func (s *sshLab) changeHostKey() {
	_, other := strangersKey(s.t)
	must(s.t, os.WriteFile(s.server.KnownHosts, []byte(knownhosts.Normalize(s.server.Address())+other+"\n"), 0o600))
}

// An ordinary user can neither mount a disk nor edit sudoers, so stand-ins for single programs cause those failures.
var sshRefusals = []struct {
	name, says, next string
	arrange          func(*sshLab) shell
}{
	{"no ssh", "none in PATH", "openssh-client", func(s *sshLab) shell { return s.operator.with("PATH=" + s.home) }},
	{"closed port", "Connection refused", "BOSH_ALL_PROXY", func(s *sshLab) shell { return s.via(closedPort) }},
	{"no answer", "timed out", "BOSH_ALL_PROXY", func(s *sshLab) shell { return s.via(silentPort(s.t)) }},
	{"hung login", "did not finish within", "gets a shell", func(s *sshLab) shell {
		return s.replace("sh", "exec cat")
	}},
	{"refused key", "was refused", "--ssh-key", func(s *sshLab) shell {
		must(s.t, os.WriteFile(s.server.AuthorizedKeys, nil, 0o600))
		return s.operator
	}},
	{"no key", "is not an SSH private key", "BEGIN", func(s *sshLab) shell {
		s.server.KeyFile = tempFile(s.t, "creds.yml", "admin_password: x\n")
		return s.via(s.target())
	}},
	{"unknown host key", "is not known here", "accept-new", func(s *sshLab) shell {
		must(s.t, os.WriteFile(s.server.KnownHosts, nil, 0o600))
		s.t.Cleanup(func() { equal(s.t, "known_hosts", readFile(s.t, s.server.KnownHosts), "") })
		return s.operator
	}},
	{"changed host key", "each time that it is rebuilt", "ssh-keygen -R", func(s *sshLab) shell {
		s.changeHostKey()
		return s.operator
	}},
	{"changed host key and a lax config", "has changed", "ssh-keygen -R", func(s *sshLab) shell {
		s.changeHostKey()
		s.configure("StrictHostKeyChecking no")
		return s.operator
	}},
	{"unknown option", "does not accept its options", "ssh_config", func(s *sshLab) shell {
		return s.via(s.target(), "--ssh-option", "Colour=blue")
	}},
	{"sudo", "sudo wants a password", "bbr", func(s *sshLab) shell {
		return s.replace("sudo", `echo "sudo: a password is required" >&2; exit 1`)
	}},
	{"full home", "is full", "Free 20 MB", func(s *sshLab) shell {
		return s.replace("dd", `exec /bin/dd "$@" >/dev/full`)
	}},
	{"noexec home", "noexec", "home allows programs", func(s *sshLab) shell { return s.replace("chmod", "true") }},
	{"damaged upload", "another SHA-256 digest", "again", func(s *sshLab) shell {
		return s.replace("dd", `/bin/dd "$@" | tr A B`)
	}},
	{"no director", "is not a BOSH director", "bosh env", func(s *sshLab) shell {
		s.bare.flags = []string{"--vcap-root", s.home}
		return s.via(s.target())
	}},
	{"another architecture", "The director is linux/", "Put bosh-dns-repair-linux-", func(s *sshLab) shell {
		return s.replace("uname", `[ "$(/bin/uname -m)" = x86_64 ] && echo Linux aarch64 || echo Linux x86_64`)
	}},
	{"not a binary", "is not a program for that", "release archive", func(s *sshLab) shell {
		return s.via(s.target(), "--ssh-binary", s.config)
	}},
	{"another program", "did not start", "--ssh-binary", func(s *sshLab) shell {
		return s.via(s.target(), "--ssh-binary", "/bin/true")
	}},
	{"hop down", "through BOSH_ALL_PROXY", "proxy is up", func(s *sshLab) shell {
		return s.operator.with("BOSH_ALL_PROXY=socks5://" + closedPort)
	}},
	{"hop silent", "there was no answer", "proxy is up", func(s *sshLab) shell {
		return s.operator.with("BOSH_ALL_PROXY=socks5://" + silentPort(s.t))
	}},
	{"hop refuses the key", "of BOSH_ALL_PROXY refused the login", "private-key", func(s *sshLab) shell {
		return s.operator.with("BOSH_ALL_PROXY=" + hopURL(startSSHD(s.t), s.server.KeyFile))
	}},
	{"hop forwards nothing", "administratively prohibited", "port 22", func(s *sshLab) shell {
		jumpbox := startSSHD(s.t, "AllowTcpForwarding no")
		return s.operator.with("BOSH_ALL_PROXY=" + hopURL(jumpbox, jumpbox.KeyFile))
	}},
}

func TestSSHRefusalsHaveTheirOwnMessageAndRunNothing(t *testing.T) {
	t.Parallel()
	for _, refusal := range sshRefusals {
		t.Run(refusal.name, func(t *testing.T) {
			s := foundingOverSSH(t)
			defer s.unchanged()()
			out := refusal.arrange(s).run(1, "repair -n")
			contains(t, out.Summary, refusal.says)
			contains(t, out.Next, refusal.next)
			equal(t, "changed", out.Changed, "no")
			s.awaitNothingLeft()
		})
	}
}

func TestSSHAdviceForARebuiltDirectorWorks(t *testing.T) {
	s := foundingOverSSH(t)
	s.changeHostKey()
	sh(t, s.home, strings.Split(s.operator.run(1, "check").Next, "`")[1])
	option := strings.Split(s.operator.run(1, "check").says("is not known here").Next, "`")[1]
	s.operator.run(10, "check "+option)
	s.operator.run(10, "check")
}

// Concourse gives every task a terminal, at which nobody sits.
func TestSSHInTheConcourseTaskAsksNothing(t *testing.T) {
	s := foundingOverSSH(t)
	var task struct{ Run struct{ Args []string } }
	must(t, yaml.Unmarshal([]byte(readFile(t, repoRoot+"/contrib/concourse-task.yml")), &task))
	must(t, os.Mkdir(s.home+"/report", 0o700))
	script := strings.NewReplacer("tar -xzf", ":", "./bosh-dns-repair", `"$0" "$@"`).Replace(task.Run.Args[1])
	worker := s.bare.with("BOSH_DIRECTOR_SSH="+s.target(), "BOSH_DIRECTOR_SSH_KEY="+s.server.KeyFile,
		"DIRECTOR_HOST_KEY=# none", "FAIL_ON=warning")
	worker.wrapper = []string{"sh", task.Run.Args[0], script}
	job, terminal := startWithTerminal(worker, "")
	go func() { // so that a question fails this test, and does not hang it
		if _, err := terminal.Read(make([]byte, 1)); err == nil {
			_, _ = terminal.WriteString("yes\n")
		}
	}()
	job.finish(1).says("is not known here")
}
